import { createProject } from "../support/sandbox.ts";

export const newProject = (files) => createProject({ init: ["--agent", "claude"], files });

export const stateHead = (project) => project.stateGit("rev-parse", "HEAD");

/** A session as Claude Code's hooks report it. `run` is a command that its agent types. */
export async function startSession(project, name, prompt) {
  const env = { CLAUDECODE: "1", CLAUDE_CODE_SESSION_ID: name };
  const hook = (event, fields) => {
    const input = JSON.stringify({ session_id: name, cwd: project.dir, hook_event_name: event, ...fields });
    return project.ok("hook", "claude", event, { input, env });
  };
  const briefing = JSON.parse(await hook("SessionStart", { source: "startup" })).hookSpecificOutput.additionalContext;
  await hook("UserPromptSubmit", { prompt });
  return {
    briefing,
    env,
    run: (...args) => project.json(...args, { env }),
    async write(path, content) {
      project.write({ [path]: content });
      await hook("PostToolUse", { tool_name: "Write", tool_input: { file_path: `${project.dir}/${path}` } });
    },
    async end() {
      await hook("SessionEnd", { reason: "other" });
      return (await project.json("log", "--kind", "session"))[0].id;
    },
  };
}
