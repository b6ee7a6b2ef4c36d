import { readdirSync } from "node:fs";
import { sessionId } from "../../src/agents/presence.ts";

let calls = 0;

/** Plays a Claude Code session by sending its hooks what the client would. */
export function playSession(project, name, env = {}) {
  const transcript = `${project.sandbox.root}/${name}.jsonl`;
  const environment = { CLAUDE_CODE_SESSION_ID: name, CLAUDE_PID: String(process.pid), ...env };
  const send = async (event, fields = {}) => {
    const input = JSON.stringify({ session_id: name, cwd: project.dir, transcript_path: transcript, ...fields });
    const stdout = await project.ok("hook", "claude", event, { input, env: environment });
    const reply = stdout ? JSON.parse(stdout) : {};
    return reply.hookSpecificOutput?.additionalContext ?? reply.reason ?? "";
  };
  const id = sessionId(name);
  return {
    id,
    transcript,
    send,
    start: (source = "startup") => send("SessionStart", { source }),
    prompt: (prompt) => send("UserPromptSubmit", { prompt }),
    stop: (words = "") => send("Stop", { last_assistant_message: words }),
    end: () => send("SessionEnd", { reason: "prompt_input_exit" }),
    edit(path, content) {
      project.write({ [path]: content });
      return send("PostToolUse", { tool_name: "Write", tool_input: { file_path: `${project.dir}/${path}` } });
    },
    /** Really runs the command, between its two events. */
    async command(command) {
      const call = { tool_name: "Bash", tool_use_id: `call-${++calls}`, tool_input: { command } };
      await send("PreToolUse", call);
      const { code, stdout } = await project.sh(command, { env: environment });
      return code
        ? send("PostToolUseFailure", { ...call, error: stdout })
        : send("PostToolUse", { ...call, tool_response: { stdout } });
    },
    run: (...args) => project.run(...args, { env: environment }),
    record: () => project.read(`.agentstate/sessions/${id}.md`),
  };
}

export const filesIn = (project, folder) =>
  project.exists(`.agentstate/${folder}`) ? readdirSync(`${project.dir}/.agentstate/${folder}`) : [];

/** The oldest first. */
export const snapshotRefs = async (project) =>
  (await project.json("snapshot", "list", "--limit", "1000")).snapshots.map(({ ref }) => ref).reverse();

export const TOKEN = `ghp_${"a1B2".repeat(9)}`;
