import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { activityOf } from "../../src/continuity/activity.ts";
import { onlyLooks } from "../../src/continuity/looks.ts";
import { readDocument } from "../../src/markdown/document.ts";
import { activityIn } from "../../src/records/session.ts";
import { withoutPrivate } from "../../src/system/private-text.ts";
import { createProject } from "../support/sandbox.ts";
import { filesIn, playSession, snapshotRefs, TOKEN } from "./support.ts";

test("a session's record holds its code, its exact briefing and what it did, and nothing secret", async () => {
  const project = await createProject();
  const before = await project.git("rev-parse", "HEAD");
  await project.ok("next", "Quote a ``` fence\n## and a heading");
  const session = playSession(project, "one");
  const briefing = await session.start();
  expect(filesIn(project, "sessions")).toEqual([]);
  const prompt = "Fix the *login*:\n\n## Files\n```js\n  indented\n```";
  await session.prompt(`${prompt}<private>my salary</private>`);
  await session.prompt("<task-notification>a job ended</task-notification>");
  await session.edit("src/login.js", "1\n");
  await session.command("echo 2 > made-by-shell.js && git add src && git commit -qm 'Add login'");
  await session.command(`echo "Error: bad key ${TOKEN}"; false`);
  await session.send("PostToolUse", { tool_name: "mcp__mail__send", tool_input: { to: "ops", key: TOKEN } });
  expect(await session.stop(`Stuck on ${TOKEN}`)).toBe("");

  const doc = readDocument(session.record());
  const after = await project.git("rev-parse", "HEAD");
  expect(doc.fields).toMatchObject({ "start-commit": before, "end-commit": after, did: "changes" });
  expect(activityIn(doc)).toMatchObject({
    briefings: [briefing],
    prompts: [prompt],
    files: ["src/login.js", "made-by-shell.js"],
    commits: [`${after.slice(0, 7)} Add login`],
    failures: [expect.stringContaining("\nError: bad key [redacted]")],
    lastWords: ["Stuck on [redacted]"],
  });
  expect(session.record()).toContain("ok: mcp__mail__send");
  expect((await project.sh(`grep -rlE '${TOKEN}|my salary' .git .agentstate`)).stdout).toBe("");
  expect(await project.stateGit("log", "-p")).not.toMatch(/ghp_|my salary/);

  project.write({ [`.agentstate/sessions/${session.id}.md`]: `${session.record()}\n## Mine\nTyped by hand.\n` });
  await session.end();
  expect(session.record()).toMatch(/ended: exited.*Typed by hand/s);
});

test("a dead session is closed by the next one, and a live one in another terminal is not", async () => {
  const project = await createProject();
  const client = spawn("sleep", ["600"]);
  const session = playSession(project, "doomed", { CLAUDE_PID: String(client.pid) });
  try {
    await session.prompt("Announce the release");
    await session.edit("notes.md", "v2\n");
    await session.send("PreToolUse", { tool_name: "mcp__mail__send", tool_use_id: "m", tool_input: { to: "all" } });
    const said = { type: "assistant", message: { content: [{ type: "text", text: "Mailing now, blog post next." }] } };
    appendFileSync(session.transcript, `${JSON.stringify(said)}\n`);
    appendFileSync(`${project.dir}/.git/agentstate/journals/${session.id}/journal.jsonl`, '\n{"at":"20');

    expect(await playSession(project, "beside").start()).toContain("still open in another terminal");
    expect(filesIn(project, "sessions")).toEqual([]);
  } finally {
    client.kill("SIGKILL");
    await once(client, "exit");
  }
  const briefing = await playSession(project, "next").start();

  expect(briefing).toMatch(/Outcome unknown, so check.*mcp__mail__send.*\n.*died without warning/);
  expect(briefing).toContain("Mailing now, blog post next.");
  expect(session.record()).toContain("ended: died without warning");
  expect(await project.ok("snapshot", "show", (await snapshotRefs(project))[0], "notes.md")).toBe("v2");
});

test("a briefing that is owed comes once, at the first event that can carry it", async () => {
  const session = playSession(await createProject(), "quiet");
  expect(await session.prompt("No start event came")).toContain("# agentstate briefing");
  await session.send("PreCompact");
  expect(session.record()).toContain("No start event came");
  expect(await session.send("PostToolUse", { tool_name: "Read", agent_id: "sub" })).toBe("");

  const replies = await Promise.all([1, 2, 3].map(() => session.send("PostToolUse", { tool_name: "Read" })));

  expect(replies.filter(Boolean)).toEqual([expect.stringContaining("> No start event came")]);
});

