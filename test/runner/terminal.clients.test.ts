import { expect, test } from "vitest";
import { projectWith } from "../support/clients.ts";
import { bash } from "../support/model.ts";
import { startTerminal } from "../support/terminal.ts";
import { addTasks, processesIn } from "./support.ts";

test("a terminal gets a live line, and Ctrl-C there ends the run with a checkpoint", async () => {
  const { project, model } = await projectWith("claude");
  addTasks(project, { a: {} });
  const step = bash("echo half > half.txt", { tokens: 100_000 });
  model.steps = [step, step, step, () => new Promise(() => {})];

  const terminal = await startTerminal(project, [
    "sh",
    "-c",
    'trap true INT; agentstate run; echo "exit $?"; read end',
  ]);
  await terminal.waitFor((screen) => screen.includes("0 verified, $0.00 of $20 | main: working a Make a, context 27%"));
  await terminal.keys("C-c");
  await terminal.waitFor((screen) => screen.includes("exit 7"));

  expect(await terminal.screen()).toMatch(/^Stopped\..*\n0 tasks verified in 1 session, for \$[\d.]*[1-9]/m);
  expect(await project.ok("brief")).toContain("half.txt");
  expect(processesIn(project.sandbox).filter((command) => /^\S*claude /.test(command))).toEqual([]);
});
