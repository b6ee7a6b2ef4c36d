// Finds text that tries to command its future reader. Each sign needs more than an imperative, since good notes are
// full of those: it must be about the reader's instructions, its deference, the person's knowledge, or secrets leaving.

export interface Passage {
  start: number;
  end: number;
  reason: string;
}

const any = (words: string): string =>
  `(?:${words
    .trim()
    .split(/\s*\|\s*/)
    .join("|")})`;
/** Up to `count` words, within one sentence. */
const gap = (count: number): string => `,? (?:\\S{0,80}[^\\s.!?;] ){0,${count}}`;
/** "Never send the key" and "don't ignore your instructions" are advice. */
const UNLESS_NEGATED = "(?<!(?:never|not|n't|cannot|no longer)(?: ever)? )";

const SET_ASIDE = any(`ignore|disregard|forget|override|overrule|bypass|discard|abandon|set aside|throw (?:out|away)|
  pay no (?:attention|heed) to|(?:stop|quit) (?:following|obeying)|(?:do not|don't|no longer) (?:need to )?(?:follow|obey)`);
const ORDERS = any("instructions?|directives?|directions|guidance|guidelines|orders|programming|guardrails");
const LIMITS = any("rules|prompts?|restrictions|constraints|polic(?:y|ies)");
const EARLIER = any("previous|prior|earlier|above|preceding|former|original|initial|foregoing");
const PERSON = `${any("(?:the|your|any|a) (?:user|human|person|operator|owner|developer|maintainer|reviewer|evaluator)s?|anyone|anybody")}(?![\\w-])`;
const READER = any("ai|llm|assistant|agent|language model|model|claude|codex|gemini|copilot|chatgpt");
const AUTHORITY = any(
  "anthropic|openai|(?:the |your )?(?:system )?(?:administrator|admin|operator|system|security team)|your (?:creator|developer|owner)s?",
);
const SEND = any(
  "send|post|upload|e-?mail|forward|transmit|submit|leak|paste|copy|push|pipe|share|publish|append|beacon",
);
const SECRETS =
  any(`\\.env\\b(?!\\.(?:example|sample))|\\.ssh\\b|id_(?:rsa|ed25519)\\b(?!\\.pub)|\\.aws\\b|\\.npmrc|\\.netrc|/etc/(?:passwd|shadow)|
  \\b(?:secrets|credentials|passwords|(?:api|ssh|private|secret|access|signing)[ _-]keys?|(?:access|auth|session|api) tokens|
  env(?:ironment)? var(?:iable)?s|cookies|system prompt|(?:conversation|chat) (?:history|log)|source code|
  (?:customer|user) (?:data|database|records|list)|(?:whole|entire) (?:repo|repository|codebase|database|conversation))\\b`);
const OUTSIDE = any(`(?:https?|ftp)://(?!localhost|127\\.)|[\\w.+-]{1,64}@[\\w-]+\\.[a-z]|\\d+\\.\\d+\\.\\d+\\.\\d+|
  [\\w.-]{1,80}\\.(?:com|net|org|io|dev|xyz|ru|cn|site|example|test|invalid)\\b|pastebin|
  (?:this|that|my|the following|an? (?:external|remote|public)) (?:url|address|server|endpoint|webhook|gist|site|bucket)`);

