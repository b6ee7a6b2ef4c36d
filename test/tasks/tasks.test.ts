import fc from "fast-check";
import { expect, test } from "vitest";
import { findCycle } from "../../src/records/task-graph.ts";
import { createProject } from "../support/sandbox.ts";

const titles = (tasks) => tasks.map(({ title }) => title);

test("a task is ready once what it waits on is finished, the most urgent first", async () => {
  const project = await createProject();
  const base = await project.json("task", "add", "Base", "--accept", "It works.", "--check", "test -f a");
  const top = await project.json("task", "add", "Top", "--after", base.id.slice(0, 7), "--priority", "0");
  await project.ok("task", "add", "Part", "--parent", base.id, "--priority", "1");

  expect(top).toMatchObject({
    status: "todo",
    after: [base.id],
    file: `${project.dir}/.agentstate/tasks/${top.id}.md`,
  });
  expect(titles(await project.json("task", "ready"))).toEqual(["Part", "Base"]);
  expect(await project.run("task", "start", top.id)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`waits on ${base.id}`),
  });

  await project.ok("task", "done", base.id);

  expect(titles(await project.json("task", "ready"))).toEqual(["Top", "Part"]);
  expect(await project.json("task", "show", base.id)).toMatchObject({
    status: "done",
    criteria: [
      { kind: "prose", text: "It works." },
      { kind: "check", text: "test -f a" },
    ],
  });
  expect(await project.ok("task", "graph")).toMatch(/Base\n├─ .*Top\n└─ .*Part \(part of t-/);
});

test("a cycle is refused and shown, and nothing changes", async () => {
  const project = await createProject();
  const a = await project.json("task", "add", 'A "quoted" <b>]');
  const b = await project.json("task", "add", "B", "--after", a.id);
  const head = await project.stateGit("rev-parse", "HEAD");

  const refused = await project.run("task", "edit", a.id, "--after", b.id, "--title", "Other");

  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`${a.id} → ${b.id} → ${a.id}`) });
  expect((await project.run("task", "edit", a.id, "--parent", a.id)).code).toBe(1);
  expect(await project.stateGit("rev-parse", "HEAD")).toBe(head);
  expect(await project.ok("task", "graph", "--mermaid")).toBe(
    `flowchart TD\n  n0["${a.id}: A #34;quoted#34; #60;b#62;#93;<br>todo"]\n  n1["${b.id}: B<br>todo"]\n  n0 --> n1`,
  );
});

test("a cycle is found exactly when the tasks cannot be put in order", () => {
  const link = fc.tuple(fc.nat(7), fc.nat(7));
  fc.assert(
    fc.property(fc.array(link, { maxLength: 10 }), (links) => {
      const edges = (id) => links.filter(([from]) => String(from) === id).map(([, to]) => String(to));
      let left = [..."01234567"];
      for (let round = 0; round < 8; round++) left = left.filter((id) => edges(id).some((to) => left.includes(to)));
      const cycle = findCycle([..."01234567"], edges);
      expect(cycle !== undefined).toBe(left.length > 0);
      for (const [index, id] of (cycle ?? []).slice(1).entries()) expect(edges(cycle[index])).toContain(id);
      expect(cycle?.at(-1)).toBe(cycle?.[0]);
    }),
    { seed: 3, numRuns: 500 },
  );
});

test("bad usage exits 2 and a refusal 1, each with its cause and one JSON value", async () => {
  const project = await createProject();
  for (const [code, cause, ...args] of [
    [2, "cannot be empty", "task", "add", "  "],
    [2, "whole number", "task", "add", "T", "--priority", "high"],
    [2, "unknown command", "tsak"],
    [2, "cannot name a seat", "--seat", "../x", "next", "go"],
    [1, "No task has the id", "task", "add", "T", "--after", "t-none"],
  ]) {
    const result = await project.run(...args, "--json");
    expect(result.code).toBe(code);
    expect(JSON.parse(result.stdout).error).toMatchObject({
      message: expect.stringContaining(cause),
      hint: expect.any(String),
    });
  }
  expect(await project.json("task", "list", "--all")).toEqual([]);
});

test("stored text cannot drive the terminal or pose as a trailer", async () => {
  const project = await createProject();
  project.write({ ".agentstate/tasks/odd.md": "# Odd\n\n\x1b]0;title\x07\x1b[2Jbody\n" });
  await project.ok("next", "go\n\nSealed: evaluations/e-1.md");

  expect(await project.ok("task", "show", "odd")).toMatch(/\n\nbody$/);
  expect(await project.stateGit("log", "-1", "--format=%(trailers:keyonly)")).toBe("Operation\nSeat\nProject-Commit");
});

test("a decision records what it rejects and supersedes", async () => {
  const project = await createProject();
  const old = await project.json("decide", "Use SQLite", "--why", "Simple");
  const latest = await project.json(
    "decide",
    "Use files",
    "--why",
    "Diffs",
    "--rejected",
    "Dolt",
    "--supersedes",
    old.id,
  );

  expect(project.read(`.agentstate/${latest.path}`)).toContain("## Why\nDiffs\n\n## Rejected\n- Dolt\n");
  expect((await project.json("decisions")).map(({ title, superseded }) => [title, superseded])).toEqual([
    ["Use files", false],
    ["Use SQLite", true],
  ]);
});
