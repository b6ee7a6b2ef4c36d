// For clients that take no system prompt and no schema: both go into the prompt, and the answer is read from the text.
import { gist } from "../system/gist.ts";
import type { RunResult } from "../system/process.ts";
import type { SessionRequest, SessionResult } from "./headless.ts";

export function wholePrompt({ instructions, prompt, schema }: SessionRequest): string {
  const form = schema && `Your last message must be one JSON object with this schema:\n${JSON.stringify(schema)}`;
  return [instructions, prompt, form].filter(Boolean).join("\n\n");
}

/** For a reader that starts in an empty folder, because no flag keeps its client from loading the project's set-up. */
export const promptFromOutside = (request: SessionRequest): string =>
  `The project is in ${request.cwd}. Give your tools its full path, and name files relative to it.\n\n${wholePrompt(request)}`;

/** The JSON object that a program printed: alone, in a code fence, or after lines of its own chatter. */
export function jsonIn(output: string): unknown {
  const starts = [output.indexOf("{"), ...[...output.matchAll(/^\{/gm)].map(({ index }) => index).slice(-20)];
  for (const start of starts) {
    try {
      return JSON.parse(output.slice(start, output.lastIndexOf("}") + 1));
    } catch {
      // The next start may be the answer's.
    }
  }
  return undefined;
}

export interface Report
  extends Partial<Pick<SessionResult, "costUsd" | "model" | "resetsAt" | "denials" | "clientSession">> {
  /** The agent's last message, where the client reported that its turn was finished. */
  said?: string;
  /** The client's own report of a failure, with the HTTP status that it stands for. */
  error?: { message?: string; status?: number };
}

const OUTCOMES: Record<number, SessionResult["outcome"]> = { 401: "not-logged-in", 429: "usage-limit" };

export function resultOf({ code, stderr }: RunResult, { said, error, ...report }: Report): SessionResult {
  const rest = { costUsd: 0, denials: [], ...report };
  if (code === 0 && !error && said !== undefined)
    return { ...rest, outcome: "finished", text: said, answer: jsonIn(said) };
  const text = error?.message || gist(stderr) || `The client exited with ${code} before it had finished.`;
  const status = error?.status ?? 0;
  return { ...rest, outcome: OUTCOMES[status] ?? (status >= 500 ? "usage-limit" : "failed"), text };
}
