// Forgets a note so that its text is in no file, commit, cache or stored briefing of this machine.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { artifactKind, asText, contentPath, REPORT_TITLE } from "../records/artifact.ts";
import { kindAt } from "../records/kinds.ts";
import { journalsFolder } from "../records/live-session.ts";
import { noteKind } from "../records/note.ts";
import { PROGRESS_FILE } from "../records/progress.ts";
import { find, list, matchId } from "../records/read.ts";
import { runFolder } from "../records/run.ts";
import type { State } from "../records/state.ts";
import { pathOf, put, putFile, remove } from "../records/transaction.ts";
import { commitHandEdits, refuseReadOnlyHistory, write } from "../records/write.ts";
import { withWriteLock } from "../store/access.ts";
import { filesUnder } from "../store/folder.ts";
import { historyGit, readObjects } from "../store/history.ts";
import { removeReplacedPrivateText } from "../store/replaced-private-text.ts";
import { rewriteUnshared, sharedTips } from "../store/rewrite.ts";
import { UserError } from "../system/errors.ts";
import { ifPresent, readPlainFile } from "../system/files.ts";
import { nulSeparated } from "../system/git.ts";
import { storedOutputs } from "./outputs.ts";
import { linesOfFile } from "./page.ts";
import { type Scrub, scrubberFor } from "./scrub.ts";

/** Picks the files in which the tool itself repeats what a session saw, ran and said. */
function echoing(state: State): (path: string) => boolean {
  const reports = list(state, artifactKind).filter(({ title }) => title.startsWith(REPORT_TITLE));
  const paths = new Set(reports.flatMap((report) => [report.path, contentPath(report)]));
  return (path) => paths.has(path) || path === PROGRESS_FILE || /^(?:sessions|handoffs|next|runs)\//.test(path);
}

/** Each version of the files that the commits up to `tips` have held. */
async function versionsOf(state: State, paths: string[], tips: string[]): Promise<string[]> {
  if (tips.length === 0) return [];
  const log = await historyGit(state, [
    ...["--literal-pathspecs", "log", "--format=", "--raw", "--no-abbrev", "--no-renames", "--full-history", "-m"],
    ...[...tips, "--", ...paths],
  ]);
  return [...new Set(log.match(/(?<= )[0-9a-f]{40}(?= [AM]\t)/g))];
}

/** Where a note is or was. One that is already forgotten is named by its whole id. */
async function locateNote(state: State, typed: string): Promise<{ id: string; paths: string[]; blobs: string[] }> {
  const note = matchId(list(state, noteKind), typed).length > 0 ? find(state, noteKind, typed) : undefined;
  const id = note?.id ?? typed;
  const naming = [
    "log",
    "--format=",
    "--name-only",
    "-z",
    "--no-renames",
    `-G^id: ${id.replace(/[^\w-]/g, ".")}\r?$`,
    "--",
    noteKind.folder,
  ];
  const paths = [...new Set([note?.path ?? pathOf(noteKind, id), ...nulSeparated(await historyGit(state, naming))])];
  const blobs = await versionsOf(state, paths, ["HEAD"]);
  if (blobs.length === 0) find(state, noteKind, typed);
  return { id, paths, blobs };
}

function titleAndBody(version: Buffer | undefined): string[] {
  const text = String(version ?? "");
  const [title = "", ...body] = text
    .replace(/^\s*---\r?\n.*?\n---\r?\n/s, "")
    .trim()
    .split("\n");
  return [title, body.join("\n")];
}

/** In place, since a session or a run may be appending to them. */
function scrubLogs(state: State, scrub: Scrub): void {
  for (const folder of [journalsFolder(state), runFolder(state, "")]) {
    for (const path of (ifPresent(() => filesUnder(folder)) ?? []).filter((name) => /\.jsonl?$|\/log$/.test(name))) {
      const before = readFileSync(join(folder, path), "utf8");
      const after = scrub(before, path.endsWith("log") ? "markdown" : "json");
      if (after !== before) writeFileSync(join(folder, path), after, { flag: "r+" });
    }
  }
}

async function removeOutputs(state: State, repeats: (text: string) => boolean): Promise<void> {
  for (const { file } of storedOutputs(state)) {
    for await (const lines of linesOfFile(file)) {
      if (!repeats(lines.join("\n"))) continue;
      rmSync(file, { force: true });
      break;
    }
  }
}

/** The state's files that hold some of the text. */
async function copiesOf(state: State, repeats: (text: string) => boolean): Promise<string[]> {
  const paths = nulSeparated(await historyGit(state, ["ls-files", "-z"]));
  return paths.filter((path) => repeats(asText(readPlainFile(join(state.folder, path)) ?? Buffer.alloc(0)) ?? ""));
}

/** `copies` are the files, written by someone's own choice, that repeat it. If interrupted, running it again finishes. */
export async function purgeNote(state: State, typed: string): Promise<{ id: string; copies: string[] }> {
  refuseReadOnlyHistory(state, "note forget --purge");
  await commitHandEdits(state);
  const { id, paths, blobs } = await locateNote(state, typed);
  const refuseIfShared = async (): Promise<void> => {
    if ((await versionsOf(state, paths, await sharedTips(state))).length === 0) return;
    throw new UserError(
      "already-pushed",
      `${id} has been pushed, so it cannot be purged: other machines may have it.`,
      "Forget it without --purge, and replace any secret that it held.",
    );
  };
  await refuseIfShared();
  const scrub = scrubberFor(id, (await readObjects(state, blobs)).flatMap(titleAndBody));
  function change(content: Buffer): Buffer {
    const before = asText(content) ?? "";
    const after = scrub(before, "markdown");
    return after === before ? content : Buffer.from(after);
  }
  const repeats = (text: string): boolean => scrub(text, "markdown") !== text;
  const touches = echoing(state);
  await removeOutputs(state, (text) => text.includes(id) || repeats(text));

  await write(state, "note forget", async (tx) => {
    scrubLogs(tx, scrub);
    for (const note of list(tx, noteKind).filter(({ path }) => paths.includes(path))) remove(tx, noteKind, note);
    for (const path of (await copiesOf(tx, repeats)).filter(touches)) {
      const [kind, masked] = [kindAt(path), change(readFileSync(join(tx.folder, path)))];
      // As a record where it can be read, so that what is derived from it is masked too.
      if (kind && list(tx, kind).some((entry) => entry.path === path)) put(tx, kind, path, String(masked));
      else putFile(tx, path, masked);
    }
    tx.subject = `Forget and purge note ${id}`;
  });
  await withWriteLock(state, async () => {
    await refuseIfShared();
    await rewriteUnshared(state, { remove: paths, touches, change });
    for (const path of paths) removeReplacedPrivateText(state, path);
    for (const name of ["cache", "staging"]) rmSync(join(state.local, name), { recursive: true, force: true });
  });
  if ((await readObjects(state, blobs)).every((content) => !content))
    return { id, copies: await copiesOf(state, repeats) };
  throw new UserError(
    "still-reachable",
    `${id} is gone from the state's history, but a copy, or a branch, tag or stash of yours in .agentstate/, still holds its text.`,
    "Delete that, then run `git -C .agentstate gc --prune=now`.",
  );
}
