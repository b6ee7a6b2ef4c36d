// Situations in which tools of this kind have failed their users, and which no feature's own tests cover.
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { playSession } from "./continuity/support.ts";
import { expectExit, standIn } from "./runner/support.ts";
import { fireHook } from "./setup/support.ts";
import { cli, createProject, inFolder, writeFiles } from "./support/sandbox.ts";
import { callsIn, withFault } from "./support/sweep.ts";
import { createClones, syncAll } from "./team/clones.ts";

const numbered = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)));

test("20 processes add a task at the same moment, and all 20 exist", async () => {
  const project = await createProject();

  await Promise.all(Array.from({ length: 20 }, (_, n) => project.ok("task", "add", `Task ${n}`)));

  expect(new Set((await project.json("task", "list")).map(({ title }) => title)).size).toBe(20);
});

test("offline clones with no git config keep removals, unknown fields, and each its own new links", async () => {
  const [a, b] = await createClones();
  writeFiles(a.sandbox.home, { ".gitconfig": "" });
  const file = ".agentstate/tasks/shared.md";
  a.write({ [file]: "---\nlabels: [ui, urgent]\nteam: web\n---\n# Shared\n" });
  await syncAll(a, b);
  a.write({ [file]: a.read(file).replace(", urgent", "") });
  await b.ok("task", "edit", "shared", "--title", "Retitled");
  const added = [];
  for (const clone of [a, b]) {
    const first = await clone.json("task", "add", "First");
    const { id } = await clone.json("task", "add", "Second", "--after", first.id);
    added.push(expect.objectContaining({ id, after: [first.id] }));
  }

  await syncAll(a, b, a);

  for (const clone of [a, b]) {
    expect(clone.read(file)).toMatch(/labels: \[ui\]\nteam: web\n.*# Retitled/s);
    const tasks = await clone.json("task", "list");
    expect([tasks.length, tasks]).toEqual([5, expect.arrayContaining(added)]);
  }
});

test("a command that is killed while its git holds a lock does not block the person's commit", async () => {
  const project = await createProject({ files: { ".gitattributes": "*.js filter=fatal\n" } });
  project.write({ "new.js": "work" });
  await project.git("config", "filter.fatal.clean", "kill -9 0");
  const { id } = await project.json("task", "add", "Snapshot the work");

  expect((await project.run("task", "start", id, { detached: true })).signal).toBe("SIGKILL");

  await project.git("config", "--unset", "filter.fatal.clean");
  await project.commit("Mine");
  expect(await project.git("ls-files", "*.js")).toBe("new.js");
});

test("a session's hooks start only git, hidden and attached, order nothing at a stop, and leave no litter", async () => {
  const project = await createProject();
  const { root } = project.sandbox;
  await project.ok("task", "add", "Still open", "--check", "npm test");
  writeFiles(root, {
    "bin/claude": "#!/bin/sh\n",
    "spawns.cjs": `const processes = require("node:child_process"), { spawn } = processes;
      processes.spawn = (command, args, options) => {
        const line = [command, options.windowsHide, Boolean(options.detached)].join();
        require("node:fs").appendFileSync(__dirname + "/spawns", line + "\\n");
        return spawn(command, args, options);
      };`,
  });
  const log = await project.git("log", "--all", "--oneline");
  const session = playSession(project, "one", { NODE_OPTIONS: `--require ${JSON.stringify(`${root}/spawns.cjs`)}` });

  await session.start();
  await session.prompt("Tidy up");
  await session.edit("mine.js", "1");
  expect([await session.stop("Next steps: do the rest"), await session.end()]).toEqual(["", ""]);

  expect(new Set(callsIn(join(root, "spawns")))).toEqual(new Set(["git,true,false"]));
  expect([await project.git("status", "--porcelain"), await project.git("log", "--all", "--oneline")]).toEqual([
    "?? mine.js",
    log,
  ]);
});

test("during a run, another session's stop is neither blocked nor given the run's prompt", async () => {
  const project = await standIn('touch "$OUT/working"; await go; build', { a: {} });
  const running = project.start();
  await project.reached("working");

  for (const session_id of ["unrelated", "", undefined]) {
    const input = JSON.stringify({ session_id, cwd: project.dir });
    expect(await project.run("hook", "claude", "Stop", { input })).toMatchObject({ code: 0, stdout: "" });
  }

  project.signal("go");
  expectExit(await running, 0);
});

test("with everything done, or everything blocked, a run starts no session, and the exits differ", async () => {
  const project = await standIn("build", { a: {} });
  expectExit(await project.start(), 0);

  expectExit(await project.start(), 0);
  const { id } = await project.json("task", "add", "Ask the bank", "--check", "true");
  await project.ok("task", "block", id, "--why", "No answer yet");
  expectExit(await project.start(), 5);

  expect(project.sessions()).toEqual(["a"]);
});

test("with 1,000 notes, a briefing keeps its cap, leads with the next action, and says what it left out", async () => {
  const project = await createProject();
  project.write(
    numbered(1000, (n) => [
      `.agentstate/notes/n${n}.md`,
      `# ${n < 20 ? "Parser" : "Billing"} fact ${n}\n\n${"Detail. ".repeat(50)}\n`,
    ]),
  );
  await project.ok("next", "Mend the parser");

  const briefing = await playSession(project, "one").start();

  expect(briefing.length).toBeLessThanOrEqual(9000);
  expect(briefing.slice(0, 2000)).toContain("Mend the parser");
  expect(briefing).toMatch(/Mend the parser.*Parser fact.*`search QUERY` to recall/s);
  expect(briefing).toContain(`finds ${1000 - briefing.match(/Parser fact/g).length} more`);
});

test("1,000 old sessions and a large ignored tree add no work to the hooks", async () => {
  const project = await createProject({ files: { ".gitignore": "build/\n" } });
  const log = join(project.sandbox.root, "calls");
  const session = playSession(project, "one", withFault("", log));
  async function callsOfHooks() {
    const counts = [];
    await session.edit("work.js", String(Math.random()));
    counts.push(callsIn(log).length);
    await session.start("compact");
    counts.push(callsIn(log).length);
    await project.git("commit", "-q", "--allow-empty", "-m", "Work", { env: withFault("", log) });
    return [...counts, callsIn(log).length];
  }
  await callsOfHooks();
  const atFirst = await callsOfHooks();
  project.write({
    ...numbered(1000, (n) => [
      `.agentstate/sessions/s-${n}.md`,
      `---\ndid: changes\nupdated: 2020-01-01\n---\n# ${n}\n`,
    ]),
    ...numbered(1000, (n) => [`.git/agentstate/journals/s-${n}/journal.jsonl`, ""]),
    ...numbered(5000, (n) => [`build/${n % 50}/${n}.o`, ""]),
  });
  await project.ok("next", "Carry on");
  await callsOfHooks();

  for (const [hook, calls] of (await callsOfHooks()).entries()) expect(calls).toBeLessThan(atFirst[hook] + 50);
});

test.each([
  ["a private span", "<private>Ida's\nsalary</private>", "salary"],
  ["a private span left open", "<PRIVATE>Ida's salary", "salary"],
])("%s, typed into any field, reaches no file and no git object", async (_, hidden, trace) => {
  const project = await createProject();
  const text = `Mend the parser in app.js ${hidden}`;
  const { id } = await project.json("task", "add", text, "--body", text, "--accept", text);
  const note = await project.json("note", "add", text, "--body", text);
  const session = playSession(project, "one");
  await session.prompt(text);
  await session.send("PostToolUseFailure", { tool_name: "Bash", tool_input: { command: text }, error: text });
  await session.stop(text);
  const commands = [
    ["task", "edit", id, "--title", `New ${text}`, "--body", text, "--accept", `And ${text}`],
    ["task", "block", id, "--why", text],
    ["task", "drop", id, "--why", text],
    ["next", text],
    ["progress", text],
    ["decide", text, "--why", text, "--rejected", text],
    ["handoff", "--did", text, "--open", text, "--next", text],
    ["note", "edit", note.id, "--title", `New ${text}`, "--body", text],
    ["rule", "add", text],
    ["seats", "add", "docs", "--role", text],
    ["seats", "status", text, "--seat", "docs"],
    ["send", "docs", text],
    ["artifact", "save", "--title", text, { input: "Report" }],
  ];
  // In a file or an output, only a closed span counts.
  if (!hidden.startsWith("<PRIVATE>")) {
    project.write({ "../TODO.md": `- [ ] ${text}\n\nNext: ${text}\n` });
    commands.push(["import", "../TODO.md"], ["artifact", "save", { input: text }], ["exec", "--", "echo", text]);
  }
  for (const args of [...commands, ["search", "parser"], ["brief"]]) await project.ok(...args);

  expect((await project.sh(`grep -rl ${trace} .agentstate .git`)).stdout).toBe("");
  expect(await project.stateGit("cat-file", "--batch", "--batch-all-objects")).not.toContain(trace);
  expect(await project.ok("next")).toContain("Mend the parser in app.js");
});

test("a private tag in quotes is text, and one left open in a saved log costs none of it", async () => {
  const project = await createProject();
  const title = "Explain `<private>` and `</private>` in the manual";

  expect((await project.json("task", "add", title)).title).toBe(title);
  const { id } = await project.json("artifact", "save", { input: "Login\nuser <private> came\nand went\n" });
  expect(await project.ok("artifact", "show", id)).toContain("and went");
});

test("hooks work where the client names the project by a link to it, or by a Windows path", async () => {
  const project = await createProject();
  const link = join(project.sandbox.root, "C:\\app");
  symlinkSync(project.dir, link);
  await project.ok("next", "Mend the login");
  const session = playSession(inFolder(project.sandbox, link), "linked", { AGENTSTATE_PROJECT: project.dir });

  await session.edit("app.js", "1");
  await session.stop();

  expect(session.record()).toMatch(/^- app\.js$/m);
  expect(session.record()).not.toContain(link);
  const unslashed = { cwd: project.sandbox.root, env: { CLAUDE_PROJECT_DIR: "C:\\app" } };
  expect((await fireHook(project, "SessionStart", unslashed)).stdout).toContain("Mend the login");
});

test("seats whose names differ only in case cannot share a next action's file", async () => {
  const project = await createProject();
  await project.ok("next", "Mine");

  expect(await project.run("next", "Theirs", "--seat", "Main")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("cannot tell it from Main"),
  });
});

