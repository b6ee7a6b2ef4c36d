// Long output is kept in .local/outputs/, and the agent gets a digest.
import { closeSync, mkdirSync, openSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { outputKeepDays, outputKeepMb } from "../records/settings/memory.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { errorCode } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { startGist } from "../system/gist.ts";
import { newId } from "../system/ids.ts";
import { redact } from "../system/redact.ts";
import { plural, printable } from "../system/text.ts";

export interface Digest {
  id: string;
  file: string;
  bytes: number;
  lines: number;
  failures: number;
  digest: string;
}

interface OutputStore {
  /** Streams are kept apart until a line is whole, so that neither cuts into the other's lines or secrets. */
  write(chunk: Buffer, stream?: string): void;
  /** `outcome` opens the digest. */
  finish(outcome: string): Digest;
}

/** Output this short is shown whole. A digest takes under 2% of what is stored of a longer one, within these bounds. */
const WHOLE_BYTES = 2000;
const DIGEST_BYTES = { least: 950, share: 0.018, most: 4000 };
const MAX_PENDING = 256 * 1024;
const LONGEST_SECRET = 13_000;

const outputsFolder = ({ local }: State): string => join(local, "outputs");

export function storedOutputs(state: State): { id: string; file: string }[] {
  const names = ifPresent(() => readdirSync(outputsFolder(state))) ?? [];
  return names.map((name) => ({ id: name.replace(/\.log$/, ""), file: join(outputsFolder(state), name) }));
}

function prune(state: State, newest: string): void {
  const oldest = Date.now() - settingOrFallback(state, outputKeepDays) * 86_400_000;
  let room = settingOrFallback(state, outputKeepMb) * 1024 * 1024;
  const outputs = storedOutputs(state).flatMap(({ file }) => ifPresent(() => ({ file, stats: statSync(file) })) ?? []);
  for (const { file, stats } of outputs.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    room -= stats.size;
    if (file !== newest && (room < 0 || stats.mtimeMs < oldest)) rmSync(file, { force: true });
  }
}

/** How much of `text` can be redacted now: whole lines, and no private key whose end may be still to come. */
function settled(text: string): number {
  let end = text.lastIndexOf("\n") + 1;
  if (text.length - end > MAX_PENDING) {
    const latest = text.length - LONGEST_SECRET;
    end = Math.max(text.lastIndexOf("\r", latest), text.lastIndexOf('",', latest), text.lastIndexOf(". ", latest)) + 1;
    if (latest - end > MAX_PENDING / 2) end = latest;
  }
  const key = text.lastIndexOf("-----BEGIN ", end);
  const isOpen = key >= 0 && end - key < LONGEST_SECRET && !text.slice(key, end).includes("-----END ");
  return isOpen ? Math.max(text.lastIndexOf("\n", key) + 1, key - 1000) : end;
}

export function storeOutput(state: State): OutputStore {
  const id = newId("o");
  const file = join(outputsFolder(state), `${id}.log`);
  mkdirSync(outputsFolder(state), { recursive: true });
  const descriptor = openSync(file, "wx", 0o600);
  const gist = startGist();
  // As latin1, each byte is one character, so output in any encoding is stored as it came.
  const pending = new Map<string, string>();
  let [bytes, keptBytes, lines, start, lineIsOpen] = [0, 0, 0, "", false];
  let lost: string | undefined;

  function keep(raw: string): void {
    if (!raw) return;
    // Colours go first, since one in the middle of a secret would hide it.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the sequences to remove
    const safe = Buffer.from(redact(raw.replace(/\x1b\[[\d;:]*[mK]|\x1b\(B/g, "")), "latin1");
    try {
      if (!lost) writeFileSync(descriptor, safe);
    } catch (error) {
      lost = errorCode(error);
    }
    keptBytes += safe.length;
    const text = safe.toString();
    if (start.length <= WHOLE_BYTES) start += text.slice(0, WHOLE_BYTES + 1);
    const pieces = text.split("\n");
    for (const piece of pieces) gist.add(piece);
    lines += pieces.length - 1;
    lineIsOpen = pieces.at(-1) !== "";
  }

  return {
    write(chunk, stream = "stdout") {
      bytes += chunk.length;
      const text = (pending.get(stream) ?? "") + chunk.toString("latin1");
      const end = settled(text);
      keep(text.slice(0, end));
      pending.set(stream, text.slice(end));
    },
    finish(outcome) {
      keep([...pending.values()].filter(Boolean).join("\n"));
      closeSync(descriptor);
      prune(state, file);
      if (lineIsOpen) lines++;
      const isWhole = keptBytes <= WHOLE_BYTES;
      const head = `${outcome}; ${plural(lines, "line")}${lost ? `, not all stored (${lost})` : ""}.`;
      const foot = isWhole ? "" : `More: agentstate artifact show ${id} --grep TEXT, or --lines 1-80`;
      const { least, share, most } = DIGEST_BYTES;
      const room = Math.min(most, Math.max(least, keptBytes * share)) - head.length - foot.length - 3;
      const body = isWhole ? printable(start).trimEnd() : gist.text(Math.floor(room));
      return { id, file, bytes, lines, failures: gist.count(), digest: [head, body, foot].filter(Boolean).join("\n") };
    },
  };
}
