import { expect, test } from "vitest";
import { AS_AGENT, doTask } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";
import { startTerminal } from "../support/terminal.ts";

test("on a terminal, review goes through what waits and evaluate shows its progress", async () => {
  const project = await createProject();
  const id = await doTask(project, { work: "" }, "--check", "false", "--check", "test -e work");
  await project.ok("task", "edit", id, "--remove-criterion", "1", AS_AGENT);

  const terminal = await startTerminal(project, ["sh", "-c", "agentstate review; agentstate evaluate; cat"]);
  await terminal.waitFor((screen) => screen.includes("[a]pprove"));
  await terminal.keys("a", "Enter");
  await terminal.waitFor((screen) => screen.includes("evaluator none"));
  expect(await terminal.screen()).toMatch(/Nothing waits for you.*… check: test -e work.*Mend the sum: verified/s);
});
