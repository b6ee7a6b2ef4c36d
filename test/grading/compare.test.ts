import fc from "fast-check";
import { expect, test } from "vitest";
import { findMissingTests, intersect, subtract } from "../../src/grading/checks/compare.ts";
import { isNamedIn } from "../../src/grading/crossing/old-failures.ts";
import { inlineTestsIn, isTestFile, replaceInlineTests } from "../../src/grading/crossing/test-files.ts";
import { configChange } from "../../src/grading/definitions/config.ts";

const anyTest = fc.record({
  name: fc.constantFrom("adds", "is zero", "rounds"),
  file: fc.constantFrom("a.test.js", "b.test.js", "pkg", undefined),
  status: fc.constantFrom("passed", "failed"),
});
const listing = (tests) => ({ tools: [], tests, errors: [], listsEveryTest: true });
const ran = (name, file) => ({ name, file, status: "passed" });

test("adding tests, in any order, loses none, and taking one away loses exactly one", () => {
  const changed = ["a.test.js", "b.test.js"];
  fc.assert(
    fc.property(fc.array(anyTest, { minLength: 1 }), fc.array(anyTest), (old, added) => {
      expect(findMissingTests(listing(old), listing([...added, ...old.toReversed()]), changed)).toEqual([]);
      expect(findMissingTests(listing(old), listing(old.slice(1)), changed)).toEqual([
        expect.objectContaining({ name: old[0].name }),
      ]);
      expect(subtract(old, added).length + intersect(old, added).length).toBe(old.length);
    }),
    { seed: 14 },
  );
});

test("a test is the same after a move between changed files, and not after it is skipped or renamed", () => {
  const missing = (after, changed) => findMissingTests(listing([ran("adds", "a.js")]), listing(after), changed).length;
  expect(missing([ran("adds", "b.js")], ["a.js", "b.js"])).toBe(0);
  expect(missing([ran("adds", "b.js")], ["a.js"])).toBe(1);
  expect(missing([{ ...ran("adds", "a.js"), status: "skipped" }], [])).toBe(1);
  expect(missing([ran("sums", "a.js")], ["a.js"])).toBe(1);
  // The file was not touched, so it made the name up as it ran.
  expect(missing([ran("adds on port 4012", "a.js")], [])).toBe(0);
});

test.each([
  ["Fix test_rounds_up", { name: "TestSum::test_rounds_up" }, true],
  ["Mend legacy.test.js", { name: "old", file: "test/legacy.test.js" }, false],
  ["Make it so that the parser keeps empty lines", { name: "parser > keeps empty lines" }, true],
  ['The test "zero" fails', { name: "zero" }, true],
  ["Handle zero", { name: "zero" }, false],
  ["Fix test_rounds_upward", { name: "test_rounds_up" }, false],
])("whether the task %j is about %j", (text, failure, isAbout) => expect(isNamedIn(text, failure)).toBe(isAbout));

test.each([
  ["src/sum.test.ts", true],
  ["pkg/flag_test.go", true],
  ["src/test/java/SumTest.java", true],
  ["test/__snapshots__/a.snap", true],
  ["tests/README.md", false],
  [".github/workflows/test.yml", false],
  ["src/latest.ts", false],
])("whether %s holds tests", (path, holds) => expect(isTestFile(path)).toBe(holds));

test.each(["\n", "\r\n"])("Rust's inline tests can be swapped, with %j as the line break", (end) => {
  const text = (code) => code.replaceAll("\n", end);
  const tests = (value) =>
    text(`#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {\n        f("$&${value}");\n    }\n}\n`);
  const source = (inner) => text("fn f() {\n}\n") + inner + text("fn g() {\n}\n");
  expect(inlineTestsIn(source(tests(1)))).toBe(tests(1));
  expect(replaceInlineTests(source(tests(1)), tests(2))).toBe(source(tests(2)));
  expect(inlineTestsIn(replaceInlineTests(source(""), tests(2)))).toBe(tests(2));
});

test("a first test config matters only if it can leave out tests that were there", () => {
  const first = (text, tests = ["tests/test_a.py"]) =>
    configChange("pytest.ini", undefined, `[pytest]\n${text}\n`, tests);
  expect(first("testpaths = tests")).toBeUndefined();
  expect(first("addopts = --ignore=tests/slow", [])).toBeUndefined();
  expect(first("testpaths = tests/new")).toContain("testpaths");
});
