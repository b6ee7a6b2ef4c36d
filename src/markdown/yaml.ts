import { ContentError, errorMessage } from "../system/errors.ts";
import { lineAt, plainSpaces } from "../system/text.ts";
import { Document, isMap, isNode, isScalar, parseDocument, visit } from "./yaml.lib.ts";

export interface Mapping {
  /** By key in lower case. */
  values: Record<string, unknown>;
  /** Where each `key: value` starts and ends in the text. */
  spans: Record<string, [number, number]>;
}

/** Reads `key: value` lines. With the failsafe schema every scalar stays a string, so an id of `012` survives. */
export function readMapping(text: string, schema: "failsafe" | "core", firstLine = 1): Mapping {
  const fail = (why: string, offset = 0): never => {
    throw new ContentError(`bad YAML: ${why}`, firstLine - 1 + lineAt(text, offset));
  };
  const parsed = parseDocument(plainSpaces(text).replace(/\r(?!\n)/g, "\n"), {
    schema,
    prettyErrors: false,
    logLevel: "error",
  });
  const [error] = parsed.errors;
  if (error) fail(error.message, Math.min(error.pos[0], text.trimEnd().length));
  const mapping: Mapping = { values: {}, spans: {} };
  if (parsed.contents === null || (isScalar(parsed.contents) && !parsed.contents.value)) return mapping;
  if (!isMap(parsed.contents)) return fail("expected `key: value` lines, with a space after each colon");
  for (const { key, value } of parsed.contents.items) {
    const name = String(key).toLowerCase();
    const [start = 0, keyEnd = 0] = key?.range ?? [];
    if (name === "__proto__" || Object.hasOwn(mapping.spans, name)) fail(`the key "${name}" appears twice`, start);
    try {
      mapping.values[name] = isNode(value) ? value.toJS(parsed, { maxAliasCount: 100 }) : null;
    } catch (cause) {
      fail(errorMessage(cause), start);
    }
    mapping.spans[name] = [start, start + text.slice(start, value?.range[1] ?? keyEnd).trimEnd().length];
  }
  return mapping;
}

/** `key: value` lines, with lists of short words on one line. Undefined values and empty lists are left out. */
export function writeMapping(values: Record<string, unknown>): string {
  const present = Object.entries(values).filter(([, value]) => !isEmptyValue(value));
  if (present.length === 0) return "";
  const document = new Document(Object.fromEntries(present), { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_, list) {
      list.flow = list.items.every((item) => isScalar(item) && /^\S{1,40}$/.test(String(item.value)));
    },
  });
  return document.toString({ lineWidth: 0, flowCollectionPadding: false, blockQuote: false, doubleQuotedAsJSON: true });
}

const isEmptyValue = (value: unknown): boolean => value === undefined || (Array.isArray(value) && value.length === 0);

/** Sets or, with undefined, removes one key. Every other byte stays, comments included. */
export function spliceMapping(text: string, key: string, value: unknown, lineEnding: string): string {
  const span = readMapping(text, "failsafe").spans[key.toLowerCase()];
  const entry = writeMapping({ [key]: value }).replaceAll("\n", lineEnding);
  if (!span) return text + (text && entry && !text.endsWith("\n") ? lineEnding : "") + entry;
  const rest = text.slice(span[1]);
  return (
    text.slice(0, span[0]) +
    (entry ? entry.trimEnd() + (rest.startsWith("#") ? " " : "") + rest : rest.replace(/^[ \t]*\r?\n/, ""))
  );
}
