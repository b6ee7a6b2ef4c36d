import { join } from "node:path";
import { expect, test } from "vitest";
import { playSession, snapshotRefs } from "../continuity/support.ts";
import { createProject, writeFiles } from "../support/sandbox.ts";

const HOUR = 3_600_000;

/** Shifts the clock of every later Node process of the project. */
function setClock({ sandbox }, shift) {
  const script = `const Real = Date, now = () => Real.now() + ${shift};
    Date = class extends Real { static now = now; constructor(...time) { super(...(time.length ? time : [now()])); } };`;
  writeFiles(sandbox.root, { "clock.cjs": script });
  sandbox.env.NODE_OPTIONS = `--require ${JSON.stringify(join(sandbox.root, "clock.cjs"))}`;
}

async function work(project, part) {
  const session = playSession(project, part);
  await session.prompt(`Look at the ${part}`);
  await session.edit("app.js", part);
  await session.run("handoff", "--did", `Wrote the ${part} in app.js`, "--next", `Test the ${part} in app.js`);
  await session.end();
}

test.each([
  ["an hour", HOUR],
  ["a year", 365 * 24 * HOUR],
])("with the clock set back by %s, a session resumes from the work that was done last", async (_, ahead) => {
  const project = await createProject();
  setClock(project, ahead);
  await work(project, "lexer");
  setClock(project, 0);
  await work(project, "parser");
  const last = playSession(project, "last");
  await last.edit("printer.js", "half done");
  await last.stop();

  const briefing = await playSession(project, "next").start();

  expect(briefing).toContain("Wrote the parser");
  expect(briefing).not.toContain("Wrote the lexer");
  expect(briefing).toMatch(/Edited.*printer\.js/);
  expect(await snapshotRefs(project)).toHaveLength(3);
});

test("with the clock set back, a session's prompts keep their order", async () => {
  const project = await createProject();
  const session = playSession(project, "one");
  for (const [shift, prompt] of ["First", "Second", "Third"].entries()) {
    setClock(project, -shift * HOUR);
    await session.prompt(prompt);
  }
  await session.stop();

  expect(session.record().match(/^(First|Second|Third)$/gm)).toEqual(["First", "Second", "Third"]);
});
