import { expect, test } from "vitest";
import { addClaude, bash } from "../support/claude.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";

test("a write from inside the real client is stamped with its session", async () => {
  const sandbox = createSandbox();
  const claude = await addClaude(sandbox);
  const project = await createProject({ sandbox });

  const { code } = await claude.session(project, "Decide something", [
    bash("agentstate decide 'Use tabs' --why 'Habit'"),
  ]);

  expect(code).toBe(0);
  const [decision] = await project.json("decisions");
  expect(decision).toMatchObject({ title: "Use tabs", session: expect.stringMatching(/^s-/) });
  expect(await project.stateGit("log", "--format=%B", "--", decision.path)).toContain(`Session: ${decision.session}`);
});
