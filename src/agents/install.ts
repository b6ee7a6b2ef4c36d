/** One thing in a JSON or TOML file: a value, set unless the file has its own, or items that a list must hold. */
export type ConfigEntry = { at: string[]; value: unknown } | { at: string[]; items: unknown[] };

/** What agentstate needs in one file. `path` is from the checkout's root. All else in the file stays as it is. */
export type Placement = {
  path: string;
  /** What the change is for, where the file's name does not say: "keep the state out of Docker images". */
  purpose?: string;
} & (
  | { format: "json" | "jsonc" | "toml"; entries: ConfigEntry[] }
  /**
   * Lines go at the end of a `text` or a `script-end`, and just below the `#!` line of a `script`. A `wrapper` calls the
   * file that was there.
   */
  | { format: "text" | "script" | "script-end" | "wrapper"; lines: string }
  /** A file of agentstate's own. One that the person wrote or changed is left alone. */
  | { format: "whole"; text: string }
);

export interface InstallContext {
  /** The checkout that is being set up. Each worktree is set up by itself. */
  root: string;
  /** The absolute path of `.agentstate/`. */
  folder: string;
  /** The absolute path of the state's git directory. */
  history: string;
  /** Beginnings of the commands that an agent may run without asking, such as "agentstate task list". */
  safeCommands: string[];
  /** How to start the MCP server, where the person asked for it. */
  mcp?: { command: string; args: string[] };
}

/** How a client is set up. Shared code installs, checks and removes it. */
export interface Install {
  files(context: InstallContext): Placement[];
  /**
   * What keeps the client's sandbox out of the history, where the person has that sandbox on. It is for projects in
   * which the client is not set up: a plugin's hooks and git's still run there.
   */
  sandboxFiles?(context: InstallContext): Placement[];
  /** Where the client loads `<name>/SKILL.md` from. */
  skillsFolder?: string;
  /** What the person must still do before the hooks run, as a sentence. */
  trustStep?: string;
  /** A setting of the person's that keeps the hooks from running, as a sentence with its cure. */
  obstacle?(root: string): string | undefined;
  /** The variable that names a file whose `export` lines reach the agent's shell. */
  environmentFile?: string;
  /** Written from the client's documentation, and never run against it. */
  untested?: true;
}

/**
 * The launcher's folder, from the user's home. No variable can move it, since some clients clear their hooks'
 * environment. It is not under `~/.cache`, which people open to their sandboxes.
 */
export const LAUNCHER_FOLDER = ".local/share/agentstate";

/** Gemini CLI pastes plain variables into its settings unquoted. Written this way, HOME is left to the shell. */
export const RUN_LAUNCHER: string = `h="\${HOME%/}/${LAUNCHER_FOLDER}/hook"; if [ -O "$h" ]; then . "$h"; fi`;

/**
 * A hook's command, for `sh`. It holds no project path and no version, so moves and upgrades do not change it. Nothing
 * in the project decides what it runs: that is always the user's own launcher, which looks for a state above `$d`.
 */
export const hookCommand = (client: string, event: string, from = "$PWD"): string =>
  `set -- ${client} ${event}; d="${from}"; ${RUN_LAUNCHER}`;
