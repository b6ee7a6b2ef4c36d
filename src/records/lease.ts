// A hold on a task lasts while its seat shows signs of life. On this machine the sign is a file's time, which costs a
// hook no commit. Other machines learn of it from this machine's record, which `sync` keeps fresh.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { listField } from "../markdown/fields.ts";
import { ifPresent, readIfPresent, touch } from "../system/files.ts";
import type { Kind } from "./kind.ts";
import { list } from "./read.ts";
import { settingOrFallback } from "./settings/setting.ts";
import { leaseMinutes } from "./settings/team.ts";
import { isSeatName, type State } from "./state.ts";
import type { Task } from "./task.ts";

/** One record a machine, written by that machine alone. */
export const machineKind: Kind<{ active: Record<string, string> }> = {
  name: "machine",
  folder: "machines",
  prefix: "m",
  listCommand: "seats",
  summarize: (doc) => ({ active: Object.fromEntries(listField(doc, "active").map((item) => item.split(" "))) }),
};

export const machineFile = ({ history }: State): string => join(history, "machine");

/** Tells this clone's holds from those of a seat with the same name elsewhere. The first sync makes it. */
export const thisMachine = (state: State): string | undefined => readIfPresent(machineFile(state))?.trim();

const signOfLife = ({ history }: State, seat: string): string => join(history, "seats", `${seat}.active`);

export const seatsSeenHere = ({ history }: State): string[] =>
  (ifPresent(() => readdirSync(join(history, "seats"))) ?? []).flatMap(
    (name) => name.match(/^(.+)\.active$/)?.[1] ?? [],
  );

/** Renews every hold of the acting seat. Hooks and writes call it; so should whatever waits long on a seat's behalf. */
export const renewLease = (state: State): void => touch(signOfLife(state, state.seat), new Date());

/** When a seat was last known to be active, in milliseconds; 0 if never. */
export function lastActive(state: State, seat: string, machine?: string): number {
  if (!isSeatName(seat)) return 0;
  if (!machine || machine === thisMachine(state))
    return ifPresent(() => statSync(signOfLife(state, seat)).mtimeMs) ?? 0;
  return Date.parse(list(state, machineKind).find(({ id }) => id === machine)?.active[seat] ?? "") || 0;
}

/** When a task's holder last showed life. Taking the task counts. */
export const lastSignOf = (state: State, { changed = "", seat = "", machine }: Task): number =>
  Math.max(Date.parse(changed) || 0, lastActive(state, seat, machine));

export const leaseMs = (state: State): number => settingOrFallback(state, leaseMinutes) * 60_000;

export const isHeldHere = (state: State, { stored, machine }: Task): boolean =>
  stored === "doing" && (!machine || machine === thisMachine(state));

export const isOwnHold = (state: State, task: Task): boolean => task.seat === state.seat && isHeldHere(state, task);

/** Whether another seat holds the task and has been silent for too long. A `once` task waits for a person instead. */
export function hasLapsed(state: State, task: Task): boolean {
  if (task.stored !== "doing" || !task.seat || task.once || isOwnHold(state, task)) return false;
  return Date.now() - lastSignOf(state, task) > leaseMs(state);
}
