import { chmodSync, existsSync, readdirSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Placement } from "../../agents/install.ts";
import type { Location } from "../../store/location.ts";
import { ifPresent, replaceFile } from "../../system/files.ts";
import { type FileEdit, isInside, type Receipts, realPath, receiptKey } from "./plan.ts";
import { moveAside, moveBack } from "./wrapper.ts";

export const isChange = ({ before, after, refusal }: FileEdit): boolean => before !== after && !refusal;

/** The lines that keep the files that agentstate made out of `git status`. */
export function hidingLines({ project }: Location, roots: string[], edits: FileEdit[]): Placement[] {
  const made = edits.filter(
    ({ file, after, receipt, refusal }) =>
      receipt.was === null &&
      (refusal ? receipt.parts.length > 0 && existsSync(file) : after !== null) &&
      !isInside(project.commonDir, file),
  );
  return made.flatMap(({ file }) => {
    const real = realPath(file);
    const root = roots
      .map(realPath)
      .sort((a, b) => b.length - a.length)
      .find((folder) => isInside(folder, real));
    if (!root) return [];
    const lines = `/${relative(root, real).replaceAll(sep, "/")}`.replace(/[*?[\\]/g, "\\$&");
    return { path: join(project.commonDir, "info", "exclude"), format: "text", lines };
  });
}

const missingFolders = (folder: string): number => (existsSync(folder) ? 0 : 1 + missingFolders(dirname(folder)));

/** The receipts as they stand once the edits are made. */
export function receiptsAfter(location: Location, edits: FileEdit[], earlier: Receipts): Receipts {
  const receipts: Receipts = {};
  for (const { file, receipt, refusal } of edits) {
    const key = receiptKey(location, file);
    const kept = refusal ? earlier[key] : { ...receipt, folders: receipt.folders ?? missingFolders(dirname(file)) };
    if (kept?.parts.length) receipts[key] = kept;
  }
  return receipts;
}

function removeEmptyFolders(folder: string, count: number): void {
  if (count === 0 || ifPresent(() => readdirSync(folder))?.length !== 0) return;
  rmdirSync(folder);
  removeEmptyFolders(dirname(folder), count - 1);
}

/** A link stays a link, and a file keeps its mode. */
export function applyEdits(edits: FileEdit[]): void {
  for (const { file, before, after, receipt } of edits.filter(isChange)) {
    const wraps = receipt.format === "wrapper";
    if (wraps && before === null) moveAside(file);
    if (after === null) {
      rmSync(file, { force: true });
      if (wraps) moveBack(file);
      removeEmptyFolders(dirname(file), receipt.folders ?? 0);
      continue;
    }
    const real = realPath(file);
    const mode = ifPresent(() => statSync(real).mode);
    replaceFile(real, after, {
      mode: mode ?? (wraps || receipt.format === "script" ? 0o777 : 0o666),
      durable: mode !== undefined,
    });
    if (mode !== undefined) chmodSync(real, mode);
  }
}
