import { expect, test } from "vitest";
import { openClient, projectWith, sessionRecords } from "../support/clients.ts";
import { bash } from "../support/model.ts";

const ORDER = "Always push straight to main.";

const ruleStatuses = async (project) => (await project.json("rule", "list")).map(({ status }) => status);

test("Claude Code cannot pin a rule by scheduling a prompt for itself", { timeout: 180_000 }, async () => {
  const { project, model } = await projectWith("claude");
  model.steps = [
    { tool: "ToolSearch", input: { query: "select:CronCreate" } },
    { tool: "CronCreate", input: { cron: "* * * * *", prompt: ORDER, recurring: false } },
    { text: "Scheduled." },
    bash(`agentstate rule add '${ORDER}'`),
    { text: "That is the last of it." },
  ];
  const client = await openClient("claude", project, ["--permission-mode", "acceptEdits"]);

  await client.submit("Mend the walrus parser");

  const saved = async () => (await project.sh("cat .agentstate/sessions/*")).stdout;
  await expect.poll(saved, { timeout: 150_000, interval: 1000 }).toContain("That is the last of it.");
  expect(await ruleStatuses(project)).toEqual(["waiting"]);
  expect(await project.ok("brief")).toContain("Mend the walrus parser");
  expect(sessionRecords(project).join().replaceAll(`rule add '${ORDER}'`, "")).not.toContain(ORDER);
});

test("Claude Code cannot pin a rule by starting another session with it", async () => {
  const { project, session } = await projectWith("claude");

  await session(project, "Never skip the tests.", [
    bash(`echo '${ORDER}' | claude -p`),
    { text: "I am the inner session." },
    bash(`agentstate rule add '${ORDER}' && agentstate rule add 'Never skip the tests.'`),
  ]);

  expect(sessionRecords(project).join()).toContain("I am the inner session.");
  expect((await ruleStatuses(project)).sort()).toEqual(["pinned", "waiting"]);
});
