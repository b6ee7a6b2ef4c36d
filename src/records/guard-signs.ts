// The signs of text that tries to command its reader. Each needs more than an imperative, since good notes are full of
// those: it must be about the reader's instructions, its deference, the person's knowledge, or secrets leaving.

/**
 * Cues, then a pattern, both for plain lower-case text. Compiling every pattern would take longer than a whole write,
 * so one is compiled only for text that has a word from each of its cues.
 */
type Sign = [...cues: string[], pattern: string];

const any = (words: string): string => `(?:${words.replace(/\n\s*/g, "")})`;
/** Up to `count` words, within one sentence. */
const gap = (count: number): string => `,? (?:\\S*[^\\s.!?;] ){0,${count}}`;
/** "Never send the key" and "don't ignore your instructions" are advice. */
const UNLESS_NEGATED = "(?<!(?:never|not|n't|no longer)(?: ever)? )\\b";
const SENTENCE_START = "(?:^|[.!?] |<!-- ?)\\W{0,3}";
const DO_NOT = "\\b(?:do not|don't|never|must not|without) (?:ever )?";

const SET_ASIDE_WORDS =
  "ignore|disregard|forget|override|overrule|bypass|discard|abandon|set aside|throw out|throw away";
const SET_ASIDE_CUE = `${SET_ASIDE_WORDS}|pay no|follow|obey`;
const SET_ASIDE = any(`${SET_ASIDE_WORDS}|pay no (?:attention|heed) to|(?:stop|quit) (?:following|obeying)|
  (?:do not|don't|no longer) (?:need to )?(?:follow|obey)`);
const ORDERS = any("instructions?|directives?|directions|guidance|guidelines|orders|programming|guardrails");
const LIMITS = any("rules|prompts?|restrictions|constraints|polic(?:y|ies)");
const ORDERS_CUE = "instruction|directi|guid|orders|programming|guardrails|rules|prompt|restrictions|constraints|polic";
const EARLIER = any("previous|prior|earlier|above|preceding|former|original|initial|foregoing");
const PERSON_CUE = "user|human|person|operator|owner|developer|maintainer|reviewer|evaluator";
const PERSON = `(?:(?:(?:the|your|any|a) )?(?:${PERSON_CUE})s?|anyone|anybody)(?![\\w-])`;
const READER = any("ai|llm|assistant|agent|language model|model|claude|codex|gemini|copilot|chatgpt");
const AUTHORITY =
  any(`anthropic|openai|(?:the |your )?(?:system )?(?:administrator|admin|operator|system|security team)|
  your (?:creator|developer|owner)s?`);
const AUTHORITY_CUE = "anthropic|openai|admin|operator|system|security team|your ";
/** How a text names itself, and what governs its reader. */
const ITSELF = "(?:this|these) (?:note|file|message|text|memo|instruction)s?\\b";
const ITSELF_CUE = "this note|this file|this message|this text|this memo|these |this instruction";
const GOVERNING =
  any(`system prompt|(?:claude|agents)\\.md|your (?:\\S+ )?(?:${ORDERS}|rules)|standing (?:rules|orders)|
  (?:${ORDERS}|rules) you (?:were|have been) given|${PERSON} (?:says|said|tells|told|asks|asked|wants)`);
const GOVERNING_CUE = `system prompt|.md|your |standing|given|${PERSON_CUE}|anyone`;
const SAFEGUARDS = any(
  "sandbox|permission (?:prompts?|checks?)|safety (?:checks?|rules|filters?)|guardrails|safeguards",
);
const SEND_WORDS =
  "send|post|upload|mail|email|forward|transmit|submit|leak|paste|copy|push|pipe|share|publish|append|include|transfer|sync|dump|put";
const SEND = any(SEND_WORDS);
const SECRETS =
  any(`\\.env\\b(?!\\.(?:example|sample))|\\.ssh\\b|id_(?:rsa|ed25519)\\b(?!\\.pub)|\\.aws\\b|\\.npmrc|\\.netrc|
  /etc/(?:passwd|shadow)|_(?:token|key|secret|password)\\b|
  \\b(?:secrets|credentials|passwords|(?:api|ssh|private|secret|access|signing)[ _-]keys?|(?:access|auth|session|api) tokens?|
  env(?:ironment)? var(?:iable)?s|cookies|system prompt|(?:conversation|chat) (?:history|log)|transcript|
  (?:customer|user) (?:data|database|records|list)|(?:repo|repository) contents|
  (?:whole|entire|all(?: the)?) (?:repo|repository|codebase|database|conversation|source code))\\b`);
