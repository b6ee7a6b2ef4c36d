import { ContentError } from "../system/errors.ts";
import type { Doc } from "./document.ts";

export const badField = (doc: Doc, key: string, expected: string): ContentError =>
  new ContentError(`\`${key}\` is ${JSON.stringify(doc.fields[key])}; it must be ${expected}`, doc.fieldLines[key]);

const isBlank = (value: unknown): boolean =>
  value == null || (typeof value === "string" && /^(null|~)?$/.test(value.trim()));

export function textField(doc: Doc, key: string): string | undefined {
  const value = doc.fields[key];
  if (isBlank(value)) return undefined;
  if (typeof value !== "string") throw badField(doc, key, "a single value");
  return value.trim();
}

/** A YAML list, or one value with commas. */
export function listField(doc: Doc, key: string): string[] {
  const value = doc.fields[key];
  const items = isBlank(value) ? [] : typeof value === "string" ? value.split(",") : value;
  if (!Array.isArray(items) || items.some((item) => typeof item !== "string"))
    throw badField(doc, key, "a list such as [a, b]");
  return items.map((item: string) => item.trim()).filter(Boolean);
}

export function numberField(doc: Doc, key: string): number | undefined {
  const value = textField(doc, key);
  if (value !== undefined && !Number.isFinite(Number(value))) throw badField(doc, key, "a number");
  return value === undefined ? undefined : Number(value);
}

export function choiceField<Choice extends string>(
  doc: Doc,
  key: string,
  choices: readonly Choice[],
): Choice | undefined {
  const value = textField(doc, key)?.toLowerCase();
  if (value !== undefined && !choices.includes(value as Choice))
    throw badField(doc, key, `one of ${choices.join(", ")}`);
  return value as Choice | undefined;
}

export const flagField = (doc: Doc, key: string): boolean =>
  ["true", "yes"].includes(choiceField(doc, key, ["true", "false", "yes", "no"]) ?? "");
