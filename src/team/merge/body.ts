import { headingKey, outlineOf, titleOf } from "../../markdown/outline.ts";
import { diff3Merge } from "./diff3.lib.ts";
import {
  mapSides,
  mergeParts,
  mergeSets,
  type Parts,
  type Referee,
  type Sides,
  settle,
  toParts,
  without,
} from "./parts.ts";

interface BodyOptions {
  /** Its lists are logs, so an entry that both sides took away was moved on, and not reworded by each. */
  isLog?: boolean;
}

const LIST_ITEM = /^(?:[-*+]|\d{1,9}[.)])[ \t]/;
/** A fenced block, a list item with its indented lines, or a line. */
const UNIT =
  /^(`{3,}|~{3,})[\s\S]*?(?:^\1[^\n]*\n|(?![\s\S]))|^(?:[-*+]|\d{1,9}[.)])[ \t][^\n]*\n(?:\n*[ \t]+\S[^\n]*\n)*|[^\n]*\n/gm;
/** Finding common lines takes quadratic time. A longer section is one hunk. */
const MAX_UNITS = 1000;

/** The title, the text below it, and each section with its heading. */
function sectionsOf(body: string): Parts {
  // The empty front matter keeps a rule at the top from being read as one.
  const text = `---\n---\n${body}`;
  const outline = outlineOf(text);
  const title = titleOf(outline);
  const cuts = [
    { at: outline.bodyStart, key: title ? "#above" : "#below" },
    ...outline.headings.flatMap((heading) =>
      heading === title
        ? [
            { at: heading.start, key: "#title" },
            { at: heading.end, key: "#below" },
          ]
        : { at: heading.start, key: headingKey(heading.text) },
    ),
  ];
  const texts = cuts.map(({ at }, index) =>
    text
      .slice(at, cuts[index + 1]?.at)
      .replace(/^\s*\n/, "")
      .trimEnd(),
  );
  return new Map([...toParts(texts, (_, index) => cuts[index]?.key ?? "")].filter(([, part]) => part));
}

/** Entries added to a list by both sides all stay. Rival wordings, or an edit of what the other removed, conflict. */
function mergeHunk(sides: Sides<string[]>, referee: Referee, { isLog }: BodyOptions): string[] {
  const { base, first, second } = mapSides(sides, (units) => units.filter((unit) => unit.trim()));
  const [onlyFirst, onlySecond] = [without(first, [...base, ...second]), without(second, [...base, ...first])];
  const isProse = (unit: string): boolean => !LIST_ITEM.test(unit);
  const goneFromBoth = without(base, [...first, ...second]).filter((unit) => !isLog || isProse(unit));
  const isContested =
    goneFromBoth.length > 0
      ? onlyFirst.length + onlySecond.length > 0
      : onlyFirst.some(isProse) && onlySecond.some(isProse);
  return isContested ? settle(referee, sides, onlySecond.length > 0) : mergeSets(sides);
}

function mergeLines(texts: Sides<string>, referee: Referee, options: BodyOptions = {}): string {
  const sides = mapSides(texts, (text): string[] => (text && `${text}\n`).match(UNIT) ?? []);
  const { base, first, second } = sides;
  const merged =
    Math.max(base.length, first.length, second.length) > MAX_UNITS
      ? mergeHunk(sides, referee, options)
      : diff3Merge(first, base, second).flatMap(({ ok, conflict }) =>
          conflict ? mergeHunk({ base: conflict.o, first: conflict.a, second: conflict.b }, referee, options) : ok,
        );
  return merged.join("").trimEnd();
}

/** Merges markdown section by section, and line by line inside a section that both sides changed. */
export function mergeBody(bodies: Sides<string>, referee: Referee, options: BodyOptions): string {
  const sections = mergeParts(mapSides(bodies, sectionsOf), (versions) =>
    versions.first === undefined || versions.second === undefined
      ? settle(referee, versions, versions.first === undefined)
      : mergeLines(
          mapSides(versions, (text) => text ?? ""),
          referee,
          options,
        ),
  );
  return `${sections.filter(Boolean).join("\n\n")}\n`;
}
