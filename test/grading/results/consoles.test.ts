// The files in test/fixtures/consoles were recorded from the real programs, most of them on the suites in runners.ts.
import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { combineResults } from "../../../src/grading/results/combine.ts";
import { describeFailures } from "../../../src/grading/results/summary.ts";
import { namesFailure, startGist } from "../../../src/system/gist.ts";
import { allFormats } from "../../../src/system/test-output/formats/all.ts";
import { readConsole } from "../../../src/system/test-output/reader.ts";
import { createCheckout, namesOf } from "./support.ts";

const recorded = (name) => readFileSync(`test/fixtures/consoles/${name}.txt`, "utf8");
const read = (output, ending = {}) =>
  combineResults([], readConsole(output), { passed: false, timedOut: false, ...ending });

const FAILED_TESTS = {
  "node-tap": "sum > rounds",
  "node-spec": "rounds",
  jest: "sum > rounds",
  vitest: "sum > rounds",
  mocha: "sum > rounds",
  ava: "rounds",
  playwright: "sum > rounds",
  bun: "sum > rounds",
  jasmine: "sum rounds",
  rspec: "sum rounds",
  pytest: "test_rounds",
  unittest: "test_sum.Sum.test_rounds",
  go: "TestRounds",
  cargo: "rounds",
  ctest: "rounds",
};

test.each(Object.entries(FAILED_TESTS))("%s names its failure, and both summaries keep the values", (name, failed) => {
  const output = recorded(name);
  const results = createCheckout().read(output);
  expect(namesOf(results, "failed")).toEqual([failed]);
  expect(results).toMatchObject({ errors: [], whyIncomplete: undefined, ranNothing: undefined });

  const gist = startGist();
  for (const line of output.split("\n")) gist.add(line);
  // CTest ran under Make, which names its recipe too.
  expect(gist.count()).toBe(name === "ctest" ? 2 : 1);
  for (const summary of [gist.text(500).split("Last lines:")[0], describeFailures(results, output, { limit: 400 })]) {
    expect(summary).toContain(failed);
    expect(summary).toMatch(/57.*41|41.*57/s);
  }
});

