// Tells the commits that were pulled in during a job from its own work. All that this goes by can be forged, so
// `questions/pulled.ts` checks that the work does not lean on what is set aside.
import { carry, gitIn, treeOf } from "../project/trees.ts";
import { commitLinks } from "../records/commit-link.ts";
import { newestFrozen } from "../records/frozen.ts";
import { thisMachine } from "../records/lease.ts";
import type { State } from "../records/state.ts";
import { historyGit } from "../store/history.ts";
import { askGit, tryGit } from "../system/git.ts";
import type { Job } from "./jobs.ts";

export interface Pulled {
  count: number;
  /** The starting code with their changes. */
  tree: string;
}

interface Commit {
  id: string;
  parents: string[];
  /** Its author's name and address. */
  author: string[];
  task: string;
}

/** How the reflog tells of a commit that was made in this clone. */
const MADE_HERE = /^(\w+) (?:commit|cherry-pick|revert|am\b|[^:\n]*\((?:pick|reword|edit|squash|fixup|continue)\))/gm;

type Origin = Pick<Job, "base" | "baseCommit" | "task">;

/** Others' commits between a job's start and `head`. Undefined where there are none, or they cannot be told apart. */
export async function findPulled(state: State, job: Origin, head: string | undefined): Promise<Pulled | undefined> {
  const { base, baseCommit } = job;
  if (!base || !baseCommit || !head || head === baseCommit) return undefined;
  const { project } = state;
  const published = await publishedBetween(state, baseCommit, head);
  if (published.length === 0 || (await wasDoneElsewhere(state, job))) return undefined;
  const isOwn = await ownership(state, job);

  // The newest commits of others bring all that is beneath them, from which the job's own are taken out again.
  const beneath = new Set<string>();
  const [tips, own]: [string[], Commit[]] = [[], []];
  for (const commit of published) {
    if (isOwn(commit) && !beneath.has(commit.id)) continue;
    if (!beneath.has(commit.id)) tips.push(commit.id);
    if (isOwn(commit) && commit.parents.length === 1) own.push(commit);
    for (const parent of commit.parents) beneath.add(parent);
  }
  const steps: { from: string; to: string }[] = [];
  for (const [index, to] of tips.entries()) {
    const from = await askGit(["merge-base", to, baseCommit, ...tips.slice(0, index)], { cwd: project.root });
    steps.push({ from: from || (await treeOf(project, undefined)), to });
  }
  let tree = base;
  for (const step of [...steps, ...own.map(({ id }) => ({ from: id, to: `${id}^` }))]) {
    const carried = await carry(project, { ...step, onto: tree });
    if (carried.conflicts.length > 0) return undefined;
    tree = carried.tree;
  }
  const count = published.filter((commit) => !isOwn(commit)).length;
  return tree === base ? undefined : { count, tree };
}

/** The commits since `from` that a remote has too, children first. None where this clone lacks `from`. */
async function publishedBetween({ project }: State, from: string, to: string): Promise<Commit[]> {
  const list = async (...args: string[]): Promise<string> =>
    String((await tryGit(["rev-list", `${from}..${to}`, ...args, "--"], { cwd: project.root })).stdout);
  const [all, local] = await Promise.all([
    list("--topo-order", "--format=%P%n%an%n%ae%n%(trailers:key=Task,valueonly,separator=%x20)"),
    list("--not", "--remotes"),
  ]);
  const unpublished = new Set(local.split("\n"));
  return [...all.matchAll(/commit (\w+)\n([^\n]*)\n([^\n]*)\n([^\n]*)\n([^\n]*)/g)]
    .map(([, id = "", parents = "", name = "", address = "", task = ""]) => {
      return { id, parents: parents.split(" "), author: [name, address], task };
    })
    .filter(({ id }) => !unpublished.has(id));
}

/** The work on a task that another machine finished came by a pull as well. */
async function wasDoneElsewhere(state: State, { task }: Origin): Promise<boolean> {
  const done = task && newestFrozen(state, task.id);
  if (!done) return false;
  const args = ["log", "-1", "--format=%(trailers:key=Machine,valueonly)", "--", `:(literal)${done.path}`];
  const machine = (await historyGit(state, args)).trim();
  return machine !== "" && machine !== thisMachine(state);
}

/** A commit is the job's if it was made in this clone, by its user anywhere, or for the task. */
async function ownership(state: State, { task }: Origin): Promise<(commit: Commit) => boolean> {
  const [reflog, identity] = await Promise.all([
    gitIn(state.project, ["log", "--walk-reflogs", "--all", "--no-show-signature", "--format=%H %gs"]),
    tryGit(["var", "GIT_AUTHOR_IDENT"], { cwd: state.project.root }),
  ]);
  const user =
    String(identity.stdout)
      .toLowerCase()
      .match(/^(.*) <(.*)>/)
      ?.slice(1) ?? [];
  const known = new Set([
    ...[...reflog.matchAll(MADE_HERE)].map(([, id]) => id),
    ...(task ? commitLinks(state).flatMap((link) => (link.task === task.id ? link.commit : [])) : []),
  ]);
  return ({ id, author, task: named }) =>
    known.has(id) || named === task?.id || author.some((part) => user.includes(part.toLowerCase()));
}
