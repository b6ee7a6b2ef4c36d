import { randomBytes } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dropRefs, keepRefs } from "../../src/project/kept-refs.ts";
import { checkoutsAround } from "../../src/project/repository.ts";
import { takeSnapshot } from "../../src/project/snapshot.ts";
import { carry, findTree, gitIn, treeOf } from "../../src/project/trees.ts";
import { playSession, snapshotRefs } from "../continuity/support.ts";
import { createProject, findProgram } from "../support/sandbox.ts";
import { createClones } from "../team/clones.ts";

const PRUNE = "git reflog expire --all --expire=now && git gc -q --prune=now";
const KB = 1024;

const checkpoint = async (project) => (await project.json("checkpoint")).snapshot;
const everyObject = (project) => project.git("cat-file", "--batch-all-objects", "--batch-check");

async function shell(project, script) {
  const { code, stdout, stderr } = await project.sh(`set -e\n${script}`);
  expect(code, stderr).toBe(0);
  return stdout;
}

/** Stands in for git-crypt: git stores the text scrambled. */
async function useScramblingFilter(project) {
  for (const way of ["clean", "smudge"]) await project.git("config", `filter.scramble.${way}`, "tr a-z n-za-m");
  await project.commit("Scramble", { ".gitattributes": "*.txt filter=scramble\n" });
}

test("checkpoints, grading and a restore put no ref or object in the project, and only the owner can enter the store", async () => {
  const project = await createProject();
  const before = [await everyObject(project), await project.git("for-each-ref")];

  project.write({ "draft.txt": "unfinished\n" });
  const { id } = await project.json("task", "add", "Make it", "--check", "test -f made.txt");
  await project.ok("task", "start", id);
  project.write({ "made.txt": "made\n" });
  await project.ok("task", "done", id);
  await project.ok("evaluate", "--evaluator", "none");
  await checkpoint(project);
  await project.ok("diff");
  await project.ok("restore", "main", "--code");

  expect(project.exists("made.txt")).toBe(false);
  expect([await everyObject(project), await project.git("for-each-ref")]).toEqual(before);
  expect(statSync(join(project.dir, ".git/agentstate-store")).mode & 0o777).toBe(0o700);
  await project.snapshotGit("fsck", "--strict");
});

test("a snapshot holds the file's own bytes, whatever git's filters would keep of them", async () => {
  const project = await createProject({ files: { ".gitattributes": "*.nb filter=strip\n*.txt text\n" } });
  await project.git("config", "filter.strip.clean", "sed /output/d");
  const files = { "run.nb": "code\noutput\n", "mixed.txt": "one\r\ntwo\n" };
  project.write(files);
  const { ref } = await checkpoint(project);
  await shell(project, "git clean -qf");

  await project.ok("restore", ref);
  expect([project.read("run.nb"), project.read("mixed.txt")]).toEqual(Object.values(files));

  // Git now calls the file unchanged, though only the working copy has the output.
  await project.commit("Notebook");
  const { wayBack } = await project.json("restore", "main~1", "--code");
  expect(project.exists("run.nb")).toBe(false);
  await shell(project, wayBack[0]);
  expect(project.read("run.nb")).toBe(files["run.nb"]);
});

test("a snapshot's files outlast a rewritten and pruned history, and the rest is left alone", async () => {
  const project = await createProject({ files: { "src/app.js": "v1", "src/old.js": "old", "creds.txt": "hunter2" } });
  project.write({ "src/app.js": "staged work", "src/old.js": null });
  await project.git("add", "src");
  const { ref, head } = await checkpoint(project);
  await shell(project, `git reset -q --hard; git rm -q creds.txt; git commit -q --amend -m Clean; ${PRUNE}`);
  project.write({ "later.js": "later" });

  const { code } = await project.json("restore", ref);

  expect(code).toMatchObject({ written: ["src/app.js"], removed: ["src/old.js"], missingCommit: head });
  expect([project.read("src/app.js"), project.read("later.js")]).toEqual(["staged work", "later"]);
});

