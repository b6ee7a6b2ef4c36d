import { readSnapshot } from "../project/file-snapshots/format.ts";
import { REF_PREFIX } from "../project/kept-refs.ts";
import type { State } from "../records/state.ts";
import { refuseReadOnlyHistory } from "../records/write.ts";
import { historyHead } from "../store/history.ts";
import { asUserError, UserError } from "../system/errors.ts";
import { type Code, findCode, resolveStoreRef } from "./code-at.ts";
import { short, versionsBetween } from "./commits.ts";
import { describeVersions, type RecordChange } from "./diff.ts";
import { type Point, resolvePoint } from "./points.ts";
import { type RestoredFiles, restoreFiles } from "./restore-code.ts";
import { canRollBack, fileNow, isSame, putVersions, rollingBack } from "./roll-back.ts";

export interface RestoreOptions {
  /** With neither, only the state is restored, or only the code where a snapshot is named. */
  state?: boolean;
  code?: boolean;
  dryRun?: boolean;
}

export interface Restored {
  state?: { commit: string; changes: RecordChange[] };
  code?: RestoredFiles & {
    /** The id of the snapshot or the tree. */
    tree: string;
    /** Set where only a snapshot's own files were restored, because the project lacks this commit, which they sat on. */
    missingCommit?: string;
  };
  /** The commands that bring back what was there. */
  wayBack: string[];
  dryRun: boolean;
}

export async function restore(state: State, typed: string, options: RestoreOptions = {}): Promise<Restored> {
  refuseReadOnlyHistory(state, "restore");
  const wantsCode = options.code || (!options.state && (await namesSnapshot(state, typed)));
  const result: Restored = { wayBack: [], dryRun: options.dryRun ?? false };
  // Both are looked up before either changes.
  const point = options.state || !wantsCode ? await resolvePoint(state, typed) : undefined;
  const code = wantsCode ? await findCode(state, typed) : undefined;
  try {
    if (point) await restoreState(state, point, result);
    if (code) await restoreCode(state, code, result);
  } catch (cause) {
    if (result.wayBack.length === 0) throw cause;
    const { code, message } = asUserError(cause);
    throw new UserError(code, message, `It stopped part of the way. To go back: ${result.wayBack.join(" && ")}`);
  }
  return result;
}

async function namesSnapshot({ project }: State, typed: string): Promise<boolean> {
  if (typed.startsWith(REF_PREFIX)) return true;
  return Boolean((await resolveStoreRef(project, typed)) ?? (await readSnapshot(project, typed)));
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

async function restoreCode(state: State, code: Code, result: Restored): Promise<void> {
  const onSaved = (ref: string): void => void result.wayBack.push(`agentstate restore ${ref}`);
  const files = await restoreFiles(state, code, { dryRun: result.dryRun, onSaved });
  const { tree, snapshot } = code;
  result.code = { tree: String(snapshot?.id ?? tree), ...files, missingCommit: tree ? undefined : snapshot?.base };
}
