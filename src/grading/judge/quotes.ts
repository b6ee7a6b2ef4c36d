// Looks up what the evaluator says it read.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { asText } from "../../records/artifact.ts";
import type { Evidence } from "../../records/verdict.ts";
import { redact } from "../../system/redact.ts";
import { clip, oneLine } from "../../system/text.ts";
import type { Exhibit } from "./exhibits.ts";

const IMAGE = /\.(?:png|jpe?g|gif|webp|pdf)$/i;

const withoutDiffSigns = (text: string): string => text.replace(/^[+-]/gm, "");

/** The quote as it was given, and as it reads without what the prompt adds to stored text and a diff adds to code. */
function readingsOf(quote: string): string[] {
  const unquoted = quote.replace(/^> ?/gm, "").replaceAll("‹", "<");
  return [quote, unquoted, withoutDiffSigns(unquoted)].map(oneLine);
}

/** Returns the reading of the quote that the text holds. */
function findIn(text: string, quote: string): string | undefined {
  const versions = [oneLine(text), oneLine(redact(text))];
  return readingsOf(quote).find((reading) => {
    if (reading.length >= 3) return versions.some((version) => version.includes(reading));
    // A letter or two is in any file, so a quote that short must be a whole line.
    return reading !== "" && text.split("\n").some((line) => line.trim() === reading);
  });
}

function findInExhibit({ content, isDiff }: Exhibit, quote: string): string | undefined {
  const text = content.toString();
  return findIn(text, quote) ?? (isDiff ? findIn(withoutDiffSigns(text), quote) : undefined);
}

function readInside(checkout: string, path: string): Buffer | undefined {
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
  const named = clip(cited.file.trim(), 250).replace(/(?::|#L)\d+(?:[-:]L?\d+)?$/, "");
  const path = relative(checkout, resolve(checkout, named)).replaceAll(sep, "/");
  const exhibit = exhibits.find((candidate) => candidate.path === path);
  const content = exhibit?.content ?? readInside(checkout, path);
  const source = exhibit?.label ?? path;
  const file = exhibit ? undefined : path;

  const description = clip(oneLine(cited.quote), 400);
  if (content && description && IMAGE.test(path) && asText(content) === undefined)
    return { source: `${source}, as the evaluator saw it`, quote: description, file };

  const found = exhibit ? findInExhibit(exhibit, cited.quote) : content && findIn(content.toString(), cited.quote);
  if (found) return { source, quote: clip(found, 400), file };

  // The prompt shows a check's output without the name of its file, so such a quote counts under any name.
  for (const output of exhibits.filter(({ isOutput }) => isOutput)) {
    const printed = findInExhibit(output, cited.quote);
    if (printed) return { source: output.label, quote: clip(printed, 400) };
  }
  return undefined;
}
