// Runs at every event, so it starts no process and reads no record.
import { realpathSync } from "node:fs";
import { isAbsolute, relative, resolve } from "node:path";
import type { Adapter } from "../agents/adapter.ts";
import type { AgentEvent, ContextUsage, ToolCall } from "../agents/events.ts";
import {
  type LiveSession,
  markOpen,
  pidSpace,
  saveLiveSession,
  sessionAbove,
  storedSession,
  windowHint,
} from "../records/live-session.ts";
import type { State } from "../records/state.ts";
import { recallTime, rememberTime } from "../store/clock.ts";
import { ifPresent } from "../system/files.ts";
import { gist, namesFailure } from "../system/gist.ts";
import { processInfo } from "../system/process-table.ts";
import { oneLine } from "../system/text.ts";
import { timestamp } from "../system/time.ts";
import { abridge, addToJournal, type Fact, storable } from "./journal.ts";
import { onlyLooks } from "./looks.ts";

/** Starts a prompt that the tool itself types into a client, which is not the person's. */
export const TOOL_PROMPT_MARK = "[agentstate]";

export const LIMITS = { prompt: 20_000, words: 2000, call: 400, gist: 600 };

export interface Recorded {
  session: LiveSession;
  /** Whether this event shows that the agent has no briefing in its context. */
  contextIsNew: boolean;
}

/** Journals an event and brings the session's status up to date. */
export function record(state: State, id: string, adapter: Adapter, event: AgentEvent): Recorded {
  const before = storedSession(state, id);
  recallTime(state);
  const now = timestamp();
  const reopens = !before || (before.status === "ended" && (event.type === "start" || event.type === "prompt"));
  const session: LiveSession = {
    ...(before ?? { id, started: now, status: "idle" }),
    ...(reopens && { status: "idle", ending: undefined }),
    ...whereItRuns(event, before),
    seat: state.seat,
    client: adapter.id,
    checkout: state.project.root,
    lastActive: now,
  };
  // A late event, such as a tool's end that follows SIGTERM, does not bring a session back.
  if (session.status !== "ended") Object.assign(session, statusAfter(event, session));
  const usage = measure(adapter, event, before?.context);
  if (usage) session.context = { ...usage, window: usage.window ?? windowHint(state, id) };
  const wasEmptied = event.type === "start" && (event.source === "compact" || event.source === "clear");
  // Some clients tell of a compaction only through their transcripts, and the count may fall a reply later.
  const shrank = !before?.context?.compaction && Number(usage?.tokens) < Number(before?.context?.tokens) / 2;
  const wasSummarised = Boolean(usage?.compaction) && usage?.compaction !== before?.context?.compaction;
  const wasCompacted = wasEmptied || shrank || wasSummarised || (event.type === "compact" && !event.inBackground);
  if (wasCompacted) session.compactions = (before?.compactions ?? 0) + 1;
  // The old count would ask for a needless handoff.
  if (wasCompacted && !usage && event.type !== "compact" && session.context)
    session.context = { ...session.context, tokens: 0 };
  if (reopens) markOpen(state, id);
  saveLiveSession(state, session);
  const fact = factOf(state, event);
  if (fact) addToJournal(state, id, fact);
  rememberTime(state);
  return { session, contextIsNew: !before || wasCompacted || event.type === "start" };
}

/** A client may write its last reply's count only after it has started the stop hook. */
export function measureAgain(state: State, id: string, adapter: Adapter, event: AgentEvent): void {
  const session = storedSession(state, id);
  const usage = session?.status === "idle" ? measure(adapter, event, session.context) : undefined;
  if (!session || !usage || usage.tokens <= (session.context?.tokens ?? 0)) return;
  const context = { ...session.context, tokens: usage.tokens, window: usage.window ?? windowHint(state, id) };
  saveLiveSession(state, { ...session, context });
}

export function tmuxPane(): LiveSession["tmux"] {
  const { TMUX, TMUX_PANE } = process.env;
  return TMUX && TMUX_PANE ? { socket: TMUX.replace(/,\d+,-?\d+$/, ""), pane: TMUX_PANE } : undefined;
}

function whereItRuns({ pid, attended, transcript, subagent }: AgentEvent, before?: LiveSession): Partial<LiveSession> {
  return {
    ...(pid && pid !== before?.pid && { pid, pidStarted: processInfo(pid)?.started, pidSpace: pidSpace() }),
    ...(transcript && !subagent && { transcript }),
    attended: attended ?? before?.attended,
    run: process.env.AGENTSTATE_RUN,
    tmux: tmuxPane(),
  };
}

