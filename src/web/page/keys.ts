import { addressOf, place } from "./parts.ts";

const ARROWS: Record<string, [x: number, y: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The card or row that lies nearest in a direction. Straying sideways counts for more than distance. */
function nearest(from: Element, [x, y]: [number, number]): HTMLElement | undefined {
  const here = from.getBoundingClientRect();
  const scored = [...document.querySelectorAll<HTMLElement>("main a.task, main a.row")].flatMap((element) => {
    const { left, top } = element.getBoundingClientRect();
    const [across, down] = [left - here.left, top - here.top];
    const ahead = across * x + down * y;
    return ahead > 1 ? { element, score: ahead + 3 * Math.abs(across * y + down * x) } : [];
  });
  return scored.sort((a, b) => a.score - b.score)[0]?.element;
}

/** Gives whether the key was used. `views` are in the order of their number keys. */
export function onKey({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent, views: string[]): boolean {
  if (ctrlKey || metaKey || altKey || !(target instanceof Element)) return false;
  const view = key === "/" ? "search" : /^\d$/.test(key) && views[Number(key) - 1];
  const arrow = ARROWS[key];
  // A screenshot is enlarged while it has the focus.
  if (target instanceof HTMLInputElement || target instanceof HTMLImageElement) {
    if (key === "Escape") target.blur();
    return key === "Escape";
  }
  if (key === "Escape") location.hash = addressOf({ ...place(), open: "", id: "" });
  else if (view === "search" && place().view === view) document.getElementById("q-search")?.focus();
  else if (view) location.hash = addressOf({ view });
  else if (arrow && target.matches("main a.task, main a.row")) nearest(target, arrow)?.focus();
  else return false;
  return true;
}
