import * as v from "valibot";

/** YAML 1.2 reads `on` and `no` as words, and people type them as switches. */
export const switchSchema = (): v.GenericSchema<unknown, boolean> =>
  v.pipe(
    v.unknown(),
    v.transform((value) => String(value).toLowerCase()),
    v.picklist(["true", "false", "on", "off", "yes", "no"], "it must be true or false"),
    v.transform((word) => ["true", "on", "yes"].includes(word)),
  );

export const positiveSchema = (): v.GenericSchema<unknown, number> =>
  v.pipe(
    v.unknown(),
    v.transform((value) => (typeof value === "string" ? Number(value) : value)),
    v.number("it must be a number"),
    v.gtValue(0, "it must be above 0"),
  );

/** A list, or a single item without the brackets. */
export const listSchema = <Item>(item: v.GenericSchema<unknown, Item>): v.GenericSchema<unknown, Item[]> =>
  v.pipe(
    v.unknown(),
    v.transform((value): unknown[] => (Array.isArray(value) ? value : [value])),
    v.array(item),
  );
