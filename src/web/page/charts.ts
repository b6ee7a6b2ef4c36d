import type { TrendPoint } from "../../history/trend.ts";
import { el, h } from "./dom.ts";
import { badge, card, clock, meta } from "./parts.ts";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [520, 170, 52, 8, 148];

export type Series = [key: Exclude<keyof TrendPoint, "time">, name: string, tone: string];

/** Running totals as steps. The first series is the highest. */
export function chart(
  title: string,
  points: TrendPoint[],
  series: Series[],
  format: (value: number) => string,
): Element {
  const [first, last] = [points[0], points.at(-1)] as [TrendPoint, TrendPoint];
  const highest = Math.max(1, ...series.map(([key]) => last[key]));
  const unit = 2 * 10 ** Math.max(0, Math.floor(Math.log10(highest / 2)));
  const top = Math.ceil(highest / unit) * unit;
  const y = (value: number): number => BOTTOM - ((BOTTOM - TOP) * value) / top;
  const x = (index: number): number => LEFT + ((WIDTH - LEFT - 4) * index) / points.length;
  const grid = [0, top / 2, top].map((value) => [
    h("path.grid", { d: `M${LEFT} ${y(value)}H${WIDTH}` }),
    h("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
  ]);
  const lines = series.map(([key, , tone]) => {
    const steps = points.map((point, index) => `V${y(point[key])}H${x(index + 1)}`).join("");
    return [
      h("path.area", { d: `M${LEFT} ${BOTTOM}${steps}V${BOTTOM}`, "data-tone": tone }),
      h("path.line", { d: `M${LEFT} ${y(first[key])}${steps}`, "data-tone": tone }),
    ];
  });
  const ends = [
    h("text", { x: LEFT, y: HEIGHT - 4 }, clock(first.time)),
    h("text", { x: WIDTH, y: HEIGHT - 4, "text-anchor": "end" }, clock(last.time)),
  ];
  const legend = meta(...series.map(([key, name, tone]) => badge(`${format(last[key])} ${name}`, tone)));
  const drawing = h(
    "svg.chart",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    grid,
    lines,
    ends,
  );
  return card([el("span", title), legend], drawing);
}
