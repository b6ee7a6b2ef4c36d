import { handoffKind } from "../records/handoff.ts";
import { find, list } from "../records/read.ts";
import { sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { compareText } from "../system/text.ts";
import { diffState, type StateDiff } from "./diff.ts";

/** What led up to a handoff: since its session began or, where that has no record, since its seat's handoff before. */
export function diffOfHandoff(state: State, id: string): Promise<StateDiff> {
  const handoff = find(state, handoffKind, id);
  const session = list(state, sessionKind).find(({ id }) => id === handoff.session);
  const [earlier] = list(state, handoffKind)
    .filter(({ seat, created }) => seat === handoff.seat && created < handoff.created)
    .sort((a, b) => compareText(b.created, a.created));
  // A time before the first commit names the state as `init` made it.
  return diffState(state, (session ?? earlier)?.id ?? "2000-01-01", handoff.id);
}
