import { type Doc, sectionItems } from "../markdown/document.ts";
import { choiceField, listField, numberField, textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";
import { list } from "./read.ts";
import { recordsAbout } from "./sequence.ts";
import type { State } from "./state.ts";

const RESULTS = ["pass", "fail", "ungraded", "accepted"] as const;

/** The heading, in a verdict's file, of what to do next. */
export const FINDINGS = "Findings";

export interface VerdictSummary {
  /** Absent where the verdict is on all that changed since the last one. */
  task?: string;
  result: (typeof RESULTS)[number];
  /** Its place among all verdicts. */
  sequence: number;
  /** The sequence of the task's newest frozen record when it was graded. */
  frozen: number;
  /** The keys of the criteria that it covers. */
  criteria: string[];
  /** The tree that was graded, uncommitted work included. */
  code?: string;
  /** The tree that it was compared with. A re-check has none. */
  base?: string;
  commit?: string;
  worktree?: string;
  /** The files that the work touched or the evidence cites, and a checksum of their content. */
  files: string[];
  content?: string;
  /** Only a person can settle what is left. */
  waits?: true;
  /** It is a pass, and yet the evaluator found something to mend. */
  passedWithFindings?: true;
  costUsd: number;
  created: string;
}

export type Verdict = Entry<VerdictSummary>;

export interface Evidence {
  /** A file, or words such as "output of `npm test`". */
  source: string;
  quote: string;
}

export interface GradedCriterion {
  key: string;
  /**
   * `project` is one of the project's checks. `tampering` is a question: a change to tests or checks that the evaluator
   * or the person must accept. `proof` asks that something fail without the work and pass with it.
   */
  kind: "check" | "project" | "prose" | "tampering" | "proof";
  text: string;
  /** `waiting` is for a person. `ungraded` may be graded by another try. */
  result: "pass" | "fail" | "ungraded" | "waiting";
  reason: string;
  evidence: Evidence[];
}

export interface VerdictDetail extends Omit<Verdict, "criteria"> {
  criteria: GradedCriterion[];
  /** What to do next. */
  findings: string[];
  /** What does not count against the work: known failures, flakes, checks that passed before it. */
  notes: string[];
  /** The client or the command that was asked. */
  evaluator?: string;
  /** The model that answered, where the client or the command says. */
  model?: string;
  /** The folders, among the evidence of the machine that graded it, that hold what its checks and evaluator left. */
  evidence?: string[];
  /** Of all that the evaluator was asked about, so that it is not paid twice. */
  question?: string;
  /** Checksums of the tests that proved the work, so that they prove no other task. */
  proof?: string[];
  seconds: number;
}

export type VerdictDraft = Omit<VerdictDetail, "id" | "path" | "created" | "sequence" | "waits" | "passedWithFindings">;

export const verdictKind: Kind<VerdictSummary> = {
  name: "verdict",
  folder: "evaluations",
  prefix: "e",
  listCommand: "log",
  summarize: (_, doc) => ({
    task: textField(doc, "task"),
    result: choiceField(doc, "result", RESULTS) ?? "ungraded",
    sequence: numberField(doc, "sequence") ?? 0,
    frozen: numberField(doc, "frozen") ?? 0,
    criteria: marksIn(doc).map(({ key }) => key),
    code: objectField(doc, "code"),
    base: objectField(doc, "base"),
    commit: objectField(doc, "commit"),
    worktree: textField(doc, "worktree"),
    files: listField(doc, "files"),
    content: textField(doc, "content"),
    waits: marksIn(doc).some(({ result }) => result === "waiting") || undefined,
    passedWithFindings: (textField(doc, "result") === "pass" && sectionItems(doc, FINDINGS).length > 0) || undefined,
    costUsd: numberField(doc, "cost") ?? 0,
    created: textField(doc, "created") ?? "",
  }),
};

/** Records can come from other machines, and these values become git's arguments. */
export const objectField = (doc: Doc, key: string): string | undefined =>
  textField(doc, key)?.match(/^[0-9a-f]{40,64}$/)?.[0];

type Mark = Pick<GradedCriterion, "key" | "kind" | "result">;

export const marksIn = (doc: Doc): Mark[] =>
  listField(doc, "criteria").map((mark) => {
    const [key, kind, result] = mark.split("/");
    return { key, kind, result } as Mark;
  });

export const isPassed = ({ result }: Pick<Verdict, "result">): boolean => result === "pass" || result === "accepted";

export const isCheck = ({ kind }: Pick<GradedCriterion, "kind">): boolean => kind === "check" || kind === "project";

/** Oldest first. */
export const verdictsOf = (state: State, task: string | undefined): Verdict[] =>
  recordsAbout(list(state, verdictKind), task);

/** The newest verdict that was given in this checkout, on a task or on changes, re-checks apart. */
export const newestVerdictHere = (state: State, isWanted = (_: Verdict): boolean => true): Verdict | undefined =>
  list(state, verdictKind)
    .filter((verdict) => verdict.worktree === state.project.worktree && verdict.base && isWanted(verdict))
    .sort((a, b) => a.sequence - b.sequence)
    .at(-1);

export const newestChangesVerdict = (state: State): Verdict | undefined =>
  verdictsOf(state, undefined).findLast(({ worktree }) => worktree === state.project.worktree);

/** That verdict, where it failed, or was not graded and nothing has been since. */
export function openChangesVerdict(state: State): Verdict | undefined {
  const verdict = newestChangesVerdict(state);
  const isOpen = verdict?.result === "fail" || (verdict?.result === "ungraded" && verdict === newestVerdictHere(state));
  return isOpen ? verdict : undefined;
}
