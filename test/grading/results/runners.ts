// One small suite for each real test runner. `suite` puts further code above the failing test.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { packageFolder } from "../../../scripts/clients.mjs";
import { TEST_RUNNERS } from "../../../scripts/offline.mjs";

export const modulesOf = (name) => join(packageFolder(TEST_RUNNERS[name]), "node_modules");

function javaScript({ header, file = "test/sum.test.js", equal = "assert.strictEqual(SUM, 41)", ...rest }) {
  const { test = "it", parameter = "", group = "describe" } = rest;
  const define = (title, body, variant = "") => `${test}${variant}("${title}", async (${parameter}) => { ${body} });\n`;
  const passes = rest.passes ?? "";
  const inGroup = (text) => (group ? `${group}("sum", () => {\n${text}});\n` : text);
  const prefix = group ? "sum > " : "";
  const skipped = define("later", passes, ".skip");
  return {
    file,
    names: { passed: `${prefix}adds`, failed: `${prefix}rounds`, skipped: `${prefix}later` },
    suite: (above, sum) => ({
      [file]: `${header}\n${inGroup(define("adds", passes) + above + define("rounds", equal.replace("SUM", sum)) + skipped)}`,
    }),
    allSkipped: { [file]: `${header}\n${inGroup(skipped)}` },
    added: define("is new", passes),
    exits: define("exits", rest.exit ?? "process.exit(0)"),
    broken: { [file]: `${header}\n${file.endsWith(".mjs") ? 'import "./missing.js";' : 'require("./missing.js");'}` },
    ...rest,
  };
}

const ASSERT = 'const assert = require("node:assert");';
const nodeTest = {
  tool: "node:test",
  command: "node --test",
  header: `${ASSERT} const { describe, it } = require("node:test");`,
};
const mocha = { tool: "Mocha", command: "mocha", header: ASSERT };
const vitest = {
  tool: "Vitest",
  command: "vitest run",
  file: "test/sum.test.mjs",
  header: 'import { describe, expect, it } from "vitest";',
  equal: "expect(SUM).toBe(41)",
};

const python = (file, header, { passed, failed, skipped }) => ({
  file,
  suite: (above, sum) => ({ [file]: [header, passed, above, failed.replace("SUM", sum), skipped, ""].join("\n") }),
  allSkipped: { [file]: `${header}\n${skipped}\n` },
  broken: { [file]: "import missing\n" },
});

const goFile = (body) => ({
  "go.mod": "module example.test/sum\n\ngo 1.19\n",
  "sum_test.go": `package sum\n\nimport ("syscall"; "testing")\n\nvar _ = syscall.Exit\n${body}\n`,
});
const GO_SKIPPED = "func TestLater(t *testing.T) { t.Skip() }";

const crate = (body) => ({
  "Cargo.toml": '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n',
  "src/lib.rs": `${body}\n`,
});
const RUST_SKIPPED = "#[test] #[ignore] fn later() {}";

const cmake = (body) => ({
  "CMakeLists.txt": `cmake_minimum_required(VERSION 3.16)\nproject(sum NONE)\nenable_testing()\n${body}\n`,
});
const CMAKE_SKIPPED = "add_test(NAME later COMMAND true)\nset_tests_properties(later PROPERTIES DISABLED ON)";

