import { expect, test } from "vitest";
import { approving, configure, doTask, evaluate, scriptEvaluator, statusOf } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";

test("stale tasks have each command run once, and a regression names its commit", async () => {
  const project = await createProject();
  const check = `echo run >> ${project.sandbox.root}/runs; grep -q good a.txt`;
  const evaluator = scriptEvaluator(project, approving);
  const first = await doTask(project, { "a.txt": "good\n" }, "--check", check, "--accept", "It has a heading");
  await doTask(project, { "a.txt": "good, too\n" }, "--check", check);
  await project.commit("Work");
  await evaluate(project, ...evaluator.flags);
  const isStale = async () => (await project.json("task", "show", first)).stale;

  await project.commit("Unrelated", { "b.txt": "" });
  expect(await isStale()).toBe(false);
  await project.commit("Still fine", { "a.txt": "very good\n" });
  expect(await project.ok("status")).toContain("2 verdicts are stale");
  project.write({ "../runs": "" });
  expect(await evaluate(project, ...evaluator.flags)).toMatchObject({ exit: 0, verdicts: [{}, {}] });
  expect([project.read("../runs"), evaluator.prompts().length, await isStale()]).toEqual(["run\n", 2, false]);

  await project.commit("One", { "b.txt": "1" });
  const culprit = await project.commit("Tidy up", { "a.txt": "bad\n" });
  await project.commit("Three", { "b.txt": "3" });
  const { exit, verdict } = await evaluate(project, ...evaluator.flags);
  expect(verdict.findings[0]).toContain(`broken by commit ${culprit.slice(0, 7)} (Tidy up)`);
  expect([exit, await statusOf(project, first)]).toEqual([1, "todo"]);
});

test("--all finds what staleness cannot, and work on another branch is left alone", async () => {
  const project = await createProject({ files: { needed: "" } });
  await project.git("checkout", "-qb", "feature");
  const id = await doTask(project, { made: "" }, "--check", "test -e made -a -e needed");
  await project.commit("Work");
  await evaluate(project);
  await project.git("checkout", "-q", "main");
  expect(await evaluate(project)).toMatchObject({
    verdicts: [],
    notices: expect.arrayContaining([expect.stringContaining("another branch")]),
  });

  await project.git("checkout", "-q", "feature");
  project.write({ needed: null });
  expect(await evaluate(project)).toMatchObject({
    exit: 3,
    verdicts: [],
    said: expect.stringContaining("to grade it against"),
  });
  expect((await evaluate(project, "--all")).verdict.findings[0]).toContain("look at the uncommitted changes");
  expect(await statusOf(project, id)).toBe("todo");
});

test("with no tasks, what changed is graded against the handoffs, and a failure stays owed", async () => {
  const project = await createProject({ files: { "README.md": "# App\n", "test/a.test.js": "assert(1);\n" } });
  configure(project, "checks: ['true']");
  const strict = scriptEvaluator(project, (text) => ({
    pass: !text.includes("was deleted"),
    evidence: [{ file: "README.md", quote: "App" }],
  }));
  expect(await project.ok("evaluate", ...strict.flags)).toContain("nothing changed");

  project.write({ "test/a.test.js": null, "a.js": "" });
  await project.ok("handoff", "--did", "Added retries to a.js", "--next", "Run npm test on a.js and mend what fails");
  expect((await evaluate(project, ...strict.flags)).exit).toBe(1);
  expect(strict.prompts()[0]).toMatch(/^1\. .*Added retries to a.js.*\n2\. .*a.test.js: it was deleted/m);
  project.write({ "b.js": "" });
  expect((await evaluate(project, ...strict.flags)).exit).toBe(1);

  project.write({ "test/a.test.js": "assert(1);\n" });
  expect((await evaluate(project, ...strict.flags)).exit).toBe(0);
  expect((await evaluate(project, ...strict.flags)).result).toBe("nothing");
  expect(strict.prompts()).toHaveLength(3);
});
