import { chmodSync, existsSync, mkdirSync, readdirSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import type { Placement } from "../../agents/install.ts";
import type { Location } from "../../store/location.ts";
import { ifPresent, renameOver } from "../../system/files.ts";
import { type FileEdit, isInside, isScript, type Receipts, realPath, receiptKey } from "./plan.ts";
import { keepAside, moveBack } from "./wrapper.ts";

export const isChange = ({ before, after, refusal }: FileEdit): boolean => before !== after && !refusal;

/** The lines that keep the files that agentstate made out of `git status`. */
export function hidingLines({ project }: Location, roots: string[], edits: FileEdit[]): Placement[] {
  const deepestFirst = roots.map(realPath).sort((a, b) => b.length - a.length);
  function patternFor({ file }: FileEdit): string[] {
    const real = realPath(file);
    const root = deepestFirst.find((folder) => isInside(folder, real));
    if (!root || isInside(project.commonDir, file)) return [];
    return [`/${relative(root, real).replaceAll(sep, "/")}`.replace(/[*?[\\]/g, "\\$&")];
  }
  const made = edits.filter(
    ({ file, after, receipt, refusal }) =>
      receipt.was === null && (refusal ? receipt.parts.length > 0 && existsSync(file) : after !== null),
  );
  // All worktrees share the list, so a line for one would also hide what someone wrote under that name in another.
  const written = edits.filter(({ receipt, refusal }) => receipt.format === "text" && receipt.was !== null && !refusal);
  const mustShow = new Set(written.flatMap(patternFor));
  return made
    .flatMap(patternFor)
    .filter((lines) => !mustShow.has(lines))
    .map((lines) => ({ path: join(project.commonDir, "info", "exclude"), format: "text", lines }));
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
  const names = ifPresent(() => readdirSync(folder));
  if (count === 0 || names?.length) return;
  if (names) rmdirSync(folder);
  removeEmptyFolders(dirname(folder), count - 1);
}

/** The name is always the same, so that the next command can take away what a killed one left. */
const stagedAs = (file: string): string => `${file}.agentstate-new`;

/** A link stays a link, and a file keeps its mode. */
export function applyEdits(edits: FileEdit[]): void {
  for (const { file } of edits.filter(({ refusal }) => !refusal))
    for (const path of new Set([file, realPath(file)])) rmSync(stagedAs(path), { force: true });
  for (const { file, before, after, receipt } of edits.filter(isChange)) {
    const wraps = receipt.format === "wrapper";
    if (wraps && before === null) keepAside(file);
    if (after === null) {
      if (wraps) moveBack(file);
      else rmSync(file, { force: true });
      continue;
    }
    const real = wraps ? file : realPath(file);
    const mode = wraps ? undefined : ifPresent(() => statSync(real).mode);
    const staged = stagedAs(real);
    mkdirSync(dirname(real), { recursive: true });
    try {
      const fresh = wraps || isScript(receipt.format) ? 0o777 : 0o666;
      writeFileSync(staged, after, { flag: "wx", mode: mode ?? fresh, flush: mode !== undefined });
      if (mode !== undefined) chmodSync(staged, mode);
      renameOver(staged, real);
    } finally {
      rmSync(staged, { force: true });
    }
  }
  // This comes last, since a folder that was made for one file may have been given others later.
  for (const { file, after, receipt } of edits.filter(isChange))
    if (after === null) removeEmptyFolders(dirname(file), receipt.folders ?? 0);
}
