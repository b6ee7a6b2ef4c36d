/** One thing in a JSON or TOML file: a value, set unless the file has its own, or items that a list must hold. */
export type ConfigEntry = { at: string[]; value: unknown } | { at: string[]; items: unknown[] };

/** What agentstate needs in one file. `path` is from the checkout's root. All else in the file stays as it is. */
export type Placement = { path: string } & (
  | { format: "json" | "jsonc" | "toml"; entries: ConfigEntry[] }
  /** Added at the end of a text file, or in a `script` just below its `#!` line. A `wrapper` calls the file that was there. */
  | { format: "text" | "script" | "wrapper"; lines: string }
  /** A file of agentstate's own. One that the person wrote or changed is left alone. */
  | { format: "whole"; text: string }
);

interface InstallContext {
  /** The checkout that is being set up. Each worktree is set up by itself. */
  root: string;
  /** The absolute path of `.agentstate/`. */
  folder: string;
  /** Beginnings of the commands that an agent may run without asking, such as "agentstate task list". */
  safeCommands: string[];
  /** How to start the MCP server, where the person asked for it. */
  mcp?: { command: string; args: string[] };
}

/** How a client is set up. Shared code installs, checks and removes it. */
export interface Install {
  files(context: InstallContext): Placement[];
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
 * A hook's command, for `sh`. It holds no path and no version, so moves and upgrades do not change it. It finds the
 * launcher above the folder `from` without starting a process, and does nothing where there is none.
 * The launcher reads `$d` (the checkout), `$g` (its git directory) and `$h` (the history).
 */
export const hookCommand = (client: string, event: string, from = "$PWD"): string =>
  [
    `set -- ${client} ${event}`,
    `d="${from}"`,
    `while [ "$d" != "\${d%/*}" ]`,
    `do g="$d/.git"`,
    `[ -f "$g" ] && read -r h g <"$g"`,
    `case "$g" in /*|?:*) ;; *) g="$d/$g";; esac`,
    `h="$g/agentstate"`,
    `[ -f "$g/commondir" ] && h="$g/../../agentstate"`,
    `[ -f "$h/hook" ] && . "$h/hook"`,
    `d="\${d%/*}"`,
    "done",
  ].join("; ");
