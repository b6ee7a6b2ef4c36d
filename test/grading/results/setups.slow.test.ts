// The set-ups in which a real runner's results are easily misread.
import { expect, test } from "vitest";
import { modulesOf, RUNNERS } from "./runners.ts";
import { createCheckout, namesOf } from "./support.ts";

const { Cargo, Go, Jest, Mocha, Vitest, pytest } = RUNNERS;
const run = (runner, files, command = runner.command) =>
  createCheckout({ ...runner.files, ...files }, runner).run(command);
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

test("under pnpm -r each package reports, and one that names no failure is noticed", async () => {
  const manifest = (name, script) => JSON.stringify({ name, scripts: { test: script } });
  const { run, write } = createCheckout(
    {
      "package.json": "{}",
      "pnpm-workspace.yaml": "packages: [packages/*]\n",
      ...inFolder("packages/a", { "package.json": manifest("a", "vitest run"), ...Vitest.suite("", 57) }),
      ...inFolder("packages/b", {
        "package.json": manifest("b", "node --test"),
        ...RUNNERS["node:test"].suite("", 41),
      }),
    },
    Vitest,
  );
  const pnpm = `${modulesOf("pnpm")}/.bin/pnpm -r`;
  const results = await run(`${pnpm} --no-bail test`);
  expect(results, results.output).toMatchObject({ counts: { passed: 3, failed: 1 }, whyIncomplete: undefined });
  expect(results.tests.find(({ status }) => status === "failed").file).toBe("packages/a/test/sum.test.mjs");
  expect((await run(`${pnpm} test`)).whyIncomplete).toContain("--no-bail");
  write({ "packages/b/package.json": manifest("b", "exit 3") });
  expect((await run(`${pnpm} --no-bail test`)).whyIncomplete).toContain("packages/b");
});

test.each([
  ["Jest", Jest, { ...Jest.suite("", 57), "test/z.test.js": "it('z', () => { throw 1; });" }, "jest --bail -i"],
  ["Mocha", Mocha, Mocha.suite("", 57), "mocha --bail"],
  ["Vitest", Vitest, Vitest.suite("", 57), "vitest run --bail 1"],
  ["pytest", pytest, pytest.suite("", 57), `${pytest.command} -x`],
  ["Go", Go, Go.suite('func TestOld(t *testing.T) { panic("old") }', 57), Go.command],
  ["Cargo", Cargo, Cargo.suite("", 57), "cargo test --offline"],
])("%s is incomplete when a failure stops it", async (_, runner, files, command) => {
  const results = await run(runner, files, command);
  expect(namesOf(results, "failed")).toHaveLength(1);
  expect(results.whyIncomplete).toBeTypeOf("string");
});

test.each(["node:test", "Jest", "Vitest", "Vitest 0.34", "Mocha", "AVA", "Playwright", "pytest", "unittest"])(
  "%s with no test file ran nothing",
  async (name) => expect((await run(RUNNERS[name], { "package.json": "{}" })).ranNothing).toBeTypeOf("string"),
);

test("Vitest's unhandled rejection is an error, and the project's own reporter still runs", async () => {
  const leaks =
    'it("leaks", () => { Promise.reject(new Error("lost")); return new Promise((go) => setTimeout(go, 20)); });';
  const config = 'export default { test: { reporters: [{ onInit: () => console.log("own reporter") }] } };';
  const results = await run(Vitest, { ...Vitest.suite(leaks, 57), "vitest.config.mjs": config });
  expect(results.errors).toMatchObject([{ name: "Unhandled Rejection: lost", file: Vitest.file }]);
  expect(results.output).toContain("own reporter");
});

test("a case that is added above does not rename pytest's numbered cases", async () => {
  const file = (cases) => ({
    "test_sum.py": `import pytest\n@pytest.mark.parametrize("numbers", [${cases}])\ndef test_sum(numbers): assert sum(numbers) == 3\n`,
  });
  for (const cases of ["[1, 1]", "[0, 3], [1, 1]"]) {
    expect(namesOf(await run(pytest, file(cases)), "failed")).toEqual(["test_sum[[1, 1]]"]);
  }
});

test("pytest does not count a run that one of its tests starts", async () => {
  const nests = 'def test_nests(): assert os.system("/usr/bin/python3 -m pytest inner.py") != 0';
  const results = await run(pytest, { ...pytest.suite(nests, 41), "inner.py": "def test_inner(): assert False" });
  expect(results.counts).toEqual({ passed: 3, failed: 0, skipped: 1 });
});

test("Go's subtests have no running number, and a package that compiles still reports beside one that does not", async () => {
  const table =
    'func TestTable(t *testing.T) { for _, n := range []int{1, 2} { t.Run("case", func(t *testing.T) { if n == 2 { t.Fatal(n) } }) } }';
  const results = await run(Go, { ...Go.suite(table, 41), "bad/bad_test.go": "package bad\nvar _ = missing\n" });
  expect(namesOf(results, "failed")).toEqual(["TestTable/case"]);
  expect(results.errors).toMatchObject([{ file: "example.test/sum/bad", message: expect.stringContaining("missing") }]);
  expect(results.whyIncomplete).toBeUndefined();
});

test("Cargo's doc tests have no line number, and each test has its target", async () => {
  const documented = "/// ```\n/// assert_eq!(sum::one(), 2);\n/// ```\npub fn one() -> u8 { 1 }";
  const results = await run(Cargo, { ...Cargo.suite(documented, 41), "tests/outer.rs": "#[test] fn outer() {}" });
  expect(results.whyIncomplete).toBeUndefined();
  expect(results.tests).toContainEqual({ name: "outer", file: "tests/outer.rs", status: "passed" });
  expect(results.tests.filter(({ status }) => status === "failed")).toMatchObject([
    { name: "one (doc test)", file: "src/lib.rs", message: expect.stringMatching(/left: 1\nright: 2/) },
  ]);
});

test("a failure in one of npm's workspaces leaves the results complete", async () => {
  const manifest = (name) => JSON.stringify({ name, scripts: { test: "node --test" } });
  const { suite } = RUNNERS["node:test"];
  const { run } = createCheckout({
    "package.json": JSON.stringify({ workspaces: ["packages/*"], scripts: { test: "npm test --workspaces" } }),
    ...inFolder("packages/a", { "package.json": manifest("a"), ...suite("", 57) }),
    ...inFolder("packages/b", { "package.json": manifest("b"), ...suite("", 41) }),
  });
  expect(await run("npm test")).toMatchObject({ counts: { passed: 3, failed: 1 }, whyIncomplete: undefined });
});