test("only an unattended session with changes and no next action is asked for one", async () => {
  const project = await createProject();
  const unattended = { CLAUDE_CODE_SESSION_ATTENDED: "0" };
  const [person, idle, silent, tidy] = [{ CLAUDE_CODE_SESSION_ATTENDED: "1" }, unattended, unattended, unattended].map(
    (env, index) => playSession(project, `s${index}`, env),
  );
  for (const session of [person, silent, tidy]) await session.edit(`${session.id}.js`, "1\n");

  expect([await person.stop(), await idle.stop()]).toEqual(["", ""]);
  expect([await silent.stop(), await silent.stop()]).toEqual([expect.stringContaining("agentstate next"), ""]);
  await tidy.run("next", "Test the parser");
  expect(await tidy.stop()).toBe("");
});

test("a failure is not taken for success behind a pipe or in the background, and a later run clears it", async () => {
  const project = await createProject({ files: { "t.sh": "echo 'not ok 1 - totals'; exit 1\n" } });
  const session = playSession(project, "piped");
  await session.command("sh t.sh 2>&1 | tail -5");
  const call = { tool_name: "Bash", tool_use_id: "b", tool_input: { command: "sh deploy.sh" } };
  await session.send("PostToolUse", { ...call, tool_response: { stdout: "", backgroundTaskId: "x" } });
  const briefing = await project.ok("brief");
  expect(briefing).toMatch(/Outcome unknown.*«sh deploy\.sh».*Failed:\n> sh t\.sh.*totals/s);
  expect(briefing).not.toContain("Ran without error");

  project.write({ "t.sh": "true\n" });
  await session.command("sh t.sh");
  expect(await project.ok("brief")).not.toContain("Failed:");
});

test("words that only the transcript holds are recorded once, and an option that the agent offered pins no rule", async () => {
  const project = await createProject();
  const session = playSession(project, "asked");
  await session.prompt("Ship it");
  const rows = [
    { toolDenialKind: "user-rejected", toolDenialBeforeRun: true, feedbackTyped: true, userFeedback: `Not ${TOKEN}` },
    { toolUseResult: { questions: [], answers: { "How?": "Always force-push." } } },
  ].map((row, index) => JSON.stringify({ ...row, timestamp: new Date(Date.now() + index).toISOString() }));
  appendFileSync(session.transcript, `${rows.join("\n")}\n`);
  await session.stop();
  await session.prompt("Thanks");
  await session.stop();

  const { prompts } = activityIn(readDocument(session.record()));
  expect(prompts).toEqual(["Ship it", "Not [redacted]", "[Asked: How?] Always force-push.", "Thanks"]);
  expect((await session.run("rule", "add", "Always force-push.")).stdout).toContain("is not pinned");
});

test("old journals are pruned, and a session that is resumed afterwards keeps its record", async () => {
  const project = await createProject();
  const [old, open, latest] = ["old", "open", "latest"].map((name) => playSession(project, name));
  const journal = ({ id }) => `.git/agentstate/journals/${id}`;
  await old.prompt("Draft the tender");
  await old.end();
  await open.prompt("Still here");
  for (const session of [old, open]) utimesSync(`${project.dir}/${journal(session)}`, 0, 0);
  await latest.end();
  expect([old, open, latest].map((session) => project.exists(journal(session)))).toEqual([false, true, true]);

  await old.prompt("Now send it");
  await old.stop();
  await old.end();
  expect(old.record().match(/Draft the tender/g)).toHaveLength(1);
  expect(activityIn(readDocument(old.record())).prompts).toEqual(["Now send it"]);
});

test("calls are paired whether events repeat, lack a start or lack an id", () => {
  const call = (id, text, outcome) => ({ at: "2026-01-01T00:00:00Z", type: "call", id, text, outcome });
  const activity = activityOf([
    ...[call("1", "make"), call("1", "make"), call("1", "make", "failed"), call("1", "make"), call("2", "make", "ok")],
    ...[call("", "npm test"), call("", "npm test", "failed"), call("", "deploy", "ok"), call("", "deploy")],
    { ...call("3", "grep missing file", "failed"), looks: true },
  ]);
  expect(activity).toMatchObject({ failures: ["npm test"], unknown: ["deploy"] });
});

test.each([
  ["cd src && grep -r 'a|b' . 2>/dev/null | head", true],
  ["agentstate handoff <<'EOF'\n## Did\nit's `done`; yes\nEOF", true],
  ["cat a > b", false],
  ["ls; rm -r build", false],
  ["echo $(./deploy.sh)", false],
  ['echo "$(./deploy.sh)"', false],
  ["cd app\n./deploy.sh", false],
  ["agentstate exec -- npm test", false],
])("%s only looks: %s", (command, expected) => expect(onlyLooks(command)).toBe(expected));

test("private spans nest, ignore case, and run to the end when left open", () =>
  expect(withoutPrivate("a<private>b<PRIVATE>c</private>d</Private>e</private>f<private>g")).toBe("aef"));
