import { historyGit, readObjects } from "../../store/history.ts";
import type { Location } from "../../store/location.ts";
import type { FileChange } from "../../store/publish.ts";
import { isSealedPath } from "../../store/sealed.ts";
import { conflictFiles } from "../merge/conflicts.ts";
import { type Content, mergeFile } from "../merge/file.ts";
import type { Referee, Sides } from "../merge/parts.ts";
import { type Difference, differences } from "./inspect.ts";

export interface Meeting {
  base: string;
  ours: string;
  theirs: string;
  /** The histories began apart, and ours is joining theirs. */
  joins: boolean;
  /** What they changed since the base. */
  incoming: Map<string, Difference>;
  /** Whether a task's hold was only being tried for. Losing that race is nothing to review. */
  isTentative?(path: string): boolean;
}

interface MergePlan {
  changes: Map<string, FileChange>;
  /** The paths with a true conflict. */
  conflicts: string[];
}

/** When each file last changed on the way to a commit, in seconds. */
async function changeTimes(location: Location, base: string, tip: string): Promise<Map<string, number>> {
  const args = [
    "log",
    "--no-show-signature",
    "--no-renames",
    "--name-only",
    "-z",
    "--format=%x01%ct",
    `${base}..${tip}`,
    "--",
  ];
  const times = new Map<string, number>();
  for (const commit of (await historyGit(location, args)).split("\x01")) {
    const [time, ...paths] = commit.split(/\0\n?/);
    for (const path of paths) times.set(path, Math.max(times.get(path) ?? 0, Number(time)));
  }
  return times;
}

/** Works out the merged files, and writes nothing. */
export async function planMerge(location: Location, meeting: Meeting): Promise<MergePlan> {
  const { base, ours, theirs, joins, incoming, isTentative } = meeting;
  const local = base === ours ? new Map<string, Difference>() : await differences(location, base, ours);
  const files = [...incoming]
    .map(([path, { before, after }]) => ({
      path,
      before,
      after,
      own: local.has(path) ? local.get(path)?.after : before,
    }))
    .filter(({ own, after }) => own !== after);
  const ids = [...new Set(files.flatMap(({ before, after, own }) => [before, after, own].flatMap((id) => id ?? [])))];
  const blobs = new Map((await readObjects(location, ids)).map((blob, index) => [ids[index], blob]));
  const blob = (id: string | undefined): Content => blobs.get(id) ?? null;

  const plan: MergePlan = { changes: new Map(), conflicts: [] };
  let times: Map<string, number>[] | undefined;
  for (const { path, before, after, own } of files) {
    const [mine, yours] = [blob(own), blob(after)];
    const merge = (theirsFirst: boolean, referee: Referee): Content => {
      const sides: Sides<Content> = {
        base: blob(before),
        first: theirsFirst ? yours : mine,
        second: theirsFirst ? mine : yours,
      };
      // The remote is where holds are decided: the one that got there first stands.
      return mergeFile(path, sides, referee, { side: theirsFirst ? "first" : "second", outright: isTentative?.(path) });
    };
    // The files in sealed folders are copies: what counts is read from the commits.
    const referee: Referee = { takes: "winner" };
    let merged = own === before || isSealedPath(path) ? yours : merge(true, referee);
    if (referee.wasNeeded) {
      // The later edit wins, then the greater id, so the result does not depend on which machine merges.
      // A state that joins is newer in everything, down to the drafts of `init`, so there the remote wins.
      times ??= await Promise.all([ours, theirs].map((tip) => changeTimes(location, base, tip)));
      const lead = (times[1]?.get(path) ?? 0) - (times[0]?.get(path) ?? 0);
      const theirsFirst = joins || (lead === 0 ? String(after) > String(own) : lead > 0);
      merged = merge(theirsFirst, { takes: "winner" });
      plan.conflicts.push(path);
      for (const [file, content] of conflictFiles({
        path,
        kept: merged,
        other: merge(theirsFirst, { takes: "loser" }),
      }))
        plan.changes.set(file, { before: null, after: content });
    }
    plan.changes.set(path, { before: mine, after: merged });
  }
  return plan;
}
