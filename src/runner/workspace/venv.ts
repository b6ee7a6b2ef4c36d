// Where nothing can be installed, a worktree gets a copy of the person's Python environment. Through a link, a
// worker's `pip install` or `rm -rf .venv/` would change the original.
import {
  constants,
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { Checkout } from "../../project/repository.ts";
import { ifPresent } from "../../system/files.ts";

const VENVS = [".venv", "venv", "env"];

/** Scripts such as `pip` and `activate` name their environment by its full path, and would go on using the original. */
function redirectScripts(folder: string, originals: string[], copy: string): void {
  // Latin-1 keeps every byte as it is.
  const asBytes = (text: string): string => Buffer.from(text).toString("latin1");
  for (const entry of ifPresent(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
    const file = join(folder, entry.name);
    if (entry.isSymbolicLink()) {
      const target = readlinkSync(file);
      const original = originals.find((path) => target.startsWith(`${path}/`));
      if (!original) continue;
      rmSync(file);
      symlinkSync(copy + target.slice(original.length), file);
    } else if (entry.isFile()) {
      const text = readFileSync(file, "latin1");
      const original = originals.map(asBytes).find((path) => text.includes(path));
      if (original && !text.includes("\0")) writeFileSync(file, text.split(original).join(asBytes(copy)), "latin1");
    }
  }
}

/** Copies the environments that the worktree lacks, and returns their names. */
export function copyVenvs(home: Checkout, worktree: Checkout): string[] {
  const names = VENVS.filter(
    (name) => existsSync(join(home.root, name, "pyvenv.cfg")) && !existsSync(join(worktree.root, name)),
  );
  for (const name of names) {
    const original = join(home.root, name);
    const realFolder = realpathSync(original);
    const copy = join(worktree.root, name);
    // A copy that is cut short must not pass for a whole one.
    const partial = `${worktree.root}.partial-venv`;
    rmSync(partial, { recursive: true, force: true });
    cpSync(realFolder, partial, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      mode: constants.COPYFILE_FICLONE,
    });
    for (const scripts of ["bin", "Scripts"]) redirectScripts(join(partial, scripts), [realFolder, original], copy);
    renameSync(partial, copy);
  }
  return names;
}
