import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { earlyStop } from "../../src/grading/checks/early-stop.ts";
import { configure, doTask, evaluate, statusOf } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";

test("a check has what its own list built, on the starting code too, and nothing from other checks", async () => {
  const project = await createProject({
    files: { "suite.sh": "test -e dist && echo 'not ok 1 - old' && echo 1..1; exit 1\n" },
  });
  configure(project, "checks: [touch dist, sh suite.sh]");
  const builds = await doTask(project, { work: "" }, "--check", "touch made", "--check", "test -e made -a -e work");
  const leans = await doTask(project, {}, "--check", "test -e made");
  const { stderr } = await project.run("evaluate");
  expect([await statusOf(project, builds), await statusOf(project, leans)]).toEqual(["verified", "todo"]);
  expect(stderr).toMatch(/check: touch made\n.*check: test -e made -a -e work\n.*on the starting code: sh suite.sh\n/s);
});

test("a check that passes only on what its first try left is no flake", async () => {
  const project = await createProject();
  configure(project, "checks: ['test ! -e work || test -e saved || { touch saved; exit 1; }']");
  await doTask(project, { work: "" }, "--check", "true");
  expect((await evaluate(project)).exit).toBe(1);
});

test("a run that stops at a known failure cannot be compared", async () => {
  const project = await createProject({ files: { "lint.sh": "echo 'a.js:1:1: error: old'; exit 1\n" } });
  configure(project, "checks: ['sh lint.sh && test ! -e bug']");
  const id = await doTask(project, { bug: "" }, "--check", "true");
  const { exit, verdict } = await evaluate(project);
  expect([exit, await statusOf(project, id)]).toEqual([3, "done"]);
  expect(verdict.findings[0]).toContain("could hide behind");
});

const FILES = {
  "package.json": JSON.stringify({
    scripts: { test: "tsc && jest", all: "jest unit && jest e2e", quick: "mocha --bail" },
  }),
  Makefile: "test:\n\tpytest\nboth:\n\tpytest a\n\tpytest b\nall: test both\n",
};

test.each([
  ["npm test", "Tests: 1 failed, 2 passed", false],
  ["npm test", "a.ts(1,1): error TS1: Old.", true],
  ["npm run all", "Tests: 1 failed, 2 passed", true],
  ["npm run quick", "1 passing", true],
  ["cd api && pytest", "1 failed", false],
  ["turbo run test", "1 failed", true],
  ["turbo run test --continue", "1 failed", false],
  ["make test", "make: *** [Makefile:2: test] Error 1", false],
  ["make both", "make: *** [Makefile:4: both] Error 1", true],
  ["make all", "make: *** [Makefile:2: test] Error 1", true],
])("whether `%s` stopped early, given %j", async (command, output, stopped) => {
  const read = async (path) => FILES[path];
  const results = { counts: /passed|passing/.test(output) ? { passed: 2, failed: 1, skipped: 0 } : undefined };
  expect(
    Boolean(
      await earlyStop(
        { command, output, results },
        { before: read, after: read, isAdded: () => false, named: () => [] },
      ),
    ),
  ).toBe(stopped);
});

test("a check's private file is not kept with the dependencies, and uninstall removes the checkout", async () => {
  const project = await createProject({ files: { ".gitignore": ".bundle\n" } });
  const cache = `${project.sandbox.root}/cache`;
  project.sandbox.env.XDG_CACHE_HOME = cache;
  project.write({ ".bundle/token": "swordfish\n" });
  await project.ok("config", "check-files", "[.bundle/token]");
  configure(project, "install: touch .bundle/gems");
  await doTask(project, { work: "" }, "--check", "test -e .bundle/token -a -e work");
  expect((await evaluate(project)).exit).toBe(0);
  const kept = (name) =>
    [project.sandbox.env.TMPDIR, cache].some((folder) =>
      readdirSync(folder, { recursive: true }).some((path) => path.endsWith(name)),
    );
  expect([kept("gems"), kept("token")]).toEqual([true, false]);
  await project.ok("uninstall");
  expect([kept("gems"), kept("checkout")]).toEqual([false, false]);
});
