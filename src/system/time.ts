import { compareText, plural } from "./text.ts";

/** A time further ahead than any mistake of time zone came from a broken clock. Waiting for it could take years. */
const CREDIBLY_AHEAD_MS = 26 * 3_600_000;
let earliest = 0;

export const timestamp = (): string => new Date(Math.max(Date.now(), earliest)).toISOString();

export function stampOnlyAfter(time: number): void {
  earliest = time - Date.now() < CREDIBLY_AHEAD_MS ? Math.round(time) + 1 : 0;
}

/** Orders timestamps, the earliest first. Those from a broken clock come before all others, or they would lead for ever. */
export function timeOrder(
  format = (time: number): string => new Date(time).toISOString(),
): (a: string, b: string) => number {
  const horizon = format(Date.now() + CREDIBLY_AHEAD_MS);
  return (a, b) => Number(b > horizon) - Number(a > horizon) || compareText(a, b);
}

export const sleep = (milliseconds: number): Promise<void> =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

export const nextTurn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Unlike `Promise.all`, it leaves nothing under way when it fails, so a lock can be given up after it. */
export async function allDone<Steps extends Promise<unknown>[] | []>(
  steps: Steps,
): Promise<{ -readonly [At in keyof Steps]: Awaited<Steps[At]> }> {
  await Promise.allSettled(steps);
  return Promise.all(steps);
}

export type InTurn = <T>(action: () => Promise<T>) => Promise<T>;

/** Makes a queue, whose actions each start once the one before has ended. */
export function takingTurns(): InTurn {
  let last: Promise<unknown> = Promise.resolve();
  return (action) => {
    const result = last.then(action);
    last = result.catch(() => {});
    return result;
  };
}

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
