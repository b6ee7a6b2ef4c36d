import { describeFullness, fullnessOf } from "../records/fullness.ts";
import type { LiveSession } from "../records/live-session.ts";
import { fillPrompt, readPrompt } from "../records/prompts.ts";
import { setFlag } from "../records/session-flags.ts";
import { contextPoints, contextReminders } from "../records/settings/context.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";

const HANDOFF_FROM = 80;

/** The reminder that is due, if any. Points that were passed in one leap give a single one. */
export function contextReminder(state: State, { id, context, compactions = 0 }: LiveSession): string | undefined {
  if (!context || !settingOrFallback(state, contextReminders)) return undefined;
  const fullness = fullnessOf(state, context);
  const points = settingOrFallback(state, contextPoints).toSorted((a, b) => b - a);
  const [point, ...lower] = points.filter((other) => other <= fullness.pressure);
  // Points that were guessed at do not use up the real ones.
  const mark = (at: number): boolean =>
    setFlag(state, id, `told-${compactions}-${at}${fullness.window ? "" : "-guess"}`);
  if (point === undefined || !mark(point)) return undefined;
  lower.forEach(mark);
  const isLast = point === points[0];
  const prompt = readPrompt(state, point >= HANDOFF_FROM ? "context-handoff" : "context-reminder");
  const values = { fullness: describeFullness(fullness), last: isLast ? "This is the last reminder." : "" };
  return fillPrompt(prompt, values).trim();
}
