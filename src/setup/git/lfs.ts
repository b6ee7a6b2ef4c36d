// With a git older than 2.54, agentstate and Git LFS want the same four hook files. LFS installs nothing over a hook
// that it does not recognise, and without its pre-push hook a push uploads no content.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Placement } from "../../agents/install.ts";
import { findProgram, readIfPresent } from "../../system/files.ts";

const LFS_EVENTS = ["pre-push", "post-checkout", "post-commit", "post-merge"];

/** LFS judges a hook by its first 1,024 bytes, trimmed. It accepts its own script there, and replaces a blank. */
const PADDING = " ".repeat(1024);

const LFS_SCRIPT = /^#!\/bin\/sh\n(?:command -v git-lfs .*\n)?git lfs [a-z-]+ "\$@"$/;

const UPLOAD_LINE =
  '[ ! -d "$(git rev-parse --git-common-dir)/lfs/objects" ] || ! command -v git-lfs >/dev/null || git lfs pre-push "$@" || exit # agentstate';

const withoutOurLines = (script: string): string => script.replace(/^.*# agentstate\b.*\n?/gm, "").trim();

/** Git runs a script that has no `#!` line, except on Windows. pre-commit, which adopts the hooks it finds, does not. */
const canLeaveStartBlank = (root: string): boolean =>
  process.platform !== "win32" && !existsSync(join(root, ".pre-commit-config.yaml"));

/** Where `command` goes so that LFS works as it would alone. Gives nothing for a hook that is the person's own. */
export function placeBesideLfs(root: string, path: string, command: string): Placement | undefined {
  const event = basename(path);
  if (!LFS_EVENTS.includes(event)) return undefined;
  const others = withoutOurLines(readIfPresent(path) ?? "");
  const isFree = others === "" || others === "#!/bin/sh";
  if (LFS_SCRIPT.test(others) || (isFree && findProgram("git-lfs") && canLeaveStartBlank(root))) {
    const lines = [
      PADDING,
      "# agentstate: the spaces above let Git LFS manage this file. Put commands of your own at its top.",
      `status=$?; ${command}; (exit $status) # agentstate`,
    ];
    return { path, format: "script-end", lines: lines.join("\n") };
  }
  // LFS will not be able to install its own hook here, so this one uploads for it.
  if (isFree && event === "pre-push")
    return { path, format: "script", lines: `${UPLOAD_LINE}\n${command} # agentstate` };
  return undefined;
}
