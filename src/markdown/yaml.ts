import { ContentError } from "../system/errors.ts";
import { lineAt, plainSpaces } from "../system/text.ts";
import {
  COLLECTION_STYLE,
  CORE_SCHEMA,
  constructFromEvents,
  dump,
  EVENT_ID,
  type Event,
  FAILSAFE_SCHEMA,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  visit,
  YAMLException,
} from "./yaml.lib.ts";

export interface Mapping {
  /** By key in lower case. */
  values: Record<string, unknown>;
  /** Where each `key: value` starts and ends in the text. */
  spans: Record<string, [number, number]>;
}

const MAX_ALIASES = 100;
const NOT_A_MAPPING = "expected `key: value` lines, with a space after each colon";

/** Reads `key: value` lines. With the failsafe schema every scalar stays a string, so an id of `012` survives. */
export function readMapping(typed: string, schema: "failsafe" | "core", firstLine = 1): Mapping {
  // People close a list of several lines at the margin, where YAML wants a space first.
  const spaces: number[] = [];
  const source = plainSpaces(typed)
    .replace(/\r(?!\n)/g, "\n")
    .replace(/\n(?=[\]}])/g, (_, offset: number) => {
      spaces.push(offset + spaces.length + 1);
      return "\n ";
    });
  const asTyped = (offset: number): number => offset - 1 - spaces.findLastIndex((space) => space < offset);
  try {
    const { values, spans } = mappingIn(source, schema === "core" ? CORE_SCHEMA : FAILSAFE_SCHEMA);
    for (const span of Object.values(spans)) [span[0], span[1]] = [asTyped(span[0]), asTyped(span[1])];
    return { values, spans };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const offset = Math.min(error.mark?.position ?? 0, source.trimEnd().length);
    throw new ContentError(`bad YAML: ${error.reason}`, firstLine - 1 + lineAt(source, offset));
  }
}

function mappingIn(source: string, schema: typeof CORE_SCHEMA): Mapping {
  const events = parseEvents(source, {});
  const entries = entriesIn(source, events);
  const [root, ...others] = constructFromEvents(events, { source, schema, maxAliases: MAX_ALIASES });
  const mapping: Mapping = { values: {}, spans: {} };
  if (!root && others.length === 0) return mapping;
  if (events[1]?.type !== EVENT_ID.MAPPING || others.length > 0) YAMLException.throwAt(source, 0, NOT_A_MAPPING);
  for (const [index, { key, start, end }] of entries.entries()) {
    const name = key.toLowerCase();
    if (name === "__proto__" || Object.hasOwn(mapping.spans, name))
      YAMLException.throwAt(source, start, `the key "${name}" appears twice`);
    // Events leave out the quotes and brackets that close a value.
    const closing = source
      .slice(end, entries[index + 1]?.start)
      .replace(/(?<!\S)#.*/g, (comment) => " ".repeat(comment.length))
      .replace(events[1].style === COLLECTION_STYLE.FLOW ? /[,}]\s*$/ : /\n(\?|\.\.\.)\s*$/, "");
    mapping.values[name] = (root as Mapping["values"])[key];
    mapping.spans[name] = [start, start + (source.slice(start, end) + closing).trimEnd().length];
  }
  return mapping;
}

/** Each top-level key, where it starts, and where the last word of its value ends. */
function entriesIn(source: string, events: Event[]): { key: string; start: number; end: number }[] {
  const entries: ReturnType<typeof entriesIn> = [];
  const isAnchored: boolean[] = [];
  let topLevelNodes = 0;
  for (const event of events) {
    if (event.type === EVENT_ID.POP) isAnchored.pop();
    else if (event.type === EVENT_ID.DOCUMENT) isAnchored.push(false);
    else {
      const isScalar = event.type === EVENT_ID.SCALAR;
      if (isAnchored.length === 2 && topLevelNodes++ % 2 === 0) {
        if (!isScalar || event.valueStart < 0) YAMLException.throwAt(source, entries.at(-1)?.end ?? 0, NOT_A_MAPPING);
        const start = event.valueStart - (event.style === SCALAR_STYLE.PLAIN ? 0 : 1);
        entries.push({ key: getScalarValue(source, event), start, end: start });
      }
      const entry = entries.at(-1);
      if (entry && isScalar) entry.end = Math.max(entry.end, event.valueEnd);
      if (event.type !== EVENT_ID.ALIAS) {
        if (!isScalar) isAnchored.push(event.anchorStart >= 0);
      } else if (isAnchored.includes(true)) {
        // Such a value can hold itself, or double in size with each line.
        YAMLException.throwAt(source, event.anchorStart, "an alias inside an anchored value is not read");
      }
    }
  }
  return entries;
}

/** `key: value` lines, with lists of short words on one line. Undefined values are left out, and by default empty lists. */
export function writeMapping(values: Record<string, unknown>, { keepsEmptyLists = false } = {}): string {
  const isKept = (value: unknown): boolean => !isEmptyValue(value) || (keepsEmptyLists && Array.isArray(value));
  const present = Object.entries(values).filter(([, value]) => isKept(value));
  if (present.length === 0) return "";
  return dump(Object.fromEntries(present), {
    schema: CORE_SCHEMA,
    lineWidth: -1,
    noRefs: true,
    quoteStyle: "double",
    transform: (documents) =>
      visit(documents, (node) => {
        if (node.kind === "scalar" && node.value.includes("\n")) node.style = SCALAR_STYLE.DOUBLE_QUOTED;
        if (node.kind === "sequence" && node.items.every((item) => "value" in item && /^\S{1,40}$/.test(item.value)))
          node.style = COLLECTION_STYLE.FLOW;
      }),
  });
}

const isEmptyValue = (value: unknown): boolean => value === undefined || (Array.isArray(value) && value.length === 0);

/** Sets or, with undefined, removes one key. Every other byte stays, comments included. */
export function spliceMapping(
  text: string,
  key: string,
  value: unknown,
  lineEnding: string,
  options: { keepsEmptyLists?: boolean } = {},
): string {
  const span = readMapping(text, "failsafe").spans[key.toLowerCase()];
  const entry = writeMapping({ [key]: value }, options).replaceAll("\n", lineEnding);
  if (!span) return text + (text && entry && !text.endsWith("\n") ? lineEnding : "") + entry;
  const rest = text.slice(span[1]);
  return (
    text.slice(0, span[0]) +
    (entry ? entry.trimEnd() + (rest.startsWith("#") ? " " : "") + rest : rest.replace(/^[ \t]*\r?\n/, ""))
  );
}
