import { readMapping, writeMapping } from "../../markdown/yaml.ts";
import {
  mapSides,
  mergeParts,
  mergeSets,
  mergeValue,
  type Parts,
  type Referee,
  type Sides,
  settle,
  without,
} from "./parts.ts";

/** Which side's hold stands where each gave a task to another seat. */
export interface KeptHold {
  side: "first" | "second";
  /** The other side's was only an attempt: it yields to any change of status, and that is no conflict. */
  outright?: boolean;
}

interface FieldOptions {
  schema: "failsafe" | "core";
  /** Set for a task. */
  keepsHold?: KeptHold;
}

/** A task's status and holder change together, so they are merged as one. */
const STANDING = ["status", "seat", "machine", "why"];
const HOLD_FIELDS = [...STANDING, "changed", "previous-seat"];
/** The further along wins, so that finished work is not done again. */
const STATUS_ORDER = ["todo", "doing", "blocked", "dropped", "done"];
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;

/** Each entry's own lines and, as a part of their own, the comments above it. */
function entriesOf(yaml: string, { schema }: FieldOptions): Parts {
  const parts: Parts = new Map();
  let from = 0;
  for (const [key, [start, end]] of Object.entries(readMapping(yaml, schema).spans).sort(
    ([, a], [, b]) => a[0] - b[0],
  )) {
    if (start > from) parts.set(`#${key}`, yaml.slice(from, start));
    from = yaml.indexOf("\n", end) + 1 || yaml.length;
    parts.set(key, `${yaml.slice(start, from).trimEnd()}\n`);
  }
  return from < yaml.length ? parts.set("#", yaml.slice(from)) : parts;
}

const valueIn = (entry: string | undefined, { schema }: FieldOptions): unknown =>
  Object.values(readMapping(entry ?? "", schema).values)[0];

function mergeEntry(
  entries: Sides<string | undefined>,
  key: string,
  referee: Referee,
  options: FieldOptions,
): string | undefined {
  if (key.startsWith("#")) return mergeSets(mapSides(entries, (comments) => comments?.split(/(?<=\n)/) ?? [])).join("");
  const values = mapSides(entries, (entry) => valueIn(entry, options));
  const { base, first, second } = mapSides(values, (value) => JSON.stringify(value));
  if (first === second || second === base) return entries.first;
  if (first === base) return entries.second;
  if ([values.first, values.second].every((value) => TIMESTAMP.test(String(value))))
    return first > second ? entries.first : entries.second;
  if ([values.first, values.second].every((value) => value === undefined || Array.isArray(value))) {
    const lists = mapSides(values, (value) => [value ?? []].flat().map((item) => JSON.stringify(item)));
    // Ids and labels come and go. A command or a sentence that both sides replaced has two rival wordings.
    const reworded = without(lists.base, [...lists.first, ...lists.second]).some((item) => /\s/.test(item));
    if (!reworded) return writeMapping({ [key]: mergeSets(lists).map((item) => JSON.parse(item)) });
  }
  return settle(referee, entries, values.second !== undefined);
}

/** Gives every side the status and holder of the one that stands. */
function agreeOnHold(sides: Sides<Parts>, referee: Referee, options: FieldOptions): void {
  const field = (parts: Parts, key: string): string => String(valueIn(parts.get(key), options) ?? "");
  // Two clones that import one list make the same task twice. A copy that nobody has moved is as good as the base.
  const isUnmoved = (parts: Parts): boolean =>
    sides.base.size === 0 && field(parts, "status") === "todo" && !parts.has("changed");
  const unmoved = [sides.first, sides.second].find(isUnmoved);
  if (unmoved) for (const key of HOLD_FIELDS) copyEntry(key, unmoved, sides.base);
  const whole = mapSides(sides, (parts) => HOLD_FIELDS.map((key) => parts.get(key)).join());
  if (whole.first === whole.base && whole.second === whole.base) return;
  const standing = mapSides(sides, (parts) => {
    const keys = field(parts, "status") === "doing" ? STANDING : ["status", "why"];
    return keys.map((key) => field(parts, key)).join();
  });
  const rank = mapSides(sides, (parts) => STATUS_ORDER.indexOf(field(parts, "status")));
  const bothHold = field(sides.first, "status") === "doing" && rank.first === rank.second;
  const keepsFirst = options.keepsHold?.side === "first";
  const bothChanged = (): string =>
    options.keepsHold?.outright
      ? standing[options.keepsHold.side]
      : settle(referee, standing, bothHold ? keepsFirst : rank.first >= rank.second);
  const takesFirst =
    whole.second === whole.base || (whole.first !== whole.base && mergeValue(standing, bothChanged) === standing.first);
  const [kept, other] = takesFirst ? [sides.first, sides.second] : [sides.second, sides.first];
  for (const key of HOLD_FIELDS) copyEntry(key, kept, other);
}

function copyEntry(key: string, from: Parts, to: Parts): void {
  const entry = from.get(key);
  if (entry === undefined) to.delete(key);
  else to.set(key, entry);
}

/** Merges YAML key by key. An entry that one side changed keeps that side's bytes. */
export function mergeFields(yamls: Sides<string>, referee: Referee, options: FieldOptions): string {
  const sides = mapSides(yamls, (yaml) => entriesOf(yaml, options));
  if (options.keepsHold) agreeOnHold(sides, referee, options);
  const merged = mergeParts(sides, (entries, key) => mergeEntry(entries, key, referee, options)).join("");
  // Throws where the pieces do not fit, as with a mapping written on one line.
  readMapping(merged, options.schema);
  return merged;
}
