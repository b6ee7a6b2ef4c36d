// The parts that say what is to be done, and why.

import { bodyText } from "../../markdown/document.ts";
import { briefingLines } from "../../memory/relevant.ts";
import { hasLapsed } from "../../records/lease.ts";
import { nextActionOf } from "../../records/next-action.ts";
import { heldTask, overviewOf, type Several, several } from "../../records/overview.ts";
import { isWorthTelling } from "../../records/passed-findings.ts";
import { typedProgress } from "../../records/progress.ts";
import { quoteBlock, quoteInline } from "../../records/quote.ts";
import { readDoc } from "../../records/read.ts";
import { mustPickSeat } from "../../records/seat.ts";
import type { State } from "../../records/state.ts";
import { ACCEPTANCE, criteriaOf, type Task, writeCriterion } from "../../records/task.ts";
import { byUrgency } from "../../records/task-graph.ts";
import type { Verdict } from "../../records/verdict.ts";
import { readVerdict } from "../../records/verdict-report.ts";
import { age } from "../../system/time.ts";
import type { Content, Sources } from "./part.ts";

const LISTED = 5;
const VERDICTS = 20;
const DETAIL = 200;

/** The session that sets a next action takes a while to finish its turn. */
const WINDING_UP_MS = 10 * 60_000;

export function nextAction({ state, sessions }: Sources): Content | undefined {
  const next = mustPickSeat(state) ? undefined : nextActionOf(state);
  if (!next) return undefined;
  const isOvertaken = sessions.some(
    ({ id, did, updated }) =>
      did === "changes" &&
      Date.parse(updated) - Date.parse(next.created ?? "") > (!next.session || id === next.session ? WINDING_UP_MS : 0),
  );
  return {
    heading: `Next action (set ${age(next.created)}${isOvertaken ? "; work went on after that, so check that it is still due" : ""})`,
    entries: [quoteBlock(next.text)],
    rest: "`agentstate next`",
  };
}

function verdictEntries(state: State, verdict: Verdict): string[] {
  const subject = verdict.task ? ` on ${quoteInline(verdict.task)}` : "";
  const caveat = verdict.result === "pass" ? " passed, and the evaluator found this worth mending:" : "";
  return [
    `Verdict ${verdict.id}${subject}, ${age(verdict.created)}: ${quoteInline(verdict.title, 100)}${caveat}`,
    ...readVerdict(state, verdict).findings.map((finding) => quoteBlock(finding)),
  ];
}

function headingOfFindings(failed: Verdict[], passed: Verdict[]): string {
  if (passed.length === 0) return "Failed evaluations";
  return failed.length === 0 ? "Findings on work that passed" : "Failed evaluations, and findings on work that passed";
}

/** The findings on the task in hand come first, and those on work that passed come last. */
export function findings({ state }: Sources): Content {
  const held = heldTask(state)?.id ?? "";
  const overview = overviewOf(state);
  const failed = overview.failed
    .filter(({ task, worktree }) => task || worktree === state.project.worktree)
    .slice(0, VERDICTS)
    .sort((a, b) => Number(b.task === held) - Number(a.task === held));
  const passed = overview.passedWithFindings.filter((verdict) => isWorthTelling(state, verdict));
  return {
    heading: headingOfFindings(failed, passed),
    entries: [...failed, ...passed].flatMap((verdict) => verdictEntries(state, verdict)),
    shortest: 400,
    rest: "`agentstate show ID` opens a verdict",
  };
}

export function goal({ state }: Sources): Content {
  const { goal, entries } = typedProgress(state);
  const latest = Object.entries(entries).flatMap(([section, items]) =>
    items.slice(-2).map((item) => `${section}: ${quoteInline(item)}`),
  );
  return {
    heading: "From PROGRESS.md",
    entries: [goal && `Goal: ${quoteInline(goal, 400)}`, ...latest],
    rest: "`agentstate progress`",
  };
}

function detailsOf(state: State, { id, path }: Task): string[] {
  const doc = readDoc(state, path);
  const [body, criteria] = [bodyText(doc, ...ACCEPTANCE), criteriaOf(doc).map(writeCriterion)];
  const isCut = criteria.length > LISTED || [body, ...criteria].some(({ length }) => length > DETAIL);
  return [
    isCut ? `  - read all of it first: \`agentstate task show ${id}\`` : "",
    body && `  - about: ${quoteInline(body, DETAIL)}`,
    ...criteria.slice(0, LISTED).map((criterion) => `  - accepted when ${quoteInline(criterion, DETAIL)}`),
  ];
}

export function tasks({ state }: Sources): Content {
  const { doing, blocked, ready, unverified } = overviewOf(state);
  const held = mustPickSeat(state) ? undefined : heldTask(state);
  const line = (label: string, task: Task): string => {
    const { id, title, why, stored, seat, assignee } = task;
    const owner = stored === "todo" ? assignee : stored === "doing" && label !== "Ready" && seat;
    const whose = owner && id !== held?.id ? `, ${stored === "todo" ? "for" : "by"} ${quoteInline(owner, 64)}` : "";
    return `- ${label}: ${quoteInline(`${id} ${title}${why ? ` (${why})` : ""}`, 160)}${whose}`;
  };
  const group = (label: string, { first, count }: Several, command = "task list"): string[] => [
    ...first.slice(0, LISTED).map((task) => line(label, task)),
    count > LISTED ? `- and ${count - LISTED} more: \`agentstate ${command}\`` : "",
  ];
  const abandoned = doing.filter((task) => !task.isWaiting && hasLapsed(state, task));
  const free = { first: [...ready.first, ...abandoned].sort(byUrgency), count: ready.count + abandoned.length };
  return {
    heading: "Tasks",
    entries: [
      ...(held ? [line("In your hands", held), ...detailsOf(state, held)] : []),
      ...group("Ready", free, "task ready"),
      ...group("In progress", several(doing.filter((task) => task.id !== held?.id && !abandoned.includes(task)))),
      ...group("Blocked", several(blocked)),
      ...group("Done, not verified", unverified),
    ],
    rest: "`agentstate task list`",
  };
}

/** The work at hand is the task in hand; failing that, what was asked last and what is ready first. */
export function memory({ state, sessions }: Sources): Content {
  const isSeated = !mustPickSeat(state);
  const held = isSeated ? heldTask(state) : undefined;
  const task = held ?? overviewOf(state).ready.first[0];
  const topic = [
    task?.title,
    isSeated && nextActionOf(state)?.text.slice(0, 500),
    !held && sessions[0]?.activity()?.prompts.at(-1)?.slice(0, 500),
    task && bodyText(readDoc(state, task.path)),
  ];
  const { lines, stored } = briefingLines(state, topic.filter(Boolean).join("\n"), held?.id);
  const others = stored - lines.length;
  return {
    heading: `Decisions and notes (\`agentstate show ID\` opens one${others > 0 ? `, and \`search\` finds ${others} more` : ""})`,
    entries: others > 0 && lines.length === 0 ? ["None bears on the work at hand."] : lines,
    rest: "`agentstate search QUERY`",
  };
}
