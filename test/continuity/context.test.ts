import { appendFileSync, writeFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { contextUsage } from "../../src/agents/claude/context.ts";
import { createProject, createSandbox, writeFiles } from "../support/sandbox.ts";
import { playSession } from "./support.ts";

const reply = (tokens, model = "claude") =>
  `${JSON.stringify({ type: "assistant", message: { model, usage: { input_tokens: 1, cache_read_input_tokens: tokens - 1 } } })}\n`;

async function watched(env) {
  const project = await createProject();
  const session = playSession(project, "one", env);
  await session.start();
  const at = (tokens) => {
    appendFileSync(session.transcript, reply(tokens));
    return session.send("PostToolUse", { tool_name: "Read", context_window: { context_window_size: 1_000_000 } });
  };
  return { project, session, at };
}

test("each point reminds once, a leap reminds once, and a compaction starts over", async () => {
  const { project, session, at } = await watched({ CLAUDE_CODE_AUTO_COMPACT_WINDOW: "133000" });
  const told = [];
  for (const tokens of [49, 50, 55, 75, 62, 80, 91, 99]) told.push(await at(tokens * 1000));

  expect(told.map((text) => text.match(/(\d+)% full/)?.[1] ?? "")).toEqual(["", "50", "", "75", "", "80", "91", ""]);
  expect(told.filter((text) => text.includes("handoff"))).toEqual([told[5], told[6]]);
  expect(told[6]).toContain("last reminder");
  expect(await project.ok("status")).toContain("99% full (99,000 of 100,000 tokens)");
  expect(await session.start("compact")).not.toContain("% full");
  expect(await at(51_000)).toContain("51% full");
  expect(await at(9000)).toContain("# agentstate briefing");
});

test("the count that caused a compaction, read again after it, brings no reminder and no second briefing", async () => {
  const { session, at } = await watched({ CLAUDE_CODE_AUTO_COMPACT_WINDOW: "133000" });
  await at(104_000);
  expect(await session.start("compact")).toContain("# agentstate briefing");

  expect([await at(104_000), await at(9000)]).toEqual(["", ""]);
});

test("a count that the client writes while the stop hook works is not missed", async () => {
  const { project, session, at } = await watched();
  await at(9000);
  // The checkpoint's `git status` runs this filter on an edit of the same size, after the hook has read the transcript.
  writeFiles(project.sandbox.root, { "late.jsonl": reply(150_000) });
  await project.commit("Work", { ".gitattributes": "*.js filter=late\n", "work.js": "1" });
  project.write({ "work.js": "2" });
  await project.git("config", "filter.late.clean", `cat ../late.jsonl >> "${session.transcript}"; cat`);

  await session.stop("Done");

  expect((await project.json("context")).sessions).toMatchObject([{ tokens: 150_000 }]);
});

test("an unknown window is spoken of in tokens, until the status line or a cap tells it", async () => {
  const { project, at } = await watched();
  expect(await at(178_000)).toBe("");
  expect(await at(190_000)).toMatch(/^[^%]*190,000 tokens[^%]*$/);

  const context_window = { total_input_tokens: 200_000, context_window_size: 1_000_000, used_percentage: 50 };
  const input = JSON.stringify({ session_id: "one", cwd: project.dir, context_window });
  expect(await project.ok("statusline", { input })).toBe("main · context 54%");
  expect(await at(225_000)).toContain("61% full (225,000 of 367,000 tokens)");
  await project.ok("context", "--cap", "250k");
  expect(await at(226_000)).toContain("90% full (226,000 of 250,000 tokens)");
});

test("an agent can move and silence the reminders when asked", async () => {
  const { project, session, at } = await watched({ CLAUDE_CODE_AUTO_COMPACT_WINDOW: "133000" });
  expect((await session.run("context", "--warn-at", "40%")).stdout).toContain("40%, 50%, 60%, 70%, 80%, 90%");
  expect(await at(41_000)).toContain("41% full");
  await session.run("context", "--off");
  expect(await at(95_000)).toBe("");
  expect((await session.run("context")).stdout).toMatch(/This session: 95% full.*\nReminders are off/);
  expect((await project.run("context", "--warn-at", "140")).code).toBe(2);
});

afterEach(() => vi.unstubAllEnvs());

test.each([
  [1_000_000, {}, {}, { windowAtLeast: 367_000 }],
  [1_000_000, { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }, {}, { window: 367_000 }],
  [1_000_000, {}, { autoCompactWindow: 300_000 }, { window: 267_000 }],
  [
    1_000_000,
    { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "1000000", CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "50" },
    {},
    { window: 490_000 },
  ],
  [1_000_000, {}, { autoCompactEnabled: false }, { window: 977_000 }],
  [200_000, { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "300000" }, {}, { window: 167_000 }],
  [undefined, {}, {}, {}],
])("a model of %s with %j and %j compacts at %j", (size, env, settings, expected) => {
  const { root, home } = createSandbox();
  for (const name of Object.keys(process.env)) if (/^(CLAUDE|DISABLE_)/.test(name)) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries({ HOME: home, ...env })) vi.stubEnv(name, value);
  writeFiles(home, { ".claude/settings.json": JSON.stringify(settings) });
  const transcript = `${root}/transcript.jsonl`;
  writeFileSync(transcript, `${reply(5000)}${reply(1, "<synthetic>")}{"text":"${"x".repeat(100_000)}"}\n{"torn`);
  const payload = { context_window: { context_window_size: size } };
  expect(contextUsage({ type: "stop", cwd: root, transcript, payload })).toEqual({ tokens: 5000, ...expected });
});
