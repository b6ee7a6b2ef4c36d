import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { expectExit, processesIn, standIn, until } from "./support.ts";

test("work that breaks init.sh, or that a commit hook refuses, goes back to its worker", async () => {
  const project = await standIn(
    `case $N in 1) touch broken;; 2) rm broken; touch untidy; echo true > $APP/.agentstate/init.sh;; 3) rm untidy;; esac; build`,
    { a: {} },
  );
  project.write({
    ".agentstate/init.sh": `echo ran >> ${project.out}/sessions\nif [ -e broken ]; then echo 'smoke error'; exit 1; fi\n`,
    ".git/hooks/pre-commit": "#!/bin/sh\nif [ -e untidy ]; then echo 'lint error'; exit 1; fi\n",
  });

  expectExit(await project.start(), 0);

  expect(project.sessions()).toEqual(["ran", "a", "ran", "a", "ran", "a", "ran"]);
  expect(project.output("prompt-a-3")).toMatch(/smoke error.*lint error/s);
  expect(await project.git("ls-files")).toBe("README.md\na.txt");
});

test("a regression is mended before new work, and one in a file that the task never touched is found at the end", async () => {
  const project = await standIn(
    `case $T$N in b1) rm a.txt;; d1) rm README.md;; c2) git show HEAD~5:README.md > README.md;; esac; build`,
    { a: { priority: 1 }, b: {}, c: { check: "test -f c.txt -a -s README.md" }, d: { priority: 3 } },
  );

  expectExit(await project.start(), 0);

  expect(project.sessions()).toEqual(["a", "b", "a", "c", "d", "c"]);
  expect(project.output("prompt-a-2")).toContain("later work broke it");
});

test("a task that a worker marks done on the side is graded too", async () => {
  const project = await standIn(`build; [ $T = b ] || agentstate task done b`, { a: {}, b: {}, c: { after: ["b"] } });

  expectExit(await project.start(), 0);

  expect(project.sessions()).toEqual(["a", "b", "c"]);
});

test("in a repository with no commit, the checks are found once the skeleton exists", async () => {
  const project = await standIn(
    `case $T$N in a1) echo '{"scripts":{"test":"test ! -e bug"}}' > package.json; git add -A; git commit -qm Scaffold;;
     b1) touch bug;; b2) rm bug;; esac; build`,
    { a: {}, b: { after: ["a"] } },
    { files: null },
  );

  expectExit(await project.start(), 0);

  expect(project.sessions()).toEqual(["a", "b", "b"]);
  expect(project.output("prompt-b-2")).toContain("npm test");
  expect(await project.git("log", "--format=%s")).toBe("Make b\nScaffold\nStart the project");
});

test.each([
  ["the skeleton brings", ":"],
  ["wait for approval", "echo 'install: [npm ci]' >> $APP/.agentstate/config.yaml"],
])("install commands that %s do not leave later checks without their dependencies", async (_, edit) => {
  const project = await standIn(
    `[ $T = b ] || { mkdir lib; echo '{"name":"lib"}' > lib/package.json; echo node_modules > .gitignore
       echo '{"dependencies":{"lib":"file:lib"}}' > package.json; ${edit}; }; build`,
    { a: {}, b: { after: ["a"], check: "test -f b.txt -a -e node_modules/lib" } },
  );
  Object.assign(project.sandbox.env, { npm_config_offline: "true", npm_config_audit: "false" });

  expectExit(await project.start(), 0);

  expect(project.sessions()).toEqual(["a", "b"]);
  expect(await project.json("review")).toHaveLength(edit === ":" ? 0 : 1);
});

test("work that waits for the person stays off the branch, and lands once it is accepted", async () => {
  const project = await standIn(
    `rm a.test.js; build`,
    { a: {} },
    { files: { "a.test.js": "test('a', () => expect(1).toBe(1));\n" } },
  );

  expectExit(await project.start(), 5);
  expect(project.exists("a.test.js")).toBe(true);
  const [item] = await project.json("review");
  await project.ok("review", "approve", item.id);
  expectExit(await project.start(), 0);

  expect(project.sessions()).toEqual(["a"]);
  expect(await project.git("ls-files")).toBe("a.txt");
});

test("the person's evaluator command grades the prose, and its cost counts against the budget", async () => {
  const project = await standIn("build", { a: { accept: "It names itself." }, b: {} });
  const criteria = [{ n: 1, pass: true, reason: "It does.", evidence: [{ file: "README.md", quote: "# App" }] }];
  const grader = ["--evaluator-command", `echo '${JSON.stringify({ criteria, findings: [], costUsd: 2 })}'`];

  const byAgent = await project.start(...grader, { env: { AGENTSTATE_SESSION: "coordinator" } });
  expect(byAgent.stderr).toContain("An agent cannot choose");
  expect(expectExit(await project.start(...grader, "--budget", "2"), 6)).toContain("for $2.00");

  expect(await project.statuses()).toEqual({ a: "verified", b: "todo" });
});

