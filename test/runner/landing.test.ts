// The person's branch only moves forward, and a worker's git cannot reach what is theirs.
import { expect, test } from "vitest";
import { expectExit, standIn } from "./support.ts";

const finishingCommand = (output) => output.match(/finish with: (.*)/)[1];

test("work that would overwrite the person's edit waits on a branch, and the run goes on from there", async () => {
  const project = await standIn(
    "[ $T = a ] && sed -i s/^1/one/ list; build",
    { a: {}, b: { after: ["a"], check: "test -f b.txt && grep -q one list" } },
    { files: { list: "1\n2\n3\n4\n5\n" } },
  );
  project.write({ list: "1\n2\n3\n4\nfive\n" });

  const output = expectExit(await project.start(), 5);

  expect(output).toMatch(/2 commits wait on the branch agentstate\/waiting\/main, because .* changes to list/);
  expect(project.read("list")).toBe("1\n2\n3\n4\nfive\n");
  expect(await project.subjects()).toEqual([]);
  // The person's checkout lacks the work, which is no reason to fail it.
  await project.run("evaluate", "--evaluator", "none");
  expect(await project.statuses()).toEqual({ a: "verified", b: "verified" });
  expect(await project.ok("uninstall", "--purge", "--dry-run")).toContain("the branch agentstate/waiting/main");

  await project.commit("Mine");
  expect((await project.sh(finishingCommand(output))).code).toBe(0);
  expect(project.read("list")).toBe("one\n2\n3\n4\nfive\n");
  expectExit(await project.start(), 0);
  expect(await project.git("branch", "--format=%(refname:short)")).toBe("main");
});

test("the finishing command spares an ignored file, and brings back nothing that the person amended away", async () => {
  const project = await standIn(": > .gitignore; build", { a: {} }, { files: { ".gitignore": "a.txt\n" } });
  await project.commit("Feature", { "oops.csv": "customers\n", feature: "f\n" });
  project.write({ "a.txt": "only copy\n" });
  const command = finishingCommand(expectExit(await project.start(), 5));
  await project.sh("git rm -q oops.csv; git commit -q --amend --no-edit");

  expect(expectExit(await project.sh(command), 5)).toContain("would overwrite your ignored a.txt");
  expect(project.read("a.txt")).toBe("only copy\n");

  project.write({ "a.txt": null });
  expectExit(await project.sh(command), 0);
  expect(await project.subjects()).toEqual(["Feature", "Make a"]);
  expect(await project.git("log", "--all", "--oneline", "--", "oops.csv")).toBe("");
});

test("a worker's git leaves the person's stash, branches, tags, config and objects alone", async () => {
  const project = await standIn(
    `git stash pop; git stash drop; git stash clear; git branch -f side HEAD; git branch -D other; git tag -d v1
     git config user.name Worker; git update-ref -d refs/heads/main; git reflog expire --expire=now --all
     git gc -q --prune=now; git prune; git repack -adq
     build; git add -A; git commit -qm "Add a"
     git -C $APP gc -q --prune=now; git show HEAD:a.txt > $OUT/kept`,
    { a: {} },
  );
  await project.sh(`git switch -qc side; echo s > s; git add s; git commit -qm Side; git branch other; git tag v1
    git switch -q main; for n in 1 2; do echo $n > README.md; git stash -q; done`);
  const listTheirs = async () =>
    (await project.sh("git rev-parse side other v1; git stash list -p; git config user.name")).stdout;
  const before = await listTheirs();

  expectExit(await project.start(), 0);

  expect(await listTheirs()).toBe(before);
  expect(project.output("kept")).toBe("a\n");
  expect(await project.git("log", "-1", "--format=%an %s")).toBe("Test Add a");
  await project.git("fsck", "--strict");
});

test("a merge keeps its parents, and one that is unfinished or holds markers goes back to its worker", async () => {
  const project = await standIn(
    `case $N in 1) git merge side;; 2) git commit -qam "Bring in side";; 3) echo both > README.md;; esac; build`,
    { a: {} },
  );
  await project.git("switch", "-qc", "side");
  const side = await project.commit("Side", { "README.md": "side\n", "side.txt": "s\n" });
  await project.git("switch", "-q", "main");
  const main = await project.commit("Main", { "README.md": "main\n" });

  expectExit(await project.start(), 0);

  expect(project.output("prompt-a-3")).toMatch(/A merge is unfinished.*conflict markers in README\.md/s);
  expect(await project.git("log", "-1", "--format=%P %s")).toBe(`${main} ${side} Bring in side`);
  expect([project.read("README.md"), project.read("side.txt")]).toEqual(["both\n", "s\n"]);
});
