import { expect, test } from "vitest";
import { createSandbox, repoRoot } from "../support/sandbox.ts";

test.each([1, 3])("six seats on %i clones finish every task, and none is held twice", async (clones) => {
  const args = [`${repoRoot}/scripts/soak-team.mjs`, "--seats", "6", "--clones", String(clones), "--tasks", "18"];
  const { code, stdout, stderr } = await createSandbox().exec("node", args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(JSON.parse(stdout)).toMatchObject({ done: 18, heldTwice: 0, conflicts: 0, distinctTrees: 1 });
});
