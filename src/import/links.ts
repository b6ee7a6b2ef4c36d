// Gives foreign tasks their ids here, and turns the ids that they name into links.
import type { Task } from "../records/task.ts";
import { findCycle } from "../records/task-graph.ts";
import { derivedId } from "../system/digest.ts";
import { redact } from "../system/redact.ts";
import { oneLine } from "../system/text.ts";
import type { ForeignTask, Found } from "./found.ts";

interface Placed {
  task: ForeignTask;
  id: string;
  /** `source#id there`. */
  imported: string;
  isNew: boolean;
  after: string[];
  parent?: string;
}

export function placeTasks(found: Found, existing: Task[]): Placed[] {
  const placed = identify(found, existing);
  const resolve = resolver(placed);
  const byTask = new Map(placed.map((entry) => [entry.task, entry]));
  for (const entry of placed.filter(({ isNew }) => isNew)) {
    const { task } = entry;
    const linkTo = (name: string): string[] => {
      const target = resolve(name, task);
      if (target) return [target.id];
      if (name.includes(",")) return name.split(",").flatMap((part) => (part.trim() ? linkTo(part.trim()) : []));
      task.original.unresolved = [task.original.unresolved ?? [], name].flat();
      found.unplaced.push(`"${task.title}" links to ${name}, which is not in the list.`);
      return [];
    };
    entry.after = [...new Set(task.after.flatMap(linkTo))];
    entry.parent =
      typeof task.parent === "string" ? linkTo(task.parent)[0] : task.parent && byTask.get(task.parent)?.id;
  }
  breakCycles(placed, found);
  return placed;
}

function identify({ source, tasks, unplaced }: Found, existing: Task[]): Placed[] {
  const seen = new Map<string, number>();
  const ids = new Set(existing.map(({ id }) => id));
  const keys = new Map<unknown, string>();
  const placed = tasks.map((task): Placed => {
    const name = task.id ? [task.scope, task.id] : [keys.get(task.parent) ?? task.scope, task.title];
    const shared = name.filter(Boolean).join("/");
    const count = (seen.get(shared) ?? 0) + 1;
    seen.set(shared, count);
    if (count > 1 && task.id)
      unplaced.push(`The id ${shared} is used again by "${task.title}". Links go to the first.`);
    keys.set(task, count > 1 ? `${shared} (${count})` : shared);
    const imported = oneLine(redact(`${source}#${keys.get(task)}`));
    const id = derivedId("t", `${imported}\n${task.title}`);
    return { task, id, imported, isNew: !ids.has(id), after: [] };
  });
  // A known id with a new title is a retitled task, unless most are like that: then a new list has taken the file over.
  const earlier = new Map(existing.map(({ imported, id }) => [imported, id]));
  const known = placed.filter(({ imported }) => earlier.has(imported));
  const retitled = known.filter(({ isNew }) => isNew);
  if (retitled.length * 2 <= known.length)
    for (const entry of retitled) {
      Object.assign(entry, { id: earlier.get(entry.imported), isNew: false });
      unplaced.push(`"${entry.task.title}" was taken for ${entry.id}, which had its id there and is left as it is.`);
    }
  return placed;
}

/** Backlog.md writes `task-7` for the task whose id is `BACK-7`. */
const numberIn = (id: string): string => id.replace(/^(?:[a-z]+-|#)0*(?=\d[\d.]*$)/i, "");

function resolver(placed: Placed[]): (name: string, from: ForeignTask) => Placed | undefined {
  const index = new Map<string, Placed>();
  const key = (...parts: string[]): string => parts.join("\n").toLowerCase();
  for (const entry of placed.toReversed()) {
    const { scope, id, title } = entry.task;
    index.set(key("title", title), entry);
    if (id) index.set(key("id", scope, id), entry).set(key("any", id), entry);
    if (id && !/^draft/i.test(id)) index.set(key("number", scope, numberIn(id)), entry);
  }
  return (name, { id, scope, parent }) => {
    // Between Task Master's subtasks a bare number means a sibling, and each of its tags counts from 1.
    if (typeof parent === "object" && id?.startsWith(`${parent.id}.`) && /^\d\d?$/.test(name))
      return index.get(key("id", scope, `${parent.id}.${name}`));
    const elsewhere = !/^[\d.]+$/.test(name) && key("any", name);
    const keys = [key("id", scope, name), elsewhere, key("number", scope, numberIn(name)), key("title", name)];
    return index.get(keys.find((candidate) => candidate && index.has(candidate)) || "");
  };
}

/** No task in a cycle could ever start, so the link that closes each is left out. */
function breakCycles(placed: Placed[], { unplaced }: Found): void {
  const byId = new Map(placed.map((entry) => [entry.id, entry]));
  for (const field of ["after", "parent"] as const) {
    const edges = (id: string): string[] => [byId.get(id)?.[field] ?? []].flat();
    let sound = 0;
    const unchecked = function* (): Generator<string> {
      for (; sound < placed.length; sound++) yield placed[sound]?.id ?? "";
    };
    for (let cycle = findCycle(unchecked(), edges); cycle; cycle = findCycle(unchecked(), edges)) {
      const [from, to] = cycle.slice(-2).map((id) => byId.get(id)) as [Placed, Placed];
      if (field === "after") from.after = from.after.filter((id) => id !== to.id);
      else from.parent = undefined;
      unplaced.push(`The link from "${from.task.title}" to "${to.task.title}" would close a cycle.`);
    }
  }
}
