import fc from "fast-check";
import { expect, test } from "vitest";
import { writeFiles } from "../support/sandbox.ts";
import { createClones, syncAll } from "./clones.ts";
import { objectsIn } from "./private-work.ts";

const TASKS = ["one", "two"];
const EDITS = ["title", "body", "accept", "block", "add", "next", "progress", "hand", "personal"];
/** Where a sync is killed: just before or after one of its git calls. */
const KILLS = [
  "before fetch",
  "after fetch",
  "before update-ref HEAD",
  "after update-ref HEAD",
  "after update-index",
  "after fast-import",
  "before push",
  "after push",
];

const steps = fc.array(
  fc.record({
    clone: fc.nat(2),
    task: fc.constantFrom(...TASKS),
    kind: fc.oneof({ weight: 3, arbitrary: fc.constantFrom(...EDITS) }, fc.constant("sync"), fc.constant("killed")),
    kill: fc.constantFrom(...KILLS),
  }),
  { minLength: 40, maxLength: 40 },
);

const KILLING_GIT = `#!/bin/sh
case "before $*" in "$WHEN "*" $CALL "*) kill -9 $PPID; exit 1 ;; esac
PATH=\${PATH#*:} git "$@"; code=$?
case "after $*" in "$WHEN "*" $CALL "*) kill -9 $PPID ;; esac
exit $code
`;

const COMMANDS = {
  title: (task, word) => ["task", "edit", task, "--title", word],
  body: (task, word) => ["task", "edit", task, "--body", word],
  accept: (task, word) => ["task", "edit", task, "--accept", word],
  block: (task, word) => ["task", "block", task, "--why", word],
  add: (task, word) => ["task", "add", word, "--after", task],
  next: (_, word) => ["next", word],
  progress: (_, word) => ["progress", word],
};

const wordsIn = (text) => new Set(text.match(/word\d+x/g));

test.each([1, 2, 3, 4])(
  "three clones converge, and lose no write, whatever the order and the kills (seed %i)",
  { timeout: 900_000 },
  async (seed) => {
    const clones = await createClones(3);
    const { root, bin } = clones.sandbox;
    writeFiles(root, { "killing/git": KILLING_GIT });
    for (const task of TASKS) clones[0].write({ [`.agentstate/tasks/${task}.md`]: "---\nticket: 0\n---\n# Task\n" });
    // With a private file, what a clone sends is a copy of its history. The third begins without one.
    for (const clone of clones.slice(0, 2)) await clone.ok("note", "add", "Canary", "--personal");
    await syncAll(...clones);

    const owed = new Set();
    let kills = 0;
    for (const [index, { clone: which, task, kind, kill }] of fc
      .sample(steps, { seed, numRuns: 1, unbiased: true })[0]
      .entries()) {
      const clone = clones[which];
      if (kind === "sync") await clone.ok("sync");
      else if (kind === "killed") {
        const [WHEN, ...call] = kill.split(" ");
        const { signal, code } = await clone.run("sync", {
          env: { PATH: `${root}/killing:${bin}`, WHEN, CALL: call.join(" ") },
        });
        if (signal) kills++;
        else expect(code).toBe(0);
        await clone.ok("status");
      } else if (kind === "personal") await clone.ok("note", "add", `Canary ${index}`, "--personal");
      else {
        const word = `word${index}x`;
        const file = `.agentstate/${kind === "next" ? "next/main" : `tasks/${task}`}.md`;
        const present = () => wordsIn(clone.exists(file) ? clone.read(file) : "");
        const before = present();
        if (kind === "hand") clone.write({ [file]: clone.read(file).replace(/^ticket: .*/m, `ticket: ${word}`) });
        else await clone.ok(...COMMANDS[kind](task, word));
        // A write is let go only when someone who could see it wrote over it.
        for (const earlier of before) if (!present().has(earlier)) owed.delete(earlier);
        owed.add(word);
      }
    }

    const results = await syncAll(...clones, ...clones);
    expect(results.slice(3).filter(({ sent }) => sent)).toEqual([]);
    const sharedFiles = async (clone) => (await clone.stateGit("ls-tree", "HEAD")).replace(/.*\tnotes\n?/, "").trim();
    expect(new Set(await Promise.all(clones.map(sharedFiles))).size).toBe(1);
    expect(await objectsIn(clones[0], clones.remote)).not.toContain("Canary");
    for (const clone of clones) {
      const files = await clone.stateGit("grep", "-h", "", "--", ".", ":!conflicts", ":!frozen");
      const found = wordsIn(files + (await clone.json("review")).map(({ detail }) => detail).join());
      expect([...owed].filter((word) => !found.has(word))).toEqual([]);
      expect(files).not.toMatch(/^[<=>]{7}/m);
      expect((await clone.run("task", "list")).stderr).toBe("");
      expect(await clone.stateGit("status", "--porcelain")).toBe("");
      await clone.stateGit("fsck", "--strict");
    }
    expect(kills).toBeGreaterThan(0);
  },
);