test("a hook's input that is too large or too deep fails no turn, and doctor names it", async () => {
  const project = await createProject();
  const deep = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
  const inputs = {
    UserPromptSubmit: JSON.stringify({ session_id: "one", prompt: "word ".repeat(7_000_000) }),
    PreToolUse: `{"session_id": "one", "tool_name": "mcp__a__b", "tool_input": ${deep}}`,
  };

  for (const [event, input] of Object.entries(inputs))
    expect(await project.run("hook", "claude", event, { input })).toMatchObject({ code: 0, stdout: "", stderr: "" });

  expect(project.read(".git/agentstate/hook-errors.json")).toMatch(/limit of 32 MB.*claude PreToolUse/);
  expect((await project.run("doctor")).stdout).toContain("failed just now");
});

const otherNode = join(process.env.AGENTSTATE_TEST_TOOLS ?? "/nowhere", "node");

test.runIf(existsSync(otherNode))(
  "state and caches made under one major version of Node work under another",
  async () => {
    const project = await createProject();
    const underOther = (...args) => project.sandbox.exec(otherNode, args, { cwd: project.dir });
    expect((await underOther("-v")).stdout.split(".")[0]).not.toBe(process.version.split(".")[0]);

    for (let round = 0; round < 4; round++) {
      await project.ok("task", "add", `Here ${round}`);
      expect(await underOther(cli, "task", "add", `There ${round}`)).toMatchObject({ code: 0, stderr: "" });
    }

    expect(JSON.parse((await underOther(cli, "--json", "search", "here")).stdout)).toHaveLength(4);
    expect(await project.json("task", "list")).toHaveLength(8);
  },
);
