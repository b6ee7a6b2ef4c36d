import { isWorthTelling, listPassesWithFindings } from "../records/passed-findings.ts";
import { quoteInline } from "../records/quote.ts";
import type { State } from "../records/state.ts";
import { type TaskGraph, tasksIn } from "../records/task-graph.ts";
import { openChangesVerdict, type Verdict } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { plural } from "../system/text.ts";
import { age } from "../system/time.ts";
import { waitingPasswords } from "../team/passwords/waiting.ts";
import { changedCriteria, changedRules, droppedTasks, foreignCommands, openVerdicts } from "./review-sources.ts";

const FINDINGS_SHOWN = 2;

function describeFindings(state: State, verdict: Verdict): string {
  const { findings } = readVerdict(state, verdict);
  const quoted = findings.slice(0, FINDINGS_SHOWN).map((finding) => quoteInline(finding));
  const subject = verdict.task ?? "Your changes";
  return `${subject} passed with ${plural(findings.length, "finding")} (${age(verdict.created)}): ${quoted.join(", ")}. See \`agentstate show ${verdict.id}\`.`;
}

/** For `status`: verdicts that are open, have aged, or passed with findings. */
export function gradingWarnings(state: State, graph: TaskGraph): string[] {
  const stale = tasksIn(state, "done")
    .filter(graph.isStale)
    .map(({ id }) => id);
  const open = openChangesVerdict(state);
  return [
    ...(open
      ? [
          `The last evaluation of your changes ${open.result === "fail" ? "failed" : "could not grade them"} (${age(open.created)}). See \`agentstate show ${open.id}\`.`,
        ]
      : []),
    ...(stale.length > 0
      ? [
          `${plural(stale.length, "verdict is", "verdicts are")} stale (${stale.slice(0, 5).join(", ")}${stale.length > 5 ? ", …" : ""}): their files changed. Run \`agentstate evaluate\`.`,
        ]
      : []),
    ...listPassesWithFindings(state, graph)
      .filter((verdict) => isWorthTelling(state, verdict))
      .map((verdict) => describeFindings(state, verdict)),
  ];
}

/** For `status`: grading that waits for the person. */
export function reviewWarnings(state: State): string[] {
  const waiting = [
    openVerdicts,
    changedCriteria,
    changedRules,
    droppedTasks,
    foreignCommands,
    waitingPasswords,
  ].flatMap((source) => source(state));
  const topics = [...new Set(waiting.map(({ topic }) => topic))].join(", ");
  if (waiting.length === 0) return [];
  return [`${plural(waiting.length, "item waits", "items wait")} for you (${topics}). Run \`agentstate review\`.`];
}
