// Edits a git tree as bytes. Parsing a folder of 10,000 tasks into objects costs more than all the rest of a write.
import { UserError } from "../system/errors.ts";
import { compareText } from "../system/text.ts";

export interface TreeEntry {
  mode: string;
  oid: string;
}

export const TREE_MODE = "40000";
const ID_BYTES = 20;

export const damagedHistory = (): UserError =>
  new UserError("damaged-history", "An object in the state's history is damaged.", "Run `agentstate doctor --fix`.");

/** Git sorts a folder as if its name ended in a slash. */
const sortKey = (mode: string, name: string): string => (mode === TREE_MODE ? `${name}/` : name);

/** Where each entry (`mode name`, a NUL, an id) starts, and where the last one ends. */
function boundaries(tree: string): number[] {
  const offsets = [0];
  for (let start = 0; start < tree.length; offsets.push(start)) {
    const nul = tree.indexOf("\0", start);
    if (nul < 0 || nul + ID_BYTES >= tree.length) throw damagedHistory();
    start = nul + 1 + ID_BYTES;
  }
  return offsets;
}

/** The id of each folder in a tree, by name. */
export function subfolders(bytes: Buffer): Map<string, string> {
  const tree = bytes.toString("latin1");
  const offsets = boundaries(tree);
  const folders = new Map<string, string>();
  for (const [index, end] of offsets.slice(1).entries()) {
    const [start, id] = [offsets[index] ?? 0, end - ID_BYTES];
    if (tree.startsWith(`${TREE_MODE} `, start))
      folders.set(bytes.toString("utf8", start + TREE_MODE.length + 1, id - 1), bytes.toString("hex", id, end));
  }
  return folders;
}

/** Sets or, with null, removes entries by name. Strings here hold one byte a character. */
export function editTree(bytes: Buffer, edits: Map<string, TreeEntry | null>): Buffer {
  const tree = bytes.toString("latin1");
  const offsets = boundaries(tree);
  const keyAt = (index: number): string => {
    const label = tree.slice(offsets[index], tree.indexOf("\0", offsets[index]));
    return sortKey(label.slice(0, label.indexOf(" ")), label.slice(label.indexOf(" ") + 1));
  };
  const placeOf = (key: string): number => {
    let [low, high] = [0, offsets.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (keyAt(middle) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  // An entry goes whether it was a file or a folder.
  const splices = [...edits].flatMap(([text, entry]) => {
    const name = Buffer.from(text).toString("latin1");
    const added = entry && `${entry.mode} ${name}\0${Buffer.from(entry.oid, "hex").toString("latin1")}`;
    return [name, `${name}/`].map((key) => ({ key, added: entry && key === sortKey(entry.mode, name) ? added : "" }));
  });
  let [result, copied] = ["", 0];
  for (const { key, added } of splices.sort((a, b) => compareText(a.key, b.key))) {
    const place = placeOf(key);
    result += tree.slice(offsets[copied], offsets[place]) + added;
    copied = place < offsets.length - 1 && keyAt(place) === key ? place + 1 : place;
  }
  return Buffer.from(result + tree.slice(offsets[copied]), "latin1");
}
