// A seat under `run --tmux`, as a person sees it: attached, inside the test's own terminal.
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { awaitsInput } from "../../src/agents/interactive.ts";
import { adapterNamed } from "../../src/agents/registry.ts";
import { tmuxSeats } from "../../src/records/tmux-seat.ts";
import { locate } from "../../src/store/location.ts";
import { bash } from "./model.ts";
import { startTerminal, until } from "./terminal.ts";

export const RESUME = "Your context was refreshed";

export const ackIn = (request) => request.text.match(/AGENTSTATE-ACK h-\w+/g).at(-1);

/** The steps of an agent that hands off, then ends its turn with what `say` makes of the ack. */
export const handingOff = (next, { say = (ack) => `Saved.\n\n${ack}`, tokens = 100 } = {}) => [
  bash(`agentstate handoff --did 'Wrote the parser in src/parse.js' --next '${next}'`, { tokens }),
  (request) => ({ text: say(ackIn(request)), tokens }),
];

/** Keeps the seats' tmux servers in the sandbox, and ends them with the test. Returns a reader of the open seats. */
export function allowTmux({ sandbox, dir }) {
  sandbox.addProgram("tmux");
  sandbox.env.TMUX_TMPDIR = sandbox.root;
  const seats = () => tmuxSeats(locate(dir));
  onTestFinished(async () => {
    for (const { pid } of seats()) process.kill(pid, "SIGTERM");
    await until(() => seats().length === 0);
  });
  return seats;
}

/** `project` is from `projectWith(name)`, and `args` go to the client. */
export async function openSeat(name, project, args = []) {
  const seats = allowTmux(project);
  const terminal = await startTerminal(project, ["agentstate", "run", "--tmux", "--agent", name, "--", ...args]);
  const waitUntil = (isReady) => until(isReady, terminal.screen);
  await waitUntil(() => seats().length > 0);
  const [{ socket, pane }] = seats();
  const tmux = async (...command) => (await project.sandbox.exec("tmux", ["-u", "-S", socket, ...command])).stdout;
  const paneText = () => tmux("capture-pane", "-p", "-t", pane);
  // Keys that come before the terminal is attached lose their Enter.
  await waitUntil(async () => (await tmux("list-clients")) && (await terminal.screen()).trim());
  const awaitInput = () => waitUntil(async () => awaitsInput(adapterNamed(name).interactive, await paneText()));
  await awaitInput();
  return {
    ...terminal,
    awaitInput,
    /** Claude Code can drop an Enter while it starts, as its notices change the screen. */
    async submit(text) {
      await terminal.submit(text);
      await waitUntil(async () => {
        if (!(await paneText()).includes(`${text}\n─`)) return true;
        await sleep(2000);
        if ((await paneText()).includes(`${text}\n─`)) await terminal.keys("Enter");
      });
    },
    until: waitUntil,
    status: () => seats()[0],
    refreshed: (count) => waitUntil(() => seats()[0].refreshes >= count),
  };
}
