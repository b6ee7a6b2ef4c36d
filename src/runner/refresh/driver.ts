// Runs in the pane, as the client's parent, so it lasts exactly as long as the client. It prints nothing there.
import type { Adapter } from "../../agents/adapter.ts";
import { awaitsInput, type Interactive } from "../../agents/interactive.ts";
import { checkpoint } from "../../continuity/checkpoint.ts";
import { TOOL_PROMPT_MARK, tmuxPane } from "../../continuity/recorder.ts";
import { fullnessOf } from "../../records/fullness.ts";
import type { LiveSession } from "../../records/live-session.ts";
import { mustPickSeat } from "../../records/seat.ts";
import { type State, stateAt } from "../../records/state.ts";
import { seatFile, type TmuxSeat } from "../../records/tmux-seat.ts";
import { logHookError } from "../../store/hook-log.ts";
import { errorMessage, usageError } from "../../system/errors.ts";
import { writeCache } from "../../system/files.ts";
import { run } from "../../system/process.ts";
import { processInfo } from "../../system/process-table.ts";
import { redact } from "../../system/redact.ts";
import { oneLine } from "../../system/text.ts";
import { sleep } from "../../system/time.ts";
import { keepHolds } from "../../team/sync/auto.ts";
import { type News, newsFor } from "../../team/wake.ts";
import { type Action, type Goal, nextStep, type Progress, STEP_MS } from "./machine.ts";
import { sessionIn, type Work, workOf } from "./observe.ts";
import { takeRequest } from "./seats.ts";
import { look, showNote, submit, takeBack, type View } from "./tmux.ts";

const PROMPTS = {
  ask: `${TOOL_PROMPT_MARK} Run \`agentstate handoff --did TEXT --open TEXT --next TEXT\` now, then end your reply with the ack that it prints, as plain text on a line of its own.`,
  probe: `${TOOL_PROMPT_MARK} Reply with the word ready, and do nothing else yet.`,
  resume: `${TOOL_PROMPT_MARK} Your context was refreshed. Carry on from the briefing. If you were waiting for the person, say so and wait.`,
};

type Typed = Exclude<Action, "end" | "take-back">;

const POLL_MS = 500;
const NEWS_MS = 3000;
const HOLDS_MS = 60_000;
const EXIT_MS = 40_000;

interface Driver {
  home: State;
  interactive: Interactive;
  status: TmuxSeat;
  progress: Progress;
  /** Read again only when the session has moved. */
  work?: Work & { lastActive: string };
  request?: Goal;
  news?: News;
  wokenFor: Set<string>;
  /** When each of these was last done. */
  times: { woken: number; news: number; holds: number };
  typed?: { text: string; keyAt: number };
  end(): void;
}

/** An unnamed session may have taken a seat since it started. */
const stateFor = ({ home }: Driver, session?: LiveSession): State =>
  stateAt(home, { session: session?.id, byAgent: true });

function isDue({ times }: Driver, job: "news" | "holds", every: number): boolean {
  if (Date.now() - times[job] < every) return false;
  times[job] = Date.now();
  return true;
}

async function publish(driver: Driver, change: Partial<TmuxSeat>): Promise<void> {
  const [before, status] = [driver.status, { ...driver.status, ...change }];
  if (JSON.stringify(status) === JSON.stringify(before)) return;
  driver.status = status;
  writeCache(seatFile(driver.home, status.seat), status);
  await showNote(status, `${status.seat}: ${status.note || "refreshes by itself"}`).catch(() => {});
}

/** Returns false if the text could not be sent, so that the step is still to do. */
async function type(driver: Driver, action: Typed, view: View, session?: LiveSession): Promise<boolean> {
  const { status, interactive, news } = driver;
  const text = { ...PROMPTS, ...interactive.commands, wake: `${TOOL_PROMPT_MARK} ${news?.prompt}` }[action];
  const isStillIdle = (): boolean => sessionIn(driver.home, status)?.lastActive === session?.lastActive;
  driver.typed = { text, keyAt: view.keyAt };
  if (!(await submit(status, text, view, isStillIdle))) return false;
  if (action !== "wake") return true;
  // No later step would notice a dropped Enter, and the line would block the box for good.
  const sentAt = Date.now();
  while (isStillIdle() && !awaitsInput(interactive, (await look(status)).screen)) {
    if (Date.now() - sentAt > STEP_MS) return false;
    await sleep(POLL_MS);
  }
  for (const id of news?.ids ?? []) driver.wokenFor.add(id);
  [driver.news, driver.times.woken] = [undefined, Date.now()];
  return true;
}

