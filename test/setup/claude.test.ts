import { expect, test } from "vitest";
import { addClaude, bash } from "../support/claude.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";

test("Claude Code may record state without asking, and may not change settings", async () => {
  const sandbox = createSandbox();
  const { session } = await addClaude(sandbox);
  const project = await createProject({ sandbox });

  const steps = [
    bash('agentstate task add "From the agent"'),
    bash("agentstate config checks true"),
    bash("sh deploy.sh"),
  ];
  const { stdout } = await session(project, "Go", steps, { args: [] });

  expect((await project.json("task", "list")).map(({ title }) => title)).toEqual(["From the agent"]);
  expect(JSON.parse(stdout).permission_denials.map(({ tool_input }) => tool_input.command)).toEqual([
    "agentstate config checks true",
    "sh deploy.sh",
  ]);
  expect(await project.ok("brief")).toContain("Refused permission, so not run: «sh deploy.sh»");
  expect(await project.git("status", "--porcelain")).toBe("");
});
