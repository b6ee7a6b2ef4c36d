import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { commitLinks } from "../../src/records/commit-link.ts";
import { openState } from "../../src/records/state.ts";

export const SETTINGS = ".claude/settings.local.json";

export const linksIn = async (project) => commitLinks(await openState(project.dir));

export const linkedSubjects = async (project) => (await linksIn(project)).map(({ subject }) => subject);

/** Runs an installed hook the way Claude Code does. */
export function fireHook(project, event, { env, cwd = project.dir, settings = project.read(SETTINGS) } = {}) {
  const { command } = JSON.parse(settings).hooks[event].at(-1).hooks[0];
  const input = JSON.stringify({ session_id: "one", cwd, source: "startup" });
  return project.sandbox.exec("/bin/sh", ["-c", command], { cwd, input, env: { CLAUDE_PROJECT_DIR: cwd, ...env } });
}

/** The mode and content of everything in a project but git's own data and, unless asked for, the state. */
export function everythingIn({ dir }, { state = false } = {}) {
  const paths = readdirSync(dir, { recursive: true })
    .filter((path) => !/^\.git\/(objects|logs|refs|index|COMMIT_EDITMSG|ORIG_HEAD)/.test(path))
    .filter((path) => state || !/^(\.agentstate|\.git\/(agentstate|info\/exclude))/.test(path));
  return Object.fromEntries(
    paths.map((path) => {
      const [file, stats] = [join(dir, path), lstatSync(join(dir, path))];
      const content = stats.isFile() ? readFileSync(file, "latin1") : stats.isSymbolicLink() ? readlinkSync(file) : "";
      return [path, `${stats.mode.toString(8)} ${content}`];
    }),
  );
}

/** Makes git claim to be older than hooks in config, so that the hooks folder is used whatever git is installed. */
export async function pretendOldGit(sandbox) {
  const git = readlinkSync(join(sandbox.bin, "git"));
  const script = `#!/bin/sh\n[ "$1" = --version ] && echo "git version 2.39.5" && exit\nexec '${git}' "$@"\n`;
  await sandbox.exec("sh", ["-c", 'rm "$0"; cat >"$0"; chmod +x "$0"', join(sandbox.bin, "git")], { input: script });
  return sandbox;
}
