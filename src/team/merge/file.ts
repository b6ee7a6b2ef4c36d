import { readDocument } from "../../markdown/document.ts";
import { lineEndingOf } from "../../markdown/edit.ts";
import { findFrontMatter } from "../../markdown/outline.ts";
import { nextActionKind } from "../../records/next-action.ts";
import { PROGRESS_FILE, typedPart } from "../../records/progress.ts";
import { taskKind } from "../../records/task.ts";
import { CONFIG_FILE } from "../../store/location.ts";
import { ContentError } from "../../system/errors.ts";
import { decodeText } from "../../system/files.ts";
import { mergeBody } from "./body.ts";
import { type KeptHold, mergeFields } from "./fields.ts";
import { mapSides, mergeValue, type Referee, type Sides, settle } from "./parts.ts";

export type Content = Buffer | null;

function split(text: string): { yaml: string; body: string } {
  const { frontMatter, bodyStart } = findFrontMatter(text);
  return { yaml: text.slice(frontMatter?.start ?? 0, frontMatter?.end ?? 0), body: text.slice(bodyStart) };
}

function mergeText(path: string, texts: Sides<string>, referee: Referee, keepsHold: KeptHold): string {
  if (path === CONFIG_FILE) return mergeFields(texts, referee, { schema: "core" });
  const isLog = path === PROGRESS_FILE;
  const parts = mapSides(texts, (text) => split(isLog ? typedPart(text) : text));
  const [yamls, bodies] = [mapSides(parts, ({ yaml }) => yaml), mapSides(parts, ({ body }) => body)];
  // Half of one next action and half of another is nobody's.
  if (path.startsWith(`${nextActionKind.folder}/`))
    return bodies.first === bodies.second ? texts.first : settle(referee, texts);
  const isTask = path.startsWith(`${taskKind.folder}/`);
  const yaml = mergeValue(yamls, () =>
    mergeFields(yamls, referee, { schema: "failsafe", keepsHold: isTask ? keepsHold : undefined }),
  );
  const merged = (yaml && `---\n${yaml}---\n`) + mergeValue(bodies, () => mergeBody(bodies, referee, { isLog }));
  const doc = readDocument(merged);
  if (isTask) taskKind.summarize(doc, doc);
  return merged;
}

/**
 * Merges a file that both sides changed. In a true conflict a removal wins, and otherwise the first side. What is not
 * markdown or settings, or cannot be read, is never mixed: one side is taken whole.
 */
export function mergeFile(
  path: string,
  sides: Sides<Content>,
  referee: Referee,
  keepsHold: KeptHold = { side: "first" },
): Content {
  if (!sides.first || !sides.second) return settle(referee, sides, !sides.first);
  if (path !== CONFIG_FILE && !/\.md$/i.test(path)) return settle(referee, sides);
  try {
    const saved = mapSides(sides, (bytes) => (bytes ? decodeText(bytes) : ""));
    const texts = mapSides(saved, (text) => text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
    const merged = mergeText(path, texts, referee, keepsHold).replaceAll("\n", lineEndingOf(saved.first));
    return Buffer.from((saved.first.startsWith("\ufeff") ? "\ufeff" : "") + merged);
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    return settle(referee, sides);
  }
}
