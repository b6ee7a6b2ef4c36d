import { errorMessage } from "../../system/errors.ts";
import { sleep } from "../../system/time.ts";
import type { ActionName } from "../operations.ts";
import { type Child, el, h, patch } from "./dom.ts";
import { graphView } from "./graph.ts";
import { onKey } from "./keys.ts";
import { panel } from "./panel.ts";
import { addressOf, badge, clock, count, failure, type Place, place, warnings } from "./parts.ts";
import { act, ask, hasChanged, saved } from "./source.ts";
import { board, overview, reviewView, searchView, seatsView, timelineView, verdictsView } from "./views.ts";

const POLL_MS = 1000;

const VIEWS = new Map<string, () => Promise<Child>>([
  ["overview", overview],
  ["graph", graphView],
  ["board", board],
  ["seats", seatsView],
  ["timeline", timelineView],
  ["verdicts", verdictsView],
  ["review", reviewView],
  ["search", searchView],
]);

const DONE: Record<ActionName, string> = {
  approve: "Approved.",
  reject: "Rejected.",
  accept: "Accepted.",
  fail: "Sent back. The next session is told why.",
  answer: "Answered. The task is open again.",
  steer: "Recorded. It arrives at the next tool call.",
  stop: "Stopping after a handoff.",
  stopNow: "Stopping now.",
};

const find = (selector: string): HTMLElement | null => document.querySelector(selector);
let offline: string | undefined;
let newest = 0;
let shown: Place | undefined;
let cameFrom: Element | null = null;

async function render(): Promise<void> {
  const turn = ++newest;
  const here = place();
  const view = here.view && VIEWS.has(here.view) ? here.view : "overview";
  const asked = [ask("status").catch(() => undefined), VIEWS.get(view)?.().catch(failure), panel(here)] as const;
  const [status, content, side] = await Promise.all(asked);
  if (turn !== newest) return;
  const waiting = status ? status.review.length + status.counts.blocked : 0;
  const links = [...VIEWS.keys()].map((name, index) => {
    const attributes = { href: addressOf({ view: name }), "aria-current": name === view && "page" };
    const note = name === "review" && waiting > 0 && badge(count(waiting), "blocked");
    return h("a", attributes, el("span", name), note, h("kbd", { "aria-hidden": "true" }, index + 1));
  });
  const mode = saved ? el("div.meta", `Read-only copy of ${clock(saved.time)}`) : badge(offline ? "offline" : "live");
  const nav = el("nav", el("div.brand", el("small", "agentstate"), status?.project), links, el("footer", mode));
  const warning = offline && warnings([offline]);
  const main = h("main", { id: view, tabindex: -1 }, el("h1", view), warning, content);
  document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${status?.project ?? ""} · agentstate`;
  const focused = document.activeElement;
  patch(find("#app") as Element, h("div", { id: "app" }, nav, main, side));
  // A card that moves to another column is made anew.
  if (focused?.id && focused !== document.activeElement) document.getElementById(focused.id)?.focus();
  moveFocus({ ...here, view });
}

/** The focus follows the reader into a view or a panel, and back out. An update leaves it where it is. */
function moveFocus(here: Place): void {
  if (here.id && here.id !== shown?.id) {
    if (!shown?.id) cameFrom = document.activeElement;
    find("aside")?.focus();
  } else if (here.view !== shown?.view) (find("#q-search") ?? find("main"))?.focus();
  else if (!here.id && shown?.id) (cameFrom?.isConnected ? (cameFrom as HTMLElement) : find("main"))?.focus();
  if (here.around && here.around !== shown?.around)
    document.getElementById(`node-${here.around}`)?.scrollIntoView({ block: "center", inline: "center" });
  shown = here;
}

async function submit(form: HTMLFormElement, name: ActionName): Promise<void> {
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  let said = DONE[name];
  try {
    await act(name, form.dataset.about ?? "", form.querySelector("input")?.value ?? "");
    form.reset();
  } catch (error) {
    said = errorMessage(error);
  }
  find("#toast")?.replaceChildren(el("span", said));
  await render();
  form.ariaBusy = null;
}

async function follow(): Promise<never> {
  for (; ; await sleep(POLL_MS)) {
    if (document.hidden && shown) continue;
    try {
      if (!(await hasChanged())) continue;
      offline = undefined;
    } catch (error) {
      offline = errorMessage(error);
    }
    await render();
  }
}

addEventListener("hashchange", render);
addEventListener("keydown", (event) => onKey(event, [...VIEWS.keys()]) && event.preventDefault());
addEventListener("submit", (event) => {
  event.preventDefault();
  submit(event.target as HTMLFormElement, (event.submitter as HTMLButtonElement).value as ActionName);
});
let typing: ReturnType<typeof setTimeout>;
addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement && target.type === "search")) return;
  history.replaceState(null, "", addressOf({ ...place(), q: target.value, pages: "" }));
  clearTimeout(typing);
  typing = setTimeout(render, 150);
});
if (saved) render();
else follow();
