// Strings become text nodes and nothing else, so stored text can never be markup.
import { printable } from "../../system/text.ts";

export type Child = Element | string | number | false | undefined | Child[];
export type Attributes = Record<string, string | number | boolean | undefined>;

const SVG_TAGS = ["svg", "path", "rect", "text", "marker", "foreignObject"];

/** `name` is a tag and its classes: "span.badge.done". */
export function h(name: string, attributes: Attributes = {}, ...children: Child[]): Element {
  const [tag = "", ...classes] = name.split(".");
  const element = SVG_TAGS.includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) element.setAttribute(key, String(value));
  const add = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child || child === 0) element.append(child instanceof Element ? child : printable(String(child)));
  };
  add(children);
  return element;
}

/** An element with no attributes. */
export const el = (name: string, ...children: Child[]): Element => h(name, {}, children);

/** Set by what the reader does, not by a view. */
const READERS_OWN = ["open", "aria-busy"];

const keyOf = (node: Node): string => `${node.nodeName} ${node instanceof Element ? node.id : ""}`;

/** Makes `shown` like `wanted` in place, which keeps the focus, the scrolling and half-typed text through an update. */
export function patch(shown: Node, wanted: Node): void {
  if (shown.isEqualNode(wanted)) return;
  if (!(shown instanceof Element && wanted instanceof Element)) {
    shown.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of shown.getAttributeNames())
    if (!wanted.hasAttribute(name) && !READERS_OWN.includes(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes)
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  const spare = [...shown.childNodes];
  const children = [...wanted.childNodes].map((child) => {
    const index = spare.findIndex((old) => keyOf(old) === keyOf(child));
    const [kept] = index < 0 ? [] : spare.splice(index, 1);
    if (kept) patch(kept, child);
    return kept ?? child;
  });
  for (const old of spare) old.remove();
  for (const [index, child] of children.entries())
    if (shown.childNodes[index] !== child) shown.insertBefore(child, shown.childNodes[index] ?? null);
}
