// Workers run random git commands and are killed, as is the runner, while a person works in their checkout. Every
// commit and byte of the person's must survive. SURVIVAL_RUNS sets the number of runs, and SURVIVAL_SEED the first seed.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { expectExit, processesIn, standIn, until } from "./support.ts";

const RUNS = Number(process.env.SURVIVAL_RUNS ?? 3);
const FIRST_SEED = Number(process.env.SURVIVAL_SEED ?? 1);
const TASKS = ["a", "b", "c"];
const SESSIONS = 8;

function randomNumbers(seed) {
  let state = Math.imul(seed, 2654435761) >>> 0;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  return { below, pick: (items) => items[below(items.length)] };
}

/** Workers only ever add lines to the person's files, so any line of the person's that goes is the runner's fault. */
const WORKER_COMMANDS = [
  "echo $T$N >> $T.log; git add -A; git commit -qm 'Some work'",
  "echo $T$N >> shared; git commit -qam 'Edit the shared file'",
  "echo $T$N >> shared",
  "echo $T$N >> $T.log; git add -A; git commit -q --amend --no-edit",
  "git rebase side",
  "git rebase main",
  "git rebase --abort",
  "git reset -q --hard HEAD~1",
  "git reset -q --soft HEAD~1",
  "git reset -q --hard side",
  "git merge --no-edit side",
  "git merge --no-edit main",
  "git merge --abort",
  "git stash -u",
  "git stash pop",
  "git stash drop",
  "git stash clear",
  "git clean -ffdxq",
  "git branch -f side HEAD~1",
  "git branch -f main HEAD",
  "git branch -D side spare",
  "git branch -M spare renamed",
  "git checkout -q main",
  "git checkout -q side",
  "git reflog expire --expire=now --all; git gc -q --prune=now",
];

function writeSessions(project, { below, pick }) {
  for (const task of TASKS) {
    for (let session = 1; session <= SESSIONS; session++) {
      const lines = Array.from({ length: 1 + below(4) }, () => pick(WORKER_COMMANDS));
      // The second kill is of a git command that is under way.
      const ending = pick([
        "build",
        "build",
        "build",
        "kill -9 $$",
        `(${pick(WORKER_COMMANDS)}) & sleep 0.01; kill -9 0`,
      ]);
      writeFileSync(`${project.out}/script-${task}-${session}`, [...lines, ending].join("\n"));
    }
  }
}

/** Works in the checkout, and remembers what must survive. A git command may fail, as it does when a landing holds the lock. */
function createPerson(project, { pick }) {
  const lines = [];
  const commits = [];
  const stashes = [];
  const tryGit = async (command) => (await project.sh(`git ${command}`)).code === 0;
  const append = async (file) => {
    const line = `person-${lines.length}`;
    await project.sh(`echo ${line} >> ${file}`);
    lines.push(line);
  };
  const commit = async () => {
    const subject = `Mine ${commits.length}`;
    // `git add -A` would take in the markers of the person's own conflict.
    if (project.exists(".git/MERGE_HEAD") || !(await tryGit(`add -A && git commit -qm '${subject}'`))) return;
    const id = await project.git("rev-list", "-1", `--grep=^${subject}$`, "HEAD");
    commits.push({ id, branch: await project.git("branch", "--show-current") });
  };
  const stash = async () => {
    const name = `stash-${stashes.length}`;
    await tryGit(`stash push -qu -m ${name}`);
    if ((await project.git("stash", "list")).includes(name)) stashes.push(await project.git("rev-parse", "stash"));
  };
  const merge = async () => {
    await commit();
    if ((await project.git("status", "--porcelain")) === "") await tryGit("merge --no-edit --no-commit --no-ff side");
  };
  const finishMerge = async () => {
    if (!project.exists(".git/MERGE_HEAD")) return;
    await project.sh(`for file in $(git diff --name-only --diff-filter=U); do sed -i '/^[<=>]\\{7\\}/d' $file; done`);
    await tryGit("add -A && git commit -qm 'My merge'");
  };
  const actions = [
    () => append("shared"),
    () => append("own"),
    () => append(`new-${lines.length}`),
    () => append("ignored"),
    commit,
    commit,
    stash,
    merge,
    finishMerge,
    finishMerge,
    () => tryGit("switch -q side"),
    () => tryGit("switch -q main"),
    () => tryGit("switch -q main"),
  ];
  return { lines, commits, stashes, append, commit, stash, act: () => pick(actions)() };
}

