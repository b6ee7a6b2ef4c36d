import type { Limits } from "../records/run.ts";
import { usageError } from "../system/errors.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DEFAULTS = { maxSessions: 200, budgetUsd: 20, time: "8h" };

/** A length of time (`90m`, `1d12h`), the next time that the clock shows (`07:30`), or a date with a time. */
export function readUntil(typed: string, now: number): number {
  const text = typed.trim().toLowerCase();
  const spans = [
    ...text.matchAll(/(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) ?/g),
  ];
  const clock = text.match(/^([01]?\d|2[0-3]):([0-5]\d)$/);
  let until = Number.NaN;
  if (text && spans.map(([whole]) => whole).join("") === text) {
    until = spans.reduce((sum, [, count, unit = ""]) => sum + Number(count) * Number(UNIT_MS[unit.charAt(0)]), now);
  } else if (clock) {
    const date = new Date(now);
    date.setHours(Number(clock[1]), Number(clock[2]), 0, 0);
    until = date.getTime() > now ? date.getTime() : date.setDate(date.getDate() + 1);
  } else if (/^\d{4}-\d\d-\d\d/.test(text)) {
    // A bare date would be read as UTC.
    until = Date.parse(text.length === 10 ? `${text}T00:00` : text.toUpperCase());
  }
  if (Number.isNaN(new Date(until).getTime()))
    throw usageError(`"${typed}" is not a time.`, "Give --until as 12h, 90m, 3d, 07:30 or 2030-01-31T09:00.");
  if (until <= now) throw usageError(`"${typed}" is not in the future.`, "Give --until a later time.");
  return until;
}

export interface LimitOptions {
  maxSessions?: number;
  until?: string;
  budget?: number;
}

/** A run that was killed keeps its limits, unless new ones are given or its time has passed meanwhile. */
export function limitsFor({ maxSessions, until, budget }: LimitOptions, kept: Limits | undefined, now: number): Limits {
  return {
    maxSessions: maxSessions ?? kept?.maxSessions ?? DEFAULTS.maxSessions,
    budgetUsd: budget ?? kept?.budgetUsd ?? DEFAULTS.budgetUsd,
    budgetGiven: budget !== undefined || kept?.budgetGiven,
    until: until === undefined && kept && kept.until > now ? kept.until : readUntil(until ?? DEFAULTS.time, now),
  };
}
