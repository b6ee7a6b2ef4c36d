// Some clients cut or drop a reply past a number of bytes. What does not fit is kept for the next event.
import { appendFileSync, readFileSync, renameSync, rmSync } from "node:fs";
import { reachesAgent } from "../continuity/hooks.ts";
import { sessionFile } from "../records/live-session.ts";
import { ifPresent } from "../system/files.ts";
import type { HookCall } from "./handlers.ts";

const TO_BE_CONTINUED = "\n(agentstate gives the rest after your next tool call.)";

/** Of hooks that run at once, one gets the text. */
function take(file: string): string | undefined {
  const mine = `${file}.${process.pid}`;
  return ifPresent(() => {
    renameSync(file, mine);
    const text = readFileSync(mine, "utf8");
    rmSync(mine);
    return text;
  });
}

/** Between lines where it can be. A quotation that is split stays one. */
function split(text: string, bytes: number): [string, string] {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(bytes));
  const lineEnd = text.lastIndexOf("\n", read);
  if (lineEnd > 0) return [text.slice(0, lineEnd), text.slice(lineEnd + 1)];
  return [text.slice(0, read), `${text.startsWith("> ") ? "> " : ""}${text.slice(read)}`];
}

/** What is still owed from earlier events, then `context`, as far as the client takes them now. */
export function nextInstalment({ state, adapter, event }: HookCall, context: string): string {
  if (!adapter.contextBytes || !state.session || !reachesAgent(event)) return context;
  const file = sessionFile(state, state.session, "context-owed");
  const text = ((take(file) ?? "") + context).trim();
  const limit = adapter.contextBytes(event);
  if (Buffer.byteLength(text) <= limit) return text;
  const [now, later] = split(text, limit - TO_BE_CONTINUED.length);
  appendFileSync(file, `${later}\n\n`);
  return now + TO_BE_CONTINUED;
}
