// Keeps remark's answers about shapes, which hold no text. Loading it takes an eighth of a write, and most need no new one.
import { readCache, writeCache } from "../system/files.ts";
import { checksum } from "../system/ids.ts";

/** From the launcher: how the paths of this build's cached files start. */
declare const CACHE_PREFIX: string | undefined;

const MAX_IN_MEMORY = 256;
const MAX_SHAPE_LENGTH = 1000;
/** A job that meets more new shapes than this has remark loaded, and gains nothing from the disk. */
const MAX_FROM_DISK = 50;
/** Markers alone. A line that could not be shortened may hold the person's words, which stay off the disk. */
const HOLDS_NO_TEXT = /^(?:[\s#*+`\ue000-]|\b\d{1,2}\. |<!--\ue000-->)*$/;

const answers = new Map<string, unknown>();
let diskLooks = 0;

function fromDisk<Answer>(key: string, ask: () => Answer): Answer {
  if (typeof CACHE_PREFIX !== "string" || diskLooks++ >= MAX_FROM_DISK) return ask();
  const file = `${CACHE_PREFIX}-shape-${checksum(key)}`;
  const saved = readCache<{ key: string; answer: Answer }>(file);
  if (saved?.key === key) return saved.answer;
  const answer = ask();
  writeCache(file, { key, answer });
  return answer;
}

/** The answer to a `question` about a shape. Do not modify it. */
export function remembered<Answer>(question: string, shape: string, ask: () => Answer): Answer {
  if (shape.length > MAX_SHAPE_LENGTH) return ask();
  const key = `${question} ${shape}`;
  if (!answers.has(key)) {
    if (answers.size >= MAX_IN_MEMORY) answers.clear();
    answers.set(key, HOLDS_NO_TEXT.test(shape) ? fromDisk(key, ask) : ask());
  }
  return answers.get(key) as Answer;
}
