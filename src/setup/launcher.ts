// The script through which every hook reaches agentstate, and the copy of agentstate that it runs. Hooks run outside a
// client's sandbox, so both lie in the user's home: a sandboxed agent can write to the project, packages included.
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { RUN_LAUNCHER } from "../agents/install.ts";
import { filesUnder } from "../store/folder.ts";
import type { Location } from "../store/location.ts";
import { findProgram, ifPresent, replaceFile } from "../system/files.ts";
import { buildStamp, packageRoot } from "../system/package.ts";
import { shellQuote } from "../system/text.ts";
import {
  hookedMarker,
  launcherFile,
  launcherFolder,
  projectEntry,
  projectsFolder,
  stampIn,
  stampLine,
} from "./launcher-files.ts";
import { isInside } from "./placing/plan.ts";

/** How long a replaced copy stays, for the runs and MCP servers that were started from it. */
const KEEP_REPLACED_MS = 30 * 24 * 3600 * 1000;

export const binFolder = (): string => join(launcherFolder(), "bin");
const versionsFolder = (): string => join(launcherFolder(), "versions");
const copyFolder = (stamp: string): string => join(versionsFolder(), stamp);
const warnedFile = (): string => join(launcherFolder(), "warned");

const isInProject = ({ project, folder }: Location, path: string): boolean =>
  [project.root, project.commonDir, dirname(folder)].some((root) => isInside(realpathSync(root), path));

/** What starts agentstate from a client's settings. npx's cache comes and goes, and an agent can write to the project. */
export function startCommand(location: Location): string {
  const onPath = findProgram("agentstate");
  const lasts = onPath && !/[/\\](_npx|dlx(-\w+)?|bunx-[^/\\]*)[/\\]/.test(onPath) && !isInProject(location, onPath);
  return lasts ? "agentstate" : join(binFolder(), "agentstate");
}

/** Sets `$node` and `$program`, using only the shell's own commands. */
const findRuntime = (location: Location): string => `node=${shellQuote(
  isInProject(location, process.execPath) ? "" : process.execPath,
)}
[ -x "$node" ] || if command -v node >/dev/null 2>&1; then node=node; else
  node=
  for other in /usr/bin/node /usr/local/bin/node /opt/homebrew/bin/node "\${HOME-}"/.volta/bin/node \\
    "\${HOME-}"/.nvm/versions/node/v[2-9]*/bin/node "\${HOME-}"/.local/share/*/installs/node*/*/bin/node \\
    "\${HOME-}"/.local/share/fnm/node-versions/*/installation/bin/node; do
    [ -x "$other" ] && node=$other
  done
fi
program=${shellQuote(join(copyFolder(buildStamp()), "dist", "agentstate.cjs"))}
command -v git >/dev/null 2>&1 || export PATH="$PATH":${shellQuote(dirname(findProgram("git") ?? "/usr/bin/git"))}`;

/** Walks up from `$d` to a checkout whose state is hooked and is this user's. `$g` is then its git directory. */
const FIND_PROJECT = `while :; do
  [ "$d" != "\${d%/*}" ] || exit 0
  g="$d/.git"
  [ -f "$g" ] && read -r h g <"$g"
  case "$g" in /* | ?:*) ;; *) g="$d/$g" ;; esac
  h="$g/agentstate"
  [ -f "$g/commondir" ] && h="$g/../../agentstate"
  [ -f "$h/hook" ] && break
  d="\${d%/*}"
done
[ -O "$h" ] || exit 0`;

