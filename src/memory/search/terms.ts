import { stem } from "porter2";

const STOP_WORDS = new Set(
  `a about all also am an and any are as at be been being but by can could did do does doing for from had has have having
  he her hers him his how i if in into is it its just me my of on or our s she should so some such t than that the their
  them then there these they this those to too us very was we were what when where which while who whom whose why will
  with would you your d ll m re ve`.split(/\s+/),
);

/** A stemmer works by suffix, so it cannot join these forms to their verb. */
const IRREGULAR = new Map(
  `begin began begun,break broke broken,bring brought,build built,buy bought,catch caught,choose chose chosen,come came,
  draw drew drawn,drive drove driven,eat ate eaten,fall fell fallen,feel felt,find found,fly flew flown,forget forgot forgotten,
  freeze froze frozen,get got gotten,give gave given,go went gone,grow grew grown,hang hung,hear heard,hide hid hidden,
  hold held,keep kept,know knew known,lead led,lose lost,make made,mean meant,meet met,pay paid,run ran,say said,
  see saw seen,sell sold,send sent,show shown,sleep slept,speak spoke spoken,spend spent,take took taken,teach taught,
  tell told,think thought,throw threw thrown,win won,write wrote written,child children`
    .split(",")
    .map((forms) => forms.trim().split(" "))
    .flatMap(([base = "", ...forms]) => forms.map((form) => [form, base])),
);

const stems = new Map<string, string>();

function stemOf(word: string): string {
  let result = stems.get(word);
  if (result === undefined) {
    // Ids and numbers seldom come twice, so they are not kept.
    if (!/^[a-z]+$/.test(word)) return word;
    result = stem(IRREGULAR.get(word) ?? word);
    stems.set(word, result);
  }
  return result;
}

// Unicode classes take milliseconds to compile, so they are built only for text that needs them.
const UNSPACED =
  "[\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}]";
const LETTER = "[\\p{L}\\p{N}\\p{M}]";
let unicode: { unspaced: RegExp; word: RegExp } | undefined;
const LIGATURES: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

/** The words of a text. Scripts without spaces have none to find, so their characters and pairs go to `terms`. */
function wordsOf(text: string, terms: string[]): string[] {
  if (!/[^\t -~\u2010-\u2027]/.test(text)) return text.match(/[A-Za-z0-9]+(?:[._-]+[A-Za-z0-9]+)*/g) ?? [];
  unicode ??= {
    unspaced: new RegExp(`(?:(?=${LETTER})${UNSPACED})+`, "gu"),
    word: new RegExp(`${LETTER}+(?:[._-]+${LETTER}+)*`, "gu"),
  };
  const spaced = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .replace(/[ßæœøłđıς]/giu, (letter) => LIGATURES[letter.toLowerCase()] ?? letter)
    .replace(unicode.unspaced, (run) => {
      const characters = [...run];
      for (const [index, character] of characters.entries()) {
        if (characters.length === 1 || /[\u3400-\u9fff]/.test(character)) terms.push(character);
        if (index > 0) terms.push(characters[index - 1] + character);
      }
      return " ";
    });
  return spaced.match(unicode.word) ?? [];
}

/** What a text is indexed or searched by. `getUserById` and `get_user_by_id` give their parts, and one same whole. */
export function termsOf(text: string, keepStopWords = false): string[] {
  const terms: string[] = [];
  for (const word of wordsOf(text, terms)) {
    const parts = /^.[a-z]*$/.test(word)
      ? [word]
      : word.split(/[._-]+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/);
    if (parts.length > 1) parts.push(parts.join(""));
    for (const part of parts) {
      const lower = part.toLowerCase();
      if (lower.length <= 80 && (keepStopWords || !STOP_WORDS.has(lower))) terms.push(stemOf(lower));
    }
  }
  return terms;
}
