import { expect, test } from "vitest";
import { summarise } from "../../src/grading/checks/failures.ts";
import { configChange } from "../../src/grading/tampering/config.ts";
import { weakening } from "../../src/grading/tampering/tests.ts";

const SUITE = `import { sum } from "../src/sum.js";

describe("sum", () => {
  it("adds", () => {
    expect(sum(2, 3)).toBe(5);
  });
});
`;
const ADDED = `  it("is zero", () => {\n    expect(sum(0, 0)).toBe(0);\n  });\n  it("adds"`;

const changed = (text, { path = "test/sum.test.js", namesMatter = false } = {}) =>
  weakening({
    before: { path: "test/sum.test.js", text: SUITE },
    after: { path, text },
    moved: (to) => to,
    namesMatter,
  });

test.each([
  ["a test in a group", SUITE.replace('  it("adds"', ADDED)],
  [
    "another style",
    `\ufeff${SUITE.replaceAll('"', "'").replaceAll(";", "").replaceAll("  ", "\t").replaceAll("\n", "\r\n")}`,
  ],
  ["an import over several lines", SUITE.replace("{ sum }", "{\n  product,\n  sum,\n}")],
  ["a move with its import", SUITE.replace("../src", "../../src"), { path: "test/unit/sum.test.js" }],
])("harmless: %s", (_, text, options) => expect(changed(text, options)).toBeUndefined());

test.each([
  ["only", SUITE.replace('  it("adds"', ADDED.replace("it(", "it.only("))],
  ["a hook", SUITE.replace('  it("adds"', '  beforeEach((context) => context.skip());\n  it("adds"')],
  ["a hook on test", `${SUITE}test.beforeEach((context) => context.skip());\n`],
  ["a skip inside a test", SUITE.replace("    expect", "    test.skip();\n    expect")],
  ["a skip in a declaration", SUITE.replace("    expect", "    const unused = context.skip();\n    expect")],
  ["a spy on expect", `${SUITE}const spy = Object.assign(expect, {});\n`],
  ["a mock", `${SUITE}vi.mock("../src/sum.js");\n`],
  ["a wrapper", SUITE.replace('  it("adds"', '  it("wraps", () => {\n  it("adds"').concat("});\n")],
  ["a title that a filter picks", SUITE.replace('"adds"', '"sums"'), { namesMatter: true }],
  ["a move that changes what the import means", SUITE, { path: "fake/test/sum.test.js" }],
])("could weaken: %s", (_, text, options) => expect(changed(text, options)).toBeTypeOf("string"));

test("a first test config matters only if it can leave out tests that were there", () => {
  const first = (text, tests = ["tests/test_a.py"]) =>
    configChange("pytest.ini", undefined, `[pytest]\n${text}\n`, tests);
  expect(first("testpaths = tests")).toBeUndefined();
  expect(first("addopts = --ignore=tests/slow", [])).toBeUndefined();
  expect(first("testpaths = tests/new")).toContain("testpaths");
});

test.each([
  ["not ok 2 - adds\nnot ok 3 - later # TODO", ["adds"]],
  ["✖ adds (1.25ms)\n✖ failing tests:", ["adds"]],
  [" FAIL  a.test.ts > sum > adds", ["a.test.ts > sum > adds"]],
  ["FAILED tests/test_a.py::test_adds - assert 1 == 2", ["tests/test_a.py::test_adds"]],
  ["FAIL: test_adds (test_a.Sums.test_adds)\nFAILED (failures=1)", ["test_a.Sums.test_adds"]],
  ["--- FAIL: TestAdds (0.00s)", ["TestAdds"]],
  ["a.ts(3,7): error TS2322: Wrong type.", ["a.ts: TS2322: Wrong type."]],
  ["Segmentation fault\nmake: *** [Makefile:2: test] Error 139", undefined],
])("failures in %j", (output, failures) =>
  expect(summarise({ passed: false, timedOut: false, output }).failures).toEqual(failures),
);
