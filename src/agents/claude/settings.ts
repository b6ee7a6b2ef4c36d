import { join } from "node:path";

/** The only settings file that Claude Code also loads from a subfolder and from its own worktrees. */
export const SETTINGS = ".claude/settings.local.json";

/** The user's, then the project's, then the local file, each overriding the last. */
export function settingsFiles(root: string): string[] {
  const { CLAUDE_CONFIG_DIR, HOME, USERPROFILE } = process.env;
  const user = CLAUDE_CONFIG_DIR || join(HOME ?? USERPROFILE ?? "", ".claude");
  return [join(user, "settings.json"), join(root, ".claude", "settings.json"), join(root, SETTINGS)];
}
