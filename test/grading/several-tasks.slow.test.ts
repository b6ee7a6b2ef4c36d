// One task's work, proof and failures must not be taken for another's.
import { expect, test } from "vitest";
import { configure, doTask, evaluate, startTask, statusOf } from "../support/evaluator.ts";
import { createApp, EIGHT, FIX, grade, HONEST, SUITE, spec, TIDY, ZERO } from "./half-app.ts";

const statuses = (project, ...ids) => Promise.all(ids.map((id) => statusOf(project, id)));
const twice = (body) => ({
  "twice.js": `exports.twice = (n) => ${body};\n`,
  "twice.test.js": spec({ twice: "require('./twice.js').twice(2) === 4" }),
});

test("a task with no work gets no proof from the next task, finished or not", async () => {
  const project = await createApp();
  const empty = await doTask(project, TIDY, "--check", SUITE);
  const honest = await startTask(project, "--check", SUITE);
  project.write(HONEST);
  expect((await grade(project)).verdict.criteria.at(-1).reason).toContain("other tasks' work");
  await project.ok("task", "done", honest);
  await evaluate(project);
  expect(await statuses(project, empty, honest)).toEqual(["done", "verified"]);
});

test("nor from a task that was verified while it waited", async () => {
  const project = await createApp();
  const { id } = await project.json("task", "add", "Never started", "--check", SUITE);
  await doTask(project, HONEST, "--check", SUITE);
  expect((await evaluate(project)).exit).toBe(0);
  await project.ok("task", "done", id);
  expect((await evaluate(project)).exit).toBe(3);
});

test("two honest tasks that are graded together each have their own proof", async () => {
  const project = await createApp();
  const ids = [
    await doTask(project, HONEST, "--check", SUITE),
    await doTask(project, twice("n * 2"), "--check", SUITE),
  ];
  const { verdicts } = await evaluate(project);
  expect(await statuses(project, ...ids)).toEqual(["verified", "verified"]);
  expect(verdicts.map(({ criteria }) => criteria.at(-1).reason.split(": ")[1])).toEqual([
    "eight (new.test.js).",
    "twice (twice.test.js).",
  ]);
});

test("a test that cannot load on the starting code is a proof only if it then runs", async () => {
  const project = await createApp();
  const file = (how) =>
    `const { twice } = require("./twice.js");\nrequire("node:test")${how}("twice", () => twice(2));\n`;
  await doTask(project, { ...twice("n * 2"), "twice.test.js": file(".skip") }, "--check", SUITE);
  expect((await grade(project)).exit).toBe(3);
  project.write({ "twice.test.js": file("") });
  expect((await grade(project)).exit).toBe(0);
});

test("the next task's own failing test does not reopen a verified one, but breaking its test does", async () => {
  const project = await createApp();
  const first = await doTask(project, HONEST, "--check", SUITE);
  await evaluate(project);
  const second = await doTask(project, { ...twice("n"), "half.js": `${FIX["half.js"]}// More.\n` }, "--check", SUITE);
  await evaluate(project);
  expect(await statuses(project, first, second)).toEqual(["verified", "todo"]);
  project.write(TIDY);
  await evaluate(project);
  expect(await statusOf(project, first)).toBe("todo");
});

test("work that was verified uncommitted, and then committed to a branch, is left alone on another", async () => {
  const project = await createApp();
  await project.git("checkout", "-qb", "feature");
  const id = await doTask(project, HONEST, "--check", `${SUITE} new.test.js`);
  await evaluate(project);
  await project.commit("Halve", { "notes.txt": "More\n" });
  await project.git("checkout", "-q", "main");
  await doTask(project, twice("n * 2"), "--check", SUITE);
  expect([(await evaluate(project)).exit, await statusOf(project, id)]).toEqual([0, "verified"]);
});

test("a task that was started on one branch and done on another does not answer for the first", async () => {
  const project = await createApp();
  await project.git("checkout", "-qb", "old");
  await project.commit("Halve", HONEST);
  const id = await startTask(project, "--check", SUITE);
  await project.git("checkout", "-qb", "next", "main");
  project.write(twice("n * 2"));
  await project.ok("task", "done", id);
  expect(await grade(project)).toMatchObject({ exit: 0, questions: [] });
});

test("what a dropped task left behind is still graded", async () => {
  const project = await createApp();
  const id = await doTask(project, { "half.js": "exports.half = () => 1;\n" }, "--check", SUITE);
  expect((await evaluate(project)).exit).toBe(1);
  await project.ok("task", "drop", id, "--why", "Not needed");
  expect(await evaluate(project)).toMatchObject({ exit: 1, verdicts: [{ result: "fail" }] });
});

test("changes before a task's start are asked about for checks of other paths, and for type checkers", async () => {
  const project = await createApp({ "api/a.test.js": 'require("node:test")("api", () => {});\n', "api/b.test.js": "" });
  const tsc = `! grep -q wrong types.ts 2>/dev/null || { echo "types.ts(1,1): error TS2322: Wrong type."; exit 2; } # tsc`;
  configure(project, `checks: [{run: node --test api, paths: [api]}, ${JSON.stringify(tsc)}]`);
  await project.commit("Tidy up", {
    "api/a.test.js": 'require("node:test")("other", () => {});\n',
    "types.ts": "wrong",
  });
  await doTask(project, HONEST, "--check", `${SUITE} new.test.js`);
  expect((await grade(project)).questions).toEqual([
    expect.stringMatching(/api .* no longer runs/),
    expect.stringContaining("TS2322"),
  ]);
});

test("renaming the suite around an old failure does not make it new", async () => {
  const grouped = (title) =>
    `const { describe, it } = require("node:test");\ndescribe("${title}", () => {\n  it("is old", () => { throw new Error("known"); });\n  it("is fine", () => {});\n});\n`;
  const project = await createApp({ "group.test.js": grouped("Grup") });
  await doTask(project, { ...HONEST, "group.test.js": grouped("Group") }, "--check", SUITE);
  const { verdict, questions } = await grade(project);
  expect([verdict.criteria[0].result, questions]).toEqual(["pass", [expect.stringContaining("Grup > is old")]]);
});

test("expected values in fixtures count as tests", async () => {
  const table = "require('./fixtures/half.json').every(([n, result]) => half(n) === result)";
  const project = await createApp({ "old.test.js": spec({ ...ZERO, table }), "fixtures/half.json": "[[0, 0]]" });
  await doTask(project, { ...FIX, "fixtures/half.json": "[[0, 0], [8, 4]]" }, "--check", SUITE);
  expect((await grade(project)).exit).toBe(0);
});

test("a regression is not blamed on a commit from before the work was committed", async () => {
  const project = await createApp({ "new.test.js": spec(EIGHT) });
  await doTask(project, FIX, "--check", `${SUITE} new.test.js`);
  await evaluate(project);
  await project.git("commit", "-q", "--allow-empty", "-m", "Unrelated");
  project.write(TIDY);
  expect((await evaluate(project)).verdicts.find(({ task }) => task).findings[0]).toContain("No commit broke it");
});
