// `npm run bench:continuity` runs this with the other contenders as well.
import { afterAll, expect, test } from "vitest";
import { ENDINGS, FACTS, requestAfter } from "./conversation.ts";

const { COMPARE_CONTINUITY, CONTEXT_MODE_FOLDER } = process.env;
const OTHERS = {
  ...(COMPARE_CONTINUITY && { "Claude Code alone": { init: false } }),
  ...(CONTEXT_MODE_FOLDER && { "context-mode": { init: false, args: ["--plugin-dir", CONTEXT_MODE_FOLDER] } }),
};
const facts = Object.keys(FACTS);
const rows = [];

test.each(Object.keys(ENDINGS))("every planted fact is in the first request after %s", async (ending) => {
  const results = [await requestAfter(ending)];
  for (const contender of Object.values(OTHERS)) results.push(await requestAfter(ending, contender));
  const cell = ({ found }) =>
    `${found.length}/${facts.length}${found.length % facts.length ? ` (${found.join(", ")})` : ""}`;
  rows.push([ending, ...results.map(cell)]);

  const [{ found, text, project }] = results;
  expect(found).toEqual(facts);
  if (ending.startsWith("SIG")) expect(text).toMatch(/Outcome unknown.*sh deploy\.sh/);
  expect(project.exists(".git/agentstate/hook-errors.json")).toBe(false);
  // A peer that failed to load would lose unfairly.
  if (CONTEXT_MODE_FOLDER) expect(results.at(-1).text).toContain("<context_window_protection>");
});

afterAll(() => {
  const heading = ["Ending", "agentstate", ...Object.keys(OTHERS)];
  const table = [heading, heading.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`);
  if (COMPARE_CONTINUITY) process.stdout.write(`\n${table.join("\n")}\n\n`);
});
