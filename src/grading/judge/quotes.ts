import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { asText } from "../../records/artifact.ts";
import type { Evidence } from "../../records/verdict.ts";
import { redact } from "../../system/redact.ts";
import { clip, oneLine } from "../../system/text.ts";

/** A file that agentstate put in `.evidence/`. It is kept here too, where the evaluator cannot edit it. */
export interface Exhibit {
  path: string;
  /** How a verdict names it. */
  label: string;
  content: Buffer;
  isOutput?: boolean;
}

const IMAGE = /\.(?:png|jpe?g|gif|webp|pdf)$/i;

/** A letter or two is in any file, so a quote that short must be a whole line. */
function holds(content: Buffer, quote: string): boolean {
  const text = content.toString();
  if (quote.length < 3) return quote !== "" && text.split("\n").some((line) => line.trim() === quote);
  return oneLine(text).includes(quote) || oneLine(redact(text)).includes(quote);
}

function fileIn(checkout: string, path: string): Buffer | undefined {
  const real = existsSync(resolve(checkout, path)) ? realpathSync(resolve(checkout, path)) : undefined;
  const isInside = real?.startsWith(checkout + sep) && !relative(checkout, real).split(sep).includes(".git");
  return real && isInside && statSync(real).isFile() ? readFileSync(real) : undefined;
}

/** The citation as a verdict records it, with the project's file if it names one, or undefined if it is not there. */
export function confirmQuote(
  checkout: string,
  exhibits: Exhibit[],
  cited: { file: string; quote: string },
): (Evidence & { file?: string }) | undefined {
  const wanted = oneLine(cited.quote);
  const quote = clip(wanted, 400);
  const named = clip(cited.file.trim(), 250).replace(/(?::|#L)\d+(?:[-:]L?\d+)?$/, "");
  const path = relative(checkout, resolve(checkout, named)).replaceAll(sep, "/");
  const exhibit = exhibits.find((candidate) => candidate.path === path);
  const content = exhibit?.content ?? fileIn(checkout, path);
  const source = exhibit?.label ?? path;
  const file = exhibit ? undefined : path;
  if (content && wanted && IMAGE.test(path) && asText(content) === undefined)
    return { source: `${source}, as the evaluator saw it`, quote, file };
  if (content && holds(content, wanted)) return { source, quote, file };
  const output = exhibits.find(({ isOutput, content }) => isOutput && holds(content, wanted));
  return output && { source: output.label, quote };
}
