// A remote's tree is anyone's input. It is checked before a file is written, and so is ours before it is sent.

import { lstatSync } from "node:fs";
import { join, posix } from "node:path";
import { changesIn } from "../../project/trees.ts";
import { refuseNewerFormat } from "../../store/access.ts";
import { MAX_FILE_BYTES } from "../../store/hand-edits.ts";
import { historyGit, readObjects } from "../../store/history.ts";
import { CONFIG_FILE, type Location } from "../../store/location.ts";
import { isToolSettings } from "../../store/tool-settings.ts";
import { UserError } from "../../system/errors.ts";
import { ifPresent } from "../../system/files.ts";
import { clip } from "../../system/text.ts";

/** A file's object before and after; undefined where it does not exist. */
export interface Difference {
  before?: string;
  after?: string;
  mode: string;
}

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

const MAX_LISTING_BYTES = 32 * 1024 * 1024;
const MAX_TOTAL_BYTES = 512 * 1024 * 1024;
/** Folders that are never shared, and files that git or an editor would act on, as any file system may spell them. */
const RESERVED = /^(?:\.*|\.git(?!ignore$|keep$).*|\.local|\.vscode|\.idea|\.obsidian|(?:git|local)~\d+)[. ]*$/i;

export const isSafePath = (path: string): boolean =>
  Buffer.byteLength(path) <= 600 &&
  !/[\p{Cc}\\\ufffd\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/u.test(path) &&
  path.split("/").every((part) => !RESERVED.test(part) && Buffer.byteLength(part) <= 255) &&
  !isToolSettings(path) &&
  // A file with such a name would stand where a kind's folder belongs.
  !/^[a-z]+$/.test(path);

const tooLarge = (): UserError =>
  new UserError(
    "too-large",
    "The changes are over the limit of 512 MB or 250,000 files.",
    "Check that the remote is the right one.",
  );

const DIFF = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];

/** The files that differ between two commits of this machine's. */
export const differences = async (location: Location, from: string, to: string): Promise<Map<string, Difference>> =>
  readDifferences(await historyGit(location, [...DIFF, from, to]));

/** The same for a remote's commit. A few objects can describe billions of files, so the listing is capped. */
export async function incomingDifferences(
  location: Location,
  from: string,
  to: string,
): Promise<Map<string, Difference>> {
  const chunks: Buffer[] = [];
  const stop = new AbortController();
  let [size, complaint] = [0, ""];
  const onOutput = (chunk: Buffer, stream: string): void => {
    if (stream === "stderr") complaint += chunk;
    size += chunk.length;
    if (size > MAX_LISTING_BYTES) stop.abort();
    else if (stream === "stdout") chunks.push(chunk);
  };
  await historyGit(location, [...DIFF, from, to], { onOutput, signal: stop.signal, timeoutMs: 120_000 }).catch(
    (error) => {
      if (!stop.signal.aborted) throw Object.assign(error, { message: error.message + complaint.trim() });
    },
  );
  if (stop.signal.aborted) throw tooLarge();
  return readDifferences(Buffer.concat(chunks).toString());
}

function readDifferences(listing: string): Map<string, Difference> {
  const present = ({ id }: { id: string }): string | undefined => (/[^0]/.test(id) ? id : undefined);
  return new Map(
    [...changesIn(listing)].map(([path, { before, after }]) => [
      path,
      { mode: after.mode, before: present(before), after: present(after) },
    ]),
  );
}

/** Refuses links, submodules, odd paths and oversized files. */
export async function refuseUnsafe(
  location: Location,
  changed: Map<string, Difference>,
  whose: "remote" | "local",
): Promise<void> {
  const refusal = (path: string, fault: string): UserError =>
    new UserError(
      "unsafe-state",
      `The ${whose} state holds ${JSON.stringify(clip(path, 200))}, which ${fault}.`,
      whose === "local"
        ? "Rename or remove it in .agentstate/, then sync again. Nothing was sent."
        : "Remove it there with plain git, then sync again. Nothing here was changed.",
    );
  const files = [...changed].filter(([, { after }]) => after);
  for (const [path, { mode }] of files) {
    if (!mode.startsWith("100")) throw refusal(path, "is a link or a submodule");
    if (!isSafePath(path)) throw refusal(path, "is not a safe name for a file");
  }
  if (files.length === 0) return;
  const input = files.map(([, { after }]) => `${after}\n`).join("");
  const sizes = (await historyGit(location, ["cat-file", "--batch-check=%(objectsize)"], { input }))
    .split("\n")
    .map(Number);
  const oversized = files.find((_, index) => Number(sizes[index]) > MAX_FILE_BYTES);
  if (oversized) throw refusal(oversized[0], "is over the limit of 10 MB");
  if (sizes.reduce((sum, size) => sum + size) > MAX_TOTAL_BYTES) throw tooLarge();
}

/** Refuses a commit that is not a state, or is one in a format that this version does not know. */
export async function refuseUnknownState(
  location: Location,
  commit: string,
  config: Difference | undefined,
): Promise<void> {
  if (config && !config.after)
    throw new UserError(
      "not-a-state",
      `The remote's commit ${commit.slice(0, 10)} has no ${CONFIG_FILE}, so it is not an agentstate state.`,
      "Check the remote. Nothing here was changed.",
    );
  if (config?.after) refuseNewerFormat(String((await readObjects(location, [config.after]))[0]));
}

/** Refuses to write where a folder, a link or a file is in the way, which could not be undone halfway. */
export function refuseObstacles({ folder }: Location, paths: string[]): void {
  const wanted = new Map(paths.map((path) => [path, "file"]));
  for (const path of paths) {
    for (let parent = posix.dirname(path); parent !== "."; parent = posix.dirname(parent)) wanted.set(parent, "folder");
  }
  for (const [path, type] of wanted) {
    const stats = ifPresent(() => lstatSync(join(folder, path)));
    if (!stats || (type === "file" ? stats.isFile() : stats.isDirectory())) continue;
    throw new UserError(
      "in-the-way",
      `The remote has a ${type} at ${JSON.stringify(path)}, where .agentstate/ has something else.`,
      "Move that away, then sync again. Nothing was changed.",
    );
  }
}
