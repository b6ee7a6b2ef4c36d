import { unlinkSync, writeFileSync } from "node:fs";
import type { Location } from "../store/location.ts";
import { errorCode } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { sessionFile } from "./live-session.ts";

/** Sets a flag of a session. Of the hooks that race to set it, one gets true: use it to do a thing once. */
export function setFlag(location: Location, id: string, flag: string): boolean {
  try {
    writeFileSync(sessionFile(location, id, `${flag}.flag`), "", { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** Removes a flag. Of the hooks that race to take it, one gets true. */
export function takeFlag(location: Location, id: string, flag: string): boolean {
  const remove = (): boolean => {
    unlinkSync(sessionFile(location, id, `${flag}.flag`));
    return true;
  };
  return ifPresent(remove) ?? false;
}
