import { readCache, readIfPresent } from "../../system/files.ts";
import { jsonLines } from "../../system/text.ts";
import { type AgentEvent, type ContextUsage, type Payload, textAt } from "../events.ts";
import { newestInTranscript, recentMessages } from "../transcript.ts";
import { settingsFiles } from "./settings.ts";

interface Row {
  type?: string;
  subtype?: string;
  compactMetadata?: { postTokens?: number };
  message?: { model?: string; usage?: Record<string, number>; content?: unknown };
}

const INPUT_COUNTS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

/** How far below its window the client compacts, takes a percentage from, and gives up where it cannot compact. */
const MARGIN = { compact: 33_000, percentage: 20_000, refuse: 23_000 };
/** Left to itself, the client compacts a larger model either near this window or near the model's, as its server says. */
const AUTOMATIC_WINDOW = 400_000;

/** An API error is written as a reply of this model, with no usage. */
const isReply = ({ type, message }: Row): boolean => type === "assistant" && message?.model !== "<synthetic>";

const countAt = (value: unknown, key: string): number => Number((value as Payload | undefined)?.[key]) || 0;

export function contextUsage(event: AgentEvent): ContextUsage | undefined {
  const tokens = newestInTranscript(event.transcript, ['"usage"', "compact_boundary"], (row: Row) => {
    // Counts from before a compaction are stale.
    if (row.subtype === "compact_boundary") return countAt(row.compactMetadata, "postTokens");
    const usage = isReply(row) ? row.message?.usage : undefined;
    return usage && INPUT_COUNTS.reduce((sum, key) => sum + countAt(usage, key), 0);
  });
  // A prompt's payload lacks the model's window.
  return tokens === undefined ? undefined : { tokens, ...(event.type !== "prompt" && compactionPoint(event)) };
}

const isOn = (value: string | undefined): boolean => /^(?:1|true|yes|on)$/i.test(value ?? "");

/** No payload tells where the client will compact, so it is worked out from the same switches that the client reads. */
function compactionPoint({ payload, cwd, pid }: AgentEvent): Omit<ContextUsage, "tokens"> {
  const { env } = process;
  const model = countAt(payload.context_window, "context_window_size");
  const settings: Payload = Object.assign(
    {},
    ...settingsFiles(env.CLAUDE_PROJECT_DIR ?? cwd).map((file) => readCache(file)),
  );
  if (isOn(env.DISABLE_AUTO_COMPACT) || settings.autoCompactEnabled === false)
    return model ? { window: model - MARGIN.refuse } : {};
  const flag = pid && readIfPresent(`/proc/${pid}/cmdline`)?.match(/\0--autocompact[\0=](\d+)\0/)?.[1];
  const chosen = Number(env.CLAUDE_CODE_AUTO_COMPACT_WINDOW) || Number(flag) || countAt(settings, "autoCompactWindow");
  if (!chosen && !model) return {};
  const window = Math.min(chosen || AUTOMATIC_WINDOW, model || chosen);
  const share = (Number(env.CLAUDE_AUTOCOMPACT_PCT_OVERRIDE) || 100) / 100;
  const point = Math.floor(Math.min(window - MARGIN.compact, (window - MARGIN.percentage) * share));
  if (point <= 0) return {};
  const isKnown = chosen || window === model || isOn(env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC);
  return isKnown ? { window: point } : { windowAtLeast: point };
}

/** The status line's percentage is of the window that the client really uses. It is rounded, so a low one tells little. */
export function readStatusLine(input: string): { clientSession: string; cwd: string; usage?: ContextUsage } {
  const [payload = {}] = jsonLines<Payload>(input.trim().replaceAll("\n", " "));
  const count = (key: string): number => countAt(payload.context_window, key);
  const [tokens, percent] = [count("total_input_tokens"), count("used_percentage")];
  const estimate = percent >= 15 && percent < 100 ? Math.round(tokens / percent / 1000) * 100_000 : 0;
  const window = Math.min(estimate, count("context_window_size")) - MARGIN.compact;
  return {
    clientSession: textAt(payload, "session_id"),
    cwd: textAt(payload, "cwd") || process.cwd(),
    usage: tokens > 0 ? { tokens, window: window > 0 ? window : undefined } : undefined,
  };
}

export const recentWords = (transcript: string): string[] =>
  recentMessages(transcript, '"assistant"', (row: Row) =>
    isReply(row) && Array.isArray(row.message?.content)
      ? row.message.content.map((block) => textAt(block, "text"))
      : [],
  );
