// `plan` and `run` with the real Claude Code and a scripted model.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { liveSessions } from "../../src/records/live-session.ts";
import { locate } from "../../src/store/location.ts";
import { addClaude, bash, structured, writeFile } from "../support/claude.ts";
import { createSandbox, inFolder, writeFiles } from "../support/sandbox.ts";
import { expectExit, processesIn, statuses, until } from "./support.ts";

const NAMES = ["one", "two", "three", "four", "five", "six"];
const END = { text: "All done, and every test passes." };

test("plan, then run, takes six tasks to verified through every kind of trouble", { timeout: 400_000 }, async () => {
  const sandbox = createSandbox();
  const { model } = await addClaude(sandbox);
  // Only on a subscription does the client say when a limit resets.
  delete sandbox.env.ANTHROPIC_API_KEY;
  const claudeAiOauth = {
    accessToken: "dummy",
    expiresAt: 4102444800000,
    scopes: ["user:inference"],
    subscriptionType: "max",
  };
  writeFiles(sandbox.home, { ".claude/.credentials.json": JSON.stringify({ claudeAiOauth }) });
  const project = inFolder(sandbox, join(sandbox.root, "app"));
  mkdirSync(project.dir);
  project.write({ "SPEC.md": "Six files, each holding its own name.\n" });

  const tasks = NAMES.map((name, index) => ({
    ...{ key: name, title: `Write ${name}`, body: "", size: "small", once: false },
    after: NAMES.slice(0, index).slice(-1),
    checks: [`grep -qx ${name} ${name}.txt`],
    accept: name === "six" ? ["six.txt names itself."] : [],
  }));
  model.steps = [structured({ goal: "Six files", tasks, initScript: "test -f SPEC.md", commands: [] })];
  const planned = await project.json("plan", "SPEC.md");
  const id = (name) => planned.tasks.find(({ title }) => title === `Write ${name}`).id;

  const seen = {};
  const noting = (name, step) => (request) => {
    seen[name] = { ...request, at: Date.now() };
    return typeof step === "function" ? step() : step;
  };
  const write = (name, text = name) => writeFile(`${name}.txt`, `${text}\n`);
  const done = (name) => [bash(`agentstate task done ${id(name)}`), END];
  const never = () => new Promise(() => {});
  let [running, resetsAt] = [];
  model.steps = [
    ...[write("one", "wrong"), ...done("one")],
    ...[noting("retry", write("one")), ...done("one")],
    ...[write("two"), bash("git rm -q one.txt"), ...done("two")],
    ...[noting("regression", write("one")), ...done("one")],
    () => {
      resetsAt = Math.ceil(Date.now() / 1000) + 5;
      const limit = { status: "rejected", reset: String(resetsAt), "representative-claim": "five_hour" };
      const headers = Object.entries(limit).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]);
      return { status: 429, headers: Object.fromEntries(headers) };
    },
    ...[noting("afterLimit", write("three")), ...done("three")],
    { ...write("four", "fo"), tokens: 300_000 },
    bash("git status", { tokens: 300_000 }),
    bash("git diff", { tokens: 300_000 }),
    noting(
      "full",
      bash(
        "agentstate handoff --did 'Wrote the first two letters of four.txt' --next 'Append the letters u and r to four.txt'",
      ),
    ),
    END,
    ...[noting("handedOver", write("four")), ...done("four")],
    write("five", "fi"),
    () => process.kill(liveSessions(locate(project.dir))[0].pid, "SIGKILL") && never(),
    ...[noting("agentKilled", write("five")), ...done("five")],
    write("six", "si"),
    () => running.child.kill("SIGKILL") && never(),
    ...[noting("runnerKilled", write("six")), ...done("six")],
    structured({
      criteria: [{ n: 1, pass: true, reason: "It does.", evidence: [{ file: "six.txt", quote: "six" }] }],
      findings: [],
    }),
  ];
  running = project.run("run", "--evaluator", "none");
  const first = expectExit(await running, null);
  await until(() => processesIn(sandbox).length === 0);
  const second = expectExit(await project.run("run"), 0);

  expect(model.steps).toEqual([]);
  expect(first).toContain("$20 (notional: you are on a subscription) with evaluation");
  expect(second).toContain("6 tasks verified in 11 sessions");
  expect(seen.retry.text).toContain("Make `grep -qx one one.txt` pass");
  expect(seen.regression.text).toMatch(/Regression.*Write two/);
  expect(seen.afterLimit.at).toBeGreaterThanOrEqual(resetsAt * 1000);
  expect(seen.afterLimit.text).not.toContain("Earlier attempts");
  expect(seen.full.text).toMatch(/your context is (nearly full|8\d% full)/);
  expect(seen.handedOver.text).toContain("Append the letters u and r");
  expect(seen.agentKilled.text).toMatch(/Files.*five\.txt/s);
  expect(seen.runnerKilled.text).toMatch(/Files.*six\.txt/s);
  for (const name of ["retry", "regression", "handedOver", "agentKilled", "runnerKilled"])
    expect(seen[name].isFirst).toBe(true);
  expect(Object.values(await statuses(project))).toEqual(NAMES.map(() => "verified"));
  expect((await project.git("log", "--reverse", "--format=%s")).split("\n")).toEqual([
    "Start the project",
    ...["one", "two", "one", "three", "four", "five", "six"].map((name) => `Write ${name}`),
  ]);
  expect(await project.git("status", "--porcelain")).toBe("");
  expect(processesIn(sandbox)).toEqual([]);
});
