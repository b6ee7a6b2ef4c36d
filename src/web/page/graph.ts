import { Graph, layout } from "@dagrejs/dagre";
import { type Child, el, h } from "./dom.ts";
import { GRAPH_EDGES, GRAPH_NODES } from "./limits.ts";
import { count, empty, link, meta, place, type Task, taskCard } from "./parts.ts";
import { ask } from "./source.ts";

const NODE = { width: 192, height: 78 };

interface Point {
  x: number;
  y: number;
}

/** For each id, the tasks that come right before or after it. */
export function neighboursIn(tasks: Task[]): Map<string, Task[]> {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const neighbours = new Map(tasks.map(({ id, after }) => [id, after.flatMap((link) => byId.get(link) ?? [])]));
  for (const task of tasks) for (const id of task.after) neighbours.get(id)?.push(task);
  return neighbours;
}

/** The most urgent tasks, each with its neighbours; or, around one task, whatever is nearest to it. */
function choose(tasks: Task[], neighbours: Map<string, Task[]>, centre?: Task): Task[] {
  const chosen = new Set(centre ? [centre] : []);
  const urgent = [
    ...tasks.filter(({ status, ready }) => ready || status === "doing" || status === "blocked"),
    ...tasks,
  ];
  let edges = 0;
  // A set's loop also meets what is added to it, which makes this a breadth-first walk.
  for (const task of centre ? chosen : urgent) {
    for (const near of [task, ...(neighbours.get(task.id) ?? []).slice(0, centre ? undefined : 6)]) {
      if (!chosen.has(near)) edges += neighbours.get(near.id)?.filter((other) => chosen.has(other)).length ?? 0;
      if (chosen.size === GRAPH_NODES || edges > GRAPH_EDGES) return [...chosen];
      chosen.add(near);
    }
  }
  return [...chosen];
}

/** Level at both ends of each stretch, so that lines leave and meet the cards squarely. */
const curve = (points: Point[]): string =>
  points
    .map(({ x, y }, index) => {
      const from = points[index - 1];
      return from ? `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
    })
    .join("");

function draw(tasks: Task[], cardOf: (task: Task) => Element): Element {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 12, edgesep: 8, ranksep: 44, marginx: 4, marginy: 4 });
  // In a fixed order, so that a change of status moves nothing.
  const sorted = tasks.toSorted((a, b) => a.id.localeCompare(b.id));
  for (const { id } of sorted) graph.setNode(id, { ...NODE });
  for (const { id, after } of sorted)
    for (const earlier of after) if (earlier !== id && graph.hasNode(earlier)) graph.setEdge(earlier, id, {});
  layout(graph);
  const side = (id: string, sign: number): Point => ({
    x: graph.node(id).x + (sign * NODE.width) / 2,
    y: graph.node(id).y,
  });
  const edges = graph.edges().map(({ v, w }) => {
    // Every second point is where the line passes a column of cards.
    const passes = (graph.edge(v, w).points as Point[]).slice(1, -1).filter((_, index) => index % 2 === 1);
    const way = passes.flatMap(({ x, y }) => [-1, 1].map((sign) => ({ x: x + (sign * NODE.width) / 2, y })));
    const name = [v, w].includes(place().id ?? "") ? "path.edge.near" : "path.edge";
    return h(name, { d: curve([side(v, 1), ...way, side(w, -1)]), "marker-end": "url(#arrow)" });
  });
  const nodes = sorted
    .map((task) => ({ task, x: side(task.id, -1).x, y: graph.node(task.id).y - NODE.height / 2 }))
    .sort((a, b) => a.x - b.x || a.y - b.y)
    .map(({ task, x, y }) => h("foreignObject", { id: `node-${task.id}`, x, y, ...NODE }, cardOf(task)));
  const head = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" };
  const { width, height } = graph.graph();
  const marker = h("marker", head, h("path", { d: "M0 0L8 4L0 8z" }));
  const drawing = h("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, marker, edges, nodes);
  return el(place().fit ? "div.canvas.fit" : "div.canvas", drawing);
}

export async function graphView(): Promise<Child> {
  const tasks = await ask("tasks");
  if (tasks.length === 0) return empty("There are no tasks yet. Add one with `agentstate task add`.");
  const neighbours = neighboursIn(tasks);
  const centre = tasks.find(({ id }) => id === place().around);
  const shown = choose(tasks, neighbours, centre);
  const near = ({ id }: Task): Task[] => neighbours.get(id) ?? [];
  const isLinked = (task: Task): boolean => near(task).some((other) => shown.includes(other));
  const cardOf = (task: Task): Element => {
    const hidden = near(task).filter((other) => !shown.includes(other)).length;
    return taskCard(task, hidden > 0 && `+${count(hidden)} linked`);
  };
  const [linked, alone] = [shown.filter(isLinked), shown.filter((task) => !isLinked(task))];
  const part = `${shown.length} of ${count(tasks.length)} tasks, ${centre ? `around ${centre.id}` : "the most urgent first"}.`;
  return [
    meta(
      "An arrow leads to the task that waits.",
      shown.length < tasks.length && `${part} Open any task to centre the graph on it.`,
      linked.length > 0 &&
        link("a", { fit: place().fit ? "" : "yes" }, {}, place().fit ? "Full size" : "Fit to the window"),
      centre && link("a", { around: "" }, {}, "Show the most urgent"),
    ),
    linked.length > 0 && draw(linked, cardOf),
    alone.length > 0 && [linked.length > 0 && el("h3", "Not linked to these"), el("div.loose", alone.map(cardOf))],
  ];
}
