import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { startTerminal } from "../support/terminal.ts";
import { SETTINGS } from "./support.ts";

async function initOnTerminal() {
  const project = await createProject({ files: { ".gitignore": ".env\n" }, init: false });
  project.write({ ".env": "PORT=1\n", [SETTINGS]: "{}\n" });
  await project.git("add", "-f", SETTINGS);
  const terminal = await startTerminal(project, ["sh", "-c", 'trap : INT; agentstate init; echo "exit $?"; sleep 600']);
  const see = (text) => terminal.waitFor((screen) => screen.includes(text));
  await see("Give the checks a copy of .env?");
  return { project, terminal, see };
}

test("on a terminal, init asks before it copies secrets or edits a tracked file, and takes each answer", async () => {
  const { project, terminal, see } = await initOnTerminal();
  await terminal.keys("Enter");
  await see(`Change ${SETTINGS}`);
  await terminal.keys("y", "Enter");
  await see("exit 0");

  expect((await project.json("config", "check-files")).value).toEqual([]);
  expect(project.read(SETTINGS)).toContain("SessionStart");
});

test("Ctrl-C at a question ends init, rather than answering no", async () => {
  const { project, terminal } = await initOnTerminal();
  await terminal.keys("C-c");
  await terminal.waitFor((screen) => /exit \d|Change /.test(screen));

  expect(await terminal.screen()).toContain("exit 130");
  expect(project.read(SETTINGS)).toBe("{}\n");
});
