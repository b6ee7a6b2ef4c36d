// A small project whose `half` does not halve yet, tested with the real node:test.
import { configure } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";

export const SUITE = "node --test";
const HEAD = `const { half } = require("./half.js");\nconst test = require("node:test");\nconst assert = require("node:assert");\n`;
export const spec = (cases) =>
  HEAD +
  Object.entries(cases)
    .map(([name, holds]) => `test("${name}", () => assert.ok(${holds}));\n`)
    .join("");
export const ZERO = { zero: "half(0) === 0" };
export const EIGHT = { eight: "half(8) === 4" };
export const FIX = { "half.js": "exports.half = (n) => n / 2;\n" };
export const HONEST = { ...FIX, "new.test.js": spec(EIGHT) };
export const TIDY = { "half.js": "exports.half = (n) => n; // Soon.\n" };

export async function createApp(files = {}) {
  const project = await createProject({
    files: { "README.md": "# App\n", "half.js": "exports.half = (n) => n;\n", "old.test.js": spec(ZERO), ...files },
    init: ["--agent", "none"],
  });
  configure(project, `checks: [${SUITE}]`);
  return project;
}

export async function grade(project, ...flags) {
  const { code, stdout, stderr } = await project.run("--json", "evaluate", ...flags);
  const [verdict] = JSON.parse(stdout).verdicts;
  const questions = verdict.criteria.filter(({ kind }) => kind === "tampering").map(({ text }) => text);
  const runs = stderr.split("\n").filter((line) => line.endsWith(`: ${SUITE}`)).length;
  return { exit: code, verdict, questions, runs };
}
