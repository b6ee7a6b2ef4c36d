// A program in a tmux server of the test's own.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { descendants, isAlive, processInfo } from "../../src/system/process-table.ts";
import { findProgram } from "./sandbox.ts";

/** Waits for `isReady`, however slow the machine. On giving up, it shows what `describe` gives. */
export async function until(isReady, describe = () => "") {
  for (const deadline = Date.now() + 300_000; Date.now() < deadline; await sleep(200)) {
    const result = await isReady();
    if (result) return result;
  }
  throw new Error(`Gave up waiting for ${isReady}\n${await describe()}`);
}

export async function startTerminal({ sandbox, dir }, command) {
  const socket = join(sandbox.root, "terminal.sock");
  const tmux = async (...args) =>
    (await sandbox.exec(findProgram("tmux"), ["-u", "-f", "/dev/null", "-S", socket, ...args])).stdout;
  await tmux("new-session", "-d", "-x", "120", "-y", "40", "-c", dir, "env", ...command);
  const pid = Number(await tmux("display-message", "-p", "#{pane_pid}"));
  const started = processInfo(pid)?.started;
  onTestFinished(async () => {
    // Asked to quit, a client would run its hooks while the sandbox is being removed.
    const members = descendants(pid, started, `HOME=${sandbox.home}\0`);
    await sandbox.exec("sh", ["-c", `kill -KILL ${members.join(" ")}`]);
    await tmux("kill-server");
    await until(() => !members.some((member) => isAlive(member)));
  });
  const screen = () => tmux("capture-pane", "-p");
  const keys = (...names) => tmux("send-keys", ...names);
  return {
    screen,
    keys,
    waitFor: (isReady) => until(async () => isReady(await screen()), screen),
    async submit(text) {
      const before = await screen();
      await keys("-l", text);
      // The conversation may hold the same words already.
      await until(async () => {
        const now = await screen();
        return now !== before && now.includes(text);
      }, screen);
      await sleep(600);
      const linesWithText = async () =>
        (await screen())
          .match(/^.*\S.*$/gm)
          ?.slice(-6)
          .join();
      const typed = await linesWithText();
      // A client that is slow to read takes the text and its Enter for a paste.
      await until(async () => {
        await keys("Enter");
        for (let waited = 0; waited < 25; waited++, await sleep(200))
          if ((await linesWithText()) !== typed) return true;
      }, screen);
    },
  };
}
