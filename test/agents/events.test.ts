// Inputs recorded from the real clients, in one session each. The transcripts keep only the rows that are read.

import { appendFileSync, copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterEach, expect, test, vi } from "vitest";
import { adapterNamed } from "../../src/agents/registry.ts";
import { jsonLines } from "../../src/system/text.ts";
import { createSandbox } from "../support/sandbox.ts";

const recorded = (file) => fileURLToPath(new URL(`recorded/${file}.jsonl`, import.meta.url));

const eventsOf = (name, transcript_path = recorded(`${name}.transcript`)) =>
  jsonLines(readFileSync(recorded(`${name}.hooks`), "utf8")).flatMap(
    ({ event, payload }) => adapterNamed(name).readEvent(event, { ...payload, transcript_path }) ?? [],
  );

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["codex", { tokens: 30_010, window: 90_000 }],
  ["opencode", { tokens: 30_010, window: 92_000 }],
  ["gemini", { tokens: 30_010, windowAtLeast: 524_288 }],
  ["copilot", { tokens: 30_000, window: 80_000 }],
])("a session of %s reads as the same events", (name, usage) => {
  const events = eventsOf(name).filter(({ type }) => type !== "tool-start");
  const opening = events.splice(0, 2).sort((a, b) => b.type.localeCompare(a.type));

  expect([...opening, ...events]).toMatchObject([
    { type: "start", source: "startup", cwd: "/home/dev/app" },
    { type: "prompt", text: "Look after the parser", byPerson: true },
    { type: "tool-end", failed: false, call: { kind: "edit", files: ["/home/dev/app/parser.js"] } },
    { type: "tool-end", failed: true, call: { kind: "command" }, output: expect.stringContaining("tusk not found") },
    { type: "tool-end", failed: false, call: { detail: "echo 'Exit Code: 1'" } },
    { type: "stop", lastWords: "The parser is half done.", continued: false },
    { type: "end" },
  ]);
  expect(adapterNamed(name).contextUsage(events.at(-2))).toEqual(usage);
});

test.each(["codex", "opencode", "gemini", "copilot", "cursor", "antigravity", "muse"])(
  "%s drops an event with no session, and one that it does not know",
  (name) => {
    const { readEvent } = adapterNamed(name);

    expect(readEvent("SessionStart", { session_id: "" })).toBeUndefined();
    expect(readEvent("constructor", { session_id: "a", conversation_id: "a", conversationId: "a" })).toBeUndefined();
  },
);

test.each([
  ["gemini", { type: "user", content: [{ text: "<state_snapshot>Work</state_snapshot>" }] }, '"type":"gemini"'],
  ["copilot", { type: "session.compaction_complete", data: { success: true } }, "session.usage_record"],
])("a compaction in %s shows until the second reply after it", (name, compaction, marker) => {
  const transcript = join(createSandbox().root, "transcript.jsonl");
  copyFileSync(recorded(`${name}.transcript`), transcript);
  const reply = JSON.parse(
    readFileSync(transcript, "utf8")
      .split("\n")
      .findLast((row) => row.includes(marker)),
  );
  const usageAfter = (row, id) => {
    appendFileSync(transcript, `${JSON.stringify({ ...row, id })}\n`);
    const { tokens, compaction } = adapterNamed(name).contextUsage({ transcript });
    return [tokens >= 30_000, compaction];
  };

  expect(usageAfter(compaction, "c")).toEqual([false, "c"]);
  expect(usageAfter(reply, "first")).toEqual([true, "c"]);
  expect(usageAfter(reply, "second")).toEqual([true, undefined]);
});

test.each([
  ["agentstate next 'Mend it; then test' && npm test", true],
  ['agentstate next "It\'s half done"', true],
  ["agentstate exec -- make", false],
  ["agentstate nextly", false],
  ["agentstate next a; make", false],
  ["agentstate next a && make", false],
  ["agentstate next a\nmake", false],
  ['agentstate next "$(make)"', false],
  ["agentstate next \\'a; make \\'", false],
  ["agentstate next > file", false],
  ["PATH=. agentstate next", false],
])("a Copilot worker's hook grants %j: %s", (command, isGranted) => {
  vi.stubEnv("AGENTSTATE_ALLOWED_COMMANDS", "agentstate next\nnpm test");
  const { readEvent, writeReply } = adapterNamed("copilot");

  const event = readEvent("PreToolUse", { session_id: "a", tool_name: "Bash", tool_input: { command } });

  expect(writeReply("PreToolUse", {}, event)).toBe(isGranted ? '{"permissionDecision":"allow"}' : "");
});
