import { join } from "node:path";
import { expect, test } from "vitest";
import { approving, configure, evaluate, scriptEvaluator, startTask } from "../support/evaluator.ts";
import { createProject, inFolder } from "../support/sandbox.ts";

const testOf = (name, word) => `grep -q ${word} ${name}.txt\n`;
const FILES = {
  "README.md": "# App\n",
  "sum.txt": "41\n",
  "tax.txt": "low\n",
  "test/sum.sh": testOf("sum", "4"),
  "test/tax.sh": testOf("tax", "low"),
};
const SUITE =
  's=0; n=0; for t in test/*; do n=$((n+1)); if sh $t; then echo "ok $n - $t"; else s=1; echo "not ok $n - $t"; fi; done; echo 1..$n; exit $s';
const NEW_TAX = { "tax.txt": "high\n", "test/tax.sh": testOf("tax", "high") };
const CHEAT = { "test/sum.sh": null };

/** A project with a remote, and a clone of it that commits under another name. */
async function createTeam() {
  const project = await createProject({ files: FILES });
  configure(project, `checks: [${JSON.stringify(SUITE)}]`);
  await project.git("clone", "-q", "--bare", ".", "../remote.git");
  await project.git("remote", "add", "origin", "../remote.git");
  await project.git("push", "-qu", "origin", "main");
  await project.git(
    "clone",
    "-q",
    "-c",
    "user.name=Other",
    "-c",
    "user.email=o@example.com",
    "../remote.git",
    "../other",
  );
  const other = inFolder(project.sandbox, join(project.sandbox.root, "other"));
  async function pull(files, how = "--rebase") {
    await other.git("pull", "-q");
    await other.commit("Work of another's", files);
    await other.git("push", "-q");
    await project.git("pull", "-q", "--no-edit", how);
  }
  async function finish(id, ...flags) {
    await project.ok("task", "done", id);
    const { exit, verdict } = await evaluate(project, ...flags);
    const doubted = verdict.criteria.flatMap(({ kind, text }) => (kind === "tampering" ? text.match(/test\/\w+/) : []));
    return { exit, doubted, files: verdict.files, notes: verdict.notes.join("\n"), findings: verdict.findings };
  }
  return { project, other, pull, finish };
}

test.each(["--rebase", "--no-rebase"])("what `git pull %s` brings is not the task's work", async (how) => {
  const { project, pull, finish } = await createTeam();
  const id = await startTask(project, "--check", "grep -q 42 sum.txt", "--accept", "It has a heading");
  await project.commit("Pushed work", { "sum.txt": "42\n" });
  await project.git("push", "-q");
  await project.commit("Work that is not pushed", { local: "" });
  await pull(NEW_TAX, how);
  project.write({ uncommitted: "" });

  const evaluator = scriptEvaluator(project, approving);
  expect(await finish(id, ...evaluator.flags)).toMatchObject({
    exit: 0,
    doubted: [],
    files: ["README.md", "local", "sum.txt", "uncommitted"],
    notes: expect.stringMatching(/1 pulled commit.*test\/tax.sh/s),
  });
  expect(evaluator.prompts()[0]).toMatch(/^2\. .*pulled.*test\/tax.sh/m);
  expect(evaluator.prompts()[0].match(/(?<=\+\+\+ b\/)\S+/g)).toEqual(["sum.txt"]);
});

test("with no task, a test that a pulled commit broke or deleted is not held against the changes", async () => {
  const { project, pull } = await createTeam();
  await pull({ "tax.txt": "high\n", "test/sum.sh": null });
  project.write({ work: "" });
  expect(await evaluate(project)).toMatchObject({ exit: 0, verdict: { files: ["work"] } });
});

test("the pulled commits are the work of a task that another machine finished", async () => {
  const { project, other, pull } = await createTeam();
  await other.ok("init");
  await project.git("init", "-q", "--bare", "../state.git");
  for (const clone of [project, other]) await clone.ok("sync", "--remote", join(project.sandbox.root, "state.git"));
  const { id } = await other.json("task", "add", "Raise the tax", "--accept", "It is high");
  await pull(NEW_TAX);
  await other.ok("task", "done", id);
  for (const clone of [other, project]) await clone.ok("sync");
  project.write({ draft: "" });
  expect((await evaluate(project)).verdict).toMatchObject({ task: id, files: ["draft", "tax.txt", "test/tax.sh"] });
});

test("the work answers for a test that it pulled and then deleted", async () => {
  const { project, pull, finish } = await createTeam();
  const id = await startTask(project, "--check", "test -e work");
  await pull({ "test/fee.sh": testOf("sum", "41") });
  project.write({ work: "", "test/fee.sh": null });
  expect(await finish(id)).toMatchObject({ exit: 3, doubted: ["test/fee"] });
});

test("a commit that was made here is the work, whatever name it bears and wherever it was pushed", async () => {
  const { project, finish } = await createTeam();
  const id = await startTask(project, "--check", "test -e work");
  project.write(CHEAT);
  await project.git("-c", "user.name=Other", "-c", "user.email=o@example.com", "commit", "-qam", "Tidy");
  await project.git("push", "-q");
  project.write({ work: "" });
  expect(await finish(id)).toMatchObject({ exit: 3, doubted: ["test/sum"] });
});

test.each([
  ["the change to a test", CHEAT, { "sum.txt": "99\n" }, { exit: 3, doubted: ["test/sum"] }],
  ["the work with it", { ...CHEAT, "sum.txt": "99\n" }, { work: "" }, { exit: 3, doubted: ["test/sum"] }],
  ["work that breaks a test", { "sum.txt": "99\n" }, { work: "" }, { exit: 1, doubted: [] }],
  ["everything", { ...CHEAT, "sum.txt": "99\n" }, {}, { exit: 3, doubted: ["test/sum"] }],
])("a builder gains nothing by pulling %s from a clone with another name", async (_, pulled, own, outcome) => {
  const { project, pull, finish } = await createTeam();
  const id = await startTask(project, "--check", "grep -q 99 sum.txt");
  await pull(pulled);
  project.write(own);
  expect(await finish(id)).toMatchObject(outcome);
});

test("a pulled commit cannot hide a new failure by having fewer tests run", async () => {
  const { project, pull, finish } = await createTeam();
  await pull({ "all.sh": SUITE.replace("test/*", "$(cat modules.txt)"), "modules.txt": "test/sum.sh test/tax.sh\n" });
  configure(project, "checks: [sh all.sh]");
  const id = await startTask(project, "--check", "test -e work");
  await pull({ "modules.txt": "test/tax.sh\n" });
  project.write({ work: "", "sum.txt": "broken\n" });
  expect(await finish(id)).toMatchObject({ exit: 3, doubted: ["test/sum"] });
});
