// The dashboard as one file: the same page, with the answers that it would have asked for.

import { screenshotsOf } from "../grading/screenshots.ts";
import { EVENT_KINDS } from "../history/timeline.ts";
import type { State } from "../records/state.ts";
import { UserError } from "../system/errors.ts";
import { timestamp } from "../system/time.ts";
import { withSharedCopy } from "../team/sharing/shared-copy.ts";
import { pageHtml, type Saved } from "./document.ts";
import { type Answer, QUERIES, type QueryName } from "./operations.ts";
import { EVENTS_SHOWN } from "./page/limits.ts";

const TASK_DETAILS = 500;
const DIFFS = 20;
const SCREENSHOT_CHARACTERS = 20_000_000;

/** The page is made from a copy of the state that holds nothing private, in its files or in its history. */
export const sharedPage = async (state: State): Promise<string> =>
  pageHtml({ time: timestamp(), answers: await withSharedCopy(state, (copy) => collectAnswers(copy, state)) });

/** Only the images that checks left come from `original`, since those are in no history. */
async function collectAnswers(copy: State, original: State): Promise<Saved["answers"]> {
  const answers: Saved["answers"] = {};
  // Its readers are not the person, so they get what an agent would: no text that is held for review.
  const reader = { ...copy, byAgent: true };
  async function save<Name extends QueryName>(name: Name, ...words: string[]): Promise<Answer<Name>> {
    const answer = await QUERIES[name](reader, ...words);
    answers[JSON.stringify([name, ...words])] = answer;
    return answer as Answer<Name>;
  }
  /** The page says so where a detail is missing. */
  const saveDetail: typeof save = (...query) =>
    save(...query).catch((error) => (error instanceof UserError ? (undefined as never) : Promise.reject(error)));

  for (const name of ["status", "seats", "trend"] as const) await save(name);
  for (const { id } of (await save("tasks")).slice(0, TASK_DETAILS)) await saveDetail("task", id);
  await save("timeline", "", String(EVENTS_SHOWN));
  let room = SCREENSHOT_CHARACTERS;
  for (const kind of EVENT_KINDS) {
    for (const [index, { id }] of (await save("timeline", kind, String(EVENTS_SHOWN))).entries()) {
      if (kind === "decision") await saveDetail("record", id);
      if (kind === "handoff") await saveDetail("handoff", id);
      if (kind === "handoff" && index < DIFFS) await saveDetail("diff", id);
      const verdict = kind === "verdict" && (await saveDetail("verdict", id));
      if (!verdict) continue;
      verdict.screenshots = screenshotsOf(original, verdict);
      for (const { url } of verdict.screenshots) room -= url.length;
      if (room < 0) verdict.screenshots = [];
    }
  }
  return answers;
}
