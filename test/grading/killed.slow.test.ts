import { readdirSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { isAlive, processInfo } from "../../src/system/process-table.ts";
import { doTask } from "../support/evaluator.ts";
import { createProject, writeFiles } from "../support/sandbox.ts";
import { until } from "../support/terminal.ts";

/** Waits the first time that it runs. */
const WAIT = "test -e $HOME/pid || { echo $$ > $HOME/pid; exec sleep 600; }";

async function startWaiting(args) {
  const project = await createProject({ files: { "spec.md": "# A notebook\n" } });
  writeFiles(project.sandbox.bin, { claude: `#!/bin/sh\ntest "$1" = auth || ${WAIT}\n` });
  const criterion = args.includes("none") ? ["--check", `${WAIT}; test -e work`] : ["--accept", "It works"];
  await doTask(project, { work: "" }, ...criterion);
  const command = project.run(...args);
  const pid = await until(() => project.exists("../home/pid") && Number(project.read("../home/pid")));
  onTestFinished(() => isAlive(pid) && process.kill(pid));
  return { project, command, pid };
}

test.each([
  ["a check", ["evaluate", "--evaluator", "none"]],
  ["the evaluator", ["evaluate"]],
  ["the planner", ["plan", "spec.md", "--agent", "claude"]],
])("kill -9 does not leave %s running", async (_, args) => {
  const { command, pid } = await startWaiting(args);
  command.child.kill("SIGKILL");
  await expect.poll(() => isAlive(pid), { timeout: 30_000 }).toBe(false);
});

test("the next command ends a check whose watchdog was killed too, and not one that is still wanted", async () => {
  const args = ["evaluate", "--evaluator", "none"];
  const { project, command, pid } = await startWaiting(args);
  await project.ok(...args);
  const watchdog = readdirSync("/proc")
    .map(Number)
    .find((other) => other !== pid && processInfo(other)?.parent === command.child.pid);
  process.kill(watchdog, "SIGKILL");
  command.child.kill("SIGKILL");
  await command;
  expect(isAlive(pid)).toBe(true);
  await project.ok(...args);
  expect(isAlive(pid)).toBe(false);
});
