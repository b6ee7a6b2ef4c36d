// From code to the reasons for it: commit, task, session, request, decisions.
import { existsSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { activityOf } from "../continuity/activity.ts";
import { readJournal } from "../continuity/journal.ts";
import { resolveRevision } from "../project/repository.ts";
import { type CommitLink, commitLinks } from "../records/commit-link.ts";
import { liveSession } from "../records/live-session.ts";
import { list, readDoc, screened } from "../records/read.ts";
import { type Activity, activityIn, type Session, sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { taskGraph } from "../records/task-graph.ts";
import { UserError } from "../system/errors.ts";
import { git, tryGit } from "../system/git.ts";
import { compareText } from "../system/text.ts";
import { listDecisions } from "../tasks/decisions.ts";
import { type TaskView, viewTask } from "../tasks/view.ts";
import { type CodeCommit, codeCommits } from "./code-commits.ts";

/** One change to the code, and all that is known of why it was made. */
export interface Origin {
  /** Absent for work that is not committed. */
  commit?: CodeCommit;
  tasks: TaskView[];
  /** `prompts` are the person's words, the request first. */
  sessions: { id: string; seat?: string; client?: string; prompts: string[] }[];
  decisions: { id: string; title: string; why: string; superseded: boolean }[];
}

const COMMITS_SHOWN = 10;
/** A session's files and commits are only in its whole record, so only so many of those are opened. */
const SESSIONS_SEARCHED = 100;

/** The newest first. A line has one origin; a file has its latest. */
export async function why(state: State, typed: string, cwd: string): Promise<Origin[]> {
  const { commits, uncommitted } = await changesAt(state, typed, cwd);
  const links = commitLinks(state);
  const sessions = list(state, sessionKind).toSorted((a, b) => compareText(b.updated, a.updated));
  const activity = ({ path }: Session): Activity => activityIn(readDoc(state, path));
  const seenBy = (candidates: Session[], saw: (activity: Activity) => boolean): Link[] => {
    const session = candidates.slice(0, SESSIONS_SEARCHED).find((candidate) => saw(activity(candidate)));
    return session ? [{ session: session.id, task: session.task }] : [];
  };
  const linksTo = ({ commit, time, task }: CodeCommit): Link[] => {
    const linked = links.filter((link) => link.commit === commit || link.formerly.includes(commit)).reverse();
    if (linked.some(({ session }) => session)) return [{ task }, ...linked];
    // Without git's hooks there is no link, but the session noticed its own commit.
    const began = sessions.filter(({ created }) => created.slice(0, 19) <= time.slice(0, 19));
    const made = ({ commits }: Activity): boolean =>
      commits.some((line) => commit.startsWith(line.split(" ")[0] ?? ""));
    return [{ task }, ...linked, ...seenBy(began, made)];
  };

  const graph = taskGraph(state);
  const decisions = listDecisions(state);
  const origin = (found: Link[], commit?: CodeCommit): Origin => {
    const [taskIds, sessionIds] = [
      found.flatMap(({ task }) => task ?? []),
      found.flatMap(({ session }) => session ?? []),
    ];
    return {
      commit,
      tasks: [...new Set(taskIds)].flatMap((id) => graph.get(id) ?? []).map((task) => viewTask(state, task, graph)),
      sessions: [...new Set(sessionIds)].map((id) => {
        const record = sessions.find((session) => session.id === id);
        // Before its first checkpoint, a session has only its journal.
        const { seat, client } = record ?? liveSession(state, id) ?? {};
        const { prompts } = record ? activity(record) : screened(state, activityOf(readJournal(state, id)));
        return { id, seat, client, prompts };
      }),
      decisions: decisions
        .filter(({ task, session }) => (task ? taskIds.includes(task) : session && sessionIds.includes(session)))
        .map(({ id, title, why, superseded }) => ({ id, title, why, superseded })),
    };
  };
  const touched =
    uncommitted === undefined ? [] : [origin(seenBy(sessions, ({ files }) => files.includes(uncommitted)))];
  return [...touched, ...commits.map((commit) => origin(linksTo(commit), commit))];
}

type Link = Pick<CommitLink, "session" | "task">;

interface Changes {
  commits: CodeCommit[];
  /** The file's path from the root, where what was asked about is not committed. */
  uncommitted?: string;
}

async function changesAt(state: State, typed: string, cwd: string): Promise<Changes> {
  const { root } = state.project;
  const isFile = existsSync(resolve(cwd, typed));
  const [, name = typed, line] = (!isFile && typed.match(/^(.+?):(\d+)(?::\d+)?$/)) || [];
  const commit = isFile || line ? undefined : await resolveRevision(root, `${typed}^{commit}`);
  if (commit) return { commits: await codeCommits(state, ["-1", commit, "--"]) };

  const path = relative(root, resolve(cwd, name)).replaceAll(sep, "/") || ".";
  const unknown = (problem: string): UserError =>
    new UserError("unknown-code", problem, "Give a file, FILE:LINE or a commit of the project.");
  if (path.split("/")[0] === "..") throw unknown(`${name} is outside the project.`);
  const literal = `:(literal)${path}`;
  const [commits, status] = await Promise.all([
    codeCommits(state, [`-${COMMITS_SHOWN}`, "--follow", "HEAD", "--", literal]),
    git(["status", "--porcelain", "--", literal], { cwd: root }),
  ]);
  if (commits.length === 0 && !status) throw unknown(`"${name}" is neither a commit nor a file that git knows.`);
  if (!line || commits.length === 0) return { commits, uncommitted: status ? path : undefined };

  const blame = await tryGit(["blame", "--porcelain", "-w", "-L", `${line},${line}`, "--", path], { cwd: root });
  if (blame.code !== 0) throw unknown(`${typed} cannot be traced: ${blame.stderr.replace(/^fatal: /, "").trim()}.`);
  const author = String(blame.stdout).split(" ", 1)[0] ?? "";
  return /^0+$/.test(author)
    ? { commits: [], uncommitted: path }
    : { commits: await codeCommits(state, ["-1", author, "--"]) };
}
