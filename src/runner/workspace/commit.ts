import type { Checkout } from "../../project/repository.ts";
import { carry, changesBetween, copyIntoProject, gitIn, withIndexOf } from "../../project/trees.ts";
import type { State } from "../../records/state.ts";
import { gist } from "../../system/gist.ts";
import { tryGit } from "../../system/git.ts";
import { redact } from "../../system/redact.ts";
import { printable, shellQuote } from "../../system/text.ts";
import { type Baseline, workSnapshot } from "./baseline.ts";

/** The person's own identity, or a stand-in where git knows none. */
export async function commitIdentity({ root }: Checkout): Promise<string[]> {
  const { code } = await tryGit(["var", "GIT_COMMITTER_IDENT"], { cwd: root });
  return code === 0 ? [] : ["-c", "user.name=agentstate", "-c", "user.email=agentstate@localhost"];
}

/** What a commit leaves running is ended with it, so git's own packing would never finish. */
const PACK_IN_FOREGROUND = ["-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false"];

/** A file that stays uncommitted, because the work in it cannot be parted from the person's changes. */
export interface LeftOut {
  path: string;
  /** The commit that the work was built on. */
  head?: string;
  /** What the person is told. */
  text: string;
}

function leaveOut({ head, files, untouchable }: Baseline, path: string): LeftOut {
  const yours = untouchable.includes(path)
    ? ""
    : ` For your version: git show ${shellQuote(`${files.slice(0, 12)}:${path}`)}`;
  return { path, head, text: `${path} is not committed: mixed with your own changes. Commit it yourself.${yours}` };
}

/** Whether the person has since committed the file, or taken the changes out of it. A run's commits name a verdict. */
export async function isDealtWith(project: Checkout, { path, head }: LeftOut): Promise<boolean> {
  const ask = (...args: string[]): Promise<string> => gitIn(project, ["--literal-pathspecs", ...args, "--", path]);
  if (!(await ask("status", "--porcelain", "--untracked-files=all"))) return true;
  const range = ["--ignore-missing", "HEAD", ...(head ? [`^${head}`] : [])];
  return Boolean(await ask("rev-list", "-1", "--invert-grep", "--grep=^Verdict: ", ...range));
}

interface Committed {
  /** What the project's hooks said, where they refused the commit. */
  refusal?: string;
  leftOut: LeftOut[];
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
  const leftOut = [...conflicts, ...changed.filter(isPersons)].map((path) => leaveOut(base, path));
  if (tree === base.committed) return { leftOut };
  await copyIntoProject(project, tree);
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
