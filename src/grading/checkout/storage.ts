// Dependencies are kept in the user's cache folder, because systems delete single files from the temporary one. The
// checkout cannot be there too: under a hidden folder such as ~/.cache, file servers and globs treat every file as hidden.
import { mkdirSync, readdirSync, statSync, utimesSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Location } from "../../store/location.ts";
import { ifPresent } from "../../system/files.ts";
import { checksum } from "../../system/ids.ts";
import { removeFolder } from "./sweep.ts";

const KEEP_MS = 30 * 24 * 3600 * 1000;

interface Folders {
  /** For copies. */
  kept: string;
  /** For what is renamed in and out of the checkout. It is `kept`, unless that is on another file system. */
  parked: string;
}

function findStorageRoot(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  return join(XDG_CACHE_HOME || LOCALAPPDATA || join(homedir(), ".cache"), "agentstate-dependencies");
}

/** Where one slot keeps what outlasts an evaluation. Nothing is made until it is opened. */
export class Storage {
  private folders?: Folders;

  constructor(
    private readonly location: Location,
    private readonly slotFolder: string,
  ) {}

  open(): Folders {
    this.folders ??= this.makeFolders();
    return this.folders;
  }

  private makeFolders(): Folders {
    // Virtual environments and builds record the checkout's path, so each slot has its own.
    const kept = join(findStorageRoot(), `${checksum(this.location.history)}-${checksum(this.slotFolder)}`);
    const inSlot = join(this.slotFolder, "dependencies");
    try {
      mkdirSync(kept, { recursive: true, mode: 0o700 });
      utimesSync(kept, new Date(), new Date());
      removeStorage((folder) => statSync(folder).mtimeMs < Date.now() - KEEP_MS);
    } catch {
      // A client's sandbox lets a command write only to the project and the temporary folder.
      return { kept: inSlot, parked: inSlot };
    }
    return { kept, parked: statSync(kept).dev === statSync(this.slotFolder).dev ? kept : inSlot };
  }
}

function removeStorage(isUnwanted: (folder: string, name: string) => boolean): void {
  const root = findStorageRoot();
  for (const name of ifPresent(() => readdirSync(root)) ?? []) {
    const folder = join(root, name);
    // Another evaluation may be removing the same folder.
    if (ifPresent(() => isUnwanted(folder, name))) removeFolder(folder);
  }
}

export function removeProjectStorage({ history }: Location): void {
  removeStorage((_, name) => name.startsWith(`${checksum(history)}-`));
}
