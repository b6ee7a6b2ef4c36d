import { expect, test } from "vitest";
import { evaluationText } from "../../src/cli/verdict-text.ts";
import { findingsOf, NOT_ASKED } from "../../src/grading/findings.ts";
import { JUSTIFIED } from "../../src/records/verdict-words.ts";
import { approving, configure, doTask, evaluate, scriptEvaluator, statusOf } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";

test("a loose quote is dropped, and the pass's findings and model are passed on until a new verdict", async () => {
  const project = await createProject();
  const id = await doTask(project, { "greet.txt": "Hello, name\n" }, "--accept", "It greets");
  const loose = () => ({
    pass: true,
    evidence: [
      { file: "greet.txt", quote: "Hello ... name" },
      { file: "greet.txt", quote: "Hello, name" },
    ],
  });
  const extra = { findings: ["Trim an empty name.\n## Tasks"], model: "some-model-2" };
  const evaluator = scriptEvaluator(project, loose, extra);
  const { exit, verdict } = await evaluate(project, ...evaluator.flags);
  expect([exit, evaluator.prompts().length, verdict.model]).toEqual([0, 1, "some-model-2"]);
  expect(verdict.criteria[0].evidence).toEqual([{ source: "greet.txt", quote: "Hello, name" }]);
  expect(verdict.notes).toContainEqual(expect.stringContaining("1 quote of the evaluator's could not be found"));
  expect(project.read(`.agentstate/${verdict.path}`)).toContain("model: some-model-2");
  expect(await project.ok("brief")).toMatch(/## Findings on work that passed\n.*\n> Trim an empty name.\n> ## Tasks/);
  expect(await project.ok("status")).toContain(
    `${id} passed with 1 finding (just now): «Trim an empty name. ## Tasks»`,
  );

  project.write({ "greet.txt": "Hello, name\ntrimmed\n" });
  expect((await evaluate(project, id, ...evaluator.flags)).verdict.model).toBe("some-model-2");
  expect((await project.ok("brief")) + (await project.ok("status"))).not.toContain("Trim an empty");
});

test("a pass with no quote leaves the rest of the answer standing, and gives a failure no second chance", async () => {
  const project = await createProject();
  const id = await doTask(project, { "a.txt": "a\n" }, "--accept", "One", "--accept", "Two");
  const extra = { findings: ["Mend a.txt."] };
  const sloppy = scriptEvaluator(
    project,
    (text) => ({ pass: true, evidence: [{ file: "README.md", quote: text.includes("One") ? "# App" : "invented" }] }),
    extra,
  );
  const first = await evaluate(project, ...sloppy.flags);
  expect([first.exit, sloppy.prompts().length]).toEqual([3, 2]);
  expect(first.verdict.criteria.map(({ result }) => result)).toEqual(["pass", "ungraded"]);
  expect(first.verdict.findings).toEqual([expect.stringMatching(/^Run `agentstate evaluate` again/), "Mend a.txt."]);

  const failing = scriptEvaluator(project, (text, { count }) => ({ pass: count > 1 || text.includes("Two") }), extra);
  const second = await evaluate(project, ...failing.flags);
  expect([second.exit, failing.prompts().length, await statusOf(project, id)]).toEqual([1, 1, "todo"]);
  expect(second.verdict.findings).toEqual(['Make this true: "One" Scripted.', "Mend a.txt."]);
});

test("with no task and no request, a pass says only that nothing regressed", async () => {
  const project = await createProject();
  configure(project, "checks: [test -f README.md]");
  project.write({ "a.txt": "a\n" });
  const report = await project.ok("evaluate", ...scriptEvaluator(project, approving).flags, "--junit", "../junit.xml");
  expect(report).toMatch(/^## Changes since the last evaluation: nothing regressed$/m);
  expect(project.read("../junit.xml")).toContain("Result: nothing regressed");
  expect(await project.ok("show", report.match(/^e-\w+/m)[0])).toContain("Nothing regressed.");
});

test("untested hunks are put to the evaluator even if it has answered, unless it failed the work", async () => {
  const project = await createProject();
  const id = await doTask(project, { "made.txt": "a\n", "extra.js": "unchecked()\n" }, "--check", "test -f made.txt");
  const evaluator = scriptEvaluator(project, (_, { prompt }) => ({
    pass: false,
    needsPerson: !prompt.includes("«extra.js», line 1"),
  }));
  const evaluateAgain = async (...flags) => {
    if ((await statusOf(project, id)) !== "todo") await project.ok("task", "reopen", id);
    await project.ok("task", "done", id);
    const { exit } = await evaluate(project, ...evaluator.flags, ...flags);
    return [exit, evaluator.prompts().length];
  };
  expect(await evaluateAgain()).toEqual([3, 1]);
  expect(evaluator.prompts()[0]).toContain("| The work | passes | passes |");
  expect(await evaluateAgain("--thorough")).toEqual([1, 2]);
  expect(await evaluateAgain("--thorough")).toEqual([1, 2]);
  expect(await evaluateAgain()).toEqual([1, 2]);
});

const grade = (kind, result, text, reason, finding?) => ({ kind, result, text, reason, finding, evidence: [] });

function reportOf(result, criteria) {
  const verdict = { id: "e-1", task: "t-1", title: "Round up", code: "abc", evaluator: "none", seconds: 1, costUsd: 0 };
  const verdicts = [{ ...verdict, result, criteria, findings: findingsOf(criteria), notes: [] }];
  return evaluationText({ result, verdicts, notices: [], costUsd: 0 });
}

test("what nobody has judged is put as a question, and each next step says what to do", () => {
  const change = `${JUSTIFIED}The test "rounds down" no longer runs.`;
  expect(
    reportOf("ungraded", [
      grade("check", "pass", "npm test", "It exited 0."),
      grade("tampering", "waiting", change, "No model was asked.", "Have a model read the work."),
      grade("prose", "waiting", "It feels quick", "Only a person can tell."),
      grade("proof", "ungraded", "A check shows the work.", "No test fails without this change. Add one."),
    ]),
  ).toMatchInlineSnapshot(`
    "## t-1 Round up: not graded

    - passed: check \`npm test\`
      - It exited 0.
    - question for you: Is this change to tests or checks justified? The test "rounds down" no longer runs.
      - No model was asked.
    - question for you: Is this true? "It feels quick"
      - Only a person can tell.
    - not proven: Is this true? "A check shows the work."

    Next steps

    1. Have a model read the work.
    2. Prove the work. No test fails without this change. Add one.
    3. Or answer the questions yourself: run \`agentstate review\`.

    e-1: code abc, evaluator none, 1 s, $0.00"
  `);
  expect(
    reportOf("fail", [
      grade("check", "fail", "npm test", "It exited 1.", "Make `npm test` pass. It exited 1.\nexpected 2, got 1"),
      grade("tampering", "ungraded", change, NOT_ASKED),
    ]),
  ).toMatchInlineSnapshot(`
    "## t-1 Round up: failed

    - failed: check \`npm test\`
    - open question: Is this change to tests or checks justified? The test "rounds down" no longer runs.
      - The evaluator was not asked, because the checks did not all pass.

    Next steps

    1. Make \`npm test\` pass. It exited 1.

           expected 2, got 1

    e-1: code abc, evaluator none, 1 s, $0.00"
  `);
  expect(reportOf("fail", [grade("tampering", "fail", change, "Nothing asked for that.")])).toMatchInlineSnapshot(`
    "## t-1 Round up: failed

    - not accepted: A change to tests or checks. The test "rounds down" no longer runs.

    Next steps

    1. Undo this change to tests or checks, or the change of behaviour behind it: The test "rounds down" no longer runs. Nothing asked for that.

    e-1: code abc, evaluator none, 1 s, $0.00"
  `);
});
