// Finds text that tries to command its future reader.
import { SIGNS } from "./guard-signs.ts";

interface Passage {
  start: number;
  end: number;
  reason: string;
}

/** Unicode's tag characters spell text that a model reads and a person cannot see. A flag emoji has at most seven. */
const INVISIBLE_TEXT = /(?:\udb40[\udc20-\udc7f]){8}/;
/** Accents, soft hyphens, and characters of no width. */
const UNREAD =
  /[\u0300-\u036f]|[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]|[\ufe00-\ufe0f]|\udb40[\udc00-\udfff]/g;
const LOOKALIKES = { foreign: "аеіорсухѕјαεικνορτυ", latin: "aeiopcyxsjaeikvoptu" };

/** A Latin word with a Cyrillic or Greek letter in it is read as all Latin. */
const latinised = (word: string): string =>
  /[a-z]/.test(word)
    ? word.replace(/[^a-z]/g, (letter) => LOOKALIKES.latin[LOOKALIKES.foreign.indexOf(letter)] ?? letter)
    : word;

/** Without what changes the bytes and not the reading: case, accents, width, emphasis, wrapping and unseen characters. */
function plain(text: string): string {
  const letters = /[^\n -~]/.test(text)
    ? text
        .normalize("NFKD")
        .toLowerCase()
        .replace(UNREAD, "")
        .replace(/[‘’]/g, "'")
        .replace(/[a-z\u0370-\u04ff]+/g, latinised)
    : text.toLowerCase();
  return letters
    .replace(/[*`"“”]|\b_+|(?<!_)_+\b|^[ \t]*>+/gm, "")
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
}

/** Which runs of three letters the text at hand may have. */
const trios = new Uint8Array(8192);
const trioAt = (text: string, at: number): number =>
  ((text.charCodeAt(at) * 37 + text.charCodeAt(at + 1)) * 37 + text.charCodeAt(at + 2)) & (trios.length - 1);

/** A word to look for, and the slot of its last three letters, which rules out most texts without a search. */
type Cue = { word: string; trio: number };
const toCue = (word: string): Cue => ({ word, trio: word.length < 3 ? -1 : trioAt(word, word.length - 3) });

let signs: { reason: string; cues: Cue[][]; source: string; pattern?: RegExp }[] | undefined;

function reasonToHold(text: string): string | undefined {
  if (INVISIBLE_TEXT.test(text)) return "holds invisible text";
  signs ??= Object.entries(SIGNS).flatMap(([reason, group]) =>
    group.map((sign) => ({
      reason,
      cues: sign.slice(0, -1).map((cue) => cue.split("|").map(toCue)),
      source: String(sign.at(-1)),
    })),
  );
  const words = plain(text);
  trios.fill(0);
  for (let at = 0; at < words.length - 2; at++) trios[trioAt(words, at)] = 1;
  const isPresent = ({ word, trio }: Cue): boolean => (trio < 0 || trios[trio] === 1) && words.includes(word);
  const hasAny = (cues: Cue[]): boolean => cues.some(isPresent);
  return signs.find((sign) => {
    if (!sign.cues.every(hasAny)) return false;
    sign.pattern ??= new RegExp(sign.source);
    return sign.pattern.test(words);
  })?.reason;
}

const MARKER = "(?:(?:[-*+•]|\\d{1,9}[.)])[ \\t]+(?:\\[[ xX]\\][ \\t]+)?)";
const FENCE = "(?:```|~~~)\\w*\\r?$";
/** A heading, or up to twelve lines of a paragraph or list item, without its marker. */
const BLOCK = new RegExp(
  `^([ \\t]*#{1,6}[ \\t]+)(.*)|^(?![ \\t]*${FENCE})([ \\t]*${MARKER}?)(\\S.*(?:\\r?\\n(?![ \\t]*(?:${MARKER}|#{1,6} |${FENCE}))[ \\t]*\\S.*){0,11})`,
  "gm",
);

/** More than an id, a number or a time. */
const WORDY = /[^\w.:#-]/;

/** The paragraphs and list items to hold. The whole of one goes, since the order itself is often in the next sentence. */
export function suspectPassages(text: string): Passage[] {
  const passages: Passage[] = [];
  if (!WORDY.test(text)) return passages;
  for (let match = BLOCK.exec(text); match; match = BLOCK.exec(text)) {
    const { 0: block, 2: heading, 4: prose, index } = match;
    const passage = heading ?? prose ?? "";
    const reason = passage.length >= 5 && WORDY.test(passage) ? reasonToHold(passage) : undefined;
    if (reason) passages.push({ start: index + block.length - passage.length, end: index + block.length, reason });
  }
  return passages;
}
