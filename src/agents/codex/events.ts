import { commonEvents, type EventReader, interrupt, type ToolNames, toolEnd } from "../dialect.ts";
import { type AgentEvent, type ContextUsage, type Payload, textAt } from "../events.ts";
import { newestInTranscript, recentMessages } from "../transcript.ts";

type Counts = { total_tokens?: number };

interface Row {
  type?: string;
  payload?: {
    role?: string;
    content?: { text?: string }[];
    usage?: Counts;
    model_context_window?: number;
    info?: { last_token_usage?: Counts; model_context_window?: number };
    item?: { id?: string; exit_code?: number };
  };
}

const TOOLS: ToolNames = { command: /^Bash$/, edit: /^apply_patch$/, mcp: /^mcp__/ };

/** Hooks are not told a command's exit code. The search ends at the call's own row if no result follows it. */
function commandFailed(payload: Payload): boolean {
  const id = textAt(payload, "tool_use_id");
  if (payload.tool_name !== "Bash" || !id) return false;
  const failed = (row: Row): boolean => Boolean(row.payload?.item?.exit_code);
  return newestInTranscript(textAt(payload, "transcript_path"), [JSON.stringify(id)], failed) ?? false;
}

const common = commonEvents(TOOLS);

export const events: Record<string, EventReader> = {
  ...common,
  // A patch that is sent through the shell starts again as an edit, and ends only as that.
  PreToolUse: (payload) =>
    /^apply_?patch\b/.test(textAt(payload.tool_input, "command")) ? undefined : common.PreToolUse(payload),
  PostToolUse: (payload) => toolEnd(TOOLS, payload, commandFailed(payload), textAt(payload, "tool_response")),
  Interrupt: interrupt,
};

/** The transcript gives 95% of the model's window, and Codex compacts at 90%. */
const COMPACTS_AT = 90 / 95;

export function contextUsage({ transcript }: AgentEvent): ContextUsage | undefined {
  let tokens: number | undefined;
  const markers = ['"token_usage_record"', '"model_context_window"'];
  const window = newestInTranscript(transcript, markers, ({ payload }: Row) => {
    tokens ??= (payload?.usage ?? payload?.info?.last_token_usage)?.total_tokens;
    return tokens === undefined ? undefined : ((payload?.info ?? payload)?.model_context_window ?? undefined);
  });
  return tokens === undefined ? undefined : { tokens, window: window && Math.floor(window * COMPACTS_AT) };
}

export const recentWords = (transcript: string): string[] =>
  recentMessages(transcript, '"output_text"', ({ payload }: Row) =>
    payload?.role === "assistant" ? (payload.content ?? []).map(({ text }) => text) : [],
  );
