import { compareText } from "../system/text.ts";

/** A sealed record that counts on from those before it, so that no clock decides which is the newest. */
interface Sequenced {
  id: string;
  task?: string;
  sequence: number;
  created: string;
}

const NONE: Sequenced[] = [];
const indexes = new WeakMap<object, Map<string | undefined, Sequenced[]>>();

/** The records about a task or, with undefined, about none. Oldest first. */
export function recordsAbout<Found extends Sequenced>(records: Found[], task: string | undefined): Found[] {
  let index = indexes.get(records);
  if (!index) {
    index = new Map();
    for (const record of records) {
      const group = index.get(record.task);
      if (group) group.push(record);
      else index.set(record.task, [record]);
    }
    for (const group of index.values())
      if (group.length > 1)
        group.sort((a, b) => a.sequence - b.sequence || compareText(a.created, b.created) || compareText(a.id, b.id));
    indexes.set(records, index);
  }
  return (index.get(task) ?? NONE) as Found[];
}

export const nextSequence = (earlier: Sequenced[]): number => (earlier.at(-1)?.sequence ?? 0) + 1;