/** `hookCommand` reads this into its own shell. */
const hookScript = (location: Location): string => `${stampLine()}
[ "\${AGENTSTATE-}" = off ] && exit 0
${FIND_PROJECT}
if [ "$1" = git ] && [ -z "\${AGENTSTATE_PROBE-}" ]; then
  case $2:\${3-} in
    # A rebase is followed once, at its end, unless it has stopped for the person to commit.
    post-commit:*) [ -d "$g/rebase-merge" ] && [ ! -f "$g/rebase-merge/amend" ] && exit 0 ;;
    post-applypatch:*) [ -f "$g/rebase-apply/rebasing" ] && exit 0 ;;
    # post-commit sees an amend, and only a new worktree has no earlier HEAD.
    post-rewrite:amend | post-checkout:*[!0]*) exit 0 ;;
  esac
fi
# Node takes longer to load these than the hook takes to run, and no hook around a tool call uses the network.
case $2 in *Tool*) unset NODE_EXTRA_CA_CERTS ;; esac
${findRuntime(location)}
export AGENTSTATE_PROJECT="$d"
[ -n "$node" ] && [ -f "$program" ] && exec "$node" "$program" hook "$@"
warned=${shellQuote(warnedFile())}
[ -f "$warned" ] || { echo 'agentstate: hooks cannot start. Run \`agentstate doctor --fix\`.' >&2; true >"$warned"; }
exit 0
`;

const binScript = (location: Location): string => `#!/bin/sh
${stampLine()}
${findRuntime(location)}
exec "\${node:-node}" "$program" "$@"
`;

const packageFiles = (): string[] => [
  "package.json",
  join("dist", "agentstate.cjs"),
  ...[join("dist", "bundles"), "state-template"].flatMap((folder) =>
    filesUnder(join(packageRoot, folder)).map((path) => join(folder, path)),
  ),
];

const copyIsWhole = (): boolean => packageFiles().every((path) => existsSync(join(copyFolder(buildStamp()), path)));

/** Each file takes its name whole, so several projects can make the same copy at once. */
function copyPackage(): void {
  mkdirSync(versionsFolder(), { recursive: true, mode: 0o700 });
  for (const path of packageFiles())
    replaceFile(join(copyFolder(buildStamp()), path), readFileSync(join(packageRoot, path)), { mode: 0o600 });
}

function removeOldCopies(replacedStamp: string | undefined): void {
  const now = new Date();
  for (const stamp of readdirSync(versionsFolder())) {
    const folder = copyFolder(stamp);
    if (stamp === replacedStamp || stamp === buildStamp()) utimesSync(folder, now, now);
    else if (now.getTime() - statSync(folder).mtimeMs > KEEP_REPLACED_MS)
      rmSync(folder, { recursive: true, force: true });
  }
}

export const launcherIsCurrent = (location: Location): boolean =>
  [hookedMarker(location), launcherFile()].every((file) => stampIn(file) === buildStamp()) &&
  existsSync(join(binFolder(), "agentstate")) &&
  copyIsWhole();

/** Makes the hooks of all the user's projects run this build. */
export function installUserLauncher(location: Location): void {
  const replacedStamp = stampIn(launcherFile());
  if (!copyIsWhole()) copyPackage();
  replaceFile(join(binFolder(), "agentstate"), binScript(location), { mode: 0o700 });
  replaceFile(launcherFile(), hookScript(location), { mode: 0o600 });
  rmSync(warnedFile(), { force: true });
  removeOldCopies(replacedStamp);
}

/** Lets the launcher serve this project. */
export function markProjectHooked(location: Location): void {
  replaceFile(projectEntry(location), `${location.history}\n`);
  // No hook of this version runs the marker. Sessions and plugins that still have the hooks of 0.1.0 do.
  replaceFile(hookedMarker(location), `${stampLine()}\n${RUN_LAUNCHER}\nexit 0\n`);
  // That version kept its launcher's files in the history.
  for (const name of ["hook-warned", "runtime"]) rmSync(join(location.history, name), { recursive: true, force: true });
  const oldCommand = join(location.history, "bin", "agentstate");
  // An open session may have this folder on its PATH.
  if (existsSync(oldCommand)) copyFileSync(join(binFolder(), "agentstate"), oldCommand);
}

export function installLauncher(location: Location): void {
  installUserLauncher(location);
  markProjectHooked(location);
}

export function removeLauncher(location: Location): void {
  for (const name of ["hook", "hook-warned", "bin", "runtime"])
    rmSync(join(location.history, name), { recursive: true, force: true });
  rmSync(projectEntry(location), { force: true });
  if (ifPresent(() => readdirSync(projectsFolder()))?.length !== 0) return;
  for (const path of [launcherFile(), warnedFile(), binFolder(), versionsFolder(), projectsFolder()])
    rmSync(path, { recursive: true, force: true });
}
