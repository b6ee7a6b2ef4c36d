// Opens a seat in tmux. Each gets a server of its own, since a shared one would give it the first launch's environment.
import { rmSync } from "node:fs";
import { delimiter } from "node:path";
import { PRESENCE_VARIABLES, SESSION_VARIABLES } from "../../agents/presence.ts";
import { renewLease } from "../../records/lease.ts";
import type { State } from "../../records/state.ts";
import { lastTmuxSeat, seatFile, type TmuxSeat, tmuxSeats } from "../../records/tmux-seat.ts";
import { refuseReadOnlyHistory } from "../../records/write.ts";
import { clientsSetUp } from "../../setup/installation.ts";
import { binFolder } from "../../setup/launcher.ts";
import { withLock } from "../../store/lock.ts";
import { UserError, usageError } from "../../system/errors.ts";
import { findProgram } from "../../system/files.ts";
import { gist } from "../../system/gist.ts";
import { randomToken } from "../../system/ids.ts";
import { executable } from "../../system/package.ts";
import { run } from "../../system/process.ts";
import { isAlive } from "../../system/process-table.ts";
import { sleep } from "../../system/time.ts";
import { refuseWorker } from "../operator.ts";
import { chooseClients, refuseClash } from "../prepare.ts";
import { tmux } from "./tmux.ts";

interface SeatOptions {
  agent?: string[];
  model?: string;
  /** Passed to the client as they are. */
  args: string[];
}

const TMUX_OPTIONS = {
  status: "on",
  "status-left": "#{@agentstate}",
  "status-left-length": "200",
  "status-right": "",
  "window-status-current-format": "",
  "destroy-unattached": "off",
  "remain-on-exit": "off",
};

/** Long enough for a client to refuse its arguments. */
const FIRST_MS = 1500;

function refuseIfFailed(state: State): void {
  const failure = lastTmuxSeat(state, state.seat)?.failure;
  if (failure) throw new UserError("client-failed", `The client ended: ${gist(failure)}`, "Try starting it by itself.");
}

async function start(state: State, { agent, model, args }: SeatOptions): Promise<TmuxSeat> {
  const setUp = clientsSetUp(state);
  const [adapter, another] = chooseClients(agent, setUp);
  if (!adapter?.interactive || another)
    throw usageError("--tmux drives one client.", "Give --agent one of claude, codex, opencode, gemini and copilot.");
  if (!setUp.includes(adapter.id))
    throw new UserError(
      "not-set-up",
      `${adapter.name} has no hooks here to brief it.`,
      `Run \`agentstate init --agent ${adapter.id}\`.`,
    );
  refuseClash(state, [state.seat]);
  rmSync(seatFile(state, state.seat), { force: true });
  const env = {
    // A seat that a coordinating agent opens is no part of that agent's session.
    ...Object.fromEntries([...SESSION_VARIABLES, ...PRESENCE_VARIABLES, "TMUX"].map((name) => [name, undefined])),
    AGENTSTATE_SEAT: state.assumedSeat ? undefined : state.seat,
    PATH: `${process.env.PATH}${delimiter}${binFolder()}`,
  };
  const driver = [process.execPath, executable, "run", "--drive", "--agent", adapter.id];
  const command = [...driver, "--", ...(model ? ["--model", model] : []), ...args];
  const commands = [
    ...Object.entries(TMUX_OPTIONS).map((option) => ["set-option", "-g", ...option]),
    ["new-session", "-d", "-s", "agentstate", "-x", "120", "-y", "40", "-P", "-F", "#{pane_pid}", ...command],
  ];
  const pid = Number(await tmux(["-L", `agentstate-${randomToken(8)}`], commands, { cwd: state.project.root, env }));
  while (isAlive(pid) && !lastTmuxSeat(state, state.seat)) await sleep(50);
  renewLease(state);
  await sleep(FIRST_MS);
  refuseIfFailed(state);
  const seat = lastTmuxSeat(state, state.seat);
  if (seat) return seat;
  throw new UserError("run-failed", "The seat did not start.", "Run `agentstate doctor`.");
}

/** Starts the seat's client, unless it is open already. */
export function openSeat(state: State, options: SeatOptions): Promise<TmuxSeat & { wasOpen: boolean }> {
  refuseWorker("run");
  refuseReadOnlyHistory(state, "run");
  if (!findProgram("tmux")) throw new UserError("no-tmux", "tmux is not installed.", "Install tmux 3.0 or later.");
  return withLock(`${seatFile(state, state.seat)}.lock`, async () => {
    const open = tmuxSeats(state).find(({ seat }) => seat === state.seat);
    return { ...(open ?? (await start(state, options))), wasOpen: Boolean(open) };
  });
}

/** Shows the seat on this terminal, until the person detaches or the client ends. */
export async function attach(state: State, { socket, pane }: TmuxSeat): Promise<void> {
  await run("tmux", ["-u", "-S", socket, "attach-session", "-t", pane], { stdio: "inherit", env: { TMUX: undefined } });
  refuseIfFailed(state);
}
