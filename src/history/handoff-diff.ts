import { handoffKind } from "../records/handoff.ts";
import { find, list } from "../records/read.ts";
import { sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { compareText } from "../system/text.ts";
import { stateCommits, withTrailer } from "./commits.ts";
import { diffState, type StateDiff } from "./diff.ts";

/** A teammate's session has no record here, but the commits that it made name it. */
async function findCommitBefore(state: State, session: string): Promise<string | undefined> {
  const commits = await stateCommits(state, [withTrailer("Session", session), "HEAD"]);
  return commits.at(-1)?.parents[0];
}

/** What led up to a handoff: since its session began or, where it has none, since its seat's handoff before. */
export async function diffOfHandoff(state: State, id: string): Promise<StateDiff> {
  const handoff = find(state, handoffKind, id);
  const session = list(state, sessionKind).find(({ id }) => id === handoff.session);
  const [earlier] = list(state, handoffKind)
    .filter(({ seat, created }) => seat === handoff.seat && created < handoff.created)
    .sort((a, b) => compareText(b.created, a.created));
  const start = session?.id ?? (handoff.session && (await findCommitBefore(state, handoff.session)));
  // A time before the first commit names the state as `init` made it.
  return diffState(state, start ?? earlier?.id ?? "2000-01-01", handoff.id);
}
