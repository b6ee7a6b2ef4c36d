// Whether a handoff says something. A text is weighed by what is left once the words that fit any work are taken away,
// so no phrasing gets round it, and other trades and languages pass on their own words.

const GENERIC = `a an the this that these those it its them they we i you my our your is are was were be been am do does did doing
  done have has had will would should can could may must need to of on in at for from with by as and or but so then than if
  when where what which how whatever there here now later soon still just also again more most some any all every each other
  same rest few bit lot of up off out over back on onward forward further ahead along about into until not no none nothing yet
  please let ok okay good well fine usual before after above below earlier previous previously prior last next current currently
  remain left open pending outstanding necessary required appropriate various several general ongoing unfinished incomplete
  continue continuation keep kept go going went carry proceed resume pick move start begin began completion wrap
  work make made get got see look take took try tried deal follow stop leave implementation
  task thing stuff item step job part piece progress change code issue problem bug feature project plan session way
  effort push toward towards state status situation approach activity action point detail matter goal objective accordingly
  sure ensure properly correctly needed possible relevant related overall final finalize ready whole entire main
  everything anything something todo tbd wip na etc
  el la los las le les de du des en con sur avec und mit der die das den dem am com il lo al una une um uma
  continuar continua continúa continuer continuez continuare seguir sigue terminar terminer finir poursuivre trabajo trabajando
  trabajar travail travailler trabalho trabalhando lavoro lavorare tarea tâche tarefa compito weiter weitermachen weiterarbeiten
  fortsetzen fortfahren arbeit arbeiten aufgabe продолжить продолжать продолжай работу работать над задачей задачу`;

/** These make a step of a single particular ("fix the parser"), and nothing by themselves. */
const PLAIN_VERBS =
  /^(?:fix|implement|finish|complet|review|check|verify|decid|determin|handl|addres|address|updat|improv)$/;

/** Chinese, Japanese and Korean: kana and particles carry the grammar, and these words fit any work. */
const GENERIC_UNSPACED =
  /[继繼][续續]|工作|任[务務]|完成|[处處]理|作業|タスク|引き続き|続|残|계속\S*|작업\S*|[的了这這个個剩下余餘\p{Script=Hiragana}]/gu;
const UNSPACED =
  /[\p{Script=Han}\p{Script=Katakana}\p{Script=Thai}\p{Script=Lao}\p{Script=Khmer}\p{Script=Myanmar}]+/gu;

const stem = (word: string): string => word.replace(/(?<=...)(?:ing|ed|es|e|s)$/, "");
let generic: Set<string> | undefined;

/** Unicode's classes take milliseconds to compile, and most handoffs need none. */
const isAscii = (text: string): boolean => !/[^\s!-~]/.test(text);

function wordsIn(text: string): { words: string[]; unspaced: number } {
  if (isAscii(text)) return { words: text.match(/[a-z\d]+(?:[./_#:]+[a-z\d]+)*/gi) ?? [], unspaced: 0 };
  const lean = text.replace(GENERIC_UNSPACED, " ");
  return {
    words: lean.replace(UNSPACED, " ").match(/[\p{L}\p{M}\p{N}]+(?:[./_#:]+[\p{L}\p{N}]+)*/gu) ?? [],
    unspaced: [...new Set(lean.match(UNSPACED))].join("").length / 2,
  };
}

const isFromCode = (word: string): boolean =>
  /[./_#:\d]/.test(word) || (word !== word.toLowerCase() && /\p{Ll}\p{Lu}/u.test(word));

/** How many particulars a text holds. A path, a name from code or a number counts double. */
function particulars(text: string): number {
  generic ??= new Set(GENERIC.split(/\s+/).map(stem));
  const { words, unspaced } = wordsIn(text.replace(/\[(?:redacted|\w+ \w+ review)\]/g, " "));
  const weights = new Map<string, number>();
  for (const word of words) {
    const key = stem(word.toLowerCase());
    if (PLAIN_VERBS.test(key)) weights.set("", 0.5);
    else if (word.length > 1 && !generic.has(key) && key !== "n/a") weights.set(key, isFromCode(word) ? 2 : 1);
  }
  return [...weights.values()].reduce((sum, weight) => sum + weight, unspaced);
}

/** What a reader with no memory would lack. Empty where the capsule can be acted on. */
export function whatIsMissing({ did, next }: { did: string[]; next: string[] }): string[] {
  return [
    particulars(did.join("\n")) < 1 && "what was done: name what you changed, found or sent (--did)",
    particulars(next.join("\n")) < 1.5 &&
      "a next step that can be acted on: name the file, command, person or thing, and what to do with it (--next)",
  ].filter((lack) => lack !== false);
}
