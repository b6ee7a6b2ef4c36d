import type { Checkout } from "../../project/repository.ts";
import { carry, changesBetween, withIndexOf } from "../../project/trees.ts";
import type { State } from "../../records/state.ts";
import { gist } from "../../system/gist.ts";
import { tryGit } from "../../system/git.ts";
import { redact } from "../../system/redact.ts";
import { printable } from "../../system/text.ts";
import { type Baseline, workSnapshot } from "./baseline.ts";

/** The person's own identity, or a stand-in where git knows none. */
export async function commitIdentity({ root }: Checkout): Promise<string[]> {
  const { code } = await tryGit(["var", "GIT_COMMITTER_IDENT"], { cwd: root });
  return code === 0 ? [] : ["-c", "user.name=agentstate", "-c", "user.email=agentstate@localhost"];
}

/** What a commit leaves running is ended with it, so git's own packing would never finish. */
const PACK_IN_FOREGROUND = ["-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"];

interface Committed {
  /** What the project's hooks said, where they refused the commit. */
  refusal?: string;
  /** Files that stay uncommitted, because the work in them cannot be parted from the person's changes. */
  leftOut: string[];
}

/** Commits the task's work and nothing else, through the project's own hooks. The index is left to `followHead`. */
export async function commitWork(
  state: State,
  base: Baseline,
  message: string,
  signal: AbortSignal,
): Promise<Committed> {
  const { project } = state;
  const now = await workSnapshot(state, base);
  const changed = [...(await changesBetween(project, base.files, now.tree)).keys()];
  const isPersons = (path: string): boolean => base.untouchable.includes(path);
  const only = changed.filter((path) => !isPersons(path));
  const { tree, conflicts } = await carry(project, {
    from: base.files,
    to: now.tree,
    onto: base.committed,
    only: only.length < changed.length ? only : undefined,
  });
  const leftOut = [...conflicts, ...changed.filter(isPersons)];
  if (tree === base.committed) return { leftOut };
  const identity = await commitIdentity(project);
  const { code, stdout, stderr } = await withIndexOf(project, tree, (env) =>
    tryGit([...identity, ...PACK_IN_FOREGROUND, "commit", "--quiet", "--cleanup=whitespace", "--file=-"], {
      cwd: project.root,
      // agentstate's own hook links the commit to its task.
      env: { ...env, AGENTSTATE: process.env.AGENTSTATE, AGENTSTATE_SEAT: state.seat },
      input: redact(printable(message)),
      signal,
    }),
  );
  return {
    leftOut,
    refusal: code === 0 ? undefined : gist(`${stdout}\n${stderr}`) || `git commit exited with ${code}`,
  };
}
