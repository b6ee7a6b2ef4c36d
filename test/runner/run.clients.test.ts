import { expect, test } from "vitest";
import { addClient, projectWith, trustHooks } from "../support/clients.ts";
import { bash } from "../support/model.ts";
import { addTasks, expectExit, statuses } from "./support.ts";

test("at a usage limit the next client takes over, and no attempt is used", async () => {
  const { project, model } = await projectWith("claude");
  const codex = await addClient("codex", project.sandbox);
  await project.ok("init", "--agent", "codex");
  await trustHooks("codex", project);
  await project.ok("config", "run-attempts", "1");
  addTasks(project, { a: {} });
  model.fallback = { status: 429 };
  codex.model.steps = [bash("echo a > a.txt && agentstate task done a"), { text: "Finished." }];

  const output = expectExit(await project.run("run", "--agent", "claude,codex", "--evaluator", "none"), 0);

  expect(output).toMatch(/Codex.* reports no cost/);
  expect(output).toContain("1 task verified in 1 session");
  expect(model.requests).toHaveLength(1);
  expect(codex.model.requests[0].text).toContain("# agentstate briefing");
  expect(await statuses(project)).toEqual({ a: "verified" });
});

test.each(["claude", "codex", "opencode", "gemini", "copilot"])(
  "%s is briefed and steered by its hooks, and builds a task in its worktree",
  async (name) => {
    const { project, model } = await projectWith(name);
    await project.ok("rule", "add", "Never use semicolons");
    addTasks(project, { a: {} });
    // Codex's sandbox keeps git's directory read-only, and the others allow only the profile's commands.
    const move = bash(`${name === "codex" ? "" : "git "}mv README.md a.txt`);
    model.steps = [
      () => project.ok("steer", "Prefer green").then(() => move),
      bash("agentstate task done a"),
      { text: "Finished." },
    ];

    const output = expectExit(await project.run("run", "--max-sessions", "1", "--evaluator", "none"), 0);

    expect(output).not.toContain("ran no hooks");
    expect(model.requests[0].text).toContain("Never use semicolons");
    expect(model.requests.at(-1).text).toContain("Prefer green");
    expect(await project.git("ls-files")).toBe("a.txt");
    expect((await project.git("worktree", "list")).split("\n")).toHaveLength(1);
  },
);

test.each(["codex", "gemini", "copilot"])("a budget is refused for %s, which reports no cost", async (name) => {
  const { project, model } = await projectWith(name);
  addTasks(project, { a: {} });

  for (const command of [
    ["run", "--max-sessions", "1"],
    ["plan", "README.md"],
  ]) {
    const result = await project.run(...command, "--budget", "5");
    expectExit(result, 2);
    expect(result.stderr).toContain("reports no cost");
  }

  expect(model.requests).toHaveLength(0);
  expect(await project.ok("run", "--dry-run")).not.toContain("$20");
});

test("beside a client that reports its cost, one that does not uses the budget up with its time", async () => {
  const { project, model } = await projectWith("codex");
  await addClient("claude", project.sandbox);
  addTasks(project, { a: {}, b: {} });
  model.steps = [bash("sleep 4"), { text: "Not yet." }];

  const output = expectExit(await project.run("run", "--agent", "codex,claude", "--budget", "0.01"), 6);

  expect(output).toMatch(/The budget of \$0.01 is spent.*in 1 session/s);
});