test("kept trees still carry their change after a rewrite, and a sweep takes only what no ref keeps", async () => {
  const project = await createProject({ files: { "src/app.js": "1\n2\n3\n4\n5\n", "keys/creds.txt": "hunter2" } });
  const [checkout] = checkoutsAround(project.dir);
  const saveTree = async () => (await takeSnapshot(checkout, { maxFileBytes: KB })).tree;
  const from = await treeOf(checkout, "HEAD");
  await shell(project, "echo 6 >> src/app.js; git add src");
  const to = await saveTree();
  await keepRefs(checkout, { "shelf/a/from": from });
  await keepRefs(checkout, { "shelf/a/to": to });
  await shell(project, "git reset -q --hard; echo dropped > dropped.txt");
  const dropped = await saveTree();
  await keepRefs(checkout, { "shelf/b/to": dropped });
  await dropRefs(checkout, ["shelf/b/to"]);
  await shell(
    project,
    `git clean -qf; git rm -qr keys; sed -i.old s/1/one/ src/app.js; git commit -qa --amend -m New; ${PRUNE}`,
  );
  const trees = join(project.dir, ".git/agentstate-store/trees");
  for (const path of readdirSync(trees, { recursive: true })) utimesSync(join(trees, path), 0, 0);
  await keepRefs(checkout, { "shelf/a/to": to });

  const { tree, conflicts } = await carry(checkout, { from, to, onto: await treeOf(checkout, "HEAD") });

  expect([await gitIn(checkout, ["show", `${tree}:src/app.js`]), conflicts]).toEqual(["one\n2\n3\n4\n5\n6", []]);
  expect(await findTree(checkout, to)).toBeUndefined();
  await expect(gitIn(checkout, ["cat-file", "-e", dropped])).rejects.toThrow();
  await expect(gitIn(checkout, ["update-ref", "refs/tags/saved", tree])).rejects.toThrow(/quarantine/);
});

test("one snapshot takes the smallest files up to its limit, and status names the rest until they are saved", async () => {
  const project = await createProject();
  await project.ok("config", "snapshot-max-mb", "0.1");
  project.write({ "a.bin": randomBytes(70 * KB), "b.bin": randomBytes(60 * KB), "z.js": "small" });

  const first = await checkpoint(project);
  expect(first).toMatchObject({ changed: ["b.bin", "z.js"], skipped: [{ path: "a.bin" }] });
  expect(await project.ok("status")).toContain("a.bin (over the snapshot's size limit)");
  expect(await project.run("snapshot", "show", first.ref, "a.bin")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("left out"),
  });

  expect(await checkpoint(project)).toMatchObject({ changed: ["a.bin", "b.bin", "z.js"], skipped: [] });
  expect(await project.ok("status")).not.toContain("a.bin");
  expect((await project.json("restore", first.ref)).code).toMatchObject({ removed: [], left: ["a.bin"] });
});

test("grading sees files that are over every limit on snapshots", async () => {
  const project = await createProject();
  for (const key of ["snapshot-max-file-mb", "snapshot-max-mb", "snapshots-total-mb"])
    await project.ok("config", key, "0.01");
  const { id } = await project.json("task", "add", "Make it", "--check", "test -f big.bin");
  await project.ok("task", "start", id);
  project.write({ "big.bin": randomBytes(50 * KB) });
  await project.ok("task", "done", id);
  await project.ok("evaluate", "--evaluator", "none");
  expect((await project.json("task", "show", id)).status).toBe("verified");
});

test("the oldest snapshots make room within the total, and another seat's only one goes last", async () => {
  const project = await createProject();
  await project.ok("config", "snapshots-total-mb", "1");
  project.write({ "theirs.js": "the only copy" });
  const theirs = (await project.json("--seat", "away", "checkpoint")).snapshot.ref;
  const made = [];
  for (let turn = 0; turn < 6; turn++) {
    project.write({ "out.bin": randomBytes(300 * KB) });
    made.push((await checkpoint(project)).ref);
  }

  const [oldest, ...rest] = await snapshotRefs(project);
  expect([oldest, rest]).toEqual([theirs, made.slice(-rest.length)]);
  expect(rest.length).toBeGreaterThan(1);
  expect(Number((await project.snapshotGit("count-objects", "-v")).match(/^size: (\d+)/m)[1])).toBeLessThanOrEqual(KB);
  await project.snapshotGit("fsck");
});

