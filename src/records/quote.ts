import { clip, oneLine, printable } from "../system/text.ts";

/** Clients frame context in tags such as `<system-reminder>`; stored text must not be able to open or close one. */
const FRAME_TAG =
  /<(?=\s*\/?\s*(?:[\w-]*(?:system|hook|agentstate|instruction|assistant|human|developer|function|tool[_-]|antml)|user\b|\|))/gi;

const disarm = (text: string): string => text.replace(FRAME_TAG, "‹");

/** Stored text for a model to read as data. Every line starts with `> `, so nothing in it can end the quotation. */
export const quoteBlock = (text: string, limit: number = Number.POSITIVE_INFINITY): string =>
  clip(disarm(printable(text)).trim().replace(/^/gm, "> "), limit);

/** The same, for a title or another short text inside a line. */
export const quoteInline = (text: string, limit = 200): string =>
  `«${clip(disarm(oneLine(text)).replace(/[«»]/g, '"'), limit)}»`;
