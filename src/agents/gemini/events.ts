import { commonEvents, deaf, type EventReader, stop, type ToolNames, toolEnd } from "../dialect.ts";
import { type AgentEvent, type ContextUsage, type Payload, textAt } from "../events.ts";
import { newestUsage, recentMessages } from "../transcript.ts";

interface Row {
  id?: string;
  type?: string;
  content?: unknown;
  model?: string;
  tokens?: { total?: number };
}

const TOOLS: ToolNames = { command: /^run_shell_command$/, edit: /^(write_file|replace)$/, mcp: /^mcp_/ };
const common = commonEvents(TOOLS);

/** A command's result ends with these lines, after its output. */
const FAILED_COMMAND = /\n(Exit Code: [1-9]\d*|Signal: \w+)\n(Background PIDs: .*\n)?Process Group PGID: \d+(\n.*)?$/;

export const events: Record<string, EventReader> = {
  // The briefing waits for the prompt. Text given here is thrown away after a clear, and makes the client take a
  // headless session for an empty one, which cannot be resumed.
  SessionStart: deaf(common.SessionStart),
  // A headless session puts the text of other start hooks in front of the prompt.
  BeforeAgent: (payload) =>
    common.UserPromptSubmit({ prompt: textAt(payload, "prompt").replace(/^<hook_context>.*<\/hook_context>\s*/s, "") }),
  BeforeTool: common.PreToolUse,
  AfterTool(payload) {
    const response = payload.tool_response as Payload | undefined;
    const result = textAt(response, "llmContent");
    const failed = Boolean(response?.error) || FAILED_COMMAND.test(result.slice(-300));
    return toolEnd(TOOLS, payload, failed, textAt(response, "returnDisplay") || result);
  },
  AfterAgent: (payload) => stop(payload, textAt(payload, "prompt_response")),
  // The automatic kind is announced before every model call, whether or not it follows. The transcript tells.
  PreCompress: ({ trigger }) => (trigger === "manual" ? { type: "compact" } : undefined),
  SessionEnd: common.SessionEnd,
};

/** Gemini CLI assumes these windows and, unless told otherwise, compresses at half of them. */
const compressesAt = (model = ""): number => (model.startsWith("gemma-4") ? 256_000 : 1_048_576) / 2;

export const contextUsage = ({ transcript }: AgentEvent): ContextUsage | undefined =>
  newestUsage(transcript, ['"tokens"', "<state_snapshot>"], ({ id, type, content, tokens, model }: Row) => {
    if (type === "user" && textAt((content as unknown[])?.[0], "text").includes("<state_snapshot>")) return { id };
    if (type !== "gemini" || !tokens?.total) return undefined;
    return { id, usage: { tokens: tokens.total, windowAtLeast: compressesAt(model) } };
  });

export const recentWords = (transcript: string): string[] =>
  recentMessages(transcript, '"gemini"', ({ type, content }: Row) => (type === "gemini" ? [content] : []));