test("a time or HEAD finds a checkpoint that no session recorded, until the code has moved on", async () => {
  const project = await createProject({ files: { "app.js": "committed" } });
  project.write({ "app.js": "first" });
  await checkpoint(project);
  const between = new Date().toISOString();
  project.write({ "app.js": "second" });
  await checkpoint(project);
  await project.git("checkout", "app.js");
  const at = (point) => project.ok("snapshot", "show", point, "app.js");

  expect([await at(between), await at("0m"), await at("HEAD")]).toEqual(["first", "second", "second"]);
  await project.ok("restore", "0m", "--code");
  expect(project.read("app.js")).toBe("second");

  // The history's times are in whole seconds.
  await shell(project, "git checkout app.js; sleep 1");
  const session = playSession(project, "one");
  await session.prompt("Have a look");
  await session.stop();
  expect(await at("0m")).toBe("committed");
  project.write({ "app.js": "second" });
  await checkpoint(project);
  expect(await at("0m")).toBe("second");
});

test("snapshots are listed, and a file is shown byte for byte from any folder", async () => {
  const project = await createProject({ files: { "src/kept.js": "kept", "src/gone.js": "gone" } });
  const image = Buffer.from([0, 255, 27, 13, 10, 200]);
  project.write({ "notes.md": "notes" });
  await checkpoint(project);
  project.write({ "src/image.png": image, "src/gone.js": null });
  await checkpoint(project);

  const listing = await project.ok("snapshot", "list", "src/image.png");
  expect(listing).toMatch(/^main\/\w+ {2}just now {2}3 files: notes.md, src\/image.png, src\/gone.js$/);
  const [name] = listing.split(" ");
  await shell(project, `cd src; agentstate snapshot show ${name} image.png > ../../copy.png`);
  expect(readFileSync(join(project.dir, "../copy.png"))).toEqual(image);
  expect(await project.ok("snapshot", "show", name, "src/kept.js")).toBe("kept");
  expect((await project.run("snapshot", "show", name, "src/gone.js")).stderr).toContain("deleted");
  expect((await project.run("snapshot", "show", "main/1")).code).toBe(1);
});

test("a path that is no regular file, as a sandbox's placeholder is not, counts as unchanged", async () => {
  const project = await createProject({ files: { ".bashrc": "committed" } });
  project.sandbox.addProgram("mkfifo", findProgram("mkfifo"));
  const { id } = await project.json("task", "add", "Make it", "--check", "test -f made.txt -a -f .bashrc");
  await project.ok("task", "start", id);
  await shell(project, "rm .bashrc; mkfifo .bashrc; echo made > made.txt");
  expect(await project.git("status", "--porcelain")).toContain(".bashrc");

  expect(await checkpoint(project)).toMatchObject({ changed: ["made.txt"], skipped: [] });
  await project.ok("task", "done", id);
  await project.ok("evaluate", "--evaluator", "none");
});

test("sync sends a snapshot through the project's filters, and a handoff finds it on the other machine", async () => {
  const { 0: here, 1: there, remote } = await createClones();
  for (const clone of [here, there]) await useScramblingFilter(clone);
  await here.commit("Not pushed", { "base.js": "only here" });
  here.write({ "plan.txt": "secret plan\n", "README.md": null });
  const { id } = await here.json(
    "handoff",
    "--did",
    "Wrote half of plan.txt",
    "--next",
    "Finish plan.txt with the dates",
  );
  await here.ok("sync", "--snapshots");
  const before = await everyObject(there);
  await there.ok("sync", "--snapshots");

  const shared = await here.git(
    "-C",
    remote,
    "for-each-ref",
    "--format=%(refname)",
    "refs/agentstate/shared-snapshots",
  );
  expect(await here.git("-C", remote, "show", `${shared}:plan.txt`)).toBe("frperg cyna");
  await there.ok("restore", id, "--code");
  expect([there.read("plan.txt"), there.read("base.js"), there.exists("README.md")]).toEqual([
    "secret plan\n",
    "only here",
    false,
  ]);
  expect(await everyObject(there)).toBe(before);
});

