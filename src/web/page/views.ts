import type { TimelineEvent } from "../../history/timeline.ts";
import { plural } from "../../system/text.ts";
import type { Answer } from "../operations.ts";
import { chart, type Series } from "./charts.ts";
import { type Child, el, h } from "./dom.ts";
import { CARDS_SHOWN, EVENTS_SHOWN } from "./limits.ts";
import * as ui from "./parts.ts";
import { ask, saved } from "./source.ts";

const STAGES = ["verified", "accepted", "done", "doing", "blocked", "todo"] as const;
const PROGRESS: Series[] = [
  ["tasks", "tasks", "todo"],
  ["done", "done", "done"],
  ["verified", "verified", "verified"],
];

const events = (kind: string, pages = 1): Promise<TimelineEvent[]> =>
  ask("timeline", kind, String(EVENTS_SHOWN * pages));

export async function overview(): Promise<Child> {
  const [status, { seats }, trend, recent] = await Promise.all([ask("status"), ask("seats"), ask("trend"), events("")]);
  const { counts, review } = status;
  const total = STAGES.reduce((sum, stage) => sum + counts[stage], 0);
  const tile = (tone: string, number: number, label: string, view = "board"): Element =>
    h("a.card.tile", { href: ui.addressOf({ view }), "data-tone": tone }, el("b", ui.count(number)), label);
  const shares = STAGES.map((stage): [string, number] => [stage, counts[stage]]);
  const spent = trend.notional ? "at API prices" : "on runs and evaluations";
  return [
    status.goal && el("p.goal", status.goal),
    ui.bar(`${counts.verified} of ${total} tasks are verified`, total, shares),
    el(
      "div.tiles",
      tile("verified", counts.verified + counts.accepted, counts.accepted ? "verified or accepted" : "verified"),
      tile("done", counts.done, "done, not verified"),
      tile("doing", counts.doing, "in progress"),
      tile("todo", counts.todo, `to do, ${ui.count(counts.ready)} ready`),
      tile("blocked", counts.blocked + review.length, "waiting for you", "review"),
    ),
    ui.warnings(status.warnings),
    el(
      "div.pair",
      chart("Progress", trend.points, PROGRESS, ui.count),
      chart("Cost", trend.points, [["costUsd", spent, "doing"]], ui.dollars),
      ui.card(
        "Seats",
        ui.list(seats.slice(0, 6), (seat) => el("div.seat", seatSummary(seat, status))),
      ),
      ui.card("Latest", recent.length > 0 ? ui.list(recent.slice(0, 6), eventRow) : ui.empty("Nothing yet.")),
    ),
  ];
}

const COLUMNS: Record<string, string[]> = {
  "To do": ["ready", "todo"],
  "In progress": ["doing"],
  Blocked: ["blocked"],
  "Done, not verified": ["done"],
  Verified: ["verified", "accepted"],
  Dropped: ["dropped"],
};

export async function board(): Promise<Child> {
  const { q } = ui.place();
  const tasks = (await ask("tasks")).filter((task) => ui.hasWords(`${task.id} ${task.title} ${task.seat ?? ""}`, q));
  const columns = Object.entries(COLUMNS).map(([title, statuses]) => {
    const all = statuses.flatMap((status) => tasks.filter((task) => ui.statusOf(task) === status));
    const cards = all.slice(0, CARDS_SHOWN * ui.pages()).map((task) => ui.taskCard(task));
    const rest = all.length > cards.length && ui.more(`${ui.count(all.length - cards.length)} more`);
    const heading = el("h2", title, el("small", ui.count(all.length)));
    return (title !== "Dropped" || all.length > 0) && h("section", { "aria-label": title }, heading, cards, rest);
  });
  return [ui.searchBox("Filter by title, id or seat"), el("div.board", columns)];
}

function seatSummary(seat: Answer<"seats">["seats"][number], { context }: Answer<"status">): Child {
  const gauges = seat.sessions.map(({ id, client, status }) => {
    const { percent, text = "not reported" } = context.find((session) => session.id === id) ?? {};
    const tone = (percent ?? 0) >= 80 ? "fail" : (percent ?? 0) >= 60 ? "done" : "doing";
    const gauge = percent !== undefined && ui.bar(`Context ${text}`, 100, [[tone, percent]]);
    return [gauge, ui.meta(ui.badge(status), client, `context ${text}`)];
  });
  const holds = seat.holds.map(({ id, title, lapsed }) =>
    el("p", ui.opener("a", "task", id, title), " ", lapsed && ui.badge("lapsed", "stale")),
  );
  const about = ui.meta(seat.role, seat.unread > 0 && `${seat.unread} unread`, ui.when(seat.lastActive));
  return [
    el("header", el("strong", seat.name), about),
    holds,
    gauges,
    gauges.length === 0 && ui.meta(seat.run ? [ui.badge(seat.run), " in a run"] : "No session here"),
  ];
}

const STOPS = { stop: "Stop after a handoff", stopNow: "Stop now" };

function runCard({ id, seat, costUsd, sessions, verified, limits, workers }: Answer<"seats">["runs"][number]): Element {
  const cost = `${ui.dollars(costUsd)} of ${ui.dollars(limits.budgetUsd)}`;
  const facts = ui.meta(plural(sessions, "session"), `${verified} verified`, cost, `until ${ui.clock(limits.until)}`);
  const controls = (seat: string, whom = seat): Child => ui.form(seat, { steer: "Steer", ...STOPS }, `Tell ${whom}`);
  const going = workers.filter(({ phase }) => phase !== "stopped");
  const rows = ui.list(workers, ({ seat, phase, task, stopping }) => [
    el(
      "header",
      el("strong", seat),
      task && ui.opener("a", "task", task.id, task.title),
      ui.badge(stopping ? "stopping" : phase),
    ),
    phase !== "stopped" && controls(seat),
  ]);
  return ui.card([el("span", id), facts], rows, going.length > 1 && controls(seat, "every worker"));
}