export const RUNNERS = {
  "node:test": javaScript(nodeTest),
  "node:test on a later Node": javaScript({
    ...nodeTest,
    isMissing: !process.env.AGENTSTATE_TEST_TOOLS,
    env: { PATH: `${process.env.AGENTSTATE_TEST_TOOLS}:${process.env.PATH}` },
  }),
  Mocha: javaScript({ ...mocha, modules: modulesOf("mocha") }),
  "Mocha 6 under nyc": javaScript({
    ...mocha,
    modules: modulesOf("oldMocha"),
    command: `${modulesOf("nyc")}/.bin/nyc mocha --expose-gc`,
  }),
  Jest: javaScript({
    tool: "Jest",
    command: "jest",
    modules: modulesOf("jest"),
    files: { "package.json": "{}" },
    header: "",
    equal: "expect(SUM).toBe(41)",
  }),
  // Vitest turns process.exit into a failure of the test, so only a signal ends it early.
  Vitest: javaScript({ ...vitest, modules: resolve("node_modules"), exit: 'process.kill(process.pid, "SIGKILL")' }),
  "Vitest 0.34": javaScript({
    ...vitest,
    modules: modulesOf("oldVitest"),
    exit: 'process.kill(process.pid, "SIGKILL")',
  }),
  AVA: javaScript({
    tool: "AVA",
    command: "ava --serial",
    modules: modulesOf("ava"),
    files: { "package.json": "{}" },
    file: "test/sum.test.mjs",
    header: 'import it from "ava";',
    group: "",
    parameter: "t",
    passes: "t.pass()",
    equal: "t.is(SUM, 41)",
  }),
  Playwright: javaScript({
    tool: "Playwright",
    command: "playwright test",
    modules: modulesOf("playwright"),
    header: 'const { expect, test } = require("@playwright/test");',
    test: "test",
    group: "test.describe",
    equal: "expect(SUM).toBe(41)",
  }),
  pytest: {
    tool: "pytest",
    command: "/usr/bin/python3 -m pytest -q",
    names: { passed: "test_adds", failed: "test_rounds", skipped: "test_later" },
    ...python("test_sum.py", "import os, pytest", {
      passed: "def test_adds(): pass",
      failed: "def test_rounds(): assert SUM == 41",
      skipped: "@pytest.mark.skip\ndef test_later(): pass",
    }),
    added: "def test_new(): pass",
    exits: "def test_exits(): os._exit(0)",
  },
  unittest: {
    tool: "unittest",
    command: "/usr/bin/python3 -m unittest",
    names: { passed: "Sum.test_adds", failed: "Sum.test_rounds", skipped: "Sum.test_later" },
    ...python("test_sum.py", "import os, unittest\nclass Sum(unittest.TestCase):", {
      passed: "  def test_adds(self): pass",
      failed: "  def test_rounds(self): self.assertEqual(SUM, 41)",
      skipped: "  @unittest.skip('later')\n  def test_later(self): pass",
    }),
    added: "  def test_new(self): pass",
    exits: "  def test_exits(self): os._exit(0)",
  },
  Go: {
    tool: "Go",
    command: "go test ./...",
    env: { GOCACHE: join(packageFolder("go-build")), GOFLAGS: "-buildvcs=false" },
    file: "example.test/sum",
    names: { passed: "TestAdds", failed: "TestRounds", skipped: "TestLater" },
    suite: (above, sum) =>
      goFile(`func TestAdds(t *testing.T) {}\n${above}
func TestRounds(t *testing.T) { if got := ${sum}; got != 41 { t.Errorf("got %d, want 41", got) } }\n${GO_SKIPPED}`),
    allSkipped: goFile(GO_SKIPPED),
    added: "func TestNew(t *testing.T) {}",
    exits: "func TestExits(t *testing.T) { syscall.Exit(0) }",
    broken: goFile("var _ testing.T = missing"),
  },
  Cargo: {
    tool: "Cargo",
    command: "cargo test --offline --no-fail-fast -- --test-threads=1",
    env: { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup") },
    file: "src/lib.rs",
    names: { passed: "adds", failed: "rounds", skipped: "later" },
    suite: (above, sum) =>
      crate(`#[test] fn adds() {}\n${above}\n#[test] fn rounds() { assert_eq!(${sum}, 41); }\n${RUST_SKIPPED}`),
    allSkipped: crate(RUST_SKIPPED),
    added: "#[test] fn is_new() {}",
    exits: "#[test] fn exits() { std::process::exit(0); }",
    broken: crate("#[test] fn adds() { missing(); }"),
  },
  // Each of its tests is a process, so none can end the run.
  CTest: {
    tool: "CTest",
    command: "cmake -B build >/dev/null && make -C build test",
    names: { passed: "adds", failed: "rounds", skipped: "later" },
    suite: (above, sum) =>
      cmake(`add_test(NAME adds COMMAND true)\n${above}
add_test(NAME rounds COMMAND sh -c "echo FAIL: Expected 41 Was ${sum} && test ${sum} = 41")\n${CMAKE_SKIPPED}`),
    allSkipped: cmake(CMAKE_SKIPPED),
    added: "add_test(NAME is_new COMMAND true)",
  },
};
