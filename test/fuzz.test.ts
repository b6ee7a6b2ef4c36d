// Real inputs, with parts swapped for any JSON, cut short or mixed up. FUZZ_RUNS makes a longer run.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { allAdapters } from "../src/agents/registry.ts";
import { measure } from "../src/continuity/recorder.ts";
import { placeTasks } from "../src/import/links.ts";
import { readSources } from "../src/import/sources.ts";
import { UserError } from "../src/system/errors.ts";
import { jsonLines } from "../src/system/text.ts";
import { createSandbox, repoRoot } from "./support/sandbox.ts";

const holds = (...parts) =>
  fc.assert(fc.property(...parts), { seed: 11, numRuns: Number(process.env.FUZZ_RUNS ?? 300) });

const anyJson = fc.oneof(
  fc.constantFrom(null, true, -1, 1e308, "", "\0", "\ud800", "constructor", [], [null], {}, { toString: 1 }),
  fc.jsonValue({ maxDepth: 2 }),
);

const pathsIn = (value) =>
  Object.entries(typeof value === "object" && value ? value : {}).flatMap(([key, inner]) => [
    [key],
    ...pathsIn(inner).map((path) => [key, ...path]),
  ]);

/** One of the samples, with up to three values replaced. */
const mutated = (samples) =>
  fc
    .tuple(fc.constantFrom(...samples), fc.array(fc.tuple(fc.nat(), anyJson), { maxLength: 3 }))
    .map(([sample, swaps]) => {
      const copy = structuredClone(sample);
      for (const [place, value] of swaps) {
        const paths = pathsIn(copy);
        const path = paths[place % paths.length];
        path.slice(0, -1).reduce((outer, key) => outer[key], copy)[path.at(-1)] = structuredClone(value);
      }
      return copy;
    });

const recorded = (kind, ...clients) =>
  clients.flatMap((name) =>
    jsonLines(readFileSync(join(repoRoot, `test/agents/recorded/${name}.${kind}.jsonl`), "utf8")),
  );

const isText = (value) => typeof value === "string";

test("whatever a hook is sent, every client's reader gives a sound event or none", () => {
  const nowhere = join(createSandbox().root, "no", "transcript");
  const edit = { session_id: "a", tool_name: "Edit", tool_input: { patch: "*** Add File: a" }, tool_response: {} };
  const samples = [
    ...recorded("hooks", "codex", "copilot", "gemini", "opencode"),
    { event: "PostToolUse", payload: edit },
  ];
  const inputs = samples.map(({ event, payload }) =>
    mutated([{ ...payload, conversation_id: "a", conversationId: "a" }]).map((changed) => [event, changed]),
  );
  holds(fc.oneof(...inputs), ([name, payload]) => {
    for (const adapter of allAdapters()) {
      const event = adapter.readEvent(name, { ...payload, transcript_path: nowhere });
      if (!event) continue;
      const { clientSession, cwd, text = "", output = "", lastWords = "", call = {} } = event;
      const { id = "", detail = "", files = [] } = call;
      expect([clientSession, cwd, text, output, lastWords, id, detail, ...files].every(isText)).toBe(true);
      expect(JSON.parse(adapter.writeReply(name, { context: "Text" }, event) || "{}")).toBeTypeOf("object");
    }
  });
});

const CLAUDE_ROWS = [
  { type: "assistant", message: { model: "m", usage: { input_tokens: 9 }, content: [{ type: "text", text: "Hi" }] } },
  { subtype: "compact_boundary", compactMetadata: { postTokens: 9 } },
  { toolDenialKind: "x", toolDenialBeforeRun: true, timestamp: "2026", message: { content: [{ tool_use_id: "a" }] } },
  { timestamp: "2026", toolUseResult: { questions: [], answers: { "Which?": "That" } } },
  { type: "queue-operation", timestamp: "2026", content: "<task-notification><status>failed</status>" },
];

test("whatever a transcript holds, its readers give counts and text or nothing", () => {
  const { root } = createSandbox();
  const transcript = join(root, "transcript.jsonl");
  const row = mutated([...recorded("transcript", "codex", "copilot", "gemini"), ...CLAUDE_ROWS]).map(JSON.stringify);
  const line = fc.oneof(
    { arbitrary: row, weight: 8 },
    row.map((text) => text.slice(0, text.length >> 1)),
    fc.string(),
  );
  holds(fc.array(line, { maxLength: 8 }), fc.constantFrom("\n", "\r\n"), (lines, ending) => {
    writeFileSync(transcript, lines.join(ending));
    for (const adapter of allAdapters()) {
      const usage = measure(adapter, { type: "stop", transcript, cwd: root, payload: {} });
      const { tokens = 0, window = 0 } = usage ?? {};
      expect(
        [tokens, window].every((count) => Number.isFinite(count) && count >= 0),
        JSON.stringify(usage),
      ).toBe(true);
      expect((adapter.recentWords?.(transcript) ?? []).every(isText)).toBe(true);
      expect((adapter.asides?.(transcript) ?? []).every(({ at, text = "" }) => isText(at) && isText(text))).toBe(true);
    }
  });
});

const LISTS = [
  [{ category: "ui", description: "A", steps: ["Click"], passes: false }],
  { goal: "G", userStories: [{ id: "US-1", title: "A", acceptanceCriteria: ["B"], priority: 1, passes: true }] },
  { master: { tasks: [{ id: 1, title: "A", status: "done", dependencies: [2], subtasks: [{ id: 1, title: "B" }] }] } },
  { phases: [{ name: "One", tasks: [{ title: "A", status: "blocked", parent: "B", created_at: "2026-01-01" }] }] },
  [
    { id: "b-1", title: "A", status: "open", dependencies: [{ depends_on_id: "b-2", type: "blocks" }] },
    { id: "b-2", status: "tombstone" },
    { _type: "memory", key: "k", value: "v" },
  ],
  { login: { passes: true }, logout: { passes: false } },
  { agentstate: 1, files: { "tasks/a.md": "# A\n" } },
];
const LINES = [
  ...[
    "---",
    "id: task-1",
    "title: [",
    "title: A",
    "status: Done",
    "next_valid_action: {a: b}",
    "dependencies: [task-1]",
  ],
  ...[
    "# Progress",
    "## Next",
    "Goal:",
    "## 2026-13-45",
    "- [ ] A",
    "  - [x] B",
    "\t- [ ]  ",
    "- [ ] **",
    "```",
    "<!--",
    "",
  ],
];

test("whatever a file holds, an import finds titled tasks or refuses with a reason", () => {
  const { root } = createSandbox();
  const json = mutated(LISTS).map(JSON.stringify);
  const files = fc.oneof(
    { arbitrary: fc.tuple(fc.constant("tasks.json"), json), weight: 3 },
    fc.tuple(
      fc.constant("tasks.json"),
      fc.tuple(json, fc.nat(150)).map(([text, end]) => text.slice(0, end)),
    ),
    fc.tuple(
      fc.constant("TODO.md"),
      fc.array(fc.constantFrom(...LINES)).map((lines) => lines.join("\n")),
    ),
  );
  holds(files, ([name, text]) => {
    writeFileSync(join(root, name), text);
    try {
      for (const { task, after } of placeTasks(readSources(join(root, name), root)[0], [])) {
        expect([task.title, task.body, ...task.criteria, ...after].every(isText)).toBe(true);
        expect(task.title.trim()).not.toBe("");
      }
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
    }
  });
});
