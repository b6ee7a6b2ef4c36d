import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { hook, writeNotes } from "./support.ts";

test("a note records its author, says when its files change, and is personal if asked", async () => {
  const project = await createProject({ files: { "src/a.ts": "one\n" } });
  const note = await project.json("note", "add", "About a", "--body", "Text", "--file", "a.ts", {
    cwd: `${project.dir}/src`,
  });
  expect(note).toMatchObject({ by: "person", seat: "main", files: ["src/a.ts"], held: false, changedFiles: [] });
  project.write({ "src/a.ts": "two\n" });
  expect(await project.ok("search", "text")).toContain("changed since: src/a.ts");
  expect(await project.json("note", "edit", note.id, "--title", "Of a")).toMatchObject({
    body: "Text",
    changedFiles: ["src/a.ts"],
  });
  expect(await project.json("note", "edit", note.id, "--body", "New", "--personal")).toMatchObject({
    changedFiles: [],
  });
  expect(await project.json("note", "list", "--seat", "qa")).toEqual([]);
  await project.ok("note", "edit", note.id, "--no-personal", "--until", "2020-01-01");
  expect(await project.json("note", "list", "--seat", "qa")).toMatchObject([{ title: "Of a", expired: true }]);

  expect(await project.ok("note", "edit", note.id, "--file", "a.ts")).toContain("The project has no «a.ts»");

  const bad = [
    ["--until", "2027-02-30"],
    ["--until", "03/04/2027"],
    ["--from", "2030-01-02", "--until", "2030-01-01"],
    ["--file", "../x"],
  ];
  for (const args of bad) expect((await project.run("note", "add", "Bad", ...args)).code).toBe(2);
  await project.ok("note", "forget", note.id);
  expect(await project.json("search", "new")).toEqual([]);
});

test("a purge leaves the text nowhere, and keeps every commit's message", async () => {
  const project = await createProject();
  const body = "The quokka door opens\nwith wombat4471";
  const command = `agentstate note add "Numbat access" --body "${body}"`;
  await hook(project, "SessionStart");
  await hook(project, "PostToolUse", {
    tool_name: "Bash",
    tool_use_id: "1",
    tool_input: { command },
    tool_response: {},
  });
  const { id } = await project.json("note", "add", "Numbat access", "--body", body);
  await project.ok("note", "edit", id, "--body", "Now it is platypus9");
  writeNotes(project, { "kept é": ["Kept", "Stays"] });
  expect(await hook(project, "SessionStart", { source: "compact" })).toContain("platypus9");
  await hook(project, "Stop");
  await project.ok("search", "numbat");
  const traces = async () => {
    const grep = "grep -aiE 'numbat|quokka|wombat4471|platypus9'";
    const script = `${grep} -rl .agentstate .git; git -C .agentstate cat-file --batch-all-objects --batch | ${grep}`;
    return (await project.sh(script)).stdout;
  };
  expect(await traces()).toContain(".agentstate/sessions/");
  const log = () => project.stateGit("log", "--format=%an %ad %B");
  const before = await log();

  await project.ok("note", "forget", id, "--purge");

  expect(await traces()).toBe("");
  expect((await log()).endsWith(before)).toBe(true);
  expect(await project.stateGit("status", "--porcelain")).toBe("");
  await project.stateGit("fsck", "--strict");
  expect(await project.json("note", "list")).toMatchObject([{ title: "Kept" }]);
  expect(await project.json("search", "--kind", "session")).toHaveLength(1);
});

test("a purge reaches what the tool copied by itself, and names the copies that someone chose to make", async () => {
  const project = await createProject();
  await hook(project, "UserPromptSubmit", { prompt: "Remember wombat4471 for the door" });
  const task = await project.json("task", "add", "Oil it", "--body", "It opens with wombat4471.");
  const { id } = await project.json("note", "add", "Quokkas guard the gate", "--body", `wombat4471, see ${task.id}`);
  await project.ok("handoff", "--did", "Quokkas guard the gate", "--next", `Type wombat4471 in a.ts for ${task.id}`);
  await hook(project, "SubagentStop", { agent_id: "a", agent_type: "x", last_assistant_message: "It is wombat4471" });
  await hook(project, "Stop");
  await project.ok("exec", "--", "echo", "wombat4471");
  const other = await project.json("exec", "--", "echo", "unrelated");
  const holding = async () => (await project.sh("grep -rlaE 'wombat4471|Quokkas' .agentstate .git")).stdout;
  for (const place of ["sessions", "handoffs", "next", "artifacts", "outputs", "journals"])
    expect(await holding()).toContain(`/${place}/`);

  expect((await project.json("note", "forget", id, "--purge")).copies).toEqual([`tasks/${task.id}.md`]);

  expect(await holding()).toBe(`.agentstate/tasks/${task.id}.md\n`);
  const history = await project.stateGit("log", "-p", "--", ".", ":!tasks");
  expect(history).not.toMatch(/wombat4471|Quokkas/);
  expect(history).toContain(`Type xxxxxxxxxx in a.ts for ${task.id}`);
  expect(await project.ok("show", other.id)).toContain("unrelated");
});

test("a purge refuses what was pushed, and leaves pushed commits as they are", async () => {
  const project = await createProject();
  await project.git("init", "-q", "--bare", "../remote.git");
  await project.ok("sync", "--remote", `${project.sandbox.root}/remote.git`);
  const pushed = await project.json("note", "add", "Pushed");
  await project.ok("sync");
  const shared = await project.stateGit("rev-parse", "HEAD");
  const local = await project.json("note", "add", "Quokka");

  const refused = await project.run("note", "forget", pushed.id, "--purge");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("has been pushed") });
  await project.ok("note", "forget", local.id);
  await project.ok("note", "forget", local.id, "--purge");

  await project.stateGit("merge-base", "--is-ancestor", shared, "HEAD");
  await project.ok("sync");
  expect(await project.git("-C", "../remote.git", "log", "--all", "-p")).not.toContain("Quokka");
  expect(await project.json("note", "list")).toMatchObject([{ id: pushed.id }]);
});
