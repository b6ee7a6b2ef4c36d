import { plural } from "./text.ts";

export const timestamp = (): string => new Date().toISOString();

export const sleep = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

const UNITS: [string, number][] = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

/** How long ago, in its largest unit. A time in the future, from another machine's clock, is "just now". */
export function age(when: string | undefined, now: number = Date.now()): string {
  const elapsed = now - Date.parse(when ?? "");
  if (Number.isNaN(elapsed)) return "undated";
  const unit = UNITS.find(([, size]) => elapsed >= size);
  return unit ? `${plural(Math.floor(elapsed / unit[1]), unit[0])} ago` : "just now";
}
