// Rewrites the commits that have not left this machine. The caller holds the lock.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { gitBytes } from "../system/git.ts";
import { historyArgs, historyGit, historyGitSucceeds, historyHead, readObjects } from "./history.ts";
import type { Location } from "./location.ts";
import { catchUp } from "./sealed.ts";
import { renameSentCommits } from "./sent-commits.ts";

const WORK_REF = "refs/rewriting/head";
const BATCH = 200;

/** The tips of all that a remote is known to have, from `sync` or from a person's own push. */
export async function sharedTips(location: Location): Promise<string[]> {
  const tips = await historyGit(location, [
    "for-each-ref",
    "--format=%(objectname)",
    "refs/agentstate",
    "refs/remotes",
  ]);
  return tips.split("\n").filter(Boolean);
}

export interface Rewrite {
  /** Files to take out of every commit. */
  remove: string[];
  /** Whether `change` is to see the versions of a file. */
  touches(path: string): boolean;
  /** It gets each commit's subject too, and must keep that one's length. */
  change(content: Buffer): Buffer;
}

/** The commands of a `git fast-export --no-data` stream. A message stays with its `data` line, whatever it holds. */
function commandsOf(stream: string): string[] {
  const commands: string[] = [];
  for (let start = 0; start < stream.length; ) {
    const lineEnd = stream.indexOf("\n", start) + 1 || stream.length;
    const end = lineEnd + Number(stream.slice(start, lineEnd).match(/^data (\d+)\n$/)?.[1] ?? 0);
    commands.push(stream.slice(start, end));
    start = end;
  }
  return commands;
}

/** Paths with spaces or other than ASCII are quoted as in C. */
function fileIn(command: string): { blob: string; path: string } | undefined {
  const [, blob, typed] = command.match(/^M \d+ ([0-9a-f]{40}) (.*)\n$/s) ?? [];
  if (!blob || !typed) return undefined;
  const unescaped = (_: string, code: string): string =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : code;
  const bytes = typed.startsWith('"') ? typed.slice(1, -1).replace(/\\([0-7]{3}|.)/g, unescaped) : typed;
  return { blob, path: Buffer.from(bytes, "latin1").toString() };
}

async function changedBlobs(
  location: Location,
  blobs: string[],
  change: Rewrite["change"],
): Promise<Map<string, string>> {
  const replaced = new Map<string, string>();
  for (let start = 0; start < blobs.length; start += BATCH) {
    const batch = blobs.slice(start, start + BATCH);
    for (const [at, before] of (await readObjects(location, batch)).entries()) {
      const input = before && change(before);
      if (!input || input.equals(before)) continue;
      replaced.set(
        String(batch[at]),
        await historyGit(location, ["hash-object", "-w", "--no-filters", "--stdin"], { input }),
      );
    }
  }
  return replaced;
}

/** Keeps each commit with its trailers, author and date, then deletes every object that is no longer reachable. */
export async function rewriteUnshared(location: Location, { remove, touches, change }: Rewrite): Promise<void> {
  const head = await historyHead(location);
  const shared = (await sharedTips(location)).map((tip) => `^${tip}`);
  await historyGit(location, ["update-ref", WORK_REF, head]);
  const exporting = [
    "fast-export",
    "--no-data",
    "--reference-excluded-parents",
    "--reencode=no",
    "--show-original-ids",
    WORK_REF,
    ...shared,
  ];
  const commands = commandsOf(
    (await gitBytes(historyArgs(location, exporting), { cwd: location.folder })).toString("latin1"),
  );
  const files = commands.map(fileIn);
  const blobs = new Set(files.flatMap((file) => (file && touches(file.path) ? file.blob : [])));
  const replaced = await changedBlobs(location, [...blobs], change);
  const rewritten = commands.map((command, at) => {
    const file = files[at];
    if (!file)
      return command.replace(/(?<=^data \d+\n)[^\n]+/, (subject) =>
        change(Buffer.from(subject, "latin1")).toString("latin1"),
      );
    return remove.includes(file.path) ? "" : command.replace(file.blob, replaced.get(file.blob) ?? file.blob);
  });
  // Each commit's mark is on the line before its old id.
  const originals = commands.flatMap((command, at) => {
    const id = command.match(/^original-oid (\w+)\n$/)?.[1];
    return id ? { id, query: `get-${commands[at - 1]}` } : [];
  });
  const output = await historyGit(location, ["fast-import", "--quiet", "--force"], {
    input: Buffer.from([...rewritten, ...originals.map(({ query }) => query)].join(""), "latin1"),
  });
  await historyGit(location, ["update-ref", "HEAD", WORK_REF, head]);
  const newIds = output.split("\n");
  renameSentCommits(location, new Map(originals.map(({ id }, index) => [id, String(newIds[index])])));
  await historyGit(location, ["update-ref", "-d", WORK_REF]);
  await historyGitSucceeds(location, ["reset", "-q"]);
  for (const name of ["ORIG_HEAD", "COMMIT_EDITMSG"]) rmSync(join(location.history, name), { force: true });
  await catchUp(location);
  await historyGit(location, ["reflog", "expire", "--expire=now", "--all"]);
  await historyGit(location, ["gc", "--quiet", "--prune=now"]);
}
