import { chmodSync, statSync } from "node:fs";
import { errorCode } from "../system/errors.ts";
import type { Location } from "./location.ts";

const GROUP_AND_OTHERS = 0o077;

/**
 * Closes the state's two folders to other users, which covers every file in them whatever its own mode. It runs each
 * time the state is opened, so it also reaches a state that an older version made or that was copied.
 */
export function restrictToOwner({ history, folder }: Location): void {
  // Windows has no such modes. There the folders inherit the access list of the project.
  if (process.platform === "win32") return;
  for (const path of [history, folder]) {
    const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0;
    if ((mode & GROUP_AND_OTHERS) === 0) continue;
    try {
      chmodSync(path, mode & 0o7700);
    } catch (error) {
      // A sandbox, another owner or a disk without modes must not stop the work.
      if (!["EPERM", "EROFS", "EACCES", "ENOTSUP"].includes(String(errorCode(error)))) throw error;
    }
  }
}
