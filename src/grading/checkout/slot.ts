import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Location } from "../../store/location.ts";
import { EXIT, UserError } from "../../system/errors.ts";
import { ifPresent } from "../../system/files.ts";
import { checksum } from "../../system/ids.ts";
import { isAlive } from "../../system/process-table.ts";
import { removeProjectStorage } from "./storage.ts";
import { removeFolder } from "./sweep.ts";

/** A folder that one evaluation has to itself. Its path repeats, because virtual environments and builds record it. */
export interface Slot {
  folder: string;
  release(): void;
}

/** Outside the project, so that no search through parent folders finds the person's own node_modules. */
function slotsFolder({ history }: Location): string {
  const user = process.getuid?.();
  const own = join(realpathSync(tmpdir()), `agentstate-checkouts-${user ?? "user"}`);
  mkdirSync(own, { recursive: true, mode: 0o700 });
  if (user !== undefined && lstatSync(own).uid !== user)
    throw new UserError("foreign-folder", `${own} belongs to another user.`, "Set TMPDIR elsewhere.", EXIT.notGraded);
  return join(own, checksum(history));
}

/** Removes the copies of the code, and the dependencies, that evaluations keep. */
export function removeSlots(location: Location): void {
  removeFolder(slotsFolder(location));
  removeProjectStorage(location);
}

export function isSlotInUse(location: Location): boolean {
  const names = (...path: string[]): string[] =>
    ifPresent(() => readdirSync(join(slotsFolder(location), ...path))) ?? [];
  return names().some((slot) => names(slot, "claims").some((pid) => isAlive(Number(pid))));
}

/** Each claimant leaves its mark and then looks for others, so two never both find the slot free. */
export function claimSlot(location: Location): Slot {
  const root = slotsFolder(location);
  for (let number = 1; ; number++) {
    const folder = join(root, String(number));
    const claims = join(folder, "claims");
    const own = join(claims, String(process.pid));
    if (existsSync(own)) continue;
    mkdirSync(claims, { recursive: true });
    writeFileSync(own, "");
    const others = readdirSync(claims).filter((pid) => Number(pid) !== process.pid);
    const release = (): void => rmSync(own, { force: true });
    if (!others.some((pid) => isAlive(Number(pid)))) {
      for (const pid of others) rmSync(join(claims, pid), { force: true });
      return { folder, release };
    }
    release();
  }
}
