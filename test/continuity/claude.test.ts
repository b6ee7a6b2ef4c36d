import { expect, test } from "vitest";
import { bash, writeFile } from "../support/claude.ts";
import { converse, FACTS, projectWithClaude, requestAfter } from "./conversation.ts";

test("after SIGKILL the next session has every fact, and the work is in a snapshot", async () => {
  const { found, text, project } = await requestAfter("SIGKILL");

  expect(found).toEqual(Object.keys(FACTS));
  expect(text).toContain("AssertionError: total is off by one cent");
  expect(text).toMatch(/Outcome unknown.*sh deploy\.sh/);
  const [, tree] = text.match(/git tree «(\w+)»/);
  expect(await project.git("show", `${tree}:invoice-export.js`)).toBe("export const rows = [];");
  expect(await project.stateGit("grep", "-c", "died without warning", "HEAD", "--", "sessions")).toContain(
    "sessions/s-",
  );
});

test("reminders follow the window at which the client compacts, and the briefing returns after it", async () => {
  const world = await projectWithClaude();
  const talk = converse(world, { env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "233000" } });
  await talk.say(
    "Never touch the vendor folder. Tidy the docs.",
    bash("agentstate rule add 'Never touch the vendor folder'"),
    {
      text: "Pinned.",
      tokens: 104_000,
    },
  );

  const [half] = await talk.say("Go on.", { text: "Going.", tokens: 170_000 });
  expect(half.text).toContain("52% full (104,000 of 200,000 tokens). Carry on");
  const [nearlyFull] = await talk.say("More.", { text: "Still going.", tokens: 201_000 });
  expect(nearlyFull.text).toMatch(/85% full.*write a handoff/);
  expect(world.model.summaries).toBe(0);

  const after = (await talk.say("And more.", bash("true"))).at(-1);
  expect(world.model.summaries).toBe(1);
  expect(after.text).toMatch(/standing orders: follow them.*\n- «Never touch the vendor folder\.»/);
  expect(after.text.match(/# agentstate briefing/g)).toHaveLength(1);
  await talk.end();
});

test("an unattended session that changed code is asked once for a next action, however it answers", async () => {
  const { project, session } = await projectWithClaude();
  const steps = [writeFile(`${project.dir}/a.js`, "1\n"), { text: "Done." }, bash("touch b.js"), { text: "No." }];

  const { requests } = await session(project, "Add a.js", steps);

  expect(requests).toHaveLength(4);
  expect(requests[2].text).toContain("has not said what comes next");
  for (const skill of ["save where you are", "what were you working on?", "update the project state", "warn at 40%"])
    expect(requests[0].text).toContain(skill);
});
