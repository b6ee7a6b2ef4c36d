// Edits splice at node offsets. Parsing and stringifying a whole file would rewrite a fifth of a person's lines.
import { itemsUnder } from "./document.ts";
import { findFrontMatter, findSections, outlineOf, titleOf } from "./outline.ts";
import { renderHeading, renderList, renderProse } from "./render.ts";
import { spliceMapping } from "./yaml.ts";

export const lineEndingOf = (text: string): string => (text.includes("\r\n") ? "\r\n" : "\n");

/** Replaces a range with a fragment, in the file's own line endings. */
export const splice = (text: string, start: number, end: number, fragment: string): string =>
  text.slice(0, start) + fragment.replaceAll("\n", lineEndingOf(text)) + text.slice(end);

/** Where the content before `offset` ends, blank lines aside. */
const contentEnd = (text: string, offset: number): number => text.slice(0, offset).trimEnd().length;

/** Sets front matter keys. Undefined or an empty list removes the key. */
export function setFields(text: string, fields: Record<string, unknown>): string {
  const { frontMatter, bodyStart } = findFrontMatter(text);
  if (!frontMatter) return setFields(splice(text, bodyStart, bodyStart, "---\n---\n"), fields);
  let yaml = text.slice(frontMatter.start, frontMatter.end);
  for (const [key, value] of Object.entries(fields)) yaml = spliceMapping(yaml, key, value, lineEndingOf(text));
  return text.slice(0, frontMatter.start) + yaml + text.slice(frontMatter.end);
}

export function setTitle(text: string, title: string): string {
  const outline = outlineOf(text);
  const old = titleOf(outline);
  const heading = renderHeading(1, title);
  if (old) return splice(text, old.start, old.end, heading);
  const lineIsOpen = outline.frontMatter && text[outline.bodyStart - 1] !== "\n";
  return splice(text, outline.bodyStart, outline.bodyStart, `${lineIsOpen ? "\n" : ""}${heading}\n\n`);
}

/** Replaces all below the title except the sections named, which follow the new text. */
export function setBody(text: string, markdown: string, keep: readonly string[] = []): string {
  const outline = outlineOf(text);
  const start = titleOf(outline)?.end ?? outline.bodyStart;
  let covered = start;
  let kept = "";
  for (const section of findSections(outline, keep)) {
    if (section.start < covered) continue;
    kept += text.slice(section.start, section.sectionEnd);
    covered = section.sectionEnd;
  }
  const prose = renderProse(markdown);
  return splice(text, start, text.length, `${prose && `\n\n${prose}`}\n${kept && "\n"}`) + kept;
}

/** Adds list items at the end of the first section with one of `names`, making it under the first name if needed. */
export function appendItems(text: string, names: readonly [string, ...string[]], items: string[]): string {
  if (items.length === 0) return text;
  const outline = outlineOf(text);
  const [section] = findSections(outline, names);
  if (!section) return addSection(text, names[0], renderList(items));
  const last = outline.blocks.findLast(({ start }) => start < section.sectionEnd);
  const end = contentEnd(text, section.sectionEnd);
  const gap = last?.node.type === "list" || last?.node.type === "heading" ? "\n" : "\n\n";
  const nextIsClose = section.sectionEnd < text.length && !/\n\s*\n/.test(text.slice(end, section.sectionEnd));
  return splice(
    text,
    end,
    end,
    `${closer(text.slice(last?.start, end))}${gap}${renderList(items)}${nextIsClose ? "\n" : ""}`,
  );
}

export function setSectionText(text: string, heading: string, markdown: string): string {
  const [section] = findSections(outlineOf(text), [heading]);
  if (!section) return addSection(text, heading, renderProse(markdown, 2));
  const gap = section.sectionEnd < text.length ? "\n\n" : "\n";
  return splice(text, section.end, section.sectionEnd, `\n${renderProse(markdown, section.depth)}${gap}`);
}

export function addSection(text: string, heading: string, markdown = ""): string {
  const end = contentEnd(text, text.length);
  const last = outlineOf(text).blocks.at(-1);
  const section = `${renderHeading(2, heading)}\n${markdown}`.trimEnd();
  return splice(text, end, text.length, `${closer(text.slice(last?.start ?? end, end))}\n\n${section}\n`);
}

/** What closes a fence or a comment left open, which would otherwise swallow the text added after it. */
function closer(block: string): string {
  const fence = block.match(/^(`{3,}(?=[^`\n]*(\n|$))|~{3,})/)?.[0];
  if (fence) return new RegExp(`\\n {0,3}${fence}+$`).test(block) ? "" : `\n${fence}`;
  return block.startsWith("<!--") && !block.includes("-->") ? "\n-->" : "";
}

/** Removes the items of the named sections that `matches` picks. */
export function removeItems(text: string, names: readonly string[], matches: (item: string) => boolean): string {
  const outline = outlineOf(text);
  const items = findSections(outline, names).flatMap((section) => itemsUnder(section, outline, text));
  const doomed = [...new Map(items.filter((item) => matches(item.text)).map((item) => [item.start, item])).values()];
  return doomed.reduceRight((result, { start, end }) => removeLines(result, start, end), text);
}

/** Removes the whole lines that a range lies on. */
export function removeLines(text: string, start: number, end: number): string {
  const lineEnd = text.indexOf("\n", Math.max(start, end - 1));
  return text.slice(0, text.lastIndexOf("\n", start - 1) + 1) + (lineEnd < 0 ? "" : text.slice(lineEnd + 1));
}