async function tick(driver: Driver): Promise<void> {
  const { home, status, interactive } = driver;
  const session = sessionIn(home, status);
  const state = stateFor(driver, session);
  if (session?.status === "busy") {
    driver.news = undefined;
    if (isDue(driver, "holds", HOLDS_MS)) await keepHolds(state);
  } else if (isDue(driver, "news", NEWS_MS)) {
    const news = mustPickSeat(state) ? undefined : newsFor(state);
    driver.news = news?.ids.some((id) => !driver.wokenFor.has(id)) ? news : undefined;
  }
  if (driver.work?.lastActive !== session?.lastActive)
    driver.work = session && { ...(await workOf(state, session, driver.times.woken)), lastActive: session.lastActive };
  driver.request = takeRequest(home, status.seat) ?? driver.request;
  const facts = {
    session,
    pressure: session?.context ? fullnessOf(state, session.context).pressure : 0,
    acked: driver.work?.acked ?? false,
    workedAt: driver.work?.workedAt ?? 0,
    startsWithPrompt: interactive.startsWithPrompt,
    request: driver.request,
    hasNews: Boolean(driver.news),
  };
  const decide = ({ screen, keyAt }: View) =>
    nextStep(driver.progress, { ...facts, now: Date.now(), keyAt, awaitsInput: awaitsInput(interactive, screen) });
  // Most of the time there is nothing to do, and then no process is started to see the screen.
  let view: View = { screen: "", keyAt: 0 };
  if (driver.progress.refresh || decide(view).note) view = await look(status);
  if (decide(view).action === "compact") {
    const [failure] = (await checkpoint(state)).failures;
    if (failure) logHookError(home, "checkpoint", failure);
    view = await look(status);
  }
  const { progress, action, note } = decide(view);
  const isSent = !action || action === "end" || action === "take-back" || (await type(driver, action, view, session));
  if (action === "end") driver.end();
  if (driver.typed && (action === "take-back" || !isSent)) {
    await takeBack(status, driver.typed.text, driver.typed.keyAt);
    driver.typed = undefined;
  }
  if (isSent) [driver.progress, driver.request] = [progress, undefined];
  const shown = isSent ? note : "a line was typed but not sent, since the input box changed";
  await publish(driver, { note: shown, session: session?.id, refreshes: driver.progress.finished });
}

/** Starts the client on this terminal, and refreshes it until it ends. */
export async function drive(home: State, { id, program, interactive }: Adapter, args: string[]): Promise<void> {
  const pane = tmuxPane();
  if (!pane || !interactive) throw usageError("The driver runs only in its own pane.", "Use `agentstate run --tmux`.");
  const { pid } = process;
  let endedAt = 0;
  const end = (): void => {
    if (endedAt) return;
    endedAt = Date.now();
    // tmux makes this process the leader of the pane's group.
    process.kill(-pid, "SIGTERM");
  };
  process
    .on("SIGHUP", end)
    .on("SIGTERM", end)
    .on("SIGINT", () => {});
  const status = {
    ...pane,
    seat: home.seat,
    client: id,
    pid,
    started: processInfo(pid)?.started,
    note: "starting",
    refreshes: 0,
  };
  const times = { woken: 0, news: 0, holds: 0 };
  const progress = { finished: 0, emptiedAt: 0 };
  const driver: Driver = { home, interactive, status, progress, wokenFor: new Set(), times, end };
  takeRequest(home, home.seat);
  let code: number | undefined;
  const exited = (result: { code: number }): void => {
    code = result.code;
  };
  run(program, [...interactive.args, ...args], { stdio: "inherit", env: interactive.env }).then(exited, () =>
    exited({ code: 1 }),
  );

  while (code === undefined && !(endedAt && Date.now() - endedAt > EXIT_MS)) {
    if (!endedAt)
      await tick(driver).catch((error) => publish(driver, { note: `stuck: ${oneLine(redact(errorMessage(error)))}` }));
    await sleep(POLL_MS);
  }
  if (code && !endedAt)
    await publish(driver, { failure: redact((await look(pane)).screen).trim() || `It exited with ${code}.` });
  await checkpoint(stateAt(home, { session: driver.status.session, byAgent: true }));
  if (code === undefined) process.kill(-pid, "SIGKILL");
}
