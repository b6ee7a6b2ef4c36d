import { type Aside, textAt } from "../events.ts";
import { newestInTranscript } from "../transcript.ts";

interface Row {
  type?: string;
  timestamp?: string;
  /** On a row that queues a notification. */
  content?: unknown;
  message?: { content?: unknown };
  /** On a row that starts a turn. */
  turnOrigin?: string;
  origin?: { kind?: string };
  isMeta?: boolean;
  toolDenialBeforeRun?: boolean;
  permissionDecision?: { decision?: string };
  feedbackTyped?: boolean;
  toolUseResult?: { questions?: unknown; answers?: Record<string, unknown> };
}

const MARKERS = ['"toolDenialKind"', '"answers"', "<task-notification>", '"turnOrigin"'];

/** A call that was stopped while it ran is written as a denial too, but with neither of these marks. */
function refusal(row: Row, at: string): Aside[] {
  if (!row.toolDenialBeforeRun && row.permissionDecision?.decision !== "reject") return [];
  const id = textAt(Array.isArray(row.message?.content) && row.message.content[0], "tool_use_id");
  const text = row.feedbackTyped ? textAt(row, "userFeedback") : "";
  return [
    { at, type: "outcome", id, outcome: "refused" },
    { at, type: "prompt", text },
  ];
}

const answers = ({ toolUseResult: result }: Row, at: string): Aside[] =>
  Object.keys((result?.questions && result.answers) || {}).map((question) => ({
    at,
    type: "prompt",
    question,
    text: textAt(result?.answers, question),
  }));

/** A notification is queued when the command ends, whether it then starts a turn or joins one. */
function backgroundEnding(row: Row, at: string): Aside[] {
  const text = row.type === "queue-operation" ? textAt(row, "content") : "";
  const field = (name: string): string => text.match(new RegExp(`<${name}>(.*?)</${name}>`, "s"))?.[1] ?? "";
  const [id, status] = [field("tool-use-id"), field("status")];
  if (status === "failed") return [{ at, type: "outcome", id, outcome: "failed", gist: field("summary") }];
  return status === "completed" ? [{ at, type: "outcome", id, outcome: "ok" }] : [];
}

/** A scheduled prompt is marked as meta, and one that came from elsewhere names its origin. */
function untypedPrompt({ type, turnOrigin, origin, isMeta, message }: Row, at: string): Aside[] {
  const isUntyped = isMeta || (origin?.kind ?? "human") !== "human";
  if (type !== "user" || !turnOrigin || !isUntyped) return [];
  const content = message?.content;
  const text = Array.isArray(content)
    ? content.map((block) => textAt(block, "text")).join("\n")
    : textAt(message, "content");
  return [{ at, type: "untyped-prompt", text }];
}

export function asides(transcript: string): Aside[] {
  // The search reads the end of the file more than once.
  const found = new Map<string, Aside>();
  newestInTranscript(transcript, MARKERS, (row: Row) => {
    const at = textAt(row, "timestamp");
    for (const aside of [refusal, answers, backgroundEnding, untypedPrompt].flatMap((read) => read(row, at)))
      found.set(JSON.stringify(aside), aside);
  });
  return [...found.values()];
}
