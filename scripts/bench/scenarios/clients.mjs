import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { timed } from "../measure.mjs";

/** For each client: its events at a start and after a tool call, its shell tool, and the transcript's rows for a call. */
const CLIENTS = {
  codex: [
    ["SessionStart", "PostToolUse", "Bash"],
    (id, text) => [
      { type: "token_usage_record", payload: { usage: { total_tokens: 9000 } } },
      { type: "event_msg", payload: { item: { id, exit_code: 0, aggregated_output: text } } },
      { payload: { info: { last_token_usage: { total_tokens: 9000 }, model_context_window: 95_000 } } },
    ],
  ],
  gemini: [
    ["SessionStart", "AfterTool", "run_shell_command"],
    (id, content) => [{ id, type: "gemini", content, tokens: { total: 9000 } }],
  ],
  copilot: [
    ["SessionStart", "PostToolUse", "Bash"],
    (id, content) => [
      {
        id,
        type: "session.usage_record",
        data: { usage: { inputTokens: 9000, interactionType: "conversation-agent" } },
      },
      { type: "assistant.message", data: { content } },
    ],
  ],
  opencode: [["SessionStart", "PostToolUse", "bash"], () => []],
};

const CALLS = 5000;

export default Object.entries(CLIENTS).map(([client, [[start, afterTool, tool_name], rowsOf]]) => {
  const transcript = (project) => join(project.root, "transcripts", `${client}.jsonl`);
  const hook = (project, event, fields) => ({
    ...project.command("hook", client, event),
    input: JSON.stringify({ session_id: client, cwd: project.dir, transcript_path: transcript(project), ...fields }),
  });
  return {
    name: `hook after a tool call in ${client}`,
    goal: { 1000: 1.3, 10000: 1.3 },
    group: "clients",
    setUp(project) {
      const text = project.random.words(300);
      const rows = Array.from({ length: CALLS + 1 }, (_, call) => rowsOf(`call-${call}`, text)).flat();
      mkdirSync(join(project.root, "transcripts"), { recursive: true });
      writeFileSync(transcript(project), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
      timed(project, hook(project, start));
    },
    call: (project) =>
      hook(project, afterTool, {
        tool_name,
        tool_use_id: `call-${CALLS}`,
        tool_input: { command: "npm test" },
        tokens: 9000,
      }),
  };
});
