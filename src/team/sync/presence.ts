import { setFields } from "../../markdown/edit.ts";
import { isHeldHere, lastActive, leaseMs, machineFile, machineKind, thisMachine } from "../../records/lease.ts";
import { list } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { type Task, taskKind } from "../../records/task.ts";
import { create, edit, type Transaction } from "../../records/transaction.ts";
import { replaceFile } from "../../system/files.ts";
import { newId } from "../../system/ids.ts";

const holdsHere = (state: State): Task[] =>
  list(state, taskKind).filter((task) => task.seat && isHeldHere(state, task));

/** Whether other machines' picture of a hold here is old enough to be worth a commit. */
export function presenceIsStale(state: State): boolean {
  const told = list(state, machineKind).find(({ id }) => id === thisMachine(state))?.active ?? {};
  return holdsHere(state).some(({ seat = "", changed }) => {
    const known = Math.max(Date.parse(told[seat] ?? "") || 0, Date.parse(changed ?? "") || 0);
    return lastActive(state, seat) - known > leaseMs(state) / 4;
  });
}

/** Makes this machine's holds recognisable elsewhere, and says when their seats were last active. */
export function recordPresence(tx: Transaction): void {
  const machine = thisMachine(tx) ?? newId(machineKind.prefix);
  if (!thisMachine(tx)) replaceFile(machineFile(tx), `${machine}\n`, { durable: true });
  for (const task of holdsHere(tx)) if (!task.machine) edit(tx, taskKind, task, (text) => setFields(text, { machine }));
  if (!presenceIsStale(tx)) return;
  const seats = [...new Set(holdsHere(tx).flatMap(({ seat }) => seat ?? []))];
  const active = seats.map((seat) => `${seat} ${new Date(lastActive(tx, seat)).toISOString()}`);
  create(tx, machineKind, { fields: { active }, title: "When each seat with a task was last active" }, machine);
}
