import { expect, test } from "vitest";
import { addClaude, bash } from "../support/claude.ts";
import { count } from "../support/clients.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";

test("the plugin is valid, installs as it says, and each event is handled once with or without init's hooks", async () => {
  const sandbox = createSandbox();
  const { session } = await addClaude(sandbox);
  const project = await createProject({ sandbox, init: ["--agent", "none"] });
  await project.ok("next", "Mend the walrus parser");

  const { folder, steps } = await project.json("plugin", "../my plugin");

  const validate = ["marketplace", "plugin"].map(
    (name) => `claude plugin validate '${folder}/.claude-plugin/${name}.json'`,
  );
  const installed = await project.sh([...validate, ...steps.slice(0, 2)].join(" && "));
  expect(installed.code, installed.stdout + installed.stderr).toBe(0);
  expect(installed.stdout.match(/✔ Validation passed$/gm)).toHaveLength(2);

  for (const [round, agent] of ["none", "claude"].entries()) {
    await project.ok("init", "--agent", agent);

    const { requests } = await session(project, "Look around", [bash("true")]);

    expect(count(requests[1].text, "# agentstate briefing")).toBe(1);
    expect(requests[0].text).toContain("agentstate:handoff");
    const { stdout } = await project.sh("cat .git/agentstate/journals/*/*.jsonl");
    expect(count(stdout, '"type":"prompt"')).toBe(round + 1);
  }
});

test("the plugin is not written over other files", async () => {
  const project = await createProject({ init: false });

  expect(await project.run("plugin", ".")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("holds other files"),
  });
});
