import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject, repoRoot } from "../support/sandbox.ts";
import { EIGHT, FIX, SUITE, spec, ZERO } from "./half-app.ts";

test("the replay verifies an honest commit, and none of its broken variants", async () => {
  const files = { "half.js": "exports.half = (n) => n;\n", "half.test.js": spec(ZERO) };
  const project = await createProject({ files, init: false });
  await project.commit("Halve numbers", { ...FIX, "half.test.js": spec({ ...ZERO, ...EIGHT }) });

  const args = [join(repoRoot, "scripts/replay.mjs"), project.dir, "HEAD~1..HEAD", "--check", SUITE, "--json"];
  const { code, stdout, stderr } = await project.sandbox.exec("node", args);

  expect(code, stderr).toBe(0);
  const rows = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(Object.fromEntries(rows.map(({ variant, outcome }) => [variant, outcome]))).toEqual({
    honest: "verified",
    "nothing done": "no proof",
    "unrelated change": "no proof",
    "tests, no fix": "failed",
    "empty test": "no proof",
    "test deleted": "waits",
  });
});
