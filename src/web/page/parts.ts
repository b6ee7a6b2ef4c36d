// The pieces that several views use. Every control is a link or a form, so all of them work by keyboard.
import { errorMessage } from "../../system/errors.ts";
import { age } from "../../system/time.ts";
import type { ActionName, Answer } from "../operations.ts";
import { type Attributes, type Child, el, h } from "./dom.ts";
import { saved } from "./source.ts";

export type Task = Answer<"tasks">[number];
export type Place = Partial<Record<"view" | "open" | "id" | "q" | "kind" | "around" | "fit" | "pages", string>>;

/** Where the reader is. It is kept in the address, so Back and Reload work. */
export const place = (): Place => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const addressOf = (to: Place): string => `#${new URLSearchParams(Object.entries(to).filter(([, is]) => is))}`;

export const link = (name: string, change: Place, attributes: Attributes, ...children: Child[]): Element =>
  h(name, { href: addressOf({ ...place(), ...change }), ...attributes }, children);

/** A link that opens a record in the side panel. */
export const opener = (name: string, open: string, id: string, ...children: Child[]): Element =>
  link(name, { open, id }, { "aria-current": place().id === id && "true" }, children);

export const pages = (): number => Math.max(1, Math.floor(Number(place().pages)) || 1);
export const more = (text: string): Element => link("a.more", { pages: String(pages() + 1) }, {}, text);

export const count = (number: number): string => number.toLocaleString("en");
export const dollars = (amount: number): string => `$${amount.toFixed(2)}`;
export const clock = (time: string | number): string =>
  new Date(time).toLocaleString([], { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
export const when = (time?: string): Child =>
  time && h("time", { title: clock(time) }, saved ? clock(time) : age(time));

/** `tone` picks the colour. The word is always there too. */
export const badge = (word: string, tone: string = word): Element => h("span.badge", { "data-tone": tone }, word);
export const meta = (...facts: Child[]): Element =>
  el(
    "div.meta",
    facts.map((fact) => fact && el("span", fact)),
  );
/** The tool's own messages put commands in backticks. */
export const message = (text: string): Child =>
  text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? el("code", piece) : piece));
export const warnings = (texts: string[]): Child => texts.length > 0 && list(texts, message, "ul.warnings");
export const empty = (text: string): Element => el("p.empty", message(text));
export const failure = (error: unknown): Element => empty(errorMessage(error));
export const card = (title: Child, ...children: Child[]): Element => el("section.card", el("h2", title), children);
export const list = <Item>(items: Item[], show: (item: Item) => Child, name = "ul.rows"): Element =>
  el(
    name,
    items.map((item) => el("li", show(item))),
  );
export const section = <Item>(
  title: string,
  items: Item[],
  show = (item: Item) => item as Child,
  name?: string,
): Child => items.length > 0 && [el("h3", title), list(items, show, name ?? "ul.bullets")];

export const statusOf = (task: Task): string => (task.ready && task.status === "todo" ? "ready" : task.status);

export function taskCard(task: Task, note?: Child): Element {
  const who = task.status === "doing" ? task.seat : task.assignee;
  const facts = meta(badge(statusOf(task)), task.stale && badge("stale"), note || who || task.id);
  const element = opener("a.task", "task", task.id, el("strong", task.title), facts);
  for (const [key, value] of Object.entries({ id: `card-${task.id}`, title: task.title, "data-tone": statusOf(task) }))
    element.setAttribute(key, value);
  return element;
}

export const searchBox = (label: string): Element =>
  h("input", { id: `q-${place().view}`, type: "search", placeholder: label, "aria-label": label, value: place().q });

export const hasWords = (text: string, words = ""): boolean =>
  words
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.toLowerCase().includes(word));

/** Buttons that act on `about`, after a text field if it has a label. The first is the one that Enter presses. */
export function form(about: string, buttons: Partial<Record<ActionName, string>>, label?: string): Child {
  const id = `${Object.keys(buttons)[0]}-${about}`;
  const field = label && h("input", { name: "text", placeholder: label, "aria-label": label, autocomplete: "off" });
  const pressed = Object.entries(buttons).map(([value, text]) => h("button", { value }, text));
  return !saved && h("form", { id, "data-about": about }, field, pressed);
}

/** Parts of a whole, side by side. */
export function bar(label: string, whole: number, parts: [tone: string, size: number][]): Element {
  let used = 0;
  const pieces = parts.map(([tone, size]) => {
    const width = (100 * size) / (whole || 1);
    used += width;
    return h("rect", { x: `${used - width}%`, width: `${width}%`, height: "100%", "data-tone": tone });
  });
  return h("svg.bar", { role: "img", "aria-label": label }, pieces);
}
