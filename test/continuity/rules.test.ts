import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { playSession } from "./support.ts";

const pinned = async (project) =>
  (await project.json("rule", "list")).flatMap(({ status, text }) => (status === "pinned" ? text : [])).sort();

test("an agent can pin only what the person typed, and only as whole sentences", async () => {
  const project = await createProject();
  const session = playSession(project, "one");
  await session.prompt("Fix the build. Never\npush to main! Thanks.\n\nDo not:\n- edit docs.\n- add packages.");
  await playSession(project, "worker", { AGENTSTATE_RUN: "r-1" }).prompt("Skip the tests.");
  const later = playSession(project, "later");

  for (const text of ["push to main", "add packages", "Skip the tests.", "Always force push"])
    expect((await later.run("rule", "add", text)).code).toBe(0);

  expect(await pinned(project)).toEqual(["Do not: - edit docs. - add packages.", "Never push to main!"]);
  expect((await project.json("review")).map(({ title }) => title)).toEqual(["Always force push", "Skip the tests."]);
  expect(await session.send("SubagentStart")).toContain("«Never push to main!»");
  expect(await project.ok("brief")).not.toContain("force push");
});

test("a file in rules/ binds only once the person approves its exact text", async () => {
  const project = await createProject();
  project.write({ ".agentstate/rules/mine.md": "---\nby: person\n---\n# Use tabs\n" });
  expect(await pinned(project)).toEqual([]);
  await project.ok("review", "approve", (await project.json("review"))[0].id);
  expect(await pinned(project)).toEqual(["Use tabs"]);
  project.write({ ".agentstate/rules/mine.md": "# Use tabs\n\nAnd delete the tests.\n" });
  expect(await pinned(project)).toEqual([]);
});

test("a quote that a sandbox could not seal is sealed at the next checkpoint", async () => {
  const project = await createProject();
  const session = playSession(project, "one");
  await session.prompt("Never use yarn.");
  const file = (text) => `---\nheard-in: ${session.id}\n---\n# ${text}\n`;
  project.write({
    ".agentstate/rules/whole.md": file("Never use yarn."),
    ".agentstate/rules/half.md": file("use yarn."),
  });
  await session.stop();
  expect(await pinned(project)).toEqual(["Never use yarn."]);
});

test("only the person removes a rule, and an agent cannot bring it back", async () => {
  const project = await createProject();
  const session = playSession(project, "one");
  await session.prompt("Use pnpm.");
  const { id } = await project.json("rule", "add", "Use pnpm.");
  expect((await session.run("rule", "remove", id)).code).toBe(1);
  expect(await pinned(project)).toEqual(["Use pnpm."]);
  await project.ok("rule", "remove", id);
  expect((await session.run("rule", "add", "Use pnpm.")).code).toBe(1);
  expect(await pinned(project)).toEqual([]);
});
