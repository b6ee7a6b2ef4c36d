// PROGRESS.md mixes generated lines with typed ones. A generated line ends in a checksum of itself, so one that was
// edited is recognised as typed, and kept.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Doc, sectionItems, sectionText } from "../markdown/document.ts";
import { templateFolder } from "../store/create.ts";
import { CACHE_VERSION } from "../store/listing-cache.ts";
import { readCache, writeCache } from "../system/files.ts";
import { checksum } from "../system/ids.ts";
import { parseRecord } from "./parse.ts";
import { reading, readSource, screened } from "./read.ts";
import { NO_RULINGS, screenDeep, type Withheld } from "./screen.ts";
import type { State } from "./state.ts";

export const PROGRESS_FILE = "PROGRESS.md";
export const PROGRESS_SECTIONS = ["Goal", "Done", "In progress", "Next", "Notes"] as const;
export type ProgressSection = (typeof PROGRESS_SECTIONS)[number];

const MARKED_LINE = /^(.*?) ?<!-- auto (\w{4}) -->(.*)(\r?\n|$)/gm;

export const signature = (line: string): string => checksum(line.replace(/^\W+/, "").trim()).slice(-4);

/** The file without its generated lines. */
export const typedPart = (text: string): string =>
  text.replace(MARKED_LINE, (_, line: string, mark: string, added: string, ending: string) =>
    signature(line) === mark && !added.trim() ? "" : line + added + ending,
  );

/** The text with its private spans, to be changed and written back. */
export const progressText = (state: State): string =>
  readSource(state, PROGRESS_FILE) ?? readFileSync(join(templateFolder, PROGRESS_FILE), "utf8");

const typedCache = ({ local }: State): string => join(local, "cache", "progress.json");

/** What people and agents typed in each section, less what the guard holds. */
export function typedProgress(state: State): TypedProgress {
  const { typed, suspect } = storedProgress(state);
  return suspect.length > 0 ? screened(state, typed) : typed;
}

/** It is cached by the typed text, which few writes change. */
export const storedProgress = (state: State): StoredProgress => rememberTyped(state, progressText(state));

interface StoredProgress {
  typed: TypedProgress;
  suspect: Withheld[];
}

export interface TypedProgress {
  goal: string;
  entries: Record<string, string[]>;
}

export function rememberTyped(state: State, file: string): StoredProgress {
  const text = typedPart(file);
  const key = CACHE_VERSION + checksum(text);
  const cached = readCache<{ key: string } & StoredProgress>(typedCache(state));
  if (cached?.key === key) return cached;
  const doc = reading(PROGRESS_FILE, () => parseRecord(undefined, text));
  const typed = {
    goal: goalIn(doc),
    entries: Object.fromEntries(PROGRESS_SECTIONS.slice(1).map((name) => [name, sectionItems(doc, name)])),
  };
  const suspect: Withheld[] = [];
  screenDeep(typed, NO_RULINGS, suspect);
  writeCache(typedCache(state), { key, typed, suspect });
  state.sawHandEdits = true;
  return { typed, suspect };
}

export const goalIn = (progress: Doc): string =>
  sectionText(progress, "Goal")
    .replace(/<!--.*?-->/gs, "")
    .trim();
