// The scripts beside the history through which hooks reach agentstate, and the copy of it that they can fall back on.
import { copyFileSync, existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { filesUnder } from "../store/folder.ts";
import type { Location } from "../store/location.ts";
import { findProgram, readIfPresent, replaceFile } from "../system/files.ts";
import { checksum, randomToken } from "../system/ids.ts";
import { executable, packageRoot } from "../system/package.ts";
import { shellQuote } from "../system/text.ts";
import { isInside } from "./placing/plan.ts";

export const binFolder = ({ history }: Location): string => join(history, "bin");
const runtimeFolder = ({ history }: Location): string => join(history, "runtime");

/** Hooks follow such a package through its upgrades. npx's cache comes and goes, and an agent can write to the project. */
const packageLasts = ({ project, folder }: Location): boolean =>
  !/[/\\](_npx|dlx(-\w+)?|bunx-[^/\\]*)[/\\]/.test(packageRoot) &&
  ![project.root, project.commonDir, dirname(folder)].some((root) => isInside(realpathSync(root), packageRoot));

/** What starts agentstate from a client's settings. */
export const startCommand = (location: Location): string =>
  packageLasts(location) && findProgram("agentstate") ? "agentstate" : join(binFolder(location), "agentstate");

/** Sets `$node` and `$program`, using only the shell's own commands. */
const findRuntime = (location: Location): string => `node=${shellQuote(process.execPath)}
[ -x "$node" ] || if command -v node >/dev/null 2>&1; then node=node; else
  node=
  for other in /usr/bin/node /usr/local/bin/node /opt/homebrew/bin/node "\${HOME-}"/.volta/bin/node \\
    "\${HOME-}"/.nvm/versions/node/v[2-9]*/bin/node "\${HOME-}"/.local/share/*/installs/node*/*/bin/node \\
    "\${HOME-}"/.local/share/fnm/node-versions/*/installation/bin/node; do
    [ -x "$other" ] && node=$other
  done
fi
program=${shellQuote(packageLasts(location) ? executable : "")}
[ -f "$program" ] || program=$h/runtime/dist/agentstate.cjs
command -v git >/dev/null 2>&1 || export PATH="$PATH":${shellQuote(dirname(findProgram("git") ?? "/usr/bin/git"))}`;

/** `hookCommand` reads this into its own shell. */
const hookScript = (location: Location): string => `# Written by \`agentstate init\`.
[ "\${AGENTSTATE-}" = off ] && exit 0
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
[ -f "$h/hook-warned" ] || { echo 'agentstate: hooks cannot start. Run \`agentstate doctor --fix\`.' >&2; true >"$h/hook-warned"; }
exit 0
`;

const binScript = (location: Location): string => `#!/bin/sh
# Written by \`agentstate init\`.
h=\${0%/*}/..
${findRuntime(location)}
exec "\${node:-node}" "$program" "$@"
`;

const runtimeFiles = (): string[] => [
  "package.json",
  join("dist", "agentstate.cjs"),
  ...[join("dist", "bundles"), "state-template"].flatMap((folder) =>
    filesUnder(join(packageRoot, folder)).map((path) => join(folder, path)),
  ),
];

/** The executable holds a digest of every bundle, so they need not be read. */
const runtimeStamp = (): string =>
  checksum(
    runtimeFiles()
      .filter((path) => !path.includes("bundles"))
      .map((path) => readFileSync(join(packageRoot, path), "utf8"))
      .join(),
  );

function copyRuntime(folder: string): void {
  const staging = `${folder}.${randomToken(8)}`;
  for (const path of runtimeFiles()) {
    mkdirSync(dirname(join(staging, path)), { recursive: true });
    copyFileSync(join(packageRoot, path), join(staging, path));
  }
  replaceFile(join(staging, "stamp"), runtimeStamp());
  rmSync(folder, { recursive: true, force: true });
  renameSync(staging, folder);
}

const runtimeIsCurrent = (location: Location): boolean =>
  readIfPresent(join(runtimeFolder(location), "stamp")) === runtimeStamp() &&
  runtimeFiles().every((path) => existsSync(join(runtimeFolder(location), path)));

export const launcherIsCurrent = (location: Location): boolean =>
  existsSync(join(location.history, "hook")) &&
  existsSync(join(binFolder(location), "agentstate")) &&
  runtimeIsCurrent(location);

export function installLauncher(location: Location): void {
  if (!runtimeIsCurrent(location)) copyRuntime(runtimeFolder(location));
  replaceFile(join(location.history, "hook"), hookScript(location));
  replaceFile(join(binFolder(location), "agentstate"), binScript(location), { mode: 0o777 });
  rmSync(join(location.history, "hook-warned"), { force: true });
}

export function removeLauncher({ history }: Location): void {
  for (const name of ["hook", "hook-warned", "bin", "runtime"])
    rmSync(join(history, name), { recursive: true, force: true });
}
