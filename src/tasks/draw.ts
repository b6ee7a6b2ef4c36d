import type { TaskView } from "./view.ts";

/** Past this depth the tree stops moving right, so that a long chain stays readable. */
const MAX_INDENT = 20;

/** Each task under the first that it waits on, or else under its parent. Further links are named beside it. */
export function drawTree(tasks: TaskView[], label: (task: TaskView) => string): string {
  const ids = new Set(tasks.map(({ id }) => id));
  const anchor = ({ after, parent }: TaskView): string | undefined =>
    [...after, parent].find((id) => id && ids.has(id));
  const below = new Map<string | undefined, TaskView[]>();
  for (const task of tasks) below.get(anchor(task))?.push(task) ?? below.set(anchor(task), [task]);
  const lines: string[] = [];
  const drawn = new Set<TaskView>();
  // Tasks on a hand-made cycle hang below no root, so every task gets a turn as one.
  for (const root of [...(below.get(undefined) ?? []), ...tasks]) {
    const stack = [{ task: root, branch: "", trunk: "" }];
    for (let top = stack.pop(); top; top = stack.pop()) {
      const { task, branch, trunk } = top;
      if (drawn.has(task)) continue;
      drawn.add(task);
      const others = task.after.filter((id) => !branch || id !== anchor(task));
      const notes = [others.length > 0 && `after ${others.join(", ")}`, task.parent && `part of ${task.parent}`].filter(
        Boolean,
      );
      lines.push(branch + label(task) + (notes.length > 0 ? ` (${notes.join("; ")})` : ""));
      for (const [index, child] of (below.get(task.id) ?? []).toReversed().entries()) {
        const step = trunk.length >= MAX_INDENT * 3 ? "" : index === 0 ? "   " : "│  ";
        stack.push({ task: child, branch: trunk + (index === 0 ? "└─ " : "├─ "), trunk: trunk + step });
      }
    }
  }
  return lines.join("\n");
}

export function drawMermaid(tasks: TaskView[]): string {
  const nodes = new Map(tasks.map(({ id }, index) => [id, `n${index}`]));
  const asText = (text: string): string =>
    text.replace(/[^\p{L}\p{N} .,:/_-]/gu, (character) => `#${character.codePointAt(0)};`);
  const link = (from: string | undefined, arrow: string, to: string): string[] =>
    from && nodes.has(from) ? [`  ${nodes.get(from)} ${arrow} ${nodes.get(to)}`] : [];
  return [
    "flowchart TD",
    ...tasks.map(({ id, title, status }) => `  ${nodes.get(id)}["${asText(`${id}: ${title}`)}<br>${status}"]`),
    ...tasks.flatMap(({ id, after, parent }) => [
      ...after.flatMap((from) => link(from, "-->", id)),
      ...link(parent, "-.-", id),
    ]),
  ].join("\n");
}
