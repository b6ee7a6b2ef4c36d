import { isDeepStrictEqual } from "node:util";
import type { Placement } from "../../agents/install.ts";
import { ContentError } from "../../system/errors.ts";

/** The smallest thing that is added to a file, and can be taken out of it again. */
export interface Part {
  /** The keys that lead to it in a JSON or TOML file. */
  at: string[];
  value: unknown;
  /** It is an item of the list at `at`. */
  item?: true;
}

/** Removing what was added, newest first, gives back the same bytes. */
export interface Editor {
  /** The content of a file that has to be made. */
  blank: string;
  /** Adds the parts that the text lacks, and says which. Throws `ContentError` where it cannot. */
  add(text: string, parts: Part[]): { text: string; added: Part[] };
  /** Takes out those that are still as they were added. */
  remove(text: string, parts: Part[]): string;
}

/** The objects and lists that lead to a value are parts too, so that one goes only if agentstate made it and it is empty. */
export function partsOf(placement: Placement): Part[] {
  if (!("entries" in placement)) return [{ at: [], value: "lines" in placement ? placement.lines : placement.text }];
  return placement.entries.flatMap(({ at, ...entry }): Part[] => [
    ...at.slice(1).map((_, index) => ({ at: at.slice(0, index + 1), value: {} })),
    ...("items" in entry
      ? [{ at, value: [] }, ...entry.items.map((value): Part => ({ at, value, item: true }))]
      : [{ at, value: entry.value }]),
  ]);
}

type Values = Record<string, unknown>;

const isMapping = (value: unknown): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Ignores the order of keys, and the prototypes that parsers give their objects. */
const same = (a: unknown, b: unknown): boolean =>
  typeof a === "object" ? isDeepStrictEqual(structuredClone(a), structuredClone(b)) : a === b;

const valueAt = (values: unknown, at: string[]): unknown =>
  at.reduce((inner, key) => (isMapping(inner) ? inner[key] : undefined), values);

/** Adds a part to parsed values, and says whether they lacked it. */
export function addTo(values: unknown, { at, value, item }: Part): boolean {
  const holderAt = item ? at : at.slice(0, -1);
  const holder = valueAt(values, holderAt);
  if (item && Array.isArray(holder)) return !holder.some((other) => same(value, other)) && holder.push(value) > 0;
  if (item || !isMapping(holder))
    throw new ContentError(`${holderAt.join(".") || "the file"} is not ${item ? "a list" : "an object"}`);
  const key = String(at.at(-1));
  if (key in holder) return false;
  holder[key] = structuredClone(value);
  return true;
}

/** Removes a part from parsed values, and gives the path at which it was. */
export function removeFrom(values: unknown, { at, value, item }: Part): (string | number)[] | undefined {
  const found = valueAt(values, at);
  if (item) {
    const index = Array.isArray(found) ? found.findLastIndex((other) => same(value, other)) : -1;
    if (index < 0) return undefined;
    (found as unknown[]).splice(index, 1);
    return [...at, index];
  }
  if (!same(value, found)) return undefined;
  delete (valueAt(values, at.slice(0, -1)) as Values)[String(at.at(-1))];
  return at;
}
