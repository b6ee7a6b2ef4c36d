const TASK_COMMANDS = [
  "list",
  "ready",
  "graph",
  "show",
  "add",
  "edit",
  "start",
  "done",
  "block",
  "drop",
  "assign",
  "repeat",
];

/**
 * Beginnings of the commands that an agent may run without asking. They read or record state. None runs a program,
 * reads a file outside the project, approves something, restores or syncs. The only settings among them are `context`'s.
 */
export const SAFE_COMMANDS: string[] = [
  ...["status", "brief", "next", "progress", "decide", "decisions", "handoff", "checkpoint", "context", "refresh"],
  ...TASK_COMMANDS.map((name) => `task ${name}`),
  ...[
    "note add",
    "note list",
    "note show",
    "note edit",
    "search",
    "show",
    "artifact save",
    "artifact show",
    "artifact list",
    "rule add",
    "rule list",
  ],
  ...["seats", "send", "messages", "log", "diff", "why"],
].map((command) => `agentstate ${command}`);
