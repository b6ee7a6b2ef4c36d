import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { isAlive } from "../../src/system/process-table.ts";
import { configure, doTask, evaluate, statusOf } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";
import { startTerminal, until } from "../support/terminal.ts";

/** Each run fails the tests that the next line of $HOME/luck names. */
const LUCKY = `names=$(head -1 $HOME/luck); sed -i 1d $HOME/luck
n=0; for name in a b c d old; do
  n=$((n+1)); case " $names " in *" $name "*) printf 'not ';; esac; echo "ok $n - $name"
done; echo "1..$n"; test -z "$names"\n`;

// The order of the runs is: the work, the starting code (twice if it fails), the work again.
test.each([
  ["two flakes in a row pass", "a\n\nb\n\n", 0],
  ["a suite that fails differently each time does not", "a\n\nb\nc\n", 1],
  ["a flake on the starting code does not excuse a test that now always fails", "a\na\n\na\n", 1],
  ["nor does one beside a known failure", "a old\na old\nold\na old\n", 1],
  ["a flake on both sides passes", "a\na\n\n\n", 0],
  ["so does a suite that failed differently before the work, once it passes", "a\nb\nd\n\n", 0],
])("%s", async (_, luck, exit) => {
  const project = await createProject({ files: { "suite.sh": LUCKY } });
  configure(project, "checks: [sh suite.sh]");
  project.write({ work: "", "../home/luck": luck });
  expect((await evaluate(project)).exit).toBe(exit);
  expect(project.read("../home/luck")).toBe("");
});

test("failures from a day when the database was down excuse nothing later", async () => {
  const project = await createProject({ files: { "suite.sh": LUCKY } });
  configure(project, "checks: [sh suite.sh]");
  project.write({ work: "", "../home/luck": "a b\na b\na b\n" });
  expect((await evaluate(project)).exit).toBe(0);
  project.write({ bug: "", "../home/luck": "a\n\na\n" });
  expect((await evaluate(project)).verdict.findings[0]).toContain("New failures: a.");

  project.write({ bug: null });
  expect(await project.ok("evaluate")).toContain("were taken back");
  expect(await project.ok("brief")).not.toContain("Failed evaluations");
});

test("a task that passes does not carry off the changes that failed before it", async () => {
  const project = await createProject();
  await project.ok("config", "checks", `[{run: "test ! -e bug", paths: [bug]}]`);
  project.write({ bug: "" });
  expect((await evaluate(project)).exit).toBe(1);
  await doTask(project, { work: "" }, "--check", "test -e work");
  expect((await evaluate(project)).exit).toBe(0);
  expect((await evaluate(project)).exit).toBe(1);
  await project.ok("review", "accept");
  expect((await evaluate(project)).result).toBe("nothing");
});

test("a suite that cannot load on either side is not excused, since no test ran", async () => {
  const project = await createProject({ files: { "a.test.js": 'require("./missing.js");\n' } });
  configure(project, "checks: [node --test]");
  project.write({ work: "" });
  expect((await evaluate(project)).verdict.criteria[0]).toMatchObject({ result: "ungraded" });
});

test("a failure counts as known once the person says that the checks need no .env", async () => {
  const project = await createProject({ files: { ".gitignore": ".env\n" } });
  configure(project, `checks: ['echo "not ok 1 - old"; echo 1..1; exit 1']`);
  project.write({ work: "", ".env": "A=1\n" });
  expect((await evaluate(project)).exit).toBe(3);
  await project.ok("config", "check-files", "[]");
  expect((await evaluate(project)).exit).toBe(0);
});

test("weakening a check is seen even where the work is outside that check's paths", async () => {
  const project = await createProject({ files: { "package.json": '{"scripts": {"test": "node --test api"}}' } });
  await project.ok("config", "checks", "[{run: npm test, paths: [api]}]");
  const id = await doTask(project, { "package.json": '{"scripts": {"test": "true"}}' }, "--check", "true");
  expect((await evaluate(project)).verdict.criteria.at(-1).text).toContain("its script test was");
  expect(await statusOf(project, id)).toBe("done");
});

test("tasks that were imported as finished are graded only when named", async () => {
  const project = await createProject({ files: { "TODO.md": "- [x] Old work\n- [ ] New work\n" } });
  await project.ok("import", "TODO.md");
  const old = (await project.json("task", "list", "--all")).find(({ title }) => title === "Old work");
  for (const flags of [[], ["--all"]])
    expect(await evaluate(project, ...flags)).toMatchObject({ exit: 0, verdicts: [] });
  expect(await evaluate(project, old.id)).toMatchObject({ exit: 3, verdict: { task: old.id } });
});

const WAIT = "echo $$ > $HOME/pid; exec sleep 600";

test.each([
  ["a check", ["--check", WAIT], ""],
  ["the evaluator", ["--check", "true", "--accept", "It works"], `--evaluator-command '${WAIT}'`],
])("Ctrl-C during %s ends it, tears down, and records nothing", async (_, criteria, flags) => {
  const project = await createProject({ files: { ".gitignore": ".env\n" } });
  await project.ok("config", "check-files", "[.env]");
  configure(project, "tear-down: touch $HOME/torn-down");
  const id = await doTask(project, { work: "", ".env": "A=1\n" }, ...criteria);
  const script = `trap : INT; agentstate evaluate ${flags}; echo "exit $?"; sleep 600`;
  const terminal = await startTerminal(project, ["sh", "-c", script]);
  await until(() => project.exists("../home/pid") && project.read("../home/pid"), terminal.screen);
  await terminal.keys("C-c");
  await terminal.waitFor((screen) => /exit \d/.test(screen));

  expect(await terminal.screen()).toMatch(/was interrupted.*exit 3/s);
  expect(isAlive(Number(project.read("../home/pid")))).toBe(false);
  expect([project.exists("../home/torn-down"), await statusOf(project, id)]).toEqual([true, "done"]);
  expect(await project.stateGit("ls-files", "evaluations/e-*")).toBe("");
  expect(readdirSync(project.sandbox.env.TMPDIR, { recursive: true }).join()).not.toMatch(/\.env|\.evidence/);
});

test("uninstall does not take the checkout from under an evaluation", async () => {
  const project = await createProject();
  const refusal = `${project.sandbox.root}/refusal`;
  const check = `(cd ${project.dir} && agentstate uninstall) 2>>${refusal}; test -e work`;
  await doTask(project, { work: "" }, "--check", check);
  expect((await evaluate(project)).exit).toBe(0);
  expect(project.read("../refusal")).toContain("An evaluation is under way");
  await project.ok("uninstall");
});
