// Copilot sends Claude Code's fields to a hook that has Claude Code's name for an event, whichever file it is in.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { commonEvents, type EventReader, stop, type ToolNames, toolEnd, toolFailure } from "../dialect.ts";
import { type AgentEvent, type ContextUsage, type Payload, textAt } from "../events.ts";
import { newestInTranscript, newestUsage, recentMessages } from "../transcript.ts";

interface Row {
  type?: string;
  id?: string;
  agentId?: string;
  data?: {
    content?: string;
    success?: boolean;
    usage?: { inputTokens?: number; maxPromptTokens?: number; interactionType?: string };
  };
}

const TOOLS: ToolNames = { command: /^(Bash|powershell)$/i, edit: /^(Edit|Write|apply_patch)$/, mcp: /-/ };
const common = commonEvents(TOOLS);

/** Most events are not given the path. */
export function transcriptOf(payload: Payload): string {
  const { COPILOT_HOME, HOME, USERPROFILE } = process.env;
  const home = COPILOT_HOME || join(HOME ?? USERPROFILE ?? "", ".copilot");
  const usual = join(home, "session-state", textAt(payload, "session_id"), "events.jsonl");
  return textAt(payload, "transcript_path") || usual;
}

/** Which of these kinds of row came last. */
const lastOf = (payload: Payload, ...types: string[]): string | undefined =>
  newestInTranscript(transcriptOf(payload), types, ({ type = "" }: Row) => (types.includes(type) ? type : undefined));

export const recentWords = (transcript: string): string[] =>
  recentMessages(transcript, '"assistant.message"', ({ type, agentId, data }: Row) =>
    type === "assistant.message" && !agentId ? [data?.content] : [],
  );

/** A stop is not given the message, and the transcript is written late. It is complete once it shows this hook. */
function lastMessage(transcript: string): string {
  const isComplete = (): unknown =>
    newestInTranscript(transcript, ['"agentStop"'], ({ type }: Row) => type === "hook.start");
  const pause = new Int32Array(new SharedArrayBuffer(4));
  for (let waited = 0; waited < 2000 && existsSync(dirname(transcript)) && !isComplete(); waited += 20)
    Atomics.wait(pause, 0, 0, 20);
  return recentWords(transcript).at(-1) ?? "";
}

export const events: Record<string, EventReader> = {
  ...common,
  UserPromptSubmit(payload) {
    const prompt = common.UserPromptSubmit(payload);
    // A session's first prompt runs beside its start hook, which gives the briefing.
    return prompt && { ...prompt, deaf: lastOf(payload, "session.resume", "user.message") !== "user.message" };
  },
  PostToolUse(payload) {
    const output = textAt(payload.tool_result, "text_result_for_llm");
    return toolEnd(TOOLS, payload, /exit code [1-9]\d*>$/.test(output.slice(-40)), output);
  },
  PostToolUseFailure: toolFailure(TOOLS),
  PreCompact: ({ trigger }) => ({ type: "compact", inBackground: trigger === "auto" }),
  Stop: (payload) => stop(payload, lastMessage(transcriptOf(payload))),
};

/** Copilot starts to compact, in the background, at this share of the model's limit. */
const COMPACTS_AT = 0.8;

export const contextUsage = ({ transcript }: AgentEvent): ContextUsage | undefined =>
  newestUsage(transcript, ['"session.usage_record"', '"session.compaction_complete"'], ({ id, type, data }: Row) => {
    if (type === "session.compaction_complete" && data?.success) return { id };
    const { inputTokens: tokens, maxPromptTokens, interactionType } = data?.usage ?? {};
    if (tokens === undefined || interactionType !== "conversation-agent") return undefined;
    return { id, usage: { tokens, window: maxPromptTokens && Math.floor(maxPromptTokens * COMPACTS_AT) } };
  });
