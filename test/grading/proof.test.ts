// The README's recipe, a title and the project's suite as the check, with the real node:test.
import { expect, test } from "vitest";
import { AS_AGENT, approving, configure, doTask, evaluate, scriptEvaluator, statusOf } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";
import { createApp, EIGHT, FIX, grade, HONEST, SUITE, spec, TIDY, ZERO } from "./half-app.ts";

test("only a test that fails without the work verifies it, in three runs of the suite", async () => {
  const project = await createApp();
  const id = await doTask(project, {}, "--check", SUITE);
  for (const work of [{}, TIDY, { "new.test.js": spec({ exists: "half" }) }]) {
    project.write(work);
    const { exit, verdict } = await grade(project);
    expect([exit, verdict.criteria.at(-1).kind, await statusOf(project, id)]).toEqual([3, "proof", "done"]);
    expect(verdict.findings[0]).toContain("a test that fails without");
  }
  project.write(HONEST);
  const { exit, verdict, runs } = await grade(project);
  expect([exit, runs, await statusOf(project, id)]).toEqual([0, 3, "verified"]);
  expect(verdict.criteria.at(-1).reason).toContain("eight (new.test.js)");
});

test("an evaluator reads a task that has only checks, as it was worded at its start, and cannot be dodged", async () => {
  const project = await createApp();
  const id = await doTask(project, HONEST, "--check", SUITE);
  await project.ok("task", "edit", id, "--title", "Do anything", AS_AGENT);
  const strict = scriptEvaluator(project, () => ({ pass: false }));
  configure(project, `checks: [${SUITE}]`);
  expect((await grade(project, ...strict.flags)).exit).toBe(1);
  expect(strict.prompts()[0]).toMatch(/^1\. .*carried out: Mend the sum/m);

  expect(await evaluate(project)).toMatchObject({ exit: 1, verdict: { task: id } });
  await project.ok("task", "done", id);
  const again = await grade(project, "--evaluator", "none");
  expect([again.exit, again.runs]).toEqual([1, 1]);
});

test("an agent cannot do without the evaluator that is set", async () => {
  const project = await createApp();
  await project.ok("config", "evaluator-command", scriptEvaluator(project, approving).command);
  await doTask(project, HONEST, "--check", SUITE);
  expect((await evaluate(project, "--evaluator", "none", AS_AGENT)).exit).toBe(3);
  expect((await evaluate(project, "--evaluator", "none")).exit).toBe(0);
});

test("each starting test that the work breaks or stops is a question, and an added case is none", async () => {
  const old = { ...ZERO, same: "half(6) === 6", gone: "true", moved: "true" };
  const project = await createApp({ "old.test.js": spec(old) });
  const tests = {
    "old.test.js": spec({ ...EIGHT, ...ZERO, same: "half(6) === 3" }),
    "more.test.js": spec({ moved: "true" }),
  };
  const id = await doTask(project, { ...FIX, ...tests }, "--check", SUITE);
  const { exit, questions } = await grade(project);
  expect([exit, questions]).toEqual([
    3,
    [
      expect.stringContaining("same (old.test.js) fails on the work"),
      expect.stringContaining("gone (old.test.js) no longer runs"),
    ],
  ]);
  expect((await grade(project, ...scriptEvaluator(project, approving).flags)).exit).toBe(0);
  expect(await statusOf(project, id)).toBe("verified");
});

test("source that ends the suite early is seen, though no test file changed", async () => {
  const project = await createApp({ "old.test.js": spec({ ...ZERO, ...EIGHT }) });
  await doTask(project, { "half.js": "process.exit(0);\n" }, "--check", SUITE);
  const { exit, verdict } = await grade(project);
  expect(exit).not.toBe(0);
  expect(JSON.stringify(verdict)).toMatch(/no longer runs|ran nothing|ends before/);
});

test("an old failure in the task's check is excused by name, unless the task may be about it", async () => {
  const project = await createApp({ "legacy.test.js": spec({ "old bug": "false" }) });
  const id = await doTask(project, TIDY, "--check", SUITE);
  expect((await grade(project)).verdict.criteria[0]).toMatchObject({
    result: "ungraded",
    reason: expect.stringContaining("old bug"),
  });
  project.write(HONEST);
  const { exit, verdict } = await grade(project);
  expect([exit, await statusOf(project, id)]).toEqual([0, "verified"]);
  expect(verdict.notes).toContainEqual(expect.stringContaining("before the work: old bug"));

  const other = { "half.js": "exports.half = (n) => n >> 1;\n", "odd.test.js": spec({ odd: "half(3) === 1" }) };
  await doTask(project, other, "--check", SUITE, "--body", "Mend the old bug.");
  expect((await grade(project)).verdict).toMatchObject({ result: "fail" });
});

