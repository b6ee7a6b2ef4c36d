import { expect, test } from "vitest";
import { createSandbox, repoRoot } from "../support/sandbox.ts";

test.each([1, 3])("six seats on %i clones finish every task, and none is held twice", async (clones) => {
  const args = [`${repoRoot}/scripts/soak-team.mjs`, "--seats", "6", "--clones", String(clones), "--tasks", "18"];
  const { code, stdout, stderr } = await createSandbox().exec("node", args);
  expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  expect(JSON.parse(stdout)).toMatchObject({ done: 18, heldTwice: 0, conflicts: 0, distinctTrees: 1 });
});

test("the soak fails when clones take tasks without asking the remote", async () => {
  const args = [`${repoRoot}/scripts/soak-team.mjs`, "--seats", "2", "--clones", "2", "--tasks", "2", "--control"];
  const { code, stdout } = await createSandbox().exec("node", args);
  expect([code, JSON.parse(stdout).heldTwice]).toEqual([1, 2]);
});
