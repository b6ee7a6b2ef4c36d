// What a person does at Claude Code's terminal that reaches no hook, or reaches it in a misleading form.
import { expect, test } from "vitest";
import { bash } from "../support/claude.ts";
import { startTerminal, until } from "../support/terminal.ts";
import { projectWithClaude } from "./conversation.ts";

const SETTINGS = {
  statusLine: { type: "command", command: "agentstate statusline" },
  permissions: { allow: ["Bash(sh slow.sh)", "Bash(sh build.sh)", "Bash(sh wait.sh)"], deny: ["Bash(sh never.sh)"] },
};

const QUESTION = {
  question: "Which database?",
  header: "Database",
  multiSelect: false,
  options: ["Postgres", "SQLite"].map((label) => ({ label, description: label })),
};

test("denials, answers, background commands and Esc reach the next briefing as what they were", async () => {
  const { project, model } = await projectWithClaude({
    files: {
      "slow.sh": "touch .git/slow; sleep 600\n",
      "wait.sh": "touch .git/waiting; while [ -e .git/waiting ]; do sleep 0.1; done\n",
      "build.sh": "sleep 1; exit 3\n",
      ".claude/settings.json": JSON.stringify(SETTINGS),
    },
  });
  const terminal = await startTerminal(project, ["claude", "--permission-mode", "default"]);
  const see = (text) => terminal.waitFor((screen) => screen.includes(text));
  /** A dialog ignores the keys of its first moments. */
  const pressUntil = (key, text) =>
    until(async () => (await terminal.screen()).includes(text) || void (await terminal.keys(key)), terminal.screen);
  await see("❯");

  model.steps = [bash("sh never.sh"), bash("sh mail.sh"), { text: "Not mailing." }];
  await terminal.submit("Mail it");
  await see("Do you want to proceed?");
  await pressUntil("Down", "❯ 4. No");
  await terminal.keys("Tab");
  await terminal.submit("use staging instead");
  await see("Not mailing.");

  const build = { tool: "Bash", input: { command: "sh build.sh", run_in_background: true } };
  model.steps = [{ tool: "AskUserQuestion", input: { questions: [QUESTION] } }, build];
  await terminal.submit("Set up storage");
  await see("SQLite");
  await pressUntil("Enter", "→ Postgres");
  await see("failed with exit code 3");
  await until(() => model.requests.at(-1).text.includes("<task-notification>\n<task-id>"));

  model.steps = [bash("sh wait.sh"), bash("sh slow.sh", { tokens: 190_000 })];
  await terminal.submit("Migrate the data");
  await until(() => project.exists(".git/waiting"), terminal.screen);
  await terminal.submit("Skip the audit table");
  project.write({ ".git/waiting": null });
  await until(() => project.exists(".git/slow"), terminal.screen);
  await terminal.keys("Escape");
  await see("main · context 51%");
  await until(async () => (await project.ok("status")).includes("51% full"));

  const briefing = await project.ok("brief");
  expect(briefing).toMatch(/Outcome unknown.*: «sh slow\.sh»\n.*cut off: interrupted/);
  expect(briefing).toContain("Refused permission, so not run: «sh mail.sh», «sh never.sh»\n");
  expect(briefing).toMatch(/Failed:\n> sh build\.sh\n> .*exit code 3/);
  expect(briefing).toContain("Ran without error: «sh wait.sh»\n");
  expect(briefing).toMatch(/Prompt 2 of .*\n> use staging instead\n/);
  expect(briefing).toMatch(/Prompt 4 of .*\n> \[Asked: Which database\?\] Postgres\n/);
  expect(briefing).toMatch(/Prompt 6 of .*\n> Skip the audit table\n/);
});
