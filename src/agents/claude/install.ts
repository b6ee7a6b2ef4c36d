import { homedir } from "node:os";
import { join } from "node:path";
import { readCache } from "../../system/files.ts";
import { type ConfigEntry, hookCommand, type Install, type Placement } from "../install.ts";
import { HAPPENINGS } from "./events.ts";

/** The only settings file that Claude Code also loads from a subfolder and from its own worktrees. */
const SETTINGS = ".claude/settings.local.json";

/** The hooks setting, given the command for each event. */
export const hooksFor = (command: (event: string) => string): Record<string, object[]> =>
  Object.fromEntries(
    Object.keys(HAPPENINGS).map((event) => [
      event,
      [
        {
          // Only a command or an MCP call runs long enough to be caught half done.
          ...(event === "PreToolUse" && { matcher: "^(Bash|PowerShell|mcp__.*)$" }),
          // The default of 1.5 seconds would cut off the last checkpoint.
          hooks: [{ type: "command", command: command(event), ...(event === "SessionEnd" && { timeout: 60 }) }],
        },
      ],
    ]),
  );

function obstacle(root: string): string | undefined {
  const userSettings = join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json");
  const deciding = [join(root, SETTINGS), join(root, ".claude", "settings.json"), userSettings]
    .map((file) => ({ file, off: readCache<{ disableAllHooks?: boolean }>(file)?.disableAllHooks }))
    .find(({ off }) => off !== undefined);
  return deciding?.off ? `${deciding.file} sets disableAllHooks. Remove that, or no hook will run.` : undefined;
}

export const install: Install = {
  files({ safeCommands, mcp }) {
    const hooks = hooksFor((event) => hookCommand("claude", event, `\${CLAUDE_PROJECT_DIR:-$PWD}`));
    const entries: ConfigEntry[] = [
      ...Object.entries(hooks).map(([event, items]) => ({ at: ["hooks", event], items })),
      { at: ["permissions", "allow"], items: safeCommands.map((command) => `Bash(${command}:*)`) },
      ...(mcp ? [{ at: ["enabledMcpjsonServers"], items: ["agentstate"] }] : []),
    ];
    const files: Placement[] = [{ path: SETTINGS, format: "json", entries }];
    if (mcp)
      files.push({ path: ".mcp.json", format: "json", entries: [{ at: ["mcpServers", "agentstate"], value: mcp }] });
    return files;
  },
  skillsFolder: ".claude/skills",
  trustStep: "Start `claude` here, and trust this folder if it asks.",
  obstacle,
  environmentFile: "CLAUDE_ENV_FILE",
};
