import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { isAlive } from "../../src/system/process-table.ts";
import { configure, doTask, evaluate, scriptEvaluator, statusOf } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";

test("only new failures count, and a flake is reported as one", async () => {
  const suite = `
    const { test } = require("node:test");
    const fs = require("node:fs");
    test("old trouble", () => { throw new Error("known"); });
    test("sums", () => { if (fs.existsSync("bug")) throw new Error("new"); });
    const seen = process.env.HOME + "/seen";
    test("moody", () => { if (!fs.existsSync(seen)) { fs.writeFileSync(seen, ""); throw new Error("once"); } });`;
  const project = await createProject({ files: { "a.test.js": suite } });
  configure(project, "checks: [node --test]");
  const good = await doTask(project, { work: "" }, "--check", "test -e work");
  const { verdict } = await evaluate(project);
  expect(verdict.notes).toEqual([
    expect.stringMatching(/before the work: old trouble \(a.test.js\)$/),
    expect.stringMatching(/^Flaky.*moody \(a.test.js\)$/),
  ]);
  expect(await statusOf(project, good)).toBe("verified");

  await doTask(project, { bug: "" }, "--check", "true");
  expect((await evaluate(project)).verdict.findings[0]).toContain("New failures: sums (a.test.js).");
});

test.each([
  ["runs cannot be compared", "checks: ['echo broken; exit 1']", "without naming a failure"],
  ["set-up fails", "set-up: ['echo no database; exit 2']", "Set-up failed.*exited 2.*no database"],
  ["set-up hangs", "check-minutes: 0.002\nset-up: [sleep 600]", "Set-up failed.*ran out of time"],
])("where %s, it exits 3 and reopens nothing", async (_, settings, reason) => {
  const project = await createProject();
  configure(project, settings);
  const id = await doTask(project, { work: "" }, "--check", "true");
  const { exit, verdict } = await evaluate(project);
  expect(verdict.findings[0]).toMatch(new RegExp(reason, "s"));
  expect([exit, await statusOf(project, id)]).toEqual([3, "done"]);
  expect(await project.run("doctor", "--checks")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/problem checks/),
  });
});

test("scoped checks run once a batch and only where they matter; dependencies are installed once a lock file", async () => {
  const project = await createProject({ files: { "yarn.lock": "1" } });
  const log = (word) => `echo ${word} >> $HOME/log`;
  configure(
    project,
    `install: ${log("install")}; mkdir -p node_modules/x
checks:
  - {run: "${log("api")}; test -d node_modules/x", paths: [api]}
  - {run: "${log("web")}", paths: ["web/**"]}`,
  );
  await doTask(project, { "api/a": "" }, "--check", "test -e api/a");
  await doTask(project, { "api/b": "" }, "--check", "test -e api/b");
  expect((await evaluate(project)).exit).toBe(0);
  project.write({ "api/c": "" });
  expect((await evaluate(project)).exit).toBe(0);
  project.write({ "web/a": "", "yarn.lock": "2" });
  await evaluate(project);
  // The api check runs once on the work and on each task's start, and then once on the next change.
  const beforeUpgrade = ["install", "api", "api", "api", "api"];
  expect(project.read("../home/log").split(/\s/)).toEqual([...beforeUpgrade, "install", "web", "web", ""]);
});

test("ignored files reach the checks and never the evaluator; servers and evidence work, and nothing is left", async () => {
  const project = await createProject({ files: { ".gitignore": ".env\n" }, init: false });
  project.write({ ".env": "GREETING=swordfish-soup\n" });
  expect(await project.ok("init")).toContain(`agentstate config check-files '[".env"]'`);
  await project.ok("config", "check-files", '[".env"]');
  configure(
    project,
    "set-up: sleep 600 & echo $! > $HOME/server\ntear-down: kill -0 $(cat $HOME/server) && touch $HOME/torn-down",
  );
  const check =
    "kill -0 $(cat $HOME/server) && cat .env && cp .env $AGENTSTATE_EVIDENCE/env.txt && echo served > $AGENTSTATE_EVIDENCE/server.log";
  const id = await doTask(
    project,
    { work: "" },
    "--check",
    check,
    "--accept",
    "It serves",
    "--accept",
    "A mail was sent",
  );
  await project.ok("artifact", "save", "-", "--task", id, { input: "Sent to the list on Monday." });
  const evaluator = scriptEvaluator(project, (text, { fs }) => {
    const files = fs.readdirSync(".", { recursive: true }).filter((file) => fs.statSync(file).isFile());
    const leak = files.find((file) => fs.readFileSync(file, "utf8").includes("swordfish"));
    const quote = text.includes("serves") ? "served" : "on Monday";
    const file = files.find((name) => /server.log|builder/.test(name) && fs.readFileSync(name, "utf8").includes(quote));
    return { pass: !leak, evidence: [{ file, quote }] };
  });

  const { exit, verdict } = await evaluate(project, ...evaluator.flags);
  expect(exit).toBe(0);
  expect(verdict.criteria.flatMap(({ evidence }) => evidence.map(({ source }) => source))).toEqual([
    expect.stringContaining("server.log, left by"),
    expect.stringContaining("the builder's artifact"),
  ]);
  expect(evaluator.prompts()[0]).not.toContain("swordfish");
  expect(project.exists("../home/torn-down")).toBe(true);
  expect(isAlive(Number(project.read("../home/server")))).toBe(false);
  expect(
    readdirSync(project.sandbox.env.TMPDIR, { recursive: true }).filter((path) => /env(\.txt)?$|\.evidence/.test(path)),
  ).toEqual([]);
});

test("a check and the evaluator have time limits", async () => {
  const project = await createProject();
  configure(project, "check-minutes: 0.01\nevaluator-minutes: 0.002");
  await doTask(project, {}, "--check", "setsid sleep 600 & echo $! > $HOME/pid; wait");
  await doTask(project, {}, "--accept", "It works");
  const { verdicts } = await evaluate(project, "--evaluator-command", "sleep 600");
  expect(verdicts.map(({ result, criteria }) => [result, criteria[0].reason])).toEqual([
    ["fail", expect.stringContaining("ran out of time")],
    ["ungraded", expect.stringContaining("ran out of time")],
  ]);
  expect(isAlive(Number(project.read("../home/pid")))).toBe(false);
});