async function expectSurvival(project, { lines, commits, stashes }) {
  for (const { id, branch } of commits) await project.git("merge-base", "--is-ancestor", id, branch);
  expect((await project.git("stash", "list", "--format=%H")).split("\n").reverse()).toEqual(stashes);
  // A line must be in the files, at the tip of one of the person's branches, or in their stash. History is not enough.
  const trees = ["main", "side", ...stashes.flatMap((id) => [id, `${id}^3`])];
  const searches = ["cat *", ...trees.map((tree) => `git grep -h person- ${tree}`)];
  const found = new Set((await project.sh(searches.join("; "))).stdout.split("\n"));
  expect(lines.filter((line) => !found.has(line))).toEqual([]);
  // A landing must not undo a commit either, even where a stash or the other branch still has its lines.
  const landings = await project.git("log", "--first-parent", "-m", "-p", "--grep=^Verdict: ", "--format=", "main");
  const changed = (sign) => landings.split("\n").filter((line) => line.startsWith(`${sign}person-`));
  const added = changed("+").map((line) => line.slice(1));
  expect(changed("-").filter((line) => !added.includes(line.slice(1)))).toEqual([]);
  expect(landings).not.toMatch(/^\+<{7}/m);
  expect(await project.git("log", "--branches", "--format=%ce")).not.toContain("worker@");
  await project.git("fsck", "--strict");
}

const SEEDS = Array.from({ length: RUNS }, (_, index) => FIRST_SEED + index);

test.each(SEEDS)("every commit and byte of the person's survives, with seed %i", { timeout: 600_000 }, async (seed) => {
  const random = randomNumbers(seed);
  const project = await standIn(
    "[ -f $OUT/script-$T-$N ] && . $OUT/script-$T-$N || build",
    Object.fromEntries(TASKS.map((task) => [task, {}])),
    { files: { shared: "start\n", own: "start\n", ".gitignore": "ignored\n" } },
  );
  writeSessions(project, random);
  const person = createPerson(project, random);
  for (const branch of ["-c side", "main"]) {
    await project.sh(`git switch -q ${branch}`);
    await person.append(branch === "main" ? "own" : "on-side");
    await person.commit();
  }
  await project.git("branch", "spare", "side");
  const spare = await project.git("rev-parse", "spare");
  await person.append("own");
  await person.stash();
  const flags = ["--max-sessions", String(SESSIONS), ...random.pick([[], [], ["--seats", "2"]])];

  for (const killAfter of [1 + random.below(3), Number.POSITIVE_INFINITY]) {
    const sessionsBefore = project.sessions().length;
    const running = project.start(...flags);
    let result = null;
    running.then((ended) => {
      result = ended;
    });
    // The run lands on the branch that it was started on.
    await until(() => result || project.sessions().length > 0);
    for (let actions = 0; !result; actions++) {
      if (actions < 25) await person.act();
      await sleep(random.below(300));
      if (project.sessions().length - sessionsBefore >= killAfter) running.child.kill("SIGKILL");
    }
    if (!result.signal && ![0, 5, 6].includes(result.code)) expectExit(result, 0);
    await until(() => processesIn(project.sandbox).length === 0);
    await expectSurvival(project, person);
    if (!result.signal) break;
  }

  expect(await project.git("rev-parse", "spare")).toBe(spare);
  expect(project.sessions().length).toBeGreaterThan(0);
});
