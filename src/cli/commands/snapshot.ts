import { isUtf8 } from "node:buffer";
import { realpathSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import type { Command } from "commander";
import { short } from "../../history/commits.ts";
import {
  describeSnapshot,
  listSnapshots,
  readFileAt,
  type SnapshotContents,
  type SnapshotListing,
} from "../../history/snapshots.ts";
import type { State } from "../../records/state.ts";
import { clip, oneLine, plural, printable } from "../../system/text.ts";
import { age } from "../../system/time.ts";
import { wholeNumber, withState } from "../action.ts";
import { emit, isTerminal } from "../output.ts";

const SHOW_HELP = `
A snapshot is a name from \`agentstate snapshot list\`, or any point that \`restore\` takes, such as 2h or a session's id.

Example:
  agentstate snapshot show 2h src/login.ts > login-before.ts`;

/** A path as the person typed it, from the folder that they are in, as git spells it from the project's root. */
const projectPath = ({ project }: State, typed: string): string =>
  relative(project.root, resolve(realpathSync.native(process.cwd()), typed)).replaceAll(sep, "/");

function listingText({ snapshots, older }: SnapshotListing): string {
  const lines = snapshots.map(({ ref, time, files, deleted, leftOut }) => {
    const name = ref.replace(/^refs\/agentstate\/(?:snapshots\/)?/, "");
    const changed = [...files, ...deleted];
    const notSaved = leftOut.length > 0 ? ` (${leftOut.length} left out)` : "";
    const names = changed.length > 0 ? `: ${clip(oneLine(changed.join(", ")), 60)}` : "";
    return `${name}  ${age(time)}  ${plural(changed.length, "file")}${notSaved}${names}`;
  });
  if (older > 0) lines.push(`and ${older} older; --limit shows more`);
  return lines.join("\n") || "No snapshots.";
}

function contentsText({ base, files, deleted, leftOut }: SnapshotContents): string {
  if (files.length + deleted.length === 0) return "No uncommitted work was saved at that point.";
  return [
    base ? `Uncommitted on top of ${short(base)}:` : "Uncommitted before the first commit:",
    ...files.map((path) => `  saved     ${oneLine(path)}`),
    ...deleted.map((path) => `  deleted   ${oneLine(path)}`),
    ...leftOut.map(({ path, reason }) => `  left out  ${oneLine(path)} (${reason})`),
  ].join("\n");
}

export function register(program: Command): void {
  const snapshot = program.command("snapshot").description("Look into the saved copies of uncommitted work");

  snapshot
    .command("list")
    .description("List the snapshots of every seat, the newest first")
    .argument("[file]", "only those that hold this file or folder")
    .option("-n, --limit <n>", "how many (default: 20)", wholeNumber)
    .action(
      withState(async (state, file: string | undefined, { limit }: { limit?: number }) => {
        const listing = await listSnapshots(state, { limit, path: file && projectPath(state, file) });
        return { json: listing, text: () => listingText(listing) };
      }),
    );

  snapshot
    .command("show <snapshot> [file]")
    .description("Print a file as a snapshot has it, or list what the snapshot holds")
    .addHelpText("after", SHOW_HELP)
    .action(
      withState(async (state, typed: string, file: string | undefined) => {
        if (file === undefined) {
          const contents = await describeSnapshot(state, typed);
          return { json: contents, text: () => contentsText(contents) };
        }
        const path = projectPath(state, file);
        const bytes = await readFileAt(state, typed, path);
        const encoding = isUtf8(bytes) ? "utf8" : "base64";
        const printBytes = (): string => {
          // A pipe or a file gets the exact bytes. A terminal gets no control characters.
          emit(1, isTerminal(1) ? printable(bytes.toString()) : bytes);
          return "";
        };
        return { json: { path, encoding, content: bytes.toString(encoding) }, text: printBytes };
      }),
    );
}
