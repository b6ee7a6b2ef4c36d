import type { State } from "../records/state.ts";
import { type TaskGraph, tasksIn } from "../records/task-graph.ts";
import { openChangesVerdict } from "../records/verdict.ts";
import { plural } from "../system/text.ts";
import { age } from "../system/time.ts";
import { changedCriteria, changedRules, droppedTasks, foreignCommands, openVerdicts } from "./review-sources.ts";

/** For `status`: verdicts that are open or have aged. */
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
  ];
}

/** For `status`: grading that waits for the person. */
export function reviewWarnings(state: State): string[] {
  const waiting = [openVerdicts, changedCriteria, changedRules, droppedTasks, foreignCommands].flatMap((source) =>
    source(state),
  );
  const topics = [...new Set(waiting.map(({ topic }) => topic))].join(", ");
  if (waiting.length === 0) return [];
  return [`${plural(waiting.length, "item waits", "items wait")} for you (${topics}). Run \`agentstate review\`.`];
}