test("a purge names the work that only the store has, and deletes it only when forced", async () => {
  const project = await createProject();
  project.write({ "lost.js": "only in the snapshot" });
  await checkpoint(project);
  project.write({ "lost.js": null });
  const [checkout] = checkoutsAround(project.dir);
  await keepRefs(checkout, { "shelf/login/to": await treeOf(checkout, "HEAD") });

  const refused = await project.run("uninstall", "--purge");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/task login.*\n.*lost\.js/) });
  expect(await project.ok("snapshot", "show", "0m", "lost.js")).toBe("only in the snapshot");

  expect(await project.ok("uninstall", "--purge", "--force")).toContain("lost.js");
  expect(project.exists(".git/agentstate-store")).toBe(false);
});

test("snapshots work in a project that names its objects by SHA-256", async () => {
  const project = await createProject({ files: null, init: false });
  await shell(project, "rm -rf .git; git init -q --object-format=sha256");
  await project.commit("First", { "app.js": "v1" });
  await project.ok("init");
  project.write({ "app.js": "v2", "lib/new.js": "new" });
  const { ref } = await checkpoint(project);
  await shell(project, "git checkout -q .; git clean -qfd lib");
  await project.ok("restore", ref);
  expect([project.read("app.js"), project.read("lib/new.js")]).toEqual(["v2", "new"]);
});

/** Every working file, with its kind and bytes. */
function readCheckout(folder, inside = "") {
  return readdirSync(join(folder, inside)).flatMap((name) => {
    const path = join(inside, name);
    const stats = lstatSync(join(folder, path));
    if (path === ".git" || path === ".agentstate") return [];
    if (stats.isDirectory()) return readCheckout(folder, path);
    if (stats.isSymbolicLink()) return `${path} -> ${readlinkSync(join(folder, path))}`;
    return `${path} ${stats.mode & 0o100} ${JSON.stringify(readFileSync(join(folder, path), "utf8"))}`;
  });
}

const SEEDS = Array.from({ length: Number(process.env.SNAPSHOT_RUNS ?? 2) }, (_, index) => index + 1);

test.each(SEEDS)(
  "after random edits and commits, every checkpoint and way back restores exactly (seed %i)",
  async (seed) => {
    let state = seed * 7919;
    const pick = (choices) => {
      state = (state * 48_271) % 2_147_483_647;
      return choices[state % choices.length];
    };
    // Some of these names are both a file and a folder, and some sort differently as one than as the other.
    const paths = ["a", "a/b", "a/b/c", "a.b", "a-b/é x", "d/e", "d", ":f*"];
    function randomStep() {
      const path = pick(paths);
      const folders = path
        .split("/")
        .slice(0, -1)
        .map((_, depth, parts) => parts.slice(0, depth + 1).join("/"));
      const makeRoom = folders.map(
        (name) => `if [ -L ./${name} ] || [ ! -d ./${name} ]; then rm -f ./${name}; mkdir ./${name}; fi; `,
      );
      const clear = `${makeRoom.join("")}rm -rf './${path}'`;
      const write = `${clear}; printf '${state % 5}\\r\\n' > './${path}'`;
      return pick([
        write,
        write,
        `${write}; chmod +x './${path}'`,
        clear,
        `${clear}; ln -s d './${path}'`,
        "git add -A",
        "git add -A; git commit -q --allow-empty -m Step",
      ]);
    }
    const project = await createProject({ init: ["--agent", "none"] });
    const saved = [];
    for (let round = 0; round < 4; round++) {
      await shell(project, `${Array.from({ length: 6 }, randomStep).join("\n")}\necho ${round} > round`);
      saved.push({ ref: (await checkpoint(project)).ref, files: readCheckout(project.dir) });
    }

    for (const { ref, files } of saved.slice(0, -1)) {
      const before = readCheckout(project.dir);
      const { wayBack } = await project.json("restore", ref);
      expect(readCheckout(project.dir)).toEqual(files);
      if (pick([true, false])) continue;
      await shell(project, wayBack[0]);
      expect(readCheckout(project.dir)).toEqual(before);
    }
    await project.snapshotGit("fsck", "--strict");
  },
);
