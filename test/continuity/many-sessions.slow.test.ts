import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { filesIn, playSession, snapshotRefs } from "./support.ts";

test("through 500 sessions, each briefing is within its budget and carries on from the last", async () => {
  const project = await createProject();
  for (let number = 1; number <= 500; number++) {
    const session = playSession(project, `session-${number}`);
    const briefing = await session.start();
    expect(briefing.length).toBeLessThanOrEqual(9000);
    if (number > 1)
      expect(briefing).toMatch(new RegExp(`> Build part ${number - 1}\\..*«part${number - 1}\\.js»`, "s"));
    await session.prompt(`Build part ${number}. ${"It matters a great deal. ".repeat(number % 100)}`);
    await session.edit(`part${number}.js`, "1\n");
    if (number % 20 === 0)
      await session.run("handoff", "--did", `Built part${number}.js`, "--next", "Wire up index.js");
    await session.end();
  }
  expect(filesIn(project, "sessions")).toHaveLength(500);
  expect(await snapshotRefs(project)).toHaveLength(200);
  expect(project.exists(".git/agentstate/hook-errors.json")).toBe(false);
});
