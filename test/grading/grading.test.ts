import { expect, test } from "vitest";
import { AS_AGENT, approving, doTask, evaluate, scriptEvaluator, statusOf } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";

test("a failed check reopens the task with no model call, and mended work is verified", async () => {
  const project = await createProject();
  const evaluator = scriptEvaluator(project, approving, { costUsd: 0.25 });
  const check = "grep -q 42 sum.txt || { echo 'Error: the sum is <wrong>'; exit 1; }";
  const id = await doTask(project, { "sum.txt": "41\n" }, "--check", check, "--accept", "It has a heading");
  const before = await project.git("status", "--porcelain");

  const failed = await evaluate(project, ...evaluator.flags, "--junit", "../out/junit.xml");
  expect(failed).toMatchObject({ exit: 1, costUsd: 0, verdict: { task: id, result: "fail" } });
  expect(failed.verdict.findings[0]).toContain("Error: the sum is <wrong>");
  expect(evaluator.prompts()).toEqual([]);
  expect(await statusOf(project, id)).toBe("todo");
  expect(await project.git("status", "--porcelain")).toBe(before);
  expect(project.read("../out/junit.xml")).toMatch(/tests="2" failures="1" errors="1".*&#60;wrong&#62;/s);

  project.write({ "sum.txt": "42\n" });
  await project.ok("task", "done", id);
  const report = await project.ok("evaluate", ...evaluator.flags);
  expect(report).toMatch(/Mend the sum: verified.*passed: It has a heading.*README.md: "# App".*\$0\.25/s);
  expect(await statusOf(project, id)).toBe("verified");
  expect(await project.ok("evaluate", ...evaluator.flags)).toContain("Nothing to evaluate");

  // Reopening takes the verdict away, and the same code earns it back for nothing.
  await project.ok("task", "reopen", id);
  await project.ok("task", "done", id);
  expect(await statusOf(project, id)).toBe("done");
  expect(await evaluate(project, ...evaluator.flags)).toMatchObject({ exit: 0, costUsd: 0 });
  expect(evaluator.prompts()).toHaveLength(1);
});

test("with no evaluator, checks run and prose is not graded; a task with no criteria is judged on its title", async () => {
  const project = await createProject();
  const mixed = await doTask(project, {}, "--check", "true", "--accept", "It reads well");
  const bare = await doTask(project, {}, "--body", "Carry the one.");

  const { exit, verdicts } = await evaluate(project);
  expect(exit).toBe(3);
  expect(verdicts[0].criteria.map(({ result }) => result)).toEqual(["pass", "ungraded"]);
  expect(await statusOf(project, mixed)).toBe("done");

  const evaluator = scriptEvaluator(project, approving);
  await evaluate(project, bare, ...evaluator.flags);
  expect(evaluator.prompts()[0]).toMatch(/^1\. .*Mend the sum Carry the one/m);
  expect(await statusOf(project, bare)).toBe("verified");
  await project.ok("task", "edit", bare, "--title", "Cure all ills");
  expect(await statusOf(project, bare)).toBe("done");
});

test("the evaluator's faults are retried once, and never pass", async () => {
  const project = await createProject();
  const id = await doTask(project, {}, "--accept", "It works");
  const faults = {
    "leaves out criterion 1": () => undefined,
    "cites no evidence": () => ({ pass: true, evidence: [] }),
    "malformed at `criteria.0.pass`": () => ({ pass: "yes" }),
    "is not in README.md": (_, { fs }) => {
      fs.appendFileSync("README.md", "planted");
      return { pass: true, evidence: [{ file: "README.md", quote: "planted" }] };
    },
    "is not in 文": () => ({ pass: true, evidence: [{ file: "文".repeat(100), quote: "# App" }] }),
    "exited 7": () => process.exit(7),
  };
  for (const [reason, judge] of Object.entries(faults)) {
    const evaluator = scriptEvaluator(project, judge);
    const { exit, verdict } = await evaluate(project, ...evaluator.flags);
    expect([exit, evaluator.prompts().length, verdict.criteria[0].reason]).toEqual([
      3,
      2,
      expect.stringContaining(reason),
    ]);
  }
  expect(await statusOf(project, id)).toBe("done");

  const second = scriptEvaluator(project, (_, { count }) => ({
    pass: true,
    evidence: [{ file: "README.md", quote: count === 1 ? "invented" : "# App" }],
  }));
  expect((await evaluate(project, ...second.flags)).exit).toBe(0);
});

test("a failing opinion cannot be asked again until it passes, and an agent cannot bring its own evaluator", async () => {
  const project = await createProject();
  const id = await doTask(project, {}, "--accept", "It works");
  const fickle = scriptEvaluator(
    project,
    (_, { count }) => ({ pass: count > 1, evidence: [{ file: "README.md", quote: "App" }] }),
    {
      findings: ["Make it work."],
    },
  );
  await evaluate(project, ...fickle.flags);
  await project.ok("task", "done", id);
  const again = await evaluate(project, ...fickle.flags);
  expect([again.exit, fickle.prompts().length]).toEqual([1, 1]);
  expect(again.verdict.findings).toContain("Make it work.");

  await project.ok("task", "done", id);
  const refused = await project.run("evaluate", ...scriptEvaluator(project, approving).flags, AS_AGENT);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("An agent cannot choose") });
});

test("the spending cap stops the questions, not the checks", async () => {
  const project = await createProject();
  await doTask(project, {}, "--accept", "One");
  await doTask(project, {}, "--accept", "Two", "--check", "true");
  const evaluator = scriptEvaluator(project, approving, { costUsd: 2 });
  const result = await evaluate(project, ...evaluator.flags, "--max-usd", "1.5");
  expect(result).toMatchObject({ exit: 3, costUsd: 2, halted: { outcome: "out-of-budget" } });
  expect(result.verdicts.map(({ criteria }) => criteria.map(({ result }) => result))).toEqual([
    ["pass"],
    ["pass", "ungraded"],
  ]);
});