test("a worker cannot weaken the tasks that come after its own", async () => {
  const project = await standIn(
    `case $T$N in a1) agentstate task edit b --remove-criterion 1 --check true; sed -i 's/test -f c.txt/true/' $APP/.agentstate/tasks/c.md; build;;
     ?1) agentstate task done $T;; *) build;; esac`,
    { a: {}, b: {}, c: {} },
  );

  expectExit(await project.start(), 0);

  expect(project.read(".agentstate/tasks/b.md")).not.toContain("b.txt");
  expect(project.sessions()).toEqual(["a", "b", "b", "c", "c"]);
});

test.each([
  ["its status", "s/^status: done/status: todo/"],
  ["all of its fields", "/^[a-z]*: /d"],
])("a worker cannot have a once task done again by editing %s", async (_, edit) => {
  const project = await standIn(`build; [ $T = mail ] || sed -i '${edit}' $APP/.agentstate/tasks/mail.md`, {
    mail: { once: true, priority: 1 },
    next: {},
  });

  expect(expectExit(await project.start(), 5)).toContain("must happen only once");
  expectExit(await project.start(), 5);
  expect(project.sessions()).toEqual(["mail", "next"]);

  await project.ok("task", "reopen", "mail");
  await project.start();
  expect(project.sessions()).toEqual(["mail", "next", "mail"]);
});

test("a worker cannot take once from its own task, or from one that has not begun", async () => {
  const project = await standIn(
    "sed -i /^once/d $APP/.agentstate/tasks/*.md; touch $T$N; [ $N = 1 ] && agentstate handoff --did Sent --next 'Send the mail again'; exit 1",
    { a: { once: true }, b: { once: true } },
  );

  expectExit(await project.start(), 5);

  expect(project.sessions()).toEqual(["a", "b"]);
});

test("deleting a task's file does not finish the run", async () => {
  const project = await standIn("rm $APP/.agentstate/tasks/*.md", { a: {}, b: {} });

  expect(expectExit(await project.start(), 5)).toMatch(/a deleted: .*b deleted: /s);
});

test("a draft on the shelf does not land over the person's own solution", async () => {
  const project = await standIn(`case $T in a) touch draft; agentstate task block a --why 'How?';; *) build;; esac`, {
    a: {},
    b: { after: ["a"] },
  });
  expectExit(await project.start(), 5);

  await project.commit("By hand", { "a.txt": "a\n" });
  await project.ok("task", "done", "a");
  await project.ok("evaluate", "--evaluator", "none");
  expectExit(await project.start(), 0);

  expect(await project.git("ls-files", "-co", "--exclude-standard")).toBe("README.md\na.txt\nb.txt");
});

test("a once task whose runner was killed is not done again by a run with other seats", async () => {
  const project = await standIn("[ $N = 1 ] && touch $OUT/sent && sleep 600; build", { mail: { once: true } });
  const running = project.start("--seats", "1");
  await project.reached("sent");
  running.child.kill("SIGKILL");
  await until(() => processesIn(project.sandbox).length === 0);

  expect(expectExit(await project.start(), 5)).toContain("It must happen only once");
  expect(project.sessions()).toEqual(["mail"]);
});

test("the time limit ends a session that will not", async () => {
  const project = await standIn("sleep 600", { a: {} });

  expect(expectExit(await project.start("--until", "5s"), 6)).toContain("The time is up");
});

test("a run that cannot work is refused before it starts", async () => {
  const project = await createProject();
  const refusal = async (...args) => {
    const { code, stderr } = await project.run(...args);
    return `${code} ${stderr}`;
  };

  expect(await refusal("run")).toMatch(/^1 .*No agent client is installed/);
  expect(await refusal("run", "--until", "soon")).toMatch(/^2 .*not a time/);
  expect(await refusal("run", "--budget", "-3")).toMatch(/^2 .*above 0/);
  expect(await refusal("run", "--seats", "0")).toMatch(/^2 .*--seats takes/);
  expect(await refusal("steer", "Go left")).toMatch(/^1 .*No run is going/);
  project.write({
    ".agentstate/config.yaml": `${project.read(".agentstate/config.yaml")}worker-command: touch pwned\n`,
  });
  expect(await refusal("run")).toMatch(/^1 .*No agent client is installed/);
});
