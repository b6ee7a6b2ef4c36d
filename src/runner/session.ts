// One fresh session on one task.
import { delimiter } from "node:path";
import type { Happening } from "../agents/events.ts";
import { runHeadless, type SessionResult } from "../agents/headless.ts";
import { sessionId } from "../agents/presence.ts";
import { buildBriefing } from "../continuity/briefing/build.ts";
import { checkpoint } from "../continuity/checkpoint.ts";
import { record } from "../continuity/recorder.ts";
import { type Fullness, fullnessOf } from "../records/fullness.ts";
import { listLatest } from "../records/latest.ts";
import { isRunning, type LiveSession, liveSessions, saveLiveSession } from "../records/live-session.ts";
import { approvedProvider } from "../records/providers.ts";
import { type Session, sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { binFolder } from "../setup/launcher.ts";
import type { Location } from "../store/location.ts";
import { randomToken } from "../system/ids.ts";
import type { Job } from "../system/process.ts";
import { timestamp } from "../system/time.ts";
import { POLL_MS } from "./clients.ts";
import { COMMAND_WORKER } from "./command-worker.ts";
import { type Client, historyOf, notice, type Run, stateOf, type Worker } from "./context.ts";
import type { SessionFacts } from "./decide.ts";
import { askToWrapUp, leaveSteering, takeInbox, withdrawWrapUp } from "./inbox.ts";
import { allowedFor } from "./profile.ts";
import { workerPrompt } from "./prompt.ts";
import { WORKER_IDENTITY } from "./workspace/own-refs.ts";
import { worktreeEnvironment } from "./workspace/supplies.ts";

export interface SessionEnd extends Omit<SessionResult, "outcome"> {
  outcome: SessionFacts["outcome"];
  started: string;
  askedToHandOff: boolean;
  /** Whether the session of a `once` task is known to have done nothing at all. */
  idle: boolean;
}

/** Percentages of the window. The first leaves room for a handoff; past the second, the recorder's account has to do. */
const ASK_AT = 80;
const END_AT = 95;

/** A seat's open sessions in a run. The person may have others in the same folder. */
const sessionsOf = (location: Location, run: string, seat: string): LiveSession[] =>
  liveSessions(location).filter((session) => session.run === run && session.seat === seat);

/** What the hooks recorded of the seat's sessions from a time on. */
const recordsSince = (state: State, time: string): Session[] =>
  listLatest(state, sessionKind).filter(({ seat, created }) => seat === state.seat && created >= time);

export function contextOf(state: State, run: string, seat: string): Fullness | undefined {
  const context = sessionsOf(state, run, seat).find(isRunning)?.context;
  return context && fullnessOf(state, context);
}

/** Checkpoints once a seat's worker is gone, whether or not its client said so. Returns what could not be done. */
export async function closeSessions(state: State, run: string): Promise<string[]> {
  for (const session of sessionsOf(state, run, state.seat).filter(isRunning))
    saveLiveSession(state, { ...session, status: "ended", ending: session.ending ?? "ended by the runner" });
  return (await checkpoint(state)).failures;
}

export async function runSession(
  run: Run,
  worker: Worker,
  client: Client,
  task: Task,
  maxUsd?: number,
): Promise<SessionEnd> {
  const state = await stateOf(run, worker);
  const { seat } = worker;
  const { adapter } = client;
  const isClient = adapter.id !== COMMAND_WORKER;
  const allowed = isClient && !adapter.headless?.sandboxed ? allowedFor(state, run.setup.profile, task) : undefined;
  const history = historyOf(run.saved, task.id);
  withdrawWrapUp(state, seat);
  const hasHooks = worker.hooksRan.get(adapter.id) ?? adapter.headless?.hooksNeedNoTrust;
  const steering = takeInbox(state, seat);
  const prompt = [
    ...(hasHooks ? [] : [(await buildBriefing(state)).text]),
    workerPrompt(state, { id: task.id, history, smokeFailure: worker.smoke?.failure, allowed }),
    ...steering,
  ].join("\n\n");

  // Where there are no hooks, the runner tells the recorder of the start and the end.
  const ownId = randomToken(20);
  const tell = (happening: Happening, pid?: number): unknown =>
    record(state, sessionId(ownId), adapter, {
      ...happening,
      ...{ clientSession: ownId, cwd: state.project.root, pid, attended: false, payload: {} },
    });

  const tellStart = ({ pid }: Job): void => {
    tell({ type: "start", source: "startup" }, pid);
    tell({ type: "prompt", text: prompt, byPerson: false });
  };

  const started = timestamp();
  const ending = new AbortController();
  let cutOff: SessionFacts["outcome"] | undefined;
  let asked = false;
  const cut = (why: SessionFacts["outcome"]): void => {
    cutOff ??= why;
    ending.abort();
  };
  const watcher = setInterval(() => {
    const { percent = 0, pressure = 0 } = contextOf(state, run.saved.id, seat) ?? {};
    if (worker.abort.signal.aborted) cut("interrupted");
    else if (percent >= END_AT) cut("context-full");
    else if (!asked && (worker.stopAsked || pressure >= ASK_AT)) {
      asked = true;
      askToWrapUp(state, seat, worker.stopAsked ? "the run is stopping." : "your context is nearly full.");
    }
  }, POLL_MS);
  const environment = worktreeEnvironment(run.home.project, state.project);
  const result = await runHeadless(adapter, {
    role: "worker",
    cwd: state.project.root,
    prompt,
    allowedCommands: allowed,
    folders: [state.folder],
    // One client's model means nothing to the next.
    model: client === run.clients[0] ? run.setup.options.model : undefined,
    maxUsd,
    timeoutMs: run.setup.sessionMs,
    provider: approvedProvider(run.home, adapter),
    signal: ending.signal,
    onStart: isClient ? undefined : tellStart,
    env: {
      ...environment,
      ...WORKER_IDENTITY,
      PATH: [environment.PATH, binFolder()].join(delimiter),
      AGENTSTATE_RUN: run.saved.id,
      AGENTSTATE_SEAT: seat,
      AGENTSTATE_TASK: task.id,
      AGENTSTATE_SESSION: isClient ? undefined : ownId,
    },
  }).finally(() => clearInterval(watcher));
  withdrawWrapUp(state, seat);
  const hooksRan =
    isClient &&
    (sessionsOf(state, run.saved.id, seat).length > 0 || recordsSince(await stateOf(run, worker), started).length > 0);
  if (!hooksRan) {
    tell({ type: "stop", lastWords: result.text, continued: false, backgroundWork: false });
    tell({ type: "end", reason: "exit" });
  }

  if (result.outcome === "usage-limit" || result.outcome === "not-logged-in")
    for (const text of steering) leaveSteering(state, seat, text);
  for (const failure of await closeSessions(await stateOf(run, worker), run.saved.id))
    notice(run, `A checkpoint was incomplete: ${failure}`);
  if (isClient && result.outcome === "finished") {
    worker.hooksRan.set(adapter.id, hooksRan);
    if (!hooksRan)
      notice(
        run,
        `${adapter.name} ran no hooks in ${state.project.root}, so it is briefed and steered in its prompts, and its commands and context are not watched. ${adapter.install.trustStep ?? "See `agentstate doctor`."}`,
      );
  }
  // Only hooks can show that a client did nothing.
  const seen = hooksRan && task.once ? recordsSince(await stateOf(run, worker), started) : [];
  const idle = isClient
    ? seen.length > 0 && seen.every(({ did }) => did === "nothing" || did === "talk")
    : result.outcome === "usage-limit";
  const wasStopped = worker.stopAsked !== undefined && result.outcome === "finished" && isClient;
  return {
    ...result,
    outcome: cutOff ?? (wasStopped ? "interrupted" : result.outcome),
    started,
    askedToHandOff: asked,
    idle,
  };
}
