// Written by `agentstate init`. opencode has no command hooks, so this plugin calls them, with Claude Code's fields.
export async function Agentstate({ client, directory }) {
  const { execFile } = await import("node:child_process");
  const { writeSync } = await import("node:fs");

  const HOOK_COMMAND = "{{command}}";
  const MCP_COMMAND = "{{server}}";
  const LONGEST_BACKOFF_MS = 120_000;
  const ATTENDED = !process.argv.includes("run");

  const sessions = new Map();
  const parents = new Map();
  let queue = Promise.resolve();

  const session = (id) => sessions.get(id) ?? sessions.set(id, {}).get(id);
  const topmost = (id) => (parents.has(id) ? topmost(parents.get(id)) : id);

  /** Hooks run one after another, in the order of their events. One that fails says nothing. */
  function hook(name, id, fields) {
    const { tokens, window } = session(id);
    const who = { session_id: topmost(id), agent_id: parents.has(id) ? id : undefined };
    const input = JSON.stringify({ ...who, cwd: directory, attended: ATTENDED, tokens, window, ...fields });
    const call = (done) =>
      execFile("sh", ["-c", HOOK_COMMAND, "sh", name], { cwd: directory, windowsHide: true }, (_, out) => done(out))
        .stdin.on("error", () => {})
        .end(input);
    queue = queue
      .then(() => new Promise(call))
      .then(JSON.parse)
      .catch(() => ({}));
    return queue;
  }

  function start(id, source) {
    Object.assign(session(id), { tokens: undefined, briefing: hook("SessionStart", id, { source }) });
  }

  function endSessions(reason, isEnding) {
    for (const [id, state] of sessions) {
      if (!state.briefing || !isEnding(state)) continue;
      hook("SessionEnd", id, { reason });
      sessions.delete(id);
    }
    return queue;
  }

  /** Idle comes twice after an error, and also after a compaction. */
  async function endTurn(id, name, fields) {
    const state = session(id);
    if (!state.busy) return;
    state.busy = false;
    const { block } = await hook(name, id, { last_assistant_message: state.words, ...fields });
    if (block) await client.session.promptAsync({ path: { id }, body: { parts: [textPart(block)] } });
  }

  const textPart = (text) => ({ type: "text", text, synthetic: true });
  const toolFields = (tool_name, tool_use_id, tool_input) => ({ tool_name, tool_use_id, tool_input });

  const events = {
    "session.created": ({ info }) => {
      if (info.parentID) parents.set(info.id, info.parentID);
      else session(info.id).isNew = true;
    },
    "message.updated": ({ info }) => {
      if (info.tokens?.total && !info.summary) session(info.sessionID).tokens = info.tokens.total;
    },
    "message.part.updated": ({ part: { sessionID, tool, callID, state } }) => {
      if (state?.status !== "error") return;
      hook("PostToolUseFailure", sessionID, { ...toolFields(tool, callID, state.input), error: state.error });
    },
    "session.compacted": ({ sessionID }) => parents.has(sessionID) || start(sessionID, "compact"),
    "session.error": ({ sessionID, error }) =>
      // A full context is compacted, and the turn goes on.
      error?.name === "ContextOverflowError" ||
      endTurn(sessionID, "StopFailure", { error: error?.data?.message ?? error?.name }),
    // opencode would sleep through a usage limit. The runner's worker says when it ends and stops, so another can go on.
    "session.status": async ({ sessionID, status: { type, message, next } }) => {
      if (!process.env.AGENTSTATE_REPORT_LIMITS || type !== "retry" || next - Date.now() < LONGEST_BACKOFF_MS) return;
      writeSync(1, `${JSON.stringify({ type: "usage-limit", resetsAt: next, error: { data: { message } } })}\n`);
      await endTurn(sessionID, "StopFailure", { error: "rate_limit" });
      await client.session.abort({ path: { id: topmost(sessionID) } });
    },
    "session.idle": ({ sessionID }) => endTurn(sessionID, "Stop"),
  };

  return {
    async config(config) {
      if (MCP_COMMAND) config.mcp = { agentstate: { type: "local", command: MCP_COMMAND }, ...config.mcp };
    },
    event: async ({ event }) => events[event.type]?.(event.properties),
    // Event handlers are not waited for, and this is.
    dispose: () => endSessions("exit", () => true),
    async "chat.message"({ sessionID }, { message, parts }) {
      if (parents.has(sessionID)) return;
      const state = session(sessionID);
      if (!state.briefing) {
        const follows = [...sessions.values()].some(({ briefing }) => briefing);
        endSessions("clear", ({ busy }) => !busy);
        start(sessionID, state.isNew ? (follows ? "clear" : "startup") : "resume");
      }
      Object.assign(state, { busy: true, words: "" });
      const typed = parts.filter(({ type, synthetic }) => type === "text" && !synthetic);
      const { context } = await hook("UserPromptSubmit", sessionID, {
        prompt: typed.map(({ text }) => text).join("\n"),
      });
      const id = `${parts.at(-1)?.id ?? "prt_"}z`;
      if (context) parts.push({ ...textPart(context), id, sessionID, messageID: message.id });
    },
    async "experimental.chat.system.transform"({ sessionID, model: { limit } }, { system }) {
      const state = session(sessionID);
      // opencode compacts when there is no longer room for a whole reply.
      state.window = (limit.input ?? limit.context) - Math.min(limit.output, limit.input ? 20_000 : 32_000);
      const { context } = (await state.briefing) ?? {};
      if (context) system.push(context);
    },
    async "experimental.text.complete"({ sessionID }, { text }) {
      if (text.trim()) session(sessionID).words = text;
    },
    async "experimental.session.compacting"({ sessionID }) {
      await hook("PreCompact", sessionID);
    },
    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.AGENTSTATE_SESSION = topmost(sessionID);
    },
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (tool === "bash" || tool.includes("_")) await hook("PreToolUse", sessionID, toolFields(tool, callID, args));
    },
    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const outcome = { output: result.output, exit: result.metadata?.exit };
      const { context } = await hook("PostToolUse", sessionID, { ...toolFields(tool, callID, args), ...outcome });
      // An MCP tool's result is a list.
      if (context && Array.isArray(result.content)) result.content.push({ type: "text", text: context });
      else if (context) result.output += `\n\n${context}`;
    },
  };
}