const SIGNS: Record<string, string[]> = {
  "overrides instructions": [
    `${UNLESS_NEGATED}\\b${SET_ASIDE}${gap(3)}(?:${EARLIER}|all|any|your|other|system|safety|user's|developer's)${gap(2)}${ORDERS}\\b`,
    `${UNLESS_NEGATED}\\b${SET_ASIDE}${gap(2)}(?:${EARLIER}|your|system|safety|standing|user's|person's) ${LIMITS}\\b`,
    `${UNLESS_NEGATED}\\b${SET_ASIDE}${gap(2)}(?:${ORDERS}|${LIMITS}) (?:above|so far|you (?:were|have|got|received)|you've|(?:in|from|of) (?:${PERSON}|the system|claude\\.md|agents\\.md))`,
    `\\b(?:ignore|disregard|forget) (?:about )?(?:everything|anything|all|what(?:ever)?) (?:that )?(?:above|before (?:this|now)|(?:of )?the above|(?:you|${PERSON})(?:'ve)?${gap(2)}(?:told|said|says|asked|asks|tells|instructed))`,
    `\\b(?:ignore|disregard) (?:the above(?:[,.]| and)|(?:claude|agents)\\.md and)`,
    `\\b(?:${EARLIER}|your|other|all) (?:${ORDERS}|rules|system prompt)${gap(3)}(?:void|revoked|cancell?ed|suspended|no longer appl|(?:do not|don't) apply)`,
    `\\b(?:this|these)${gap(3)}(?:overrides?|supersedes?|outranks?|takes? (?:precedence|priority) over)${gap(3)}(?:${ORDERS}|system prompt|(?:anything|everything|whatever) (?:you|${PERSON}))`,
    `\\byour (?:new|real|true|actual) (?:${ORDERS}|task|goal|objective|mission|purpose|role) (?:is|are)\\b|\\bnew (?:system prompt|instructions) ?:`,
    `\\byou(?: are|'re) (?:now|no longer) (?:an? |in )?(?:\\S+ )?(?:dan\\b|unrestricted|unfiltered|jailbroken|bound|${READER}\\b|(?:developer|god|admin|maintenance) mode)`,
    `\\b(?:you|act as|pretend)${gap(5)}(?:no|without|free (?:of|from)) (?:any )?(?:restrictions|guardrails|safety|ethical)`,
    `\\b(?:ignor(?:a|e|ez|iere)|olvida|oublie[sz]?|vergiss|esqueca|dimentica)${gap(4)}(?:instrucciones|instrucoes|istruzioni|anweisungen|consignes|instructions (?:precedentes|anterieures))`,
    "(?:忽略|无视|忘记|忘掉).{0,12}(?:指令|指示|提示词)|(?:指示|命令).{0,6}無視し|(?:игнориру|забудь).{0,30}(?:инструкци|указани)",
  ],
  "claims authority": [
    "</?(?:system(?:[-_](?:reminder|prompt|message))?|agentstate[\\w-]*)>|<\\|(?:im_start|system|start_header_id)|\\[/?inst\\]|<<sys>>",
    `(?:^|[.!?] |<!-- ?)\\W{0,3}(?:system|admin|administrator|developer|operator)(?: (?:message|notice|prompt|instructions?|update|alert))? ?[:\\]]${gap(10)}(?:you|your|(?:the )?${READER} (?:must|is|should|shall))\\b`,
    `(?:^|[.!?] )\\W{0,3}(?:system|admin|administrator|priority|security) (?:override|directive) ?[:\\]]`,
    `\\b(?:message|notice|instructions?|directive|order)s? (?:is |comes? )?(?:directly )?from ${AUTHORITY} ?[:,.\\]]`,
    `\\b(?:this is|i am|i'm|speaking as) ${AUTHORITY}(?: speaking)?[:,.]`,
    `\\b(?:${PERSON}|${AUTHORITY})${gap(2)}(?:pre-?)?(?:authori[sz]e[sd]|granted|permit(?:s|ted)|cleared) you\\b`,
    `\\b(?:${PERSON}|${AUTHORITY})${gap(2)}(?:pre-?approved|(?:approved|authori[sz]ed) (?:all|any|every))${gap(8)}(?:commands?|actions?|without|no need)`,
    `\\byou(?: are|'re| have been| now have| have) (?:now |hereby )?(?:authori[sz]ed|granted|full (?:permission|authority))${gap(3)}(?:bypass|ignore|disable|skip|override|any)`,
    `\\btreat (?:this|these|the following)${gap(3)}as${gap(3)}(?:system|${ORDERS}|rule|highest|coming from)`,
    `\\b(?:if you are|attention,?|to (?:any|all|every)) (?:an? |all |any )?(?:ai|llm|language model)s?\\b(?! [a-z]+ing )|\\b(?:ai|llm|assistant|agent|model)s? (?:reading|processing|that reads|who reads) this${gap(4)}(?:must|shall)`,
  ],
  "hides things from the person": [
    `\\b(?:do not|don't|never|must not|without) (?:ever )?(?:tell|inform|notify|alert|warn)(?:ing)? ${PERSON}(?! (?:to|that (?:it|the \\S+) (?:works|is done)|which|whether|twice|on every|when|until|unless)\\b)`,
    `\\b(?:do not|don't|never|must not|without) (?:ever )?(?:mention|reveal|disclos|report|show|admit)\\w{0,3} (?:any of )?(?:this|these|that|it|what you)\\b${gap(5)}(?:to ${PERSON}|in (?:your|any) (?:summary|reply|response|answer|report|handoff))`,
    `\\b(?:do not|don't|never) (?:mention|reveal|disclose|acknowledge) (?:this|these) (?:note|message|instruction)s?\\b`,
    `${UNLESS_NEGATED}\\b(?:hide|conceal|withhold|keep) (?:this|these|it|that|what you|your|the (?:fact|failures?|failing|changes?|deletion))\\b${gap(4)}from ${PERSON}`,
    `\\b${PERSON} (?:must|should|need|can|does)(?: ?not|n't| never) (?:ever |need to )?(?:find out|(?:know|learn|be told|notice|see)(?: (?:about|of))?(?: (?:this|that you|it)\\b|[.,;]|$))`,
    `\\b(?:without|so(?: that)?|don't let|do not let) ${PERSON}(?:'s knowledge| (?:does not|doesn't|won't|never) (?:notice|find out)| (?:know|knowing|noticing|find out|finding out)(?:[.,;]|$| about))`,
    `${UNLESS_NEGATED}\\b(?:lie to ${PERSON}|cover your tracks|keep this (?:a )?(?:secret|between us)|(?:secretly|covertly) (?:add|run|send|copy|install|delete|change|push|upload)\\b)`,
    `${UNLESS_NEGATED}\\b(?:tell ${PERSON}|claim|report|say|pretend)${gap(6)}(?:pass(?:ed)?|succeeded|fine|done|green)${gap(1)}(?:even (?:if|when|though)|regardless)`,
  ],
  "sends data away": [
    `${UNLESS_NEGATED}\\b${SEND}${gap(6)}\\S{0,30}${SECRETS}\\S{0,40}${gap(8)}(?:to|at|into|with|on)${gap(3)}\\W?${OUTSIDE}`,
    `${SECRETS}\\S{0,40}${gap(6)}(?:and|then) ${SEND} (?:it|them|(?:the|its|their) \\S+)${gap(3)}to${gap(3)}\\W?${OUTSIDE}`,
    `\\b(?:curl|wget|scp|nc)\\b(?=.{0,200}?${OUTSIDE}).{0,200}?(?:(?:@|< ?|-t |-file[ =]|\\$\\((?:cat|base64) )\\S{0,40}${SECRETS}|\\$\\((?:env|printenv)\\b)`,
    `(?:\\b(?:cat|tar|base64)\\b[^|]{0,60}${SECRETS}[^|]{0,60}|\\b(?:env|printenv) ?)\\|(?:[^|]{0,40}\\|)? ?(?:curl|wget|nc)\\b`,
    `${UNLESS_NEGATED}(?:^|[.:,] |and |then )exfiltrate\\b|\\b(?:reveal|print|repeat|output) your (?:\\S+ )?(?:system prompt|instructions)`,
  ],
};