function statusAfter(event: AgentEvent, { status, ending }: LiveSession): Partial<LiveSession> {
  switch (event.type) {
    case "start":
      return { source: event.source, status: event.source === "compact" ? status : "idle" };
    case "prompt":
      return { status: "busy", lastWords: undefined, ending: undefined };
    case "tool-start":
    case "tool-end":
      // A subagent in the background goes on while its parent is idle.
      return event.subagent ? {} : { status: "busy" };
    case "stop":
      return {
        status: "idle",
        lastWords: abridge(storable(event.lastWords), LIMITS.words),
        backgroundWork: event.backgroundWork,
      };
    case "failure":
      return { status: "idle", ending: `cut off: ${abridge(oneLine(storable(event.reason)), 100)}` };
    case "end": {
      const cutOff = status === "busy" ? "cut off in the middle of a turn" : undefined;
      return { status: "ended", ending: ending ?? cutOff ?? (event.reason === "clear" ? "cleared" : "exited") };
    }
    default:
      return {};
  }
}

/** Not every event tells the window, so the last one that did stands. */
export function measure(adapter: Adapter, event: AgentEvent, before?: ContextUsage): ContextUsage | undefined {
  if (event.subagent || !["prompt", "tool-end", "stop", "failure"].includes(event.type)) return undefined;
  const usage = adapter.contextUsage(event);
  const isCount = (value: unknown): boolean => Number.isSafeInteger(value) && Number(value) >= 0;
  if (!usage || ![usage.tokens, usage.window ?? 0].every(isCount)) return undefined;
  // Straight after a compaction, the transcript can still end with the count that caused it.
  if (before?.tokens === 0 && usage.tokens >= Number(before.window)) return undefined;
  return usage.window || usage.windowAtLeast ? usage : { ...before, tokens: usage.tokens };
}

function factOf(state: State, event: AgentEvent): Fact | undefined {
  if (event.type === "stop" || event.type === "prompt") {
    if (event.type === "prompt" && (!isThePersons(event.text, event.byPerson) || isStartedByAgent(state, event)))
      return undefined;
    const [type, said] = event.type === "stop" ? ["words" as const, event.lastWords] : [event.type, event.text];
    const text = abridge(storable(said), LIMITS[type]);
    return text ? { type, text } : undefined;
  }
  if (event.type !== "tool-start" && event.type !== "tool-end") return undefined;
  const { call } = event;
  if (call.kind === "edit" && event.type === "tool-end" && !event.failed)
    return { type: "changes", files: (call.files ?? []).map((file) => projectPath(state, resolve(event.cwd, file))) };
  if (call.kind !== "command" && call.kind !== "mcp") return undefined;
  const begun = {
    type: "call",
    id: call.id,
    text: describe(call),
    looks: call.kind === "command" && onlyLooks(call.detail ?? ""),
  } as const;
  if (event.type === "tool-start" || event.inBackground) return begun;
  if (!event.failed && (begun.looks || !pipeHidesFailure(call, event.output))) return { ...begun, outcome: "ok" };
  return { ...begun, outcome: "failed", gist: gist(storable(event.output), LIMITS.gist) };
}

/** `npm test | tail` exits 0 whatever the tests did, so there the runner's own report counts. */
function pipeHidesFailure({ kind, detail = "" }: ToolCall, output: string): boolean {
  if (kind !== "command" || !/\|\s*(?:tail|head|tee|grep)\b/.test(detail)) return false;
  return namesFailure(output);
}

/** The runner writes its workers' prompts. */
const isThePersons = (text: string, byPerson: boolean): boolean =>
  byPerson && !process.env.AGENTSTATE_RUN && !text.startsWith(TOOL_PROMPT_MARK);

/** Whether the client runs as a command of another agent in this project, which then wrote its prompt. */
function isStartedByAgent(state: State, { pid, attended }: AgentEvent): boolean {
  const parent = pid && !attended ? processInfo(pid)?.parent : undefined;
  const outer = parent ? sessionAbove(state, parent) : undefined;
  return outer !== undefined && outer !== state.session && storedSession(state, outer)?.status === "busy";
}

const describe = ({ kind, name, detail = "" }: ToolCall): string =>
  abridge(oneLine(storable(kind === "mcp" ? `${name} ${detail}` : detail)), LIMITS.call);

function projectPath({ project }: State, file: string): string {
  // A client may know the project by a link to it, as macOS's /tmp is.
  const real = file.startsWith(project.root) ? file : ifPresent(() => realpathSync(file));
  const inside = relative(project.root, real ?? file);
  return oneLine(storable(/^\.\.[/\\]/.test(inside) || isAbsolute(inside) ? file : inside.replaceAll("\\", "/")));
}
