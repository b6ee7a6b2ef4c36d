import { expect, test } from "vitest";
import { expectExit, standIn } from "./support.ts";

test("tasks are built in order and committed, and a false done gets its findings", async () => {
  const project = await standIn(`if [ $T$N = a1 ]; then echo "All done!"; agentstate task done a; else build; fi`, {
    b: { after: ["a"] },
    a: {},
  });

  const output = expectExit(await project.start(), 0);

  expect(output).toMatch(/200 sessions, 8 hours \(.*\), 3 attempts/);
  expect(output).toContain("2 tasks verified in 3 sessions");
  expect(project.sessions()).toEqual(["a", "a", "b"]);
  expect(project.output("prompt-a-2")).toContain("Make `test -f a.txt` pass");
  expect(await project.subjects()).toEqual(["Make a", "Make b"]);
  expect(await project.git("status", "--porcelain")).toBe("");

  expectExit(await project.start(), 0);
  expect(project.sessions()).toHaveLength(3);
});

test("after three attempts a task is blocked, its work is shelved, and the run moves on", async () => {
  const project = await standIn(`if [ $T = a ] && [ $N -lt 4 ]; then echo $N >> draft.txt; else build; fi`, {
    a: {},
    b: {},
    c: { after: ["a"] },
  });

  const output = expectExit(await project.start(), 5);

  expect(output).toMatch(/a blocked: Make a\. Not verified in 3 attempts.*test -f a\.txt/);
  expect(project.sessions()).toEqual(["a", "a", "a", "b"]);
  expect(await project.git("ls-files", "-co", "--exclude-standard")).toBe("README.md\nb.txt");
  expectExit(await project.start(), 5);
  expect(project.sessions()).toHaveLength(4);

  await project.ok("task", "reopen", "a");
  expectExit(await project.start(), 0);
  expect(await project.git("show", "HEAD~:draft.txt")).toBe("1\n2\n3");
  expect(await project.storeGit("for-each-ref", "refs/agentstate/shelf")).toBe("");
});

test("a question is notified, other tasks go on, and the answer reaches the next attempt", async () => {
  const project = await standIn(
    `if [ $T$N = a1 ]; then agentstate task block a --why 'Red or $(blue)?'; agentstate answer a Red 2> $OUT/own; else build; fi`,
    { a: {}, b: {} },
  );
  await project.ok("config", "notify-command", `echo "$AGENTSTATE_EVENT: $(head -1)" >> ${project.out}/notified`);

  expectExit(await project.start(), 5);
  await project.ok("answer", "a", "Mauve, please");
  expectExit(await project.start(), 0);

  expect(project.output("own")).toContain("worker cannot use");
  expect(project.sessions()).toEqual(["a", "b", "a"]);
  expect(project.output("prompt-a-2")).toContain("Mauve, please");
  expect(project.output("notified")).toMatch(/^question: Make a: Red or \$\(blue\)\?\nblocked: .*\nfinished: /);
});

test("the person's uncommitted changes are neither seen, swept in nor lost", async () => {
  const project = await standIn(
    `cat staged.txt edited.txt > $OUT/seen; git checkout -q .; git clean -fdxq
     echo a > a.txt; git add -A; git commit -qm "feat: add a"; agentstate task done a`,
    { a: {} },
    { files: { "staged.txt": "old\n", "edited.txt": "old\n" } },
  );
  const mine = { "staged.txt": "mine\n", "edited.txt": "mine\n", "idea.txt": "mine\n", ".env": "A=1\n" };
  project.write(mine);
  await project.git("add", "staged.txt");
  const status = await project.git("status", "--porcelain");

  const output = expectExit(await project.start(), 0);

  expect(output).toMatch(/uncommitted changes are not seen.*idea\.txt/);
  expect(project.output("seen")).toBe("old\nold\n");
  expect(await project.git("log", "--format=%an %s")).toBe("Test feat: add a\nTest First commit");
  expect(await project.git("show", "--name-only", "--format=")).toBe("a.txt");
  for (const [path, text] of Object.entries(mine)) expect(project.read(path)).toBe(text);
  expect(await project.git("status", "--porcelain")).toBe(status);
  expect((await project.git("worktree", "list")).split("\n")).toHaveLength(1);
});

test("check-files reach the worker and no commit, and work that no commit can hold is not done", async () => {
  const project = await standIn(
    `case $N in 1) cp diary/monday $OUT/seen; echo dist > .gitignore; echo A=1 > .env; mkdir .venv; touch .venv/x; git add -A; git commit -qm All;;
     2) printf '.env\n.venv\n' >> .gitignore;; esac; build`,
    { a: { check: "test -f a.txt -a -f diary/monday" } },
    { files: { ".gitignore": "diary\n" } },
  );
  project.write({ "diary/monday": "Mine.\n" });
  await project.ok("config", "check-files", '["diary"]');

  const output = expectExit(await project.start(), 0);

  expect(project.output("seen")).toBe("Mine.\n");
  expect(project.output("prompt-a-2")).toMatch(/cannot be committed.*\.venv\/ .*\.env /s);
  expect(await project.git("ls-files")).toBe(".gitignore\na.txt");
  expect(output).toMatch(/worktree of main stays.* \.env\. To discard/);
});

test("a once task gets one session, and nothing is built on a drop or a done that nobody verified", async () => {
  const project = await standIn(
    `case $T in mail) exit 1;; dropped) agentstate task drop $T;; *) build; agentstate task reopen mail; agentstate task start --force mail;; esac`,
    {
      mail: { once: true },
      begun: { once: true, status: "doing", seat: "main" },
      dropped: {},
      prose: { accept: "It reads well." },
      next: { after: ["prose"] },
      last: { after: ["dropped"] },
    },
  );

  expectExit(await project.start(), 5);

  expect(project.sessions()).toEqual(["dropped", "mail", "prose"]);
  expect(await project.statuses()).toEqual({
    begun: "doing",
    mail: "blocked",
    dropped: "dropped",
    prose: "done",
    next: "todo",
    last: "todo",
  });
});

test("each limit has its own exit code", async () => {
  const project = await standIn("exit 0", { a: {}, b: {} });

  expect(expectExit(await project.start("--max-sessions", "1"), 6)).toContain("Raise it with --max-sessions");
  await project.ok("config", "run-breaker", "1");
  expect(expectExit(await project.start(), 4)).toContain("Stalled");

  expect(project.sessions()).toEqual(["a", "a"]);
});
