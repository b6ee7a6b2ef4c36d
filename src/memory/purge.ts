// Forgets a note so that its text is in no file, commit, cache or stored briefing of this machine.
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { journalsFolder } from "../records/live-session.ts";
import { noteKind } from "../records/note.ts";
import { find, list, matchId } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { pathOf, putFile, remove } from "../records/transaction.ts";
import { commitHandEdits, refuseReadOnlyHistory, write } from "../records/write.ts";
import { withWriteLock } from "../store/access.ts";
import { filesUnder } from "../store/folder.ts";
import { historyGit, readObjects } from "../store/history.ts";
import { isRecordName } from "../store/listing.ts";
import { rewriteUnshared, sharedTips } from "../store/rewrite.ts";
import { UserError } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { nulSeparated } from "../system/git.ts";
import { type Scrub, scrubberFor } from "./scrub.ts";

/** The records in which the tool itself repeats what a session saw and ran. */
const ECHOING = ["sessions", "handoffs"];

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

function scrubJournals(state: State, scrub: Scrub): void {
  const folder = journalsFolder(state);
  for (const path of (ifPresent(() => filesUnder(folder)) ?? []).filter((name) => /\.jsonl?$/.test(name))) {
    const before = readFileSync(join(folder, path), "utf8");
    const after = scrub(before, "json");
    if (after !== before) writeFileSync(join(folder, path), after, { flag: "r+" });
  }
}

/** If it is interrupted, running it again finishes the job. */
export async function purgeNote(state: State, typed: string): Promise<{ id: string }> {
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
    const [before, after] = [String(content), scrub(String(content), "markdown")];
    return after === before ? content : Buffer.from(after);
  }

  await write(state, "note forget", (tx) => {
    scrubJournals(tx, scrub);
    for (const note of list(tx, noteKind).filter(({ path }) => paths.includes(path))) remove(tx, noteKind, note);
    for (const folder of ECHOING) {
      for (const name of (ifPresent(() => readdirSync(join(tx.folder, folder))) ?? []).filter(isRecordName)) {
        const content = readFileSync(join(tx.folder, folder, name));
        const scrubbed = change(content);
        if (scrubbed !== content) putFile(tx, `${folder}/${name}`, scrubbed);
      }
    }
    tx.subject = `Forget and purge note ${id}`;
  });
  await withWriteLock(state, async () => {
    await refuseIfShared();
    await rewriteUnshared(state, {
      remove: paths,
      touches: (path) => ECHOING.includes(path.split("/")[0] ?? ""),
      change,
    });
    for (const name of ["cache", "staging"]) rmSync(join(state.local, name), { recursive: true, force: true });
  });
  if ((await readObjects(state, blobs)).every((content) => !content)) return { id };
  throw new UserError(
    "still-reachable",
    `${id} is gone from the state's history, but a copy, or a branch, tag or stash of yours in .agentstate/, still holds its text.`,
    "Delete that, then run `git -C .agentstate gc --prune=now`.",
  );
}
