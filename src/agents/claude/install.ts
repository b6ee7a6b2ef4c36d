import { readCache } from "../../system/files.ts";
import { hookEntries, type ListEntry, serverFiles } from "../client-files.ts";
import { type ConfigEntry, hookCommand, type Install, type InstallContext } from "../install.ts";
import { HAPPENINGS } from "./events.ts";
import { SETTINGS, settingsFiles } from "./settings.ts";

/** The search goes by forward slashes, of which a Windows path has none. */
const PROJECT_FOLDER = `\${CLAUDE_PROJECT_DIR:-$PWD}/.`;

/** The hooks, for the settings file and for the plugin. */
export const hooksFor = (...lastWords: string[]): ListEntry[] =>
  hookEntries(
    HAPPENINGS,
    (event) => ({
      command: hookCommand("claude", [event, ...lastWords].join(" "), PROJECT_FOLDER),
      // The default of 1.5 seconds would cut off the last checkpoint.
      ...(event === "SessionEnd" && { timeout: 60 }),
    }),
    // Only a command or an MCP call runs long enough to be caught half done.
    { PreToolUse: "^(Bash|PowerShell|mcp__.*)$" },
  );

function obstacle(root: string): string | undefined {
  const deciding = settingsFiles(root)
    .map((file) => ({ file, off: readCache<{ disableAllHooks?: boolean }>(file)?.disableAllHooks }))
    .findLast(({ off }) => off !== undefined);
  return deciding?.off ? `${deciding.file} sets disableAllHooks. Remove that, or no hook will run.` : undefined;
}

/**
 * The sandbox protects only a few files in the project's git directory. Hooks run outside it, and trust the history's
 * git settings, opt-ins and journals. The paths are absolute because a session in a subfolder or a worktree reads this
 * same file, and starts relative ones from there. The entries do not turn the sandbox on.
 */
const sandboxEntries = ({ folder, history }: InstallContext): ConfigEntry[] => [
  { at: ["sandbox", "filesystem", "allowWrite"], items: [folder] },
  { at: ["sandbox", "filesystem", "denyWrite"], items: [history] },
];

const usesSandbox = (root: string): boolean =>
  settingsFiles(root).some((file) => readCache<{ sandbox?: { enabled?: boolean } }>(file)?.sandbox?.enabled);

export const install: Install = {
  files(context) {
    const { safeCommands, mcp } = context;
    const entries: ConfigEntry[] = [
      ...hooksFor(),
      { at: ["permissions", "allow"], items: safeCommands.map((command) => `Bash(${command}:*)`) },
      ...sandboxEntries(context),
      ...(mcp ? [{ at: ["enabledMcpjsonServers"], items: ["agentstate"] }] : []),
    ];
    return [{ path: SETTINGS, format: "json", entries }, ...serverFiles(".mcp.json", mcp)];
  },
  sandboxFiles: (context) =>
    usesSandbox(context.root) ? [{ path: SETTINGS, format: "json", entries: sandboxEntries(context) }] : [],
  skillsFolder: ".claude/skills",
  trustStep: "Start `claude` here, and trust this folder if it asks.",
  obstacle,
  environmentFile: "CLAUDE_ENV_FILE",
};
