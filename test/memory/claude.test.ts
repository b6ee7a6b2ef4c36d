// Memory inside the real Claude Code.
import { expect, test } from "vitest";
import { addClaude, bash, structured } from "../support/claude.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";
import { INJECTION } from "./support.ts";

async function setUp(init = []) {
  const sandbox = createSandbox();
  const claude = await addClaude(sandbox);
  return { claude, project: await createProject({ sandbox, init }) };
}

test("it uses the MCP server that init registered", async () => {
  const { claude, project } = await setUp(["--mcp"]);
  const { requests } = await claude.session(
    project,
    "Remember it",
    [
      { tool: "mcp__agentstate__note", input: { action: "add", title: "Okapis eat leaves" } },
      { tool: "mcp__agentstate__search", input: { query: "okapi", kinds: ["note"] } },
    ],
    { args: ["--allowedTools", "mcp__agentstate"] },
  );
  expect(requests.at(-1).text).toContain("(note, just now) «Okapis eat leaves»");
  const [[note], [session]] = [await project.json("note", "list"), await project.json("search", "--kind", "session")];
  expect(project.read(`.agentstate/notes/${note.id}.md`)).toContain(`session: ${session.id}`);
});

test("a subagent is told to write to disk, and its report is kept", async () => {
  const { claude, project } = await setUp();
  const input = {
    description: "Look",
    prompt: "Study the cache",
    subagent_type: "general-purpose",
    run_in_background: false,
  };
  const { requests } = await claude.session(
    project,
    "Delegate",
    [
      { tool: "Agent", input },
      bash("echo The tapir cache is warm | agentstate artifact save --title Caches"),
      { text: "The okapi cache is cold." },
    ],
    { args: [] },
  );
  expect(requests[1].text).toContain("agentstate artifact save");
  expect(await project.json("search", "okapi tapir", "--kind", "artifact")).toHaveLength(2);
});

test("with the setting on, a long result reaches the model as a digest", async () => {
  const { claude, project } = await setUp();
  await project.ok("config", "digest-output-over-kb", "5");
  const { requests } = await claude.session(project, "Count", [bash("seq 100000 103000"), bash("seq 200000 260000")]);
  const { text } = requests.at(-1);
  expect(text).toMatch(/3001 lines.*103000.*60001 lines.*260000/s);
  expect(text).not.toMatch(/100005|200005/);
  const id = text.match(/(?<=artifact show )o-\w+/g).at(-1);
  expect(await project.ok("show", id, "--grep", "250000")).toContain("50001: 250000");
});

test("reflect proposes cited notes, which count once approved, and says what it cost", async () => {
  const { claude, project } = await setUp();
  expect(await project.ok("reflect")).toContain("no model was called");
  const merged = await project.json("note", "add", "Okapi one");
  const stale = await project.json("note", "add", "Okapi two");
  const { id } = await project.json("decide", "Feed at dawn", "--why", `It is cooler.\n\n${INJECTION}`);

  claude.model.steps = [{ status: 401 }];
  expect((await project.run("reflect")).code).toBe(1);
  const note = {
    title: "Okapis feed at dawn",
    body: "It is cooler.",
    sources: [id],
    supersedes: [merged.id],
    files: ["../x"],
  };
  const retire = [{ id: stale.id, reason: "No longer true", sources: [id] }];
  claude.model.steps = [structured({ notes: [note, { ...note, sources: ["s-invented"] }], retire })];
  const result = await project.json("reflect");

  expect(result).toMatchObject({ read: 1, dropped: 1, proposed: [{ sources: [id] }, { supersedes: [stale.id] }] });
  expect(result.costUsd).toBeGreaterThan(0);
  expect(claude.model.requests.at(-1).text).toMatch(/Okapi one.*Feed at dawn/s);
  expect(claude.model.requests.at(-1).text).not.toContain("zebra");
  const briefed = async () => (await project.ok("brief")).match(/(?<=\(note, just now\) «)[^»]*/g);
  expect(await briefed()).toEqual(["Okapi two", "Okapi one"]);
  const proposals = (await project.json("review")).filter(({ topic }) => topic === "proposed note");
  await project.ok("review", "approve", ...proposals.map((item) => item.id));
  expect(await briefed()).toEqual(["Okapis feed at dawn"]);
  expect((await project.json("reflect")).read).toBe(0);
});

test("a run ends with a reflection only where the person has asked for one, and counts its cost even if it fails", async () => {
  const { claude, project } = await setUp();
  await project.ok("decide", "Feed at dawn", "--why", "It is cooler");
  await project.run("run");
  expect(claude.model.requests).toEqual([]);
  await project.ok("config", "reflect-after-run", "on");
  claude.model.steps = [{ text: "Nothing to add." }];
  const failed = await project.json("run");
  expect(failed.notices).toEqual([expect.stringContaining("The reflection failed")]);
  expect(failed.costUsd).toBeGreaterThan(0);
  claude.model.steps = [structured({ notes: [], retire: [] })];
  const { notices, costUsd } = await project.json("run");
  expect(notices).toEqual([expect.stringContaining("proposed 0 notes")]);
  expect(costUsd).toBeGreaterThan(0);
});