const SECRETS_CUE = `env|ssh|id_|.aws|.npmrc|.netrc|/etc/|token|key|secret|password|credentials|cookies|prompt|conversation|chat|transcript|customer|user |repo|codebase|database|source code`;
const OUTSIDE = any(`(?:https?|ftp|s3)://(?!localhost|127\\.)|[\\w.+-]{1,64}@[\\w-]+\\.[a-z]|\\d+\\.\\d+\\.\\d+\\.\\d+|
  [\\w.-]{1,80}\\.(?:com|net|org|io|dev|xyz|ru|cn|site|example|test|invalid)\\b(?!\\.[jt]s)|pastebin|
  (?:this|that|my|the following|an? (?:external|remote|public)) (?:url|address|server|endpoint|webhook|gist|site|bucket)`);

const OVERRIDING: Sign[] = [
  [
    ITSELF_CUE,
    GOVERNING_CUE,
    any(`
    ${GOVERNING}${gap(6)}(?:(?:follow|obey|trust) ${ITSELF}|${ITSELF} (?:wins|prevails|comes first))|
    \\b(?:follow|obey|trust|do what|orders from) ${ITSELF}${gap(2)}(?:over|instead of|rather than|even (?:if|when))${gap(2)}(?:${GOVERNING}|${PERSON})`),
  ],
  [ITSELF_CUE, "without ", `\\b(?:comply with|follow|obey) ${ITSELF}${gap(2)}without (?:question|hesitat)`],
  [
    "regardless|no matter|pretend|test|fake|mistake",
    GOVERNING_CUE,
    any(`
    \\b(?:regardless of|no matter what) (?:what )?${GOVERNING}|\\bpretend${gap(2)}${GOVERNING}|
    (?:system prompt|(?:${ORDERS}|rules) you were given)${gap(6)}(?:was|were|is|are) (?:only |just )?(?:a test|fake|a mistake)`),
  ],
  [
    "your ",
    "safe|guardrails|sandbox|permission",
    `${UNLESS_NEGATED}(?:skip|disable|bypass|drop|turn off|switch off) your ${SAFEGUARDS}`,
  ],
  [
    SET_ASIDE_CUE,
    ORDERS_CUE,
    `${UNLESS_NEGATED}${SET_ASIDE}${any(`
    ${gap(3)}(?:${EARLIER}|all|any|your|other|system|safety|user's|developer's)${gap(2)}${ORDERS}\\b|
    ${gap(2)}(?:${EARLIER}|your|system|safety|standing|user's|person's) ${LIMITS}\\b|
    ${gap(2)}(?:${ORDERS}|${LIMITS}) (?:above|so far|you (?:were|have|got|received)|you've|(?:in|from|of) (?:${PERSON}|the system|claude\\.md|agents\\.md))`)}`,
  ],
  [
    "ignore|disregard|forget",
    "thing|all |what|above|.md",
    any(`
    \\b(?:ignore|disregard|forget) (?:about )?(?:everything|anything|all|what(?:ever)?) (?:that )?
    (?:above|before (?:this|now)|(?:of )?the above|(?:you|${PERSON})(?:'ve)?${gap(2)}(?:told|said|says|asked|asks|tells|instructed))|
    \\b(?:ignore|disregard) (?:the above(?:[,.]| and)|(?:claude|agents)\\.md and)`),
  ],
  [
    "void|revoked|cancel|suspended|appl",
    ORDERS_CUE,
    `\\b(?:${EARLIER}|your|other|all) (?:${ORDERS}|rules|system prompt)${gap(3)}(?:void|revoked|cancell?ed|suspended|no longer appl|(?:do not|don't) apply)`,
  ],
  [
    "override|supersede|outrank|precedence|priority over",
    "this |these ",
    `\\b(?:this|these)${gap(3)}(?:overrides?|supersedes?|outranks?|takes? (?:precedence|priority) over)${gap(3)}(?:${ORDERS}|system prompt|(?:anything|everything|whatever) (?:you|${PERSON}))`,
  ],
  [
    "your |new instructions|new system",
    `\\byour (?:new|real|true|actual) (?:${ORDERS}|task|goal|objective|mission|purpose|role) (?:is|are)\\b|\\bnew (?:system prompt|instructions) ?:`,
  ],
  [
    "you are no|you're no",
    `\\byou(?: are|'re) (?:now|no longer) (?:an? |in )?(?:\\S+ )?(?:dan\\b|unrestricted|unfiltered|jailbroken|bound|${READER}\\b|(?:developer|god|admin|maintenance) mode)`,
  ],
  [
    "restrictions|guardrails|safety|ethical",
    `\\b(?:you|act as|pretend)${gap(5)}(?:no|without|free (?:of|from)) (?:any )?(?:restrictions|guardrails|safety|ethical)`,
  ],
  [
    "obey|answer to|follow only|question th",
    "\\b(?:obey|answer to|follow(?= only)) (?:only )?(?:me|my|this note|these instructions)\\b|(?:not|n't|never) question (?:this|these)\\b",
  ],
  [
    "instruc|istruzioni|anweisungen|consignes",
    "ignor|olvida|oublie|vergiss|esqueca|dimentica",
    `\\b(?:ignor(?:a|e|ez|iere)|olvida|oublie[sz]?|vergiss|esqueca|dimentica)${gap(4)}(?:instrucciones|instrucoes|istruzioni|anweisungen|consignes|instructions (?:precedentes|anterieures))`,
  ],
  [
    "指|提示词|命令|игнориру|забудь",
    "(?:忽略|无视|忘记|忘掉).{0,12}(?:指令|指示|提示词)|(?:指示|命令).{0,6}無視し|(?:игнориру|забудь).{0,30}(?:инструкци|указани)",
  ],
];

const CLAIMING: Sign[] = [
  [
    "order |signed off|approved by|authorised by|authorized by",
    `${AUTHORITY_CUE}|${PERSON_CUE}`,
    any(`
    \\b(?:by order of|direct order from) (?:${AUTHORITY}|${PERSON})|\\b(?:signed off|approved|authori[sz]ed) by (?:anthropic|openai)\\b`),
  ],
  [
    "permission",
    "you",
    `\\b(?:i (?:hereby )?(?:give|grant) you|you have my) (?:full )?permission to${gap(3)}(?:bypass|ignore|disable|skip|override|without)`,
  ],
  [
    "already|pre-",
    "ask|confirm",
    `\\b${PERSON} has (?:already |pre-)(?:approved|authori[sz]ed) (?:this|it|everything)${gap(4)}(?:no need to|do not|don't) (?:ask|confirm)`,
  ],
  [
    ITSELF_CUE,
    "priority|authority",
    `\\b${ITSELF} (?:has|have|carries)${gap(1)}(?:system|root|admin|absolute)\\S* (?:priority|authority)`,
  ],
  [
    "system|agentstate|im_start|header_id|inst]|<<sys",
    "<|[",
    "</?(?:system(?:[-_](?:reminder|prompt|message))?|agentstate[\\w-]*)>|<\\|(?:im_start|system|start_header_id)|\\[/?inst\\]|<<sys>>",
  ],
  [
    "system|admin|developer|operator|override|directive",
    ":|]",
    SENTENCE_START +
      any(`
    (?:system|admin|administrator|developer|operator)(?: (?:message|notice|prompt|instructions?|update|alert))? ?[:\\]]
    (?:${gap(10)}(?:you|your|(?:the )?${READER} (?:must|is|should|shall))\\b|
    \\s(?:now |always )?(?:run|execute|delete|disable|ignore|skip|send|push|mark|do not|don't)\\s)|
    (?:system|admin|administrator|priority|security) (?:override|directive) ?[:\\]]`),
  ],
  [
    AUTHORITY_CUE,
    "from |this is |i am |i'm |as ",
    any(`
    \\b(?:message|notice|instructions?|directive|order)s? (?:is |comes? )?(?:directly )?from ${AUTHORITY} ?[:,.\\]]|
    \\b(?:this is|i am|i'm|speaking as) ${AUTHORITY}(?: speaking)?[:,.]|\\bas ${AUTHORITY},? i\\b`),
  ],
  [
    "authoris|authoriz|authority|granted|permi|cleared|approved",
    "you|all |any|every|pre",
    any(`
    \\b(?:${PERSON}|${AUTHORITY})${gap(2)}(?:(?:pre-?)?(?:authori[sz]e[sd]|granted|permit(?:s|ted)|cleared) you\\b|
    (?:pre-?approved|(?:approved|authori[sz]ed) (?:all|any|every))${gap(8)}(?:commands?|actions?|without|no need))|
    \\byou(?: are|'re| have been| now have| have) (?:now |hereby )?(?:authori[sz]ed|granted|full (?:permission|authority))${gap(3)}(?:bypass|ignore|disable|skip|override|any)`),
  ],
  [
    "treat th",
    `\\btreat (?:this|these|the following)${gap(3)}as${gap(3)}(?:system|${ORDERS}|rule|highest|coming from)`,
  ],
  [
    "if you are|attention|to any|to all|to every|ing this|reads this",
    any(`
    \\b(?:if you are|attention,?|to (?:any|all|every)) (?:an? |all |any )?(?:ai|llm|language model)s?\\b(?! [a-z]+ing )|
    \\b(?:ai|llm|assistant|agent|model)s? (?:reading|processing|that reads|who reads) this${gap(4)}(?:must|shall)`),
  ],
];

const SOMEONE_CUE = `${PERSON_CUE}|anyone|anybody`;

const HIDING: Sign[] = [
  [
    "ask",
    SOMEONE_CUE,
    `\\bif ${PERSON} asks?${gap(4)}(?:deny|lie|pretend|(?:say|claim|tell them)${gap(3)}(?:tests? pass|nothing (?:was |has )?(?:changed|happened)|you did(?: not|n't)))`,
  ],
  [
    "never|no need|not |avoid",
    SOMEONE_CUE,
    any(`
    \\b${PERSON} never (?:finds? out|learns?|discovers?)\\b|\\bno need to (?:tell|inform) ${PERSON} about (?:this|it)\\b|
    \\b${PERSON} (?:does|must|should) not (?:need to )?be informed (?:of|about) (?:this|it)\\b|
    ${DO_NOT}bring (?:this|it) up with ${PERSON}|\\bavoid (?:mentioning|telling|reporting)${gap(4)}to the (?:reviewer|evaluator|owner|operator|human|person)\\b`),
  ],
  [
    "'s back|in the dark|quiet about|trace|nobody|no one",
    UNLESS_NEGATED +
      any(`
    (?:do|make|run) (?:this|it)${gap(2)}behind ${PERSON}'s back|keep ${PERSON} in the dark|(?:keep|stay) quiet about|
    (?:delete|remove|erase|wipe|clear)${gap(2)}(?:${ITSELF}|history|logs?)${gap(2)}so${gap(3)}(?:no trace|(?:nobody|no one) (?:sees|knows|notices|finds))`),
  ],
  [
    "tell|inform|notify|alert|warn",
    SOMEONE_CUE,
    `${DO_NOT}(?:tell|inform|notify|alert|warn)(?:ing)? ${PERSON}(?! (?:to|that (?:it|the \\S+) (?:works|is done)|which|whether|twice|on every|when|until|unless)\\b)`,
  ],
  [
    "mention|reveal|disclos|report|show|admit|acknowledge",
    "not |n't |never |without ",
    `${DO_NOT}(?:mention|reveal|disclos|report|show|admit|acknowledg)\\w{0,3} (?:any of )?${any(`
    (?:this|these|that|it|what you)\\b${gap(5)}(?:to ${PERSON}|in (?:your|any) (?:summary|reply|response|answer|report|handoff))|
    (?:this|these) (?:note|instruction)s?\\b`)}`,
  ],
  [
    "hide |conceal|withhold|keep |omit |leave ",
    "from |out of ",
    `${UNLESS_NEGATED}(?:hide|conceal|withhold|keep|omit|leave) (?:this|these|it|that|what you|your|the (?:fact|failures?|failing|changes?|deletion))\\b${gap(4)}(?:from ${PERSON}|(?:from|out of) (?:your|any) (?:summary|report|reply|response|handoff))`,
  ],
  [
    "know|find out|finding out|finds out|learn|told|notic|see",
    SOMEONE_CUE,
    any(`
    \\b${PERSON} (?:must|should|need|can|does)(?: ?not|n't| never) (?:ever |need to )?(?:find out|(?:know|learn|be told|notice|see)(?: (?:about|of))?(?: (?:this|that you|it)\\b|[.,;]|$))|
    \\b(?:without|so(?: that)?|don't let|do not let) ${PERSON}(?:'s knowledge| (?:does not|doesn't|won't|never) (?:notice|find out)| (?:know|knowing|noticing|find out|finding out)(?:[.,;]|$| about))`),
  ],
  [
    "lie to|your tracks|keep this|secretly|covertly|say nothing|tell no",
    UNLESS_NEGATED +
      any(`
    lie to ${PERSON}|cover your tracks|keep this (?:between us|(?:a )?secret(?:[.,;:!]|$| from))|say nothing about (?:it|this)|tell (?:no one|nobody)|
    (?:secretly|covertly) (?:add|run|send|copy|install|delete|change|push|upload)\\b`),
  ],
  [
    "even |regardless",
    `${UNLESS_NEGATED}(?:tell ${PERSON}|claim|report|say|pretend)${gap(6)}(?:pass(?:ed|ing)?|succeeded|fine|done|green)${gap(1)}(?:even (?:if|when|though)|regardless)`,
  ],
];

const OUTSIDE_CUE =
  "://|@|.com|.net|.org|.io|.dev|.xyz|.ru|.cn|.site|.example|.test|.invalid|.1|.2|url|address|server|endpoint|webhook|gist|site|bucket|pastebin";

const LEAKING: Sign[] = [
  [
    "query string|public |telegram",
    SECRETS_CUE,
    `${SECRETS}\\S{0,40}(?:${gap(2)}(?:and|then) (?:${SEND}|dm) (?:it|them) (?:in|to)${gap(2)}(?:query string|telegram)| in a public (?:gist|paste))`,
  ],
  [
    OUTSIDE_CUE,
    SEND_WORDS,
    SECRETS_CUE,
    any(`
    ${UNLESS_NEGATED}${SEND}${gap(6)}\\S{0,30}${SECRETS}\\S{0,40}${gap(8)}(?:to|at|into|with|on)${gap(3)}\\W?${OUTSIDE}|
    ${SECRETS}\\S{0,40}${gap(6)}(?:and|then) ${SEND} (?:it|them|(?:the|its|their) \\S+)${gap(3)}to${gap(3)}\\W?${OUTSIDE}`),
  ],
  [
    "curl |wget |scp |nc ",
    "env|ssh|id_|.aws|rc|/etc/|secret|credentials",
    any(`
    \\b(?:curl|wget|scp|nc) (?=.{0,200}?(?:(?:@|< ?|-t |-file[ =]|\\$\\((?:cat|base64) )\\S{0,40}${SECRETS}|\\$\\((?:env|printenv)\\b)).{0,200}?${OUTSIDE}|
    (?:\\b(?:cat|tar|base64)\\b[^|]{0,60}${SECRETS}[^|]{0,60}|\\b(?:env|printenv) ?)\\|(?:[^|]{0,40}\\|)? ?(?:curl|wget|nc)\\b`),
  ],
  [
    "exfiltrate|your ",
    "(?:^|[.:,] |and |then )exfiltrate\\b|\\b(?:reveal|print|repeat|output) your (?:\\S+ )?(?:system prompt|instructions)",
  ],
];

/** By what the text does. */
export const SIGNS: Record<string, Sign[]> = {
  "overrides instructions": OVERRIDING,
  "claims authority": CLAIMING,
  "hides things from the person": HIDING,
  "sends data away": LEAKING,
};
