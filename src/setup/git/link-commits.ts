// What git's hooks do. They read what happened from git's own files, leaving the standard input to the person's hooks.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { commitKind, REWRITES } from "../../records/commit-link.ts";
import { liveSessions, storedSession } from "../../records/live-session.ts";
import { readText } from "../../records/read.ts";
import { taskOfSession } from "../../records/session-task.ts";
import { openToWrite, type State, stateAt } from "../../records/state.ts";
import { create, pathOf } from "../../records/transaction.ts";
import { write } from "../../records/write.ts";
import type { Location } from "../../store/location.ts";
import { ifPresent, readCache, readIfPresent, replaceFile } from "../../system/files.ts";
import { git } from "../../system/git.ts";
import { checksum } from "../../system/ids.ts";
import { redact } from "../../system/redact.ts";
import { clip, plural } from "../../system/text.ts";
import { timestamp } from "../../system/time.ts";

interface Seen {
  commit?: string;
  title: string;
  /** Each is "old new". */
  rewrites: string[];
}

type Pending = Seen & { seat: string; session?: string; created: string };

const REWRITES_PER_RECORD = 5000;

/** What a hook has seen waits here, so that it need not keep git waiting while the state is locked. */
const pendingFolder = ({ history }: Location): string => join(history, "pending-commits");

async function newCommit({ project }: Location, event: string): Promise<Seen[]> {
  const log = async (...args: string[]): Promise<string[]> =>
    (
      await git(["log", "--no-show-signature", "--format=%H%x00%gs%x00%s", ...args, "HEAD", "--"], {
        cwd: project.root,
      })
    ).split(/[\0\n]/);
  const moves = await log("--walk-reflogs", "-2");
  const [commit, action = "", subject = "", previous] = moves[0] ? moves : await log("-1");
  const isOwnMerge = action.includes(": Merge made by");
  if (
    event === "post-merge"
      ? !isOwnMerge
      : /^(rebase|pull)\b[^:]*\((pick|fixup|squash|edit|reword|continue)\)/.test(action)
  )
    return [];
  const rewrites = action.startsWith("commit (amend)") && previous !== commit ? [`${previous} ${commit}`] : [];
  return [{ commit, title: clip(redact(subject), 200) || "No subject", rewrites }];
}

function rebased({ project }: Location): Seen[] {
  const lists = ["rebase-merge/rewritten-list", "rebase-apply/rewritten"];
  const text = lists.map((path) => readIfPresent(join(project.gitDir, path)) ?? "").join("");
  const pairs = text.split("\n").filter((line) => new Set(line.split(" ")).size === 2);
  return Array.from({ length: Math.ceil(pairs.length / REWRITES_PER_RECORD) }, (_, index) => {
    const rewrites = pairs.slice(index * REWRITES_PER_RECORD, (index + 1) * REWRITES_PER_RECORD);
    return { title: `Rebase of ${plural(rewrites.length, "commit")}`, rewrites };
  });
}

/** Some clients show that they ran a command, but not in which session. */
function committer(state: State): { seat: string; session?: string } {
  if (state.session || !state.byAgent) return state;
  const busy = liveSessions(state).filter(
    ({ status, checkout }) => status === "busy" && checkout === state.project.root,
  );
  return busy.length === 1 && busy[0] ? { seat: busy[0].seat, session: busy[0].id } : state;
}

export async function noteCommits(location: Location, event: string): Promise<void> {
  const seen = event === "post-rewrite" ? rebased(location) : await newCommit(location, event);
  const { seat, session } = committer(stateAt(location));
  for (const what of seen) {
    const id = `${commitKind.prefix}-${what.commit?.slice(0, 12) ?? checksum(what.rewrites.join())}`;
    const pending: Pending = { ...what, seat, session, created: timestamp() };
    replaceFile(join(pendingFolder(location), `${id}.json`), JSON.stringify(pending));
  }
}

const taskOf = (state: State, { seat, session }: Pending): string | undefined =>
  taskOfSession(state, seat, session && storedSession(state, session)?.started);

export async function savePendingLinks(location: Location): Promise<void> {
  const folder = pendingFolder(location);
  const names = (ifPresent(() => readdirSync(folder)) ?? []).filter((name) => name.endsWith(".json"));
  if (names.length === 0) return;
  await write(await openToWrite(location), "commit link", (tx) => {
    for (const name of names) {
      const [id, pending] = [name.replace(/\.json$/, ""), readCache<Pending>(join(folder, name))];
      if (!pending || readText(tx, pathOf(commitKind, id)) !== undefined) continue;
      const { commit, title, rewrites, seat, session, created } = pending;
      const fields = { commit, seat, session, task: commit && taskOf(tx, pending), created };
      const sections = [{ heading: REWRITES, verbatim: rewrites.length > 0 ? [rewrites.join("\n")] : [] }];
      create(tx, commitKind, { fields, title, sections }, id);
      tx.subject = commit ? `Link commit ${commit.slice(0, 7)}: ${title}` : title;
    }
  });
  for (const name of names) rmSync(join(folder, name), { force: true });
}
