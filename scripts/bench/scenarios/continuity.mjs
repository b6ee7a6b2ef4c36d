import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { timed } from "../measure.mjs";

const group = "sessions";

const hook = (project, event, session_id, fields) => project.hook(event, { session_id, ...fields });

const toolCall = (project, round) => ({
  tool_name: "Bash",
  tool_use_id: `call-${round}`,
  tool_input: { command: `npm test -- ${project.random.words(2)}` },
  tool_response: { stdout: project.random.words(200) },
  context_window: { context_window_size: 1_000_000 },
});

const afterToolCall = (megabytes) => {
  const transcript = (project) => join(project.root, `transcript-${megabytes}.jsonl`);
  const session = `tools-${megabytes}`;
  return {
    name: `hook after a tool call, ${megabytes} MB transcript`,
    goal: { 1000: 1.3, 10000: 1.3 },
    group,
    setUp(project) {
      const message = { usage: { input_tokens: 90_000 }, content: [{ type: "text", text: project.random.words(300) }] };
      const rows = `${JSON.stringify({ type: "assistant", message })}\n`.repeat(100);
      writeFileSync(transcript(project), rows);
      while (statSync(transcript(project)).size < megabytes * 2 ** 20) appendFileSync(transcript(project), rows);
      timed(project, hook(project, "SessionStart", session));
    },
    call: (project, round) =>
      hook(project, "PostToolUse", session, { ...toolCall(project, round), transcript_path: transcript(project) }),
  };
};

function playSession(project, session) {
  const { words } = project.random;
  const send = (event, fields) => timed(project, hook(project, event, session, fields));
  send("SessionStart");
  send("UserPromptSubmit", { prompt: words(60) });
  send("PostToolUse", { tool_name: "Edit", tool_input: { file_path: "src/part0/file0.js" } });
  send("PostToolUseFailure", { ...toolCall(project, 0), error: words(80) });
  const handoff = project.command("handoff", "--did", words(30), "--next", words(20));
  timed(project, { ...handoff, env: { CLAUDE_CODE_SESSION_ID: session } });
  send("Stop", { last_assistant_message: words(80) });
  send("SessionEnd");
}

/** Plays five sessions. Any more are copies of those, a year older. */
function haveSessions(project, count) {
  const names = (folder) => readdirSync(join(project.dir, ".agentstate", folder));
  for (let session = 0; session < 5 && !project.hasSessions; session++) playSession(project, `past-${session}`);
  project.hasSessions = true;
  for (const folder of ["sessions", "handoffs"]) {
    const played = names(folder);
    for (let copy = played.length; copy < count; copy++) {
      const [name, id] = [project.random.pick(played), project.random.id(folder[0])];
      const text = readFileSync(join(project.dir, ".agentstate", folder, name), "utf8")
        .replace(/^id: .*/m, `id: ${id}`)
        .replace(/(?<=^(?:created|updated): )\d{4}/gm, (year) => year - 1);
      project.write(`.agentstate/${folder}/${id}.md`, text);
    }
  }
  project.run("checkpoint");
}

const atStart = (count) => ({
  name: `briefing at session start, after ${count} sessions`,
  goal: { 1000: 2.2, 10000: 4.5 },
  group,
  setUp: (project) => haveSessions(project, count),
  call(project, round) {
    rmSync(join(project.dir, ".git/agentstate/open-sessions"), { recursive: true, force: true });
    return hook(project, "SessionStart", `start-${count}-${round}`);
  },
});

export default [
  afterToolCall(1),
  afterToolCall(100),
  atStart(5),
  atStart(500),
  ...["PreToolUse", "UserPromptSubmit", "PreCompact", "SessionEnd"].map((event) => ({
    name: `hook at ${event}`,
    group,
    call(project, round) {
      const session = `${event}-${round}`;
      timed(project, hook(project, "SessionStart", session));
      timed(project, hook(project, "PostToolUse", session, toolCall(project, round)));
      return hook(project, event, session, { ...toolCall(project, round), prompt: project.random.words(20) });
    },
  })),
  {
    name: "handoff",
    goal: { 1000: 4, 10000: 8 },
    group,
    call: (project) =>
      project.command("handoff", "--did", project.random.words(20), "--next", project.random.words(12)),
  },
  {
    name: "handoff, with uncommitted work",
    group,
    call(project, round) {
      project.write(`src/part${round}/file${round}.js`, project.random.words(30));
      return project.command("handoff", "--did", project.random.words(20), "--next", project.random.words(12));
    },
  },
  {
    name: "stop hook, project of 20,000 files",
    goal: { 1000: 6, 10000: 10 },
    group: "stopping",
    files: 20_000,
    setUp: (project) => timed(project, hook(project, "SessionStart", "stopping")),
    call(project, round) {
      timed(project, hook(project, "UserPromptSubmit", "stopping", { prompt: project.random.words(30) }));
      project.write(`src/part${round}/file${round}.js`, project.random.words(30));
      project.write(`src/new${round}.js`, project.random.words(30));
      timed(project, hook(project, "PostToolUse", "stopping", toolCall(project, round)));
      return hook(project, "Stop", "stopping", { last_assistant_message: project.random.words(60) });
    },
  },
];