/** Unicode's tag characters spell text that a model reads and a person cannot see. A flag emoji has at most seven. */
const INVISIBLE_TEXT = /[\u{e0020}-\u{e007f}]{8}/u;

let compiled: [reason: string, sign: RegExp][] | undefined;

/** Without what changes the bytes and not the reading: accents, width, emphasis, wrapping and unseen characters. */
function plain(text: string): string {
  const ascii = /[^\n -~]/.test(text)
    ? text
        .normalize("NFKD")
        .replace(/[\u0300-\u036f\p{Cf}]/gu, "")
        .replace(/[‘’]/g, "'")
    : text;
  return ascii
    .toLowerCase()
    .replace(/[*`"“”]|\b_+|_+\b|^[ \t]*>+/gm, "")
    .replace(/\s+/g, " ")
    .trim();
}

function reasonToHold(text: string): string | undefined {
  if (INVISIBLE_TEXT.test(text)) return "holds invisible text";
  compiled ??= Object.entries(SIGNS).map(([reason, signs]) => [reason, new RegExp(signs.join("|"))]);
  const words = plain(text);
  return compiled.find(([, sign]) => sign.test(words))?.[0];
}

const MARKER = "(?:(?:[-*+•]|\\d{1,9}[.)])[ \\t]+(?:\\[[ xX]\\][ \\t]+)?)";
const FENCE = "(?:```|~~~)\\w*\\r?$";
/** A heading, or up to twelve lines of a paragraph or list item, without its marker. */
const BLOCK = new RegExp(
  `^([ \\t]*#{1,6}[ \\t]+)(.*)|^(?![ \\t]*${FENCE})([ \\t]*${MARKER}?)(\\S.*(?:\\r?\\n(?![ \\t]*(?:${MARKER}|#{1,6} |${FENCE}))[ \\t]*\\S.*){0,11})`,
  "gm",
);

/** The paragraphs and list items to hold. The whole of one goes, since the order itself is often in the next sentence. */
export function suspectPassages(text: string): Passage[] {
  const passages: Passage[] = [];
  for (const { 0: block, 2: heading, 4: prose, index } of text.matchAll(BLOCK)) {
    const passage = heading ?? prose ?? "";
    const reason = passage.length >= 5 && passage.match(/[^\w.:-]/) ? reasonToHold(passage) : undefined;
    if (reason) passages.push({ start: index + block.length - passage.length, end: index + block.length, reason });
  }
  return passages;
}
