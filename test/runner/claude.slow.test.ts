import { expect, test } from "vitest";
import { addClaude, bash, structured, writeFile } from "../support/claude.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";
import { addTasks, expectExit, statuses, until } from "./support.ts";

const END = { text: "Finished." };

async function setUp(tasks, options = {}) {
  const sandbox = createSandbox();
  const { model, session } = await addClaude(sandbox);
  const project = await createProject({ sandbox, ...options });
  await project.ok("config", "evaluator", "none");
  addTasks(project, tasks);
  return { project, model, session };
}

const build = (id) => [bash(`echo ${id} > ${id}.txt && agentstate task done ${id}`), END];
const count = (text, part) => text.split(part).length - 1;

test("steering reaches the worker once and no other session, and stop waits for the handoff", async () => {
  const { project, model, session } = await setUp({ a: {} });
  let other = {};
  model.steps = [
    async () => {
      await project.ok("steer", "Prefer green");
      other = await session(project, "A side question", [bash("git status"), END]);
      model.steps = [
        async () => {
          await project.ok("stop");
          await until(() => project.exists(".git/agentstate/runs/main/inbox/wrap-up"));
          return bash("git log");
        },
        bash("agentstate handoff --did 'Read the history of README.md' --next 'Create a.txt holding the letter a'"),
        END,
      ];
      return bash("git status");
    },
  ];

  expectExit(await project.run("run"), 7);

  expect(other.requests.at(-1).text).not.toMatch(/Prefer green|unattended run/);
  expect(count(model.requests.at(-3).text, "Prefer green")).toBe(1);
  expect(count(model.requests.at(-1).text, "Prefer green")).toBe(1);
  expect(model.requests.at(-2).text).toContain("the run is stopping");
  expect(await project.ok("brief")).toContain("Create a.txt holding the letter a");
});

test("a once task that was cut off goes on only if its session had done nothing", async () => {
  const { project, model } = await setUp({ mail: { once: true } });
  const cutOff = () => project.ok("stop", "--now").then(() => new Promise(() => {}));

  model.steps = [bash("git status"), cutOff];
  expectExit(await project.run("run"), 7);
  model.steps = [bash("echo sent >> outbox"), cutOff];
  expectExit(await project.run("run"), 7);

  expect(expectExit(await project.run("run"), 5)).toContain("It must happen only once");
  expect(model.requests).toHaveLength(4);
});

test("a denial uses no attempt, names its rule, and no worker can widen the profile", async () => {
  const { project, model } = await setUp({ a: {} });
  await project.ok("config", "run-attempts", "2");
  const make = bash("node -e 'fs.writeFileSync(`a.txt`, `a`)'");
  const widen = writeFile(
    `${project.dir}/.agentstate/config.yaml`,
    "version: 1\nworker-allow: [node]\ninstall: [node]\n",
  );
  model.steps = [make, END, bash("agentstate config worker-allow node"), widen, END];

  const output = expectExit(await project.run("run"), 5);

  expect(output).toMatch(/Profile: edits in the project, agentstate's safe commands, git status/);
  expect(output).toContain("Billing: ANTHROPIC_API_KEY is set");
  expect(output).toContain("It needs a permission");
  const rule = output.match(/Bash was denied: node .* To allow it: (.*)/)[1];
  expect(rule).toBe(`agentstate config worker-allow '["node"]'`);
  await project.sh(`${rule} && agentstate answer a Allowed`);
  model.steps = [make, bash("agentstate task done a"), END];
  expectExit(await project.run("run"), 0);
});

test("a missing login stops the run at once, and a key in .env is never used", async () => {
  const { project, model } = await setUp({ a: {}, b: {} });
  model.fallback = { status: 401 };
  expect(expectExit(await project.run("run"), 1)).toContain("is not logged in");
  const asked = model.requests.length;

  project.write({ ".env": `ANTHROPIC_API_KEY=${project.sandbox.env.ANTHROPIC_API_KEY}\n` });
  delete project.sandbox.env.ANTHROPIC_API_KEY;
  for (const flags of [[], ["--dry-run"]])
    expect(await project.run("run", ...flags)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not logged in"),
    });

  expect(model.requests).toHaveLength(asked);
  expect(await statuses(project)).toEqual({ a: "doing", b: "todo" });
});

test("--dry-run runs the checks and starts no session", async () => {
  const { project, model } = await setUp({ a: {} }, { files: { "package.json": '{"scripts":{"test":"true"}}' } });

  expect(await project.ok("run", "--dry-run")).toMatch(/Claude Code \(logged in\).*Profile: .*npm test/s);
  await project.ok("config", "install", "no-such-installer");
  expect(expectExit(await project.run("run", "--dry-run"), 1)).toContain("no-such-installer");

  expect(model.requests).toEqual([]);
  expect(await statuses(project)).toEqual({ a: "todo" });
});

