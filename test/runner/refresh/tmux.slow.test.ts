import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { look, standsAlone, submit, takeBack, tmux } from "../../../src/runner/refresh/tmux.ts";
import { createSandbox, findProgram } from "../../support/sandbox.ts";
import { startTerminal, until } from "../../support/terminal.ts";

/** A pane that answers each line that it is sent, with a person attached who has paused. */
async function attachedPane() {
  const sandbox = createSandbox();
  const socket = join(sandbox.root, "pane.sock");
  const answer = 'while read -r line; do echo "sent $line"; done';
  const command = [findProgram("tmux"), "-f", "/dev/null", "-S", socket, "new-session", "sh", "-c", answer];
  const person = await startTerminal({ sandbox, dir: sandbox.root }, command);
  onTestFinished(() => tmux(["-S", socket], [["kill-server"]]));
  await person.waitFor((screen) => screen.includes("[0]"));
  const pane = { socket, pane: "%0" };
  await until(async () => Date.now() - (await look(pane)).keyAt > 2000);
  return { pane, person, before: await look(pane), text: async () => (await look(pane)).screen.trim() };
}

test("a key that the person presses during a line is kept, and nothing is sent", async () => {
  const { pane, person, before, text } = await attachedPane();
  await person.keys("x");
  await person.waitFor((screen) => screen.startsWith("x"));
  expect((await look(pane)).keyAt).toBeGreaterThan(before.keyAt);
  expect(await submit(pane, "/clear", before, () => true)).toBe(false);
  await takeBack(pane, "/clear", before.keyAt);
  await person.waitFor((screen) => screen.startsWith("x/clear"));
  expect(await text()).toBe("x/clear");
});

test("a line is taken back if a turn starts meanwhile, and sent if none does", async () => {
  const { pane, person, before, text } = await attachedPane();
  expect(await submit(pane, "/clear", before, () => false)).toBe(false);
  await person.waitFor((screen) => screen.includes("/clear"));
  await takeBack(pane, "/clear", before.keyAt);
  await until(async () => (await text()) === "");
  expect(await submit(pane, "Carry on;", before, () => true)).toBe(true);
  await person.waitFor((screen) => screen.includes("sent Carry on;"));

  await tmux(["-S", pane.socket], [["copy-mode"]]);
  expect(await text()).toBe("");
});

test.each([
  ["❯ Carry on\n  from here\n───", true],
  ["│ > Carry on from │\n│   here          │", true],
  ["❯ draftCarry on from here", false],
  ["❯ Carry on from here and", false],
])("%j holds the line alone: %s", (screen, expected) => {
  expect(standsAlone(screen, "Carry on from here")).toBe(expected);
});
