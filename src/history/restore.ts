import { dropRefs, listRefs, REF_PREFIX } from "../project/kept-refs.ts";
import { keepSnapshot } from "../project/snapshot.ts";
import { findTree } from "../project/trees.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import { snapshotDays } from "../records/settings/snapshots.ts";
import { snapshotOf } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { refuseReadOnlyHistory } from "../records/write.ts";
import { historyHead } from "../store/history.ts";
import { asUserError, UserError } from "../system/errors.ts";
import { short, versionsBetween } from "./commits.ts";
import { describeVersions, type RecordChange } from "./diff.ts";
import { codeAt, type Point, resolvePoint } from "./points.ts";
import { type RestoredFiles, restoreFiles } from "./restore-code.ts";
import { canRollBack, fileNow, isSame, putVersions, rollingBack } from "./roll-back.ts";

const WAYS_BACK = "before-restore";

export interface RestoreOptions {
  /** With neither, only the state is restored, or only the code where a snapshot's ref is named. */
  state?: boolean;
  code?: boolean;
  dryRun?: boolean;
}

export interface Restored {
  state?: { commit: string; changes: RecordChange[] };
  code?: RestoredFiles & { tree: string };
  /** The commands that bring back what was there. */
  wayBack: string[];
  dryRun: boolean;
}

export async function restore(state: State, typed: string, options: RestoreOptions = {}): Promise<Restored> {
  refuseReadOnlyHistory(state, "restore");
  const code = options.code || (!options.state && typed.startsWith("refs/agentstate/"));
  const result: Restored = { wayBack: [], dryRun: options.dryRun ?? false };
  // Both are looked up before either changes.
  const point = options.state || !code ? await resolvePoint(state, typed) : undefined;
  const tree = code ? await treeNamed(state, typed) : undefined;
  try {
    if (point) await restoreState(state, point, result);
    if (tree) await restoreCode(state, tree, result);
  } catch (cause) {
    if (result.wayBack.length === 0) throw cause;
    const { code, message } = asUserError(cause);
    throw new UserError(code, message, `It stopped part of the way. To go back: ${result.wayBack.join(" && ")}`);
  }
  return result;
}

async function treeNamed(state: State, typed: string): Promise<string> {
  const kept = await listRefs(state.project);
  const treeOf = (name: string): Promise<string | undefined> =>
    findTree(state.project, kept.get(name.replace(REF_PREFIX, "")) ?? name);
  const point = await resolvePoint(state, typed).catch(async (error) => {
    // A snapshot, or a commit at which the state was never written, is code and nothing else.
    if (await treeOf(typed)) return undefined;
    throw error;
  });
  const code = point ? await codeAt(state, point) : typed;
  const tree = code && (await treeOf(code));
  if (tree) return tree;
  throw new UserError(
    "no-snapshot",
    `The code at ${typed} is not in this clone: ${code ? "it was pruned, or made on another machine" : "none was recorded"}.`,
    "`git for-each-ref refs/agentstate/snapshots` lists the snapshots that are. Nothing was changed.",
  );
}

const restoreState = (state: State, point: Point, result: Restored): Promise<void> =>
  rollingBack(state, "restore", result.dryRun, async (tx) => {
    // Hand edits have their commit by now, so HEAD is the snapshot of the state.
    const head = await historyHead(tx);
    const versions = (await versionsBetween(tx, head, point.commit)).filter(canRollBack);
    const unsaved = versions.find(({ path, before }) => !isSame(fileNow(tx, path), before));
    if (unsaved)
      throw new UserError(
        "unsaved-file",
        `.agentstate/${unsaved.path} would be overwritten, and the history does not hold it.`,
        "Move it away, then try again. Nothing was changed.",
      );
    putVersions(tx, versions);
    tx.subject = `Restore the state to ${short(point.commit)}`;
    result.state = { commit: point.commit, changes: describeVersions(tx, versions) };
    if (versions.length > 0 && !result.dryRun) result.wayBack.push(`agentstate restore ${short(head)}`);
  });

async function restoreCode(state: State, tree: string, result: Restored): Promise<void> {
  const { tree: saved, skipped } = await snapshotOf(state);
  if (saved !== tree && !result.dryRun) {
    await pruneWaysBack(state);
    const ref = await keepSnapshot(state.project, `${WAYS_BACK}/${Date.now()}`, saved);
    result.wayBack.push(`agentstate restore ${ref}`);
  }
  const files = await restoreFiles(state.project, saved, tree, result.dryRun);
  // For a file that it leaves out, the snapshot has the committed version, which may look restored already.
  result.code = { tree, ...files, left: [...new Set([...files.left, ...skipped.map(({ path }) => path)])].sort() };
}

/** They last as long as other snapshots, however many there are. Each is named by its time. */
async function pruneWaysBack(state: State): Promise<void> {
  const oldest = Date.now() - settingOrFallback(state, snapshotDays) * 86_400_000;
  const names = [...(await listRefs(state.project, WAYS_BACK)).keys()];
  await dropRefs(
    state.project,
    names.filter((name) => Number(name.match(/\/(\d+)$/)?.[1]) < oldest),
  );
}