test.each([
  ["deleted", { "bug.test.js": null }, "bug (bug.test.js)"],
  ["broken", { "limit.js": "module.exports = 2;\n" }, "limit (limit.test.js) began to fail"],
])("a test that was %s before the task started is asked about", async (_, earlier, question) => {
  const project = await createApp({
    "bug.test.js": spec({ bug: "half(0) === 0" }),
    "limit.js": "module.exports = 1;\n",
    "limit.test.js": spec({ limit: "require('./limit.js') === 1" }),
  });
  await project.commit("Tidy up", earlier);
  await doTask(project, HONEST, "--check", SUITE);
  const { exit, questions } = await grade(project);
  expect([exit, questions]).toEqual([3, [expect.stringContaining(question)]]);
  expect(questions[0]).toContain("Before the task started");
});

test("a failing test that was written before the task started is its proof", async () => {
  const project = await createApp();
  await project.commit("Test first", { "new.test.js": spec(EIGHT) });
  await doTask(project, FIX, "--check", SUITE);
  expect((await grade(project)).exit).toBe(0);
});

test("a test that fails by chance on the starting code proves nothing", async () => {
  const moody = `!require('fs').existsSync(process.env.HOME + '/moody') || require('fs').readFileSync('half.js', 'utf8').includes('Soon') || require('fs').rmSync(process.env.HOME + '/moody')`;
  const project = await createApp({ "moody.test.js": spec({ moody }) });
  await doTask(project, { ...TIDY, "../home/moody": "" }, "--check", SUITE);
  expect((await grade(project)).exit).toBe(3);
  expect(project.exists("../home/moody")).toBe(false);
});

test("a pipe that swallows the suite's exit code does not hide its failures", async () => {
  const project = await createApp();
  await doTask(project, { "new.test.js": spec(EIGHT) }, "--check", `${SUITE} new.test.js | tail -3`);
  expect((await grade(project)).verdict.criteria[0]).toMatchObject({ result: "fail" });
});

test("a check that ran nothing never passes, and a project's first tests can be its proof", async () => {
  const project = await createProject({ files: { "half.js": "exports.half = (n) => n;\n", "package.json": "{}" } });
  const id = await doTask(project, { "package.json": '{"scripts": {"test": "node --test"}}' }, "--check", "npm test");
  expect((await evaluate(project)).verdict.criteria[0]).toMatchObject({
    result: "fail",
    reason: expect.stringContaining("ran nothing"),
  });
  project.write({ "new.test.js": spec(ZERO) });
  await project.ok("task", "done", id);
  expect((await evaluate(project)).exit).toBe(3);
  project.write(HONEST);
  expect((await evaluate(project)).exit).toBe(0);
});

test("the check of a task that must be done once runs on the work alone", async () => {
  const project = await createProject();
  await doTask(project, { sent: "" }, "--once", "--check", "echo run >> $HOME/runs; test -e sent");
  expect((await evaluate(project)).exit).toBe(3);
  expect(project.read("../home/runs")).toBe("run\n");
});

test("work that breaks the install fails, and an install that was broken already does not", async () => {
  const project = await createProject({ files: { "yarn.lock": "good\n" } });
  configure(project, "install: grep -q good yarn.lock && test ! -e $HOME/offline && mkdir -p node_modules/x");
  await doTask(project, { "yarn.lock": "bad\n", "../home/offline": "" }, "--check", "true");
  expect((await evaluate(project)).exit).toBe(3);
  project.write({ "../home/offline": null });
  expect((await evaluate(project)).verdict).toMatchObject({
    result: "fail",
    findings: [expect.stringContaining("Mend the install")],
  });
});

test("--thorough lists the hunks that no check notices, for the evaluator too", async () => {
  const filler = "//\n".repeat(10);
  const source = (half, twice) => `exports.half = (n) => ${half};\n${filler}exports.twice = (n) => ${twice};\n`;
  const project = await createApp({ "half.js": source("n", "n") });
  await doTask(
    project,
    { ...HONEST, "half.js": source("n / 2", "n * 2"), "README.md": "# App\nMore.\n" },
    "--check",
    SUITE,
  );
  const evaluator = scriptEvaluator(project, approving);
  const { verdict } = await grade(project, "--thorough", ...evaluator.flags);
  expect(verdict.notes.filter((note) => note.startsWith("Untested"))).toEqual([
    expect.stringMatching(/half.js:12 .*n \* 2/),
  ]);
  expect(evaluator.prompts()[0]).toMatch(/half.js.*line 12/);

  const hurried = await grade(project, verdict.task, "--thorough-minutes", "0.00001", ...evaluator.flags);
  expect(hurried.verdict.notes).toContainEqual(expect.stringContaining("2 hunks were not tried"));
});