test("the budget counts a session that was cut off at a full context", async () => {
  const { project, model } = await setUp({ a: {} });
  model.fallback = () => {
    if (model.requests.filter(({ isFirst }) => isFirst).length > 1) return bash("git status", { tokens: 200_000 });
    return model.requests.length > 3 ? new Promise(() => {}) : bash("echo x > draft", { tokens: 355_000 });
  };

  const summary = JSON.parse(expectExit(await project.run("run", "--json", "--budget", "6"), 6));

  expect(summary).toMatchObject({ ending: "out-of-budget", sessions: 2, unpriced: 0 });
  expect(summary.costUsd).toBeGreaterThanOrEqual(6);
  expect(summary.costUsd).toBeLessThan(7);
});

test("a session that runs out of time still reports its cost", async () => {
  const { project, model } = await setUp({ a: {} });
  await project.ok("config", "run-session-minutes", "0.4");
  model.steps = [bash("git status", { tokens: 200_000 }), () => new Promise(() => {})];

  const summary = JSON.parse(expectExit(await project.run("run", "--json", "--max-sessions", "1"), 6));

  expect(summary.unpriced).toBe(0);
  expect(summary.costUsd).toBeGreaterThan(0.5);
});

test("an outage is waited out, and what the person writes meanwhile stays theirs", { timeout: 300_000 }, async () => {
  const { project, model } = await setUp({ a: {} });
  await project.ok("config", "run-attempts", "1");
  model.steps = [bash("echo half > half.txt"), { status: 503 }, ...build("a")];

  const running = project.run("run");
  await until(async () => (await project.json("run", "--list"))[0]?.workers[0].phase === "waiting");
  project.write({ "mine.txt": "Mine.\n" });

  expect(expectExit(await running, 0)).toMatch(/cannot go on for now: .*503/);
  expect(await project.git("show", "--name-only", "--format=")).toBe("a.txt\nhalf.txt");
  expect(await project.git("status", "--porcelain")).toBe("?? mine.txt");
});

test("a worker in a worktree is briefed as its seat, and can read the state", async () => {
  const { project, model } = await setUp({ a: {} });
  model.steps = [{ tool: "Read", input: { file_path: `${project.dir}/.agentstate/tasks/a.md` } }, ...build("a")];

  expect(expectExit(await project.run("run", "--seats", "1"), 0)).not.toContain("denied");

  expect(count(model.requests[0].text, "agentstate next")).toBeGreaterThan(0);
  expect(model.requests[1].text).toContain("seat: worker-1");
  expect(project.read("a.txt")).toBe("a\n");
});

test("plan retries an unsound graph, and amends it for a changed spec without touching finished work", async () => {
  const { project, model } = await setUp({ own: {} });
  const task = (key, rest) => ({
    key,
    title: `Do ${key}`,
    body: "",
    after: [],
    checks: [`test -f ${key}`],
    accept: [],
    size: "small",
    once: false,
    ...rest,
  });
  const plan = (tasks, commands = []) => structured({ goal: "A shop", tasks, initScript: "", commands });
  project.write({ "spec.md": "Sell hats.\n" });
  model.steps = [
    plan([task("cart", { after: ["cart"] })]),
    plan([task("cart"), task("pay", { after: ["cart"] }), task("mail")], ["cargo test", "bash", "npm publish"]),
  ];

  const first = await project.json("plan", "spec.md");
  const [cart, pay, mail] = first.added;
  expect(model.requests[1].text).toContain("wait on each other");
  expect(model.requests[1].tools).not.toContain("Bash");
  expect(first).toMatchObject({ goal: "A shop", allowed: ["cargo test"], notAllowed: ["bash", "npm publish"] });
  expect(await project.ok("plan", "spec.md")).toContain("The spec has not changed");

  await project.ok("task", "done", cart);
  const finished = project.read(`.agentstate/tasks/${cart}.md`);
  project.write({ "spec.md": "Sell hats and scarves.\n" });
  model.steps = [
    plan([task(cart), task("tax"), task(pay, { title: "Pay with tax", after: ["tax"], checks: ["test -f paid"] })]),
  ];
  const second = await project.json("plan", "spec.md");

  expect(second).toMatchObject({ changed: [pay], dropped: [mail] });
  expect(project.read(`.agentstate/tasks/${cart}.md`)).toBe(finished);
  expect(await project.json("task", "show", pay)).toMatchObject({
    title: "Pay with tax",
    after: second.added,
    criteria: [{ text: "test -f paid" }],
  });
  expect((await statuses(project)).own).toBe("todo");
});
