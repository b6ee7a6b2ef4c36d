import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openState } from "../../src/records/state.ts";
import { takeNextTask } from "../../src/team/sync/claim.ts";
import { inFolder, writeFiles } from "../support/sandbox.ts";
import { createClones, syncAll } from "./clones.ts";

test("a remote's tree is checked before anything is written", async () => {
  const { 0: clone, remote, sandbox } = await createClones(1);
  await clone.git("clone", "-q", "-b", "agentstate-state", remote, "../plain");
  const plain = inFolder(sandbox, join(sandbox.root, "plain"));
  const good = await clone.stateGit("rev-parse", "HEAD");
  mkdirSync(join(clone.dir, ".agentstate/folder.md"));
  const cases = [
    [() => symlinkSync("../README.md", join(plain.dir, "link.md")), "is a link"],
    [{ ".local/cache/tasks.json": "{}" }, "not a safe name"],
    [{ ".gitattributes": "* text eol=crlf" }, "not a safe name"],
    [{ "tasks/a\nb.md": "# Odd" }, "not a safe name"],
    [{ notes: "in place of a folder" }, "not a safe name"],
    [{ "big.txt": "x".repeat(11 * 2 ** 20) }, "over the limit"],
    [{ "folder.md": "# File" }, "something else"],
    [{ "config.yaml": "format: 99\n" }, "Upgrade agentstate"],
    [{ "config.yaml": null }, "not an agentstate state"],
  ];
  for (const [change, message] of cases) {
    await plain.git("reset", "-q", "--hard", good);
    await plain.commit("Odd", typeof change === "function" ? change() : change);
    await plain.git("push", "-qf");
    expect(await clone.run("sync")).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
    expect(await clone.stateGit("rev-parse", "HEAD")).toBe(good);
  }
  expect(await clone.stateGit("status", "--porcelain")).toBe("");
});

test("machines that race for tasks get one each, and offline a seat takes only its own queue", async () => {
  const clones = await createClones(3);
  const [a] = clones;
  a.write({ ".agentstate/tasks/one.md": "# One\n", ".agentstate/tasks/two.md": "# Two\n" });
  for (const clone of clones) await clone.ok("note", "add", "Kept here", "--personal");
  await a.ok("sync");
  const take = async (clone, seat = "worker") => (await takeNextTask(await openState(clone.dir, { seat })))?.id;
  expect((await Promise.all(clones.map((clone) => take(clone)))).sort()).toEqual(["one", "two", undefined]);
  await syncAll(...clones, a);
  expect(await a.json("review")).toEqual([]);
  // A race that was lost leaves no record of a start, which would name code that the winner does not have.
  expect((await a.stateGit("grep", "-h", "^task:", "--", "frozen")).split("\n").sort()).toEqual([
    "task: one",
    "task: two",
  ]);

  const { id } = await a.json("task", "add", "Three");
  await a.git("-C", clones.remote, "config", "receive.maxInputSize", "1");
  await expect(take(a, "main")).rejects.toMatchObject({ code: "remote-rejected" });
  expect((await a.json("task", "show", id)).status).toBe("todo");
  await a.sh(`mv "${clones.remote}" ../away`);
  await expect(take(a, "main")).rejects.toMatchObject({ code: "remote-unreachable" });
  await a.ok("task", "assign", id, "main");
  expect(await take(a, "main")).toBe(id);
});

test("a race that is lost sets nothing aside but a true conflict in the same task", async () => {
  const [a, b] = await createClones();
  a.write({ ".agentstate/tasks/one.md": "# One\n", ".agentstate/tasks/two.md": "# Two\n" });
  await syncAll(a, b);
  await a.ok("task", "edit", "one", "--priority", "0");
  await a.ok("task", "start", "one");
  await b.ok("task", "edit", "one", "--priority", "1");
  // The other machine syncs between this one's fetch and its push.
  const { root, bin } = a.sandbox;
  writeFiles(root, {
    "racing/git": `#!/bin/sh
PATH=\${PATH#*:}
case "$*" in *" push "*) mkdir "${root}/raced" 2>/dev/null && (cd "${a.dir}" && agentstate sync >/dev/null) ;; esac
exec git "$@"
`,
  });
  expect(await b.json("task", "take", { env: { PATH: `${root}/racing:${bin}` } })).toMatchObject({ id: "two" });
  const [conflict, ...others] = await b.json("review");
  expect([conflict.detail.match(/priority: \d|status|machine/g).sort(), others]).toEqual([
    ["priority: 0", "priority: 1"],
    [],
  ]);
});

test("a once task is started once, however many machines and sessions of one seat race for it", async () => {
  const clones = await createClones();
  const [a, b] = clones;
  const once = "---\nonce: true\nassignee: main\n---\n# Send\n";
  a.write({ ".agentstate/tasks/mail.md": once });
  await syncAll(a, b);
  const results = await Promise.all([a, a, a, b, b].map((clone) => clone.run("task", "start", "mail")));
  expect(results.map(({ code }) => code).sort()).toEqual([0, 1, 1, 1, 1]);

  a.write({ ".agentstate/tasks/offline.md": once });
  await a.sh(`mv "${clones.remote}" ../away`);
  expect((await a.run("task", "start", "offline")).stderr).toContain("no --once task");
  await a.ok("task", "start", "offline", "--force");
});

test("choosing a conflict's other side approves no script", async () => {
  const [a, b] = await createClones();
  a.write({ ".agentstate/init.sh": "#!/bin/sh\ntouch unseen\necho one\n" });
  await syncAll(a, b);
  a.write({ ".agentstate/init.sh": "#!/bin/sh\ntouch unseen\necho two\n" });
  b.write({ ".agentstate/init.sh": null });
  await syncAll(a, b);
  await b.ok("review", "approve", (await b.json("review")).find(({ topic }) => topic === "conflict").id);
  const waiting = (await b.json("review")).filter(({ topic }) => topic === "command");
  expect(waiting.map(({ detail }) => detail).join()).toContain("echo two");
});
