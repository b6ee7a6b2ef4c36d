// Reads the folders of a commit. Those that the last write changed are loose files, which spares starting git.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import { inflateSync } from "node:zlib";
import { readObjects } from "./history.ts";
import type { Location } from "./location.ts";
import { damagedHistory, subfolders } from "./tree.ts";

function looseObject({ history }: Location, id: string): Buffer | undefined {
  try {
    const file = readFileSync(`${history}/objects/${id.slice(0, 2)}/${id.slice(2)}`);
    const object = inflateSync(file, { chunkSize: file.length + 1024 });
    return object.subarray(object.indexOf(0) + 1);
  } catch {
    // Git knows where else an object may be, and whether it is damaged.
    return undefined;
  }
}

async function objectsOf(location: Location, ids: string[]): Promise<Buffer[]> {
  const loose = ids.map((id) => looseObject(location, id));
  const packed = await readObjects(
    location,
    ids.filter((_, index) => !loose[index]),
  );
  return loose.map((object) => {
    const found = object ?? packed.shift();
    // Taken for a new folder, it would lose every file at the next write.
    if (!found) throw damagedHistory();
    return found;
  });
}

export async function rootTree(location: Location, commit: string): Promise<Buffer> {
  const [text] = await objectsOf(location, [commit]);
  return (await objectsOf(location, [String(text).slice("tree ".length, 45)]))[0] as Buffer;
}

/** The tree of each of these folders that the commit has. They come with their parents, up to ".". */
export async function treesAt(location: Location, commit: string, folders: string[]): Promise<Map<string, Buffer>> {
  const trees = new Map([[".", await rootTree(location, commit)]]);
  const parents = new Set(folders.filter((folder) => folder !== ".").map(posix.dirname));
  const wanted = new Set(folders);
  // A map's iterator goes on to what is added meanwhile.
  for (const [parent, tree] of trees) {
    const inside = [...(parents.has(parent) ? subfolders(tree) : [])]
      .map(([name, id]) => ({ folder: posix.join(parent, name), id }))
      .filter(({ folder }) => wanted.has(folder));
    const objects = await objectsOf(
      location,
      inside.map(({ id }) => id),
    );
    for (const [index, { folder }] of inside.entries()) trees.set(folder, objects[index] as Buffer);
  }
  return trees;
}