export async function seatsView(): Promise<Child> {
  const [status, { seats, runs, inTmux }] = await Promise.all([ask("status"), ask("seats")]);
  const cards = seats.map((seat) =>
    el(
      "section.card.seat",
      seatSummary(seat, status),
      ui.section("Status", seat.status ? [seat.status] : []),
      ui.section("Next", seat.next ? [seat.next] : []),
      ui.section("Queue", seat.queue.slice(0, 10), ({ id, title }) => ui.opener("a", "task", id, title)),
      inTmux.includes(seat.name) && [el("h3", "Open in tmux"), ui.form(seat.name, STOPS)],
    ),
  );
  const idle = ui.meta(ui.message("No run is going. Start one with `agentstate run`, and steer or stop it from here."));
  return [runs.length > 0 ? runs.map(runCard) : idle, el("div.pair", cards)];
}

function eventRow({ kind, id, time, title, outcome, seat, costUsd }: TimelineEvent): Element {
  const content = [
    ui.badge(kind === "verdict" ? (outcome ?? kind) : kind),
    el("strong", title),
    ui.meta(kind !== "verdict" && outcome, seat, Boolean(costUsd) && ui.dollars(costUsd ?? 0), ui.when(time)),
  ];
  return ["commit", "change", "run"].includes(kind) ? el("div.row", content) : ui.opener("a.row", kind, id, content);
}

async function eventList(kind: string): Promise<Child> {
  const found = await events(kind, ui.pages());
  if (found.length === 0) return ui.empty(`No ${kind || "event"}s yet.`);
  const dayOf = ({ time }: TimelineEvent): string =>
    time ? new Date(time).toLocaleDateString([], { dateStyle: "full" }) : "Undated";
  const dates = found.map(dayOf);
  const days = [...new Set(dates)].map((day) =>
    ui.card(
      day,
      ui.list(
        found.filter((_, index) => dates[index] === day),
        eventRow,
      ),
    ),
  );
  return [days, !saved && found.length === EVENTS_SHOWN * ui.pages() && ui.more("Show earlier")];
}

export const verdictsView = (): Promise<Child> => eventList("verdict");

export async function timelineView(): Promise<Child> {
  const { kind = "" } = ui.place();
  const chips = ["", "session", "handoff", "commit", "decision", "verdict", "run", "change"].map((each) =>
    ui.link("a", { kind: each, pages: "" }, { "aria-current": each === kind && "true" }, each ? `${each}s` : "all"),
  );
  return [el("div.chips", chips), await eventList(kind)];
}

export async function reviewView(): Promise<Child> {
  const [{ review, byAgent }, tasks] = await Promise.all([ask("status"), ask("tasks")]);
  const item = (id: string, topic: string, title: Child, detail: Child, controls: Child): Element =>
    h(
      "section.card",
      { id },
      el("header", ui.badge(topic, "done"), el("strong", title)),
      el("p.text", detail),
      controls,
    );
  const items = [
    ...review.map(({ id, topic, title, detail }) =>
      item(id, topic, title, detail, !byAgent && ui.form(id, { approve: "Approve", reject: "Reject" })),
    ),
    ...tasks
      .filter(({ status }) => status === "blocked")
      .map(({ id, title, why }) =>
        item(
          `ask-${id}`,
          "question",
          ui.opener("a", "task", id, title),
          why,
          ui.form(id, { answer: "Answer" }, "Your answer"),
        ),
      ),
  ];
  const warning = "An agent started this dashboard, so it cannot approve or reject. Run `agentstate ui` yourself.";
  const limit = CARDS_SHOWN * ui.pages();
  return [
    byAgent && !saved && ui.warnings([warning]),
    items.length > 0 ? items.slice(0, limit) : ui.empty("Nothing waits for you."),
    items.length > limit && ui.more(`${ui.count(items.length - limit)} more`),
  ];
}

/** A saved file has no index, so it looks through the titles that it holds. */
async function searchTitles(words: string): Promise<Answer<"search">> {
  const tasks = (await ask("tasks")).map((task) => ({ ...task, kind: "task" }));
  const others = await Promise.all(["handoff", "decision", "verdict"].map((kind) => events(kind)));
  const found = [...tasks, ...others.flat()].filter(({ id, title }) => ui.hasWords(`${id} ${title}`, words));
  return found.slice(0, 50).map(({ id, kind, title }) => ({ id, kind, title, snippet: "" }));
}

export async function searchView(): Promise<Child> {
  const words = ui.place().q?.trim();
  const show = (hits: Answer<"search">): Element => {
    const rows = ui.list(hits, ({ id, kind, title, snippet }) =>
      ui.opener("a.row", kind, id, ui.badge(kind), el("div", el("strong", title), ui.meta(snippet)), ui.meta(id)),
    );
    return hits.length > 0 ? el("section.card", rows) : ui.empty("Nothing matches.");
  };
  return [
    ui.searchBox(saved ? "Search the titles" : "Search tasks, notes, decisions, handoffs, sessions and verdicts"),
    words && (await (saved ? searchTitles(words) : ask("search", words)).then(show, ui.failure)),
  ];
}
