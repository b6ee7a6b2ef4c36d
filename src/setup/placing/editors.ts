import type { Placement } from "../../agents/install.ts";
import { lineEndingOf } from "../../markdown/edit.ts";
import { ContentError } from "../../system/errors.ts";
import { parse, patch } from "../../system/toml.lib.ts";
import { jsonEditor } from "./json.ts";
import { addTo, type Editor, type Part, removeFrom } from "./parts.ts";
import { WRAPPER } from "./wrapper.ts";

function editToml(
  text: string,
  parts: Part[],
  change: (values: unknown, part: Part) => unknown,
): { text: string; added: Part[] } {
  let values: object;
  try {
    values = parse(text);
  } catch (error) {
    throw new ContentError("it is not valid TOML", (error as { line?: number }).line);
  }
  const added = parts.filter((part) => change(values, part));
  return { added, text: added.length > 0 ? patch(text, values, { inlineTableStart: 2 }) : text };
}

const toml: Editor = {
  blank: "",
  add: (text, parts) => editToml(text, parts, addTo),
  remove: (text, parts) => editToml(text, parts, removeFrom).text,
};

/** `placeIn` gives the offset at which lines go. A last line that has no line break still has none afterwards. */
function linesEditor(blank: string, placeIn: (text: string) => number): Editor {
  const linesOf = (text: string, { value }: Part): string =>
    String(value).trimEnd().replaceAll("\n", lineEndingOf(text));
  const offsetOf = (text: string, part: Part): number => {
    const eol = lineEndingOf(text);
    return (eol + text + eol).indexOf(eol + linesOf(text, part) + eol);
  };
  function insert(text: string, part: Part): string {
    const [at, eol, lines] = [placeIn(text), lineEndingOf(text), linesOf(text, part)];
    return text.slice(0, at) + (at === 0 || text[at - 1] === "\n" ? lines + eol : eol + lines) + text.slice(at);
  }
  function cut(text: string, part: Part): string {
    const [at, eol] = [offsetOf(text, part), lineEndingOf(text)];
    if (at < 0) return text;
    const rest = text.slice(at + linesOf(text, part).length);
    return rest ? text.slice(0, at) + rest.slice(eol.length) : text.slice(0, Math.max(0, at - eol.length));
  }
  return {
    blank,
    add(text, parts) {
      const added = parts.filter((part) => offsetOf(text, part) < 0);
      return { added, text: added.reduce(insert, text) };
    },
    remove: (text, parts) => parts.reduce(cut, text),
  };
}

const whole: Editor = {
  blank: "",
  add: (text, parts) => (text ? { text, added: [] } : { text: String(parts[0]?.value ?? ""), added: parts }),
  remove: (text, parts) => (parts.some(({ value }) => value === text) ? "" : text),
};

/** At the top, since a script may end in `exec` or `exit`. */
const belowFirstLine = (script: string): number => script.match(/^#!.*\r?\n?/)?.[0].length ?? 0;

export const EDITORS: Record<Placement["format"], Editor> = {
  json: jsonEditor(false),
  jsonc: jsonEditor(true),
  toml,
  text: linesEditor("", (text) => text.length),
  script: linesEditor("#!/bin/sh\n", belowFirstLine),
  "script-end": linesEditor("", (text) => text.length),
  wrapper: linesEditor(WRAPPER, belowFirstLine),
  whole,
};
