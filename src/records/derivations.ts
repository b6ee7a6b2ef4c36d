import { noteNewCommands } from "./foreign-checks.ts";
import { freeze } from "./freeze.ts";
import { keepOnce } from "./keep-once.ts";
import { refreshProgress } from "./refresh-progress.ts";
import type { Transaction } from "./transaction.ts";

/** What follows from other records. Each runs, in order, before every commit, a hand edit's included. */
export const DERIVATIONS: ((tx: Transaction) => void | Promise<void>)[] = [
  noteNewCommands,
  freeze,
  keepOnce,
  refreshProgress,
];
