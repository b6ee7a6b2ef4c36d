import { expect, test } from "vitest";
import { createProject } from "../../support/sandbox.ts";
import { RUNNERS } from "./runners.ts";
import { createCheckout, namesOf } from "./support.ts";

const { suite } = RUNNERS["node:test"];

const REPORT = `\ufeff<?xml version="1.0" encoding="UTF-8"?>
<testsuites><testsuite name="SumTest" tests="3" failures="1">
  <testcase classname="SumTest" name="adds(int)[2]"/>
  <testcase classname="SumTest" name="rounds"><failure message="expected: &lt;41&gt; but was: &lt;57&gt;"><![CDATA[
    at SumTest.rounds(SumTest.java:9)]]></failure></testcase>
  <testcase classname="SumTest" name="later"><skipped/></testcase>
</testsuite></testsuites>`;

test("a check can name the JUnit XML that it writes", async () => {
  const { run } = createCheckout({ "saved.xml": REPORT });
  for (const junit of ["out/a.xml", "./out/*.xml"]) {
    const results = await run("mkdir -p out; cp saved.xml out/a.xml; exit 1", { junit });
    expect(results.whyIncomplete).toBeUndefined();
    expect(results.tests).toEqual([
      { name: "SumTest > adds(int)", status: "passed" },
      { name: "SumTest > rounds", status: "failed", message: "expected: <41> but was: <57>" },
      { name: "SumTest > later", status: "skipped" },
    ]);
  }
});

test("a report that the run did not write, or did not finish, does not count", async () => {
  const { run } = createCheckout({ "junit.xml": REPORT, "cut.xml": REPORT.slice(0, -30) });
  const junit = "junit.xml";
  expect(await run("exit 1", { junit })).toMatchObject({ tests: [], whyIncomplete: "It did not write junit.xml." });
  expect(await run("exit 0", { junit })).toMatchObject({ ranNothing: "It did not write junit.xml." });
  expect((await run("cp cut.xml junit.xml; exit 1", { junit })).whyIncomplete).toContain("not well-formed");
});

test("the reports of Maven and Gradle are found unasked", async () => {
  const { run } = createCheckout({ "saved.xml": REPORT, "old/target/surefire-reports/TEST-Old.xml": REPORT });
  const write = (folder) => `mkdir -p ${folder}; cp saved.xml ${folder}/TEST-Sum.xml`;
  const results = await run(
    `${write("a/target/surefire-reports")}; ${write("build/test-results/test")}; echo BUILD FAILED; false`,
  );
  expect(results.counts).toEqual({ passed: 2, failed: 2, skipped: 2 });
});

test("a runner that a test starts is not counted, and sees no probe", async () => {
  const startsAnother = `it("nests", () => {
    assert.equal(process.env.NODE_OPTIONS, undefined);
    const env = { ...process.env, NODE_TEST_CONTEXT: undefined };
    assert.equal(require("node:child_process").spawnSync("node", ["--test", "inner.js"], { env }).status, 1);
  });\n`;
  const inner = 'require("node:test")("inner", () => { throw new Error("meant"); });';
  const checkout = createCheckout(
    { ...suite(startsAnother, 41), "inner.js": inner },
    { env: { NODE_OPTIONS: undefined } },
  );
  expect(await checkout.run("node --test test/sum.test.js")).toMatchObject({
    code: 0,
    counts: { passed: 3, failed: 0 },
  });
});

test("a script that sets NODE_OPTIONS and its own reporter still reports, without its secrets", async () => {
  const { run } = createCheckout(suite("", '"hunter2"'));
  const scrub = (text) => text.replaceAll("hunter2", "[redacted]");
  const results = await run("NODE_OPTIONS=--no-warnings node --test --test-reporter=dot", { scrub });
  expect(namesOf(results, "failed")).toEqual(["sum > rounds"]);
  expect(JSON.stringify(results.tests)).not.toContain("hunter2");
});

test("a failure that no report covers is not hidden by one that is reported", async () => {
  const { run } = createCheckout(suite("", 57));
  const results = await run("node --test --test-reporter=tap; printf '1..1\\nnot ok 1 - other\\n'; false");
  expect(results.whyIncomplete).toBe("Not every run of TAP wrote a report.");
  const linted = await run("node --test; echo 'a.ts(1,1): error TS2322: Wrong.'; false");
  expect(linted.errors).toMatchObject([{ name: "TS2322: Wrong.", file: "a.ts" }]);
});

test("a file that exits before its first test begins has ended early", async () => {
  const { run } = createCheckout({
    "a.test.mjs": 'import test from "node:test";\ntest("a", () => {});\nprocess.exit(0);',
  });
  expect((await run("node --test")).endedEarly).toBe("a.test.mjs exited before its tests had ended.");
});

test("evaluate excuses an old failure by the named file, and a later change of that name needs approval", async () => {
  const project = await createProject({ files: { "saved.xml": REPORT, ".gitignore": "out\n" } });
  const run = "mkdir -p out; cp saved.xml out/junit.xml; exit 1";
  expect((await project.run("config", "checks", JSON.stringify([{ run, junit: "../a.xml" }]))).stderr).toContain(
    "project's root",
  );
  await project.ok("config", "checks", JSON.stringify([{ run, junit: "out/junit.xml" }]));
  project.write({ "work.txt": "honest" });
  const evaluate = () => project.run("evaluate", "--evaluator", "none");
  expect(await evaluate()).toMatchObject({ code: 0, stdout: expect.stringContaining("SumTest > rounds") });

  const config = project.read(".agentstate/config.yaml").replace("junit: out/junit.xml", "junit: other.xml");
  project.write({ ".agentstate/config.yaml": config, "saved.xml": REPORT.replace("<skipped/>", "<failure/>") });
  expect(config).toContain("other.xml");
  expect(await evaluate()).toMatchObject({ code: 1, stdout: expect.stringContaining("SumTest > later") });
});
