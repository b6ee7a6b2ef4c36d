import { join } from "node:path";
import { expect, test } from "vitest";
import { inFolder } from "../support/sandbox.ts";
import { expectExit, processesIn, standIn, statuses, until } from "./support.ts";

const AFTER_A = "until git -C $APP cat-file -e main:a.txt; do sleep 0.1; done";

test("work that passes alone and fails once merged does not land", async () => {
  const project = await standIn(
    `touch $OUT/$T; await a; await b
     case $T$N in a1) touch left;; b1) touch right; ${AFTER_A};; b2) git -C $APP ls-tree --name-only main > $OUT/main; rm right;; esac; build`,
    { a: {}, b: { check: "test -f b.txt && ! test -e left -a -e right" } },
  );

  expectExit(await project.start("--seats", "2"), 0);

  expect(project.output("prompt-b-2")).toContain("The checks fail on the merged code");
  expect(project.output("main")).toBe("README.md\na.txt\nleft\n");
  expect(await project.git("ls-files")).toBe("README.md\na.txt\nb.txt\nleft");
});

test("a coordinating agent starts, lists and stops workers, and a stopped one's work passes on", async () => {
  const project = await standIn(
    `echo $AGENTSTATE_SEAT >> $T.log; touch $OUT/$AGENTSTATE_SEAT; await go-$AGENTSTATE_SEAT; build`,
    { a: {}, b: {} },
  );
  const asAgent = { env: { AGENTSTATE_SESSION: "coordinator" } };

  for (const seat of ["ada", "bo"]) {
    expectExit(await project.start("--seat", seat, "--seats", "1", "--detach", asAgent), 0);
    await project.reached(seat);
  }
  expect(await project.ok("run", "--list", asAgent)).toMatch(/ada: working a .*bo: working b/s);
  await project.ok("stop", "--now", "--seat", "ada", asAgent);
  project.signal("go-bo");
  await until(() => processesIn(project.sandbox).length === 0);

  expect(await project.statuses()).toEqual({ a: "verified", b: "verified" });
  expect(project.read(".git/agentstate/runs/bo/log")).toContain("Finished.");
  expect(project.read("a.log")).toBe("ada\nbo\n");
  expect(await project.storeGit("for-each-ref", "refs/agentstate/shelf")).toBe("");
});

async function shareWithOther(project) {
  const remote = join(project.sandbox.root, "state.git");
  await project.git("init", "-q", "--bare", remote);
  await project.ok("init", "--agent", "none", "--remote", remote);
  await project.git("clone", "-q", ".", "../other");
  const other = inFolder(project.sandbox, join(project.sandbox.root, "other"));
  await other.ok("init", "--agent", "none", "--remote", remote);
  return other;
}

test("a task that another machine took while it was free is not tried again here", async () => {
  const project = await standIn("agentstate task reopen a; agentstate sync; cd $APP/../other; agentstate task take", {
    a: {},
  });
  await shareWithOther(project);

  expectExit(await project.start(), 5);

  expect(project.sessions()).toEqual(["a"]);
});

test("a run does not resume a task that has passed to another machine", async () => {
  const project = await standIn("[ $N = 1 ] && touch $OUT/begun && sleep 600; build", { a: {} });
  const other = await shareWithOther(project);
  const running = project.start();
  await project.reached("begun");
  await project.ok("stop", "--now");
  await running;
  await other.ok("sync");
  await other.ok("task", "start", "a", "--force");
  await other.ok("sync");

  expectExit(await project.start(), 5);

  expect(project.sessions()).toEqual(["a"]);
});

test("with a remote, two machines never build the same task", async () => {
  const tasks = { a: {}, b: {}, c: {}, d: {} };
  const project = await standIn(
    `touch $OUT/$(basename $(dirname $PWD) | cut -d- -f1); await app; await other; build`,
    tasks,
  );
  const other = await shareWithOther(project);
  await project.ok("config", "auto-sync", "on");
  await other.ok("review", "approve", ...(await other.json("review")).map(({ id }) => id));

  await Promise.all([project.start(), project.start({ cwd: other.dir })]);
  await other.ok("sync");

  expect(project.sessions().sort()).toEqual(Object.keys(tasks));
  expect(Object.values(await statuses(other))).toEqual(Array(4).fill("verified"));
});

test.each([[[]], [["--seats", "2"]]])("killed again and again, a run %j loses nothing", async (flags) => {
  const ids = ["a", "b", "c", "d", "e", "f"];
  const project = await standIn(
    "build",
    Object.fromEntries(ids.map((id, index) => [id, { after: index > 1 ? [ids[index - 2]] : [] }])),
  );
  project.write({ "README.md": "mine\n" });
  await project.ok("config", "run-breaker", "1000");

  let kills = 0;
  for (let delay = 300; ; delay *= 1.2) {
    const running = project.start(...flags);
    const timer = setTimeout(() => running.child.kill("SIGKILL"), delay);
    const result = await running;
    clearTimeout(timer);
    if (result.signal) kills++;
    else if (expectExit(result, 0)) break;
  }

  expect(kills).toBeGreaterThan(2);
  expect((await project.subjects()).sort()).toEqual(ids.map((id) => `Make ${id}`));
  expect(await project.git("status", "--porcelain")).toBe(" M README.md");
  expect(Object.values(await project.statuses())).toEqual(ids.map(() => "verified"));
  await until(() => processesIn(project.sandbox).length === 0);
});
