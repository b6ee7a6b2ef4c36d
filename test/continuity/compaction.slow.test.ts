import { expect, test } from "vitest";
import { bash } from "../support/claude.ts";
import { converse, projectWithClaude } from "./conversation.ts";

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
