// A hook that cannot take a line of shell, such as a Python script or a link, moves aside and is called by a wrapper.
import { linkSync, lstatSync, mkdirSync, readdirSync, readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { ifPresent } from "../../system/files.ts";
import { randomToken } from "../../system/ids.ts";

export const WRAPPER = `#!/bin/sh
original="\${0%/*}.before-agentstate/\${0##*/}"
[ ! -x "$original" ] || exec "$original" "$@"
`;

/** A folder of the same depth, and the same file name, so that the hook still finds things by its own path. */
const asideOf = (file: string): string => join(`${dirname(file)}.before-agentstate`, basename(file));
const linkTo = (file: string): string => join("..", basename(dirname(file)), basename(file));

const statOf = (file: string): ReturnType<typeof lstatSync> => lstatSync(file, { throwIfNoEntry: false });
const isNeighbourLink = (file: string): boolean =>
  Boolean(statOf(asideOf(file))?.isSymbolicLink()) && readlinkSync(asideOf(file)) === linkTo(file);

export const isWrapper = (text: string | null | undefined): boolean =>
  Boolean(text?.includes(WRAPPER.replace(/^#!.*\n/, "")));

const identity = (file: string): unknown => (statOf(file)?.isSymbolicLink() ? readlinkSync(file) : statOf(file)?.ino);

/** The hook also stays in place until the wrapper replaces it, so that no fault leaves git without it. */
export function keepAside(file: string): void {
  const aside = asideOf(file);
  mkdirSync(dirname(aside), { recursive: true });
  if (statOf(aside) && !isNeighbourLink(file) && identity(aside) !== identity(file))
    renameSync(aside, `${aside}.${randomToken(6)}`);
  rmSync(aside, { force: true });
  if (lstatSync(file).isSymbolicLink()) symlinkSync(readlinkSync(file), aside);
  else linkSync(file, aside);
  for (const name of readdirSync(dirname(file)).filter((name) => !name.endsWith(".sample"))) {
    const neighbour = join(dirname(file), name);
    if (!statOf(asideOf(neighbour))) symlinkSync(linkTo(neighbour), asideOf(neighbour));
  }
}

/** Puts the hook back in its wrapper's place. */
export function moveBack(file: string): void {
  const folder = dirname(asideOf(file));
  if (statOf(asideOf(file))) renameSync(asideOf(file), file);
  else rmSync(file, { force: true });
  const left = ifPresent(() => readdirSync(folder));
  if (left?.every((name) => isNeighbourLink(join(dirname(file), name)))) rmSync(folder, { recursive: true });
}
