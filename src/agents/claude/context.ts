import type { AgentEvent, ContextUsage } from "../events.ts";
import { newestInTranscript } from "../transcript.ts";

interface Row {
  type?: string;
  subtype?: string;
  compactMetadata?: { postTokens?: number };
  message?: { model?: string; usage?: Record<string, number> };
}

const INPUT_COUNTS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

export function contextUsage({ transcript }: AgentEvent): ContextUsage | undefined {
  const tokens = newestInTranscript(
    transcript,
    ['"usage"', "compact_boundary"],
    ({ type, subtype, message, compactMetadata }: Row) => {
      // Counts from before a compaction are stale, and an API error's row counts nothing.
      if (subtype === "compact_boundary") return Number(compactMetadata?.postTokens) || 0;
      if (type !== "assistant" || !message?.usage || message.model === "<synthetic>") return undefined;
      return INPUT_COUNTS.reduce((sum, key) => sum + (Number(message.usage?.[key]) || 0), 0);
    },
  );
  return tokens === undefined ? undefined : { tokens };
}
