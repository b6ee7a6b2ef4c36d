import { expect, test } from "vitest";
import { addClaude, bash, structured, writeFile } from "../support/claude.ts";
import { doTask, evaluate, statusOf } from "../support/evaluator.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";
import { until } from "../support/terminal.ts";

async function projectWithClaude(files) {
  const sandbox = createSandbox();
  const claude = await addClaude(sandbox);
  return { ...claude, project: await createProject({ sandbox, files }) };
}

const passing = (file, quote) =>
  structured({ criteria: [{ n: 1, pass: true, reason: "It is there.", evidence: [{ file, quote }] }], findings: [] });

test("wrong work fails, the next session is told why, and mended work is verified from a fresh context", async () => {
  const { project, model, session } = await projectWithClaude({ "CLAUDE.md": "HOUSE-RULES\n" });
  const { id } = await project.json(
    "task",
    "add",
    "Greet",
    "--check",
    "test -s hello.txt",
    "--accept",
    "It says hello",
  );
  const hello = `${project.dir}/hello.txt`;
  await session(project, "BUILDER-PROMPT", [
    bash(`agentstate task start ${id} && agentstate note add BUILDER-NOTE --body 'It is fine'`),
    writeFile(hello, "goodbye\n"),
    bash(`agentstate task done ${id} && agentstate next 'Read the verdict on hello.txt'`),
    { text: "BUILDER-WORDS" },
  ]);

  const from = model.requests.length;
  const findings = ["hello.txt says goodbye."];
  model.steps = [structured({ criteria: [{ n: 1, pass: false, reason: "It does not.", evidence: [] }], findings })];
  expect(await evaluate(project)).toMatchObject({ exit: 1, verdict: { evaluator: "claude" } });
  const asked = model.requests.slice(from);
  expect(asked[0].text).toContain("1. «It says hello»");
  for (const { text, tools } of asked) {
    expect(text).not.toMatch(/BUILDER-|HOUSE-RULES|Read the verdict/);
    expect(tools.filter((name) => name !== "DeferredToolPlaceholder").sort()).toEqual([
      "Glob",
      "Grep",
      "Read",
      "StructuredOutput",
    ]);
  }

  const { requests } = await session(project, "Carry on", [
    bash(`echo hello > hello.txt && agentstate task done ${id}`),
  ]);
  expect(requests[0].text).toContain(findings[0]);
  expect(requests[0].text).toContain("Read the verdict on hello.txt");
  model.steps = [passing("hello.txt", "hello")];
  const verified = await evaluate(project);
  expect([verified.exit, await statusOf(project, id)]).toEqual([0, "verified"]);
  expect(verified.verdict.model).toBe(model.requests.at(-1).body.model);
  expect(verified.costUsd).toBeGreaterThan(0);
});

test("an API error is no pass, and the evaluator can be let run the app", async () => {
  const { project, model } = await projectWithClaude();
  const id = await doTask(project, { "app.sh": "echo $((6 * 7))\n" }, "--accept", "It prints the answer");
  model.steps = [{ status: 429 }];
  expect(await evaluate(project)).toMatchObject({ exit: 3, halted: { outcome: "usage-limit" } });
  expect(await statusOf(project, id)).toBe("done");

  await project.ok("config", "evaluator-can-run", "true");
  model.steps = [
    bash("mkdir -p .evidence/observed && sh app.sh > .evidence/observed/run.txt"),
    passing(".evidence/observed/run.txt", "42"),
  ];
  const { verdict } = await evaluate(project);
  expect(verdict.criteria[0].evidence).toEqual([{ source: "run.txt, saved by the evaluator", quote: "42" }]);
});

test("with the opt-in, a session's end has its changes graded against what the person asked", async () => {
  const { project, model, session } = await projectWithClaude();
  await project.ok("config", "evaluate-on-end", "true");
  model.fallback = ({ tools, isFirst }) =>
    isFirst && tools.includes("StructuredOutput") ? passing("hello.txt", "hello") : { text: "Done." };
  await session(project, "Write a greeting", [bash("echo hello > hello.txt")]);
  const log = () => project.read(".git/agentstate/evaluate-on-end.log") ?? "";
  // The lines that tell of progress come first.
  await until(() => /^[^…\n]/m.test(log()));
  expect(log()).toContain("evaluation: passed");
  expect(model.requests.at(-1).text).toMatch(/1\. «The code does what the person asked.*Write a greeting/);
});
