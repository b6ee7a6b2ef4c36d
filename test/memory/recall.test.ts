import { expect, test } from "vitest";
import { bearingOn, isStrong } from "../../src/memory/relevant.ts";
import { createProject } from "../support/sandbox.ts";
import labelled from "./coding-queries.json";
import { hook, stateOf, writeNotes } from "./support.ts";

const edit = (project, path, more = {}) =>
  hook(project, "PostToolUse", { tool_name: "Edit", tool_input: { file_path: `${project.dir}/${path}` }, ...more });

test("the briefing carries what bears on the task in hand, and nothing that has lapsed", async () => {
  const project = await createProject();
  writeNotes(project, {
    ...labelled.notes,
    expired: ["Stripe webhooks are down", "", "until: 2020-01-01"],
    early: ["Stripe webhooks move", "", "from: 2999-01-01"],
    theirs: ["Stripe webhooks of mine", "", "personal: true\nseat: qa"],
  });
  await project.ok("decide", "Queue webhook events", "--why", "They come in bursts");
  for (const n of [1, 2, 3, 4]) await project.ok("decide", `Colour ${n}`, "--why", "Taste");
  await project.ok("task", "start", (await project.json("task", "add", "Handle Stripe refund webhooks")).id);
  const briefing = await hook(project, "SessionStart");
  expect(briefing.match(/^- \S+(?= \(note)/gm)).toEqual(["- webhook"]);
  expect(briefing).toContain("Queue webhook events");
  expect(await hook(project, "UserPromptSubmit", { prompt: "Why do Stripe webhooks need the raw body?" })).toBe("");
});

test("only a strong match comes up", async () => {
  const project = await createProject();
  writeNotes(project, labelled.notes);
  const state = await stateOf(project);
  const recalled = (prompt) => bearingOn(state, prompt, isStrong).mentions.map(({ id }) => id);
  expect(recalled("Can you find out why the Docker image exits with exec format error?")).toEqual(["docker"]);
  expect(recalled("please refactor reserveStock")).toEqual(["deadlock"]);
  const weak = [
    "continue",
    "Run the tests and fix what fails",
    "Add a dark mode to the settings page for users",
    "docker",
    "thanks, looks good",
  ];
  for (const prompt of weak) expect(recalled(prompt), prompt).toEqual([]);
});

test("a prompt or an edit brings a note up once a session, within a budget", async () => {
  const project = await createProject();
  await project.ok("next", "Water plants");
  const crowd = Array.from({ length: 9 }, (_, n) => [`crowd${n}`, [`Crowd ${n}`, "word ".repeat(500), "files: [lib]"]]);
  writeNotes(project, { ...Object.fromEntries(crowd), jwt: labelled.notes.jwt });
  await hook(project, "SessionStart");
  const prompt = { prompt: "The JWT expiry seems wrong" };
  expect(await hook(project, "UserPromptSubmit", prompt)).toContain("compared in seconds");
  expect(await hook(project, "UserPromptSubmit", prompt)).toBe("");

  await project.ok("note", "add", "Generated", "--body", "Edit the template instead", "--file", "src/a.ts");
  expect(await edit(project, "src/a.tsx")).toBe("");
  expect(await edit(project, "src/a.ts")).toContain("Edit the template");
  expect(await edit(project, "src/a.ts")).toBe("");
  const crowded = await edit(project, "lib/deep/x.ts");
  expect(crowded).toContain("search --file");
  expect(crowded.length).toBeLessThanOrEqual(900);
  expect(await edit(project, "lib/y.ts")).toBe("");

  await hook(project, "SessionStart", { session_id: "two" });
  expect(await edit(project, "src/a.ts", { session_id: "two" })).toContain("Edit the template");
  await project.ok("config", "recall", "off");
  expect(await edit(project, "lib/y.ts", { session_id: "two" })).toBe("");
});
