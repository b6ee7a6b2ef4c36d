import type { ContextUsage } from "../agents/events.ts";
import { contextCap } from "./settings/context.ts";
import { settingOrFallback } from "./settings/setting.ts";
import type { State } from "./state.ts";

export interface Fullness {
  tokens: number;
  /** The count at which the client would compact, or the person's cap. Unset where neither is known. */
  window?: number;
  percent?: number;
  /** The percentage to act on. Where the window is unknown it is a cautious guess, and is never shown. */
  pressure: number;
}

/** Where the smallest common window, of 200,000 tokens, is compacted. */
const CAUTIOUS_WINDOW = 167_000;

export function fullnessOf(state: State, { tokens, window: own, windowAtLeast }: ContextUsage): Fullness {
  const cap = settingOrFallback(state, contextCap);
  const window = cap && own ? Math.min(cap, own) : cap || own;
  const pressure = Math.floor((100 * tokens) / (window ?? windowAtLeast ?? CAUTIOUS_WINDOW));
  return { tokens, window, percent: window && Math.min(pressure, 100), pressure };
}

/** `toLocaleString` loads locale data, which a hook cannot afford. */
const withCommas = (count: number): string => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");

export const describeFullness = ({ tokens, window, percent }: Fullness): string =>
  window
    ? `${percent}% full (${withCommas(tokens)} of ${withCommas(window)} tokens)`
    : `at ${withCommas(tokens)} tokens (its limit is unknown)`;