test.each([
  ["tsc", ["a.ts", "a.ts"]],
  ["eslint", ["a.js", "b.js"]],
  ["biome", ["a.js", "b.js"]],
  ["prettier", ["a.js", "b.js"]],
  ["ruff", ["a.py", "a.py"]],
  ["ruff-concise", ["a.py", "a.py"]],
  ["mypy", ["a.py", "a.py"]],
])("%s gives all its errors, under names that hold no line number", (name, files) => {
  const results = read(recorded(name));
  expect(results).toMatchObject({
    errors: files.map((file) => ({ file })),
    whyIncomplete: undefined,
    counts: undefined,
  });
  const moved = read(recorded(name).replace(/(?<=[:( ])(\d)(?=[:,]\d|: error)/g, "1$1"));
  expect(moved.errors.map((error) => error.name)).toEqual(results.errors.map((error) => error.name));
});

test.each([
  ["gcc", /may hide others/],
  ["rustc", /may hide others/],
  ["go-panic", /later tests did not run/],
  ["pnpm-bail", /--no-bail/],
  ["pnpm-no-bail", /packages\/b failed without naming/],
  ["pnpm-serial", /2 packages failed/],
  ["pnpm12-serial", /2 packages failed/],
  ["npm-workspaces", /failed without naming/],
])("%s is incomplete", (name, reason) => expect(read(recorded(name)).whyIncomplete).toMatch(reason));

test.each([
  ["a count that differs", recorded("vitest").replace("Tests  1 failed | 2 passed", "Tests  2 failed | 1 passed")],
  ["Cargo's stop at one target", recorded("cargo").replace(/^error: 1 target failed.*/ms, "")],
  ["a TAP plan that is not met", "1..3\nok 1 - a\nnot ok 2 - b"],
  ["TAP with no plan", "not ok 1 - a"],
  ["a script's own words", "FAIL: rounds"],
  ["a crash", "Segmentation fault\nmake: *** [Makefile:2: test] Error 139"],
])("%s makes results incomplete", (_, output) => expect(read(output).whyIncomplete).toBeTypeOf("string"));

test("a run that timed out is incomplete, whatever it printed", () => {
  expect(read(recorded("jest"), { timedOut: true }).whyIncomplete).toBe("It ran out of time.");
});

test("an unhandled rejection is an error beside the failed test", () => {
  expect(read(recorded("vitest-rejection")).errors).toMatchObject([{ name: "Unhandled Rejection: Error: lost" }]);
});

test.each([
  [recorded("pnpm-missing"), true],
  ['npm error Missing script: "test"', true],
  ["make: *** No rule to make target 'test'.  Stop.", true],
  ["No tests were found!!!", true],
  ["make: *** No rule to make target 'sum.c', needed by 'test'.  Stop.", false],
  ["sh: 1: jest: not found", false],
  ["", false],
])("whether %j ran nothing", (output, ranNothing) => expect(Boolean(read(output).ranNothing)).toBe(ranNothing));

test("a check that passes is not failed by words that only look like errors", () => {
  const results = read(`FAIL: as expected\n${recorded("tsc")}`, { passed: true });
  expect(results).toMatchObject({ tools: [], tests: [], errors: [], whyIncomplete: undefined, ranNothing: undefined });
});

test("two packages' lines are read apart, however they are mixed", () => {
  const names = fc.constantFrom(...Object.keys(FAILED_TESTS));
  const property = fc.property(names, names, fc.infiniteStream(fc.boolean()), (one, other, choices) => {
    const [a, b] = [
      ["a", one],
      ["b", other],
    ].map(([folder, name]) =>
      `${recorded(name)}\nFailed`.split("\n").map((line) => `packages/${folder} test: ${line}`),
    );
    const lines = [];
    while (a.length > 0 && b.length > 0) lines.push((choices.next().value ? a : b).shift());
    const results = read([...lines, ...a, ...b].join("\r\n"));
    expect(namesOf(results, "failed")).toEqual([FAILED_TESTS[one], FAILED_TESTS[other]].sort());
    expect(results.whyIncomplete).toBeUndefined();
  });
  fc.assert(property, { seed: 14, numRuns: 60 });
});

test("an output that is cut anywhere before its totals is never complete", () => {
  for (const name of Object.keys(FAILED_TESTS)) {
    const lines = recorded(name).split("\n");
    const firstFailure = lines.findIndex(
      (_, end) => namesOf(read(lines.slice(0, end).join("\n")), "failed").length > 0,
    );
    // Mocha prints its totals before its failures.
    const end = name === "mocha" ? firstFailure - 1 : firstFailure;
    for (let cut = 0; cut <= end; cut++) {
      expect(read(lines.slice(0, cut).join("\n")).whyIncomplete, `${name} at line ${cut}`).toBeTypeOf("string");
    }
  }
});

test("the recorder's quick test misses no recorded failure", () => {
  const files = readdirSync("test/fixtures/consoles").map((file) => file.replace(".txt", ""));
  expect(files.filter((name) => !namesFailure(recorded(name)))).toEqual(["pnpm-bail", "pnpm-missing"]);
});

test("every rule is anchored, as the reader's quick test assumes", () => {
  const patterns = allFormats().flatMap((format) => format.start({}).rules.map(([pattern]) => pattern));
  expect(patterns.filter(({ source, flags }) => !source.startsWith("^") || flags)).toEqual([]);
});

test("a summary leaves out excused failures, one for each", () => {
  const failure = (name) => ({ name, file: "a.js", status: "failed", message: `${name} is wrong` });
  const results = { tests: [failure("old"), failure("twin"), failure("twin")], errors: [] };
  const summary = describeFailures(results, "", { excused: [failure("old"), failure("twin")] });
  expect(summary).toBe("1 failure:\ntwin (a.js)\n  twin is wrong");
});
