import { type State, stateAt } from "./state.ts";
import type { Transaction } from "./transaction.ts";

/** Stands in for `write` in a dry run: the change runs in full, on a transaction that is then thrown away. */
export const rehearse = async <T>(
  state: State,
  operation: string,
  change: (tx: Transaction) => T | Promise<T>,
): Promise<T> =>
  change({ ...stateAt(state, state), subject: operation, trailers: [], projectHead: undefined, commits: false });
