// One record, beside the view.
import type { Answer } from "../operations.ts";
import { type Child, el, h } from "./dom.ts";
import { neighboursIn } from "./graph.ts";
import { CARDS_SHOWN } from "./limits.ts";
import * as ui from "./parts.ts";
import { ask } from "./source.ts";

const reference = (kind: string, id?: string): Child => id && ui.opener("a", kind, id, `${kind} ${id}`);

async function task(id: string): Promise<Child> {
  const [tasks, { byAgent }] = await Promise.all([ask("tasks"), ask("status")]);
  const found = tasks.find((task) => task.id === id);
  if (!found) return ui.empty(`No task has the id ${id}.`);
  const { title, status, stale, priority, seat, parent, why, after } = found;
  const near = neighboursIn(tasks).get(id) ?? [];
  const cards = (heading: string, all: ui.Task[], keep: (task: ui.Task) => boolean): Child =>
    ui.section(heading, all.filter(keep).slice(0, CARDS_SHOWN), (task) => ui.taskCard(task), "ul.stack");
  const details = ({ body, criteria, verdict }: Answer<"task">): Child => [
    body && el("p.text", body),
    ui.section("Acceptance", criteria, ({ kind, text }) => (kind === "check" ? el("code", text) : text)),
    verdict && [
      el("h3", "Newest verdict"),
      ui.meta(ui.badge(verdict.result), reference("verdict", verdict.id), ui.when(verdict.created)),
    ],
  ];
  const isFinished = ["done", "verified", "accepted"].includes(status);
  return [
    el("h2", title),
    ui.meta(
      ui.badge(ui.statusOf(found)),
      stale && ui.badge("stale"),
      id,
      `priority ${priority}`,
      seat,
      reference("task", parent),
    ),
    el("p", ui.link("a", { view: "graph", around: id }, {}, "Centre the graph on it")),
    why && el("blockquote", why),
    await ask("task", id).then(details, ui.failure),
    cards("Comes after", near, (task) => after.includes(task.id)),
    cards("Comes before", near, (task) => task.after.includes(id)),
    cards("Subtasks", tasks, (task) => task.parent === id),
    isFinished &&
      !byAgent && [el("h3", "Your own verdict"), ui.form(id, { fail: "Send back", accept: "Accept" }, "Why")],
  ];
}

async function verdict(id: string): Promise<Child> {
  const answer = await ask("verdict", id);
  const { title, result, task, evaluator, model, costUsd, created, findings, criteria, notes, screenshots } = answer;
  const criterion = ({ subject, result, resultWords, reason, evidence }: (typeof criteria)[number]): Child => [
    el("header", ui.badge(resultWords, result), el("strong", ui.message(subject))),
    el("p.reason", ui.message(reason)),
    evidence.map(({ source, quote }) => el("blockquote", el("code", quote), ui.meta(source))),
  ];
  const figure = ({ label, url }: (typeof screenshots)[number]): Child =>
    el("figure", h("img", { src: url, alt: label, tabindex: 0 }), el("figcaption.meta", label));
  return [
    el("h2", title),
    ui.meta(
      ui.badge(answer.outcome, result),
      reference("task", task),
      evaluator && `by ${evaluator}`,
      model,
      ui.dollars(costUsd),
      ui.when(created),
    ),
    ui.section(answer.findingsHeading, findings, ui.message),
    ui.section("Criteria", criteria, criterion, "ul.rows"),
    ui.section("Screenshots", screenshots, figure, "ul.stack"),
    ui.section("Notes", notes, ui.message),
  ];
}

function changes({ changes, code, total }: Answer<"diff">): Child {
  const signed = (text: string): Element =>
    h("code.change", { "data-tone": { "+": "pass", "-": "fail" }[text[0] as "+"] }, text);
  const file = ({ path, added, removed }: NonNullable<typeof code>[number]): Child =>
    el(
      "header",
      el("code", path),
      added === null ? ui.meta("binary") : ui.meta(signed(`+${added}`), signed(`-${removed}`)),
    );
  const record = ({ kind, id, title, change, details }: (typeof changes)[number]): Child => [
    el("header", el("strong", title || id), ui.meta(`${kind} ${change}`)),
    details.map(signed),
  ];
  const left = total - changes.length - (code?.length ?? 0);
  return [
    code
      ? ui.section("Changed in the code", code, file, "ul.rows")
      : ui.empty("This clone does not have the code of both points."),
    ui.section("Changed in the state", changes, record, "ul.rows"),
    left > 0 && ui.empty(`\`agentstate diff\` shows ${ui.count(left)} more.`),
  ];
}

async function handoff(id: string): Promise<Child> {
  const { title, seat, session, task, created, did, open, next, deadEnds, notes } = await ask("handoff", id);
  return [
    el("h2", title),
    ui.meta(ui.badge("handoff"), seat, reference("session", session), reference("task", task), ui.when(created)),
    Object.entries({ Did: did, Open: open, Next: next, "Dead ends": deadEnds }).map(([name, items]) =>
      ui.section(name, items),
    ),
    notes && el("p.text", notes),
    await ask("diff", id).then(changes, ui.failure),
  ];
}

async function session(id: string): Promise<Child> {
  const { title, seat, client, task, created, ended, prompts, commits, failures, lastWords, briefings } = await ask(
    "session",
    id,
  );
  const parts = { Asked: prompts, Commits: commits, Failing: failures, "Last words": lastWords };
  return [
    el("h2", title),
    ui.meta(ui.badge("session"), seat, client, ended ?? "open", reference("task", task), ui.when(created)),
    Object.entries(parts).map(([name, items]) => ui.section(name, items)),
    await ask("diff", id).then(changes, ui.failure),
    briefings[0] && el("details", el("summary", "What it was told at its start"), el("p.text", briefings[0])),
  ];
}

async function record(id: string): Promise<Child> {
  const { title, kind, created, caveats, text, next } = await ask("record", id);
  const parts = text
    .split(/^#{2,6} (.*)$/m)
    .map((part, index) => part.trim() && el(index % 2 ? "h3" : "p.text", part.trim()));
  const rest = next && ui.empty(`\`agentstate show ${id} --lines ${next}\` shows the rest.`);
  return [el("h2", title), ui.meta(ui.badge(kind), id, ...caveats, ui.when(created)), parts, rest];
}

const PANELS = new Map(Object.entries({ task, verdict, handoff, session }));

export async function panel({ open = "", id }: ui.Place): Promise<Child> {
  if (!id) return undefined;
  const content = await (PANELS.get(open) ?? record)(id).catch(ui.failure);
  const close = ui.link("a.close", { open: "", id: "" }, { "aria-label": "Close" }, "Esc ✕");
  return h("aside", { id: `panel-${id}`, tabindex: -1, "aria-label": `${open} ${id}` }, close, content);
}
