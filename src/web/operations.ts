// All that the page can ask for or do. Answers leave out where files are on this machine, since they can be shared.
import { basename } from "node:path";
import { overrule } from "../grading/overrule.ts";
import { reviewQueue, rule } from "../grading/review.ts";
import { screenshotsOf } from "../grading/screenshots.ts";
import { diffState } from "../history/diff.ts";
import { diffOfHandoff } from "../history/handoff-diff.ts";
import { EVENT_KINDS, timeline } from "../history/timeline.ts";
import { trendOf } from "../history/trend.ts";
import { openRecord } from "../memory/open.ts";
import { search } from "../memory/search.ts";
import { capsuleIn, handoffKind } from "../records/handoff.ts";
import { find, readDoc } from "../records/read.ts";
import { liveRuns } from "../records/run.ts";
import { activityIn, sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { taskGraph } from "../records/task-graph.ts";
import { tmuxSeats } from "../records/tmux-seat.ts";
import { verdictKind } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { describeOutcome, describeResult, describeSubject, findingsHeading } from "../records/verdict-words.ts";
import { answerTask, steer, stopRuns } from "../runner/operator.ts";
import { projectStatus } from "../setup/status.ts";
import { listTasks, showTask } from "../tasks/view.ts";
import { listSeats } from "../team/overview.ts";

/** Each takes the request's words. Their return types are the page's types. */
export const QUERIES = {
  async status(state: State) {
    const { goal, counts, context, warnings } = await projectStatus(state, { warnsOfReview: false });
    const review = (await reviewQueue(state)).map(({ id, topic, title, detail }) => ({ id, topic, title, detail }));
    const problems = [...state.problems.values()].map(({ path, message }) => `Skipped ${path}: ${message}`);
    const project = basename(state.project.root);
    return { project, goal, counts, context, review, warnings: [...warnings, ...problems], byAgent: state.byAgent };
  },
  seats: (state: State) => ({
    seats: listSeats(state),
    inTmux: tmuxSeats(state).map(({ seat }) => seat),
    runs: liveRuns(state).map(({ workers, ...run }) => ({
      ...run,
      workers: workers.map(({ folder: _, ...worker }) => worker),
    })),
  }),
  tasks(state: State) {
    const graph = taskGraph(state);
    return listTasks(state, { all: true }).map(({ file: _, ...task }) => ({
      ...task,
      after: task.after.map((link) => graph.get(link)?.id ?? link),
    }));
  },
  task(state: State, id = "") {
    const { file: _, ...task } = showTask(state, id);
    return task;
  },
  trend: trendOf,
  timeline: (state: State, wanted = "", limit = "") =>
    timeline(state, {
      kinds: EVENT_KINDS.filter((kind) => (wanted ? kind === wanted : kind !== "change")),
      limit: Number(limit.match(/^\d{1,6}$/)?.[0] ?? 30),
    }),
  handoff(state: State, id = "") {
    const handoff = find(state, handoffKind, id);
    return { ...handoff, ...capsuleIn(readDoc(state, handoff.path)) };
  },
  session(state: State, id = "") {
    const session = find(state, sessionKind, id);
    return { ...session, ...activityIn(readDoc(state, session.path)) };
  },
  async diff(state: State, id = "") {
    const { changes, code } = await (id.startsWith(`${handoffKind.prefix}-`) ? diffOfHandoff : diffState)(state, id);
    return { changes: changes.slice(0, 200), code: code?.slice(0, 200), total: changes.length + (code?.length ?? 0) };
  },
  verdict(state: State, id = "") {
    const verdict = readVerdict(state, find(state, verdictKind, id));
    // The evaluator can be a command line.
    const evaluator = verdict.evaluator?.includes("/") ? "a command" : verdict.evaluator;
    const criteria = verdict.criteria.map((criterion) => ({
      ...criterion,
      resultWords: describeResult(criterion, verdict.result),
      subject: describeSubject(criterion, verdict.result),
    }));
    return {
      ...verdict,
      evaluator,
      criteria,
      outcome: describeOutcome(verdict),
      findingsHeading: findingsHeading(verdict),
      screenshots: screenshotsOf(state, verdict),
    };
  },
  async record(state: State, id = "") {
    const { file: _, ...record } = await openRecord(state, id);
    return record;
  },
  search: (state: State, words = "") =>
    search(state, words, { limit: 50 }).map(({ id, kind, title, snippet }) => ({ id, kind, title, snippet })),
};

export type QueryName = keyof typeof QUERIES;
export type Answer<Name extends QueryName> = Awaited<ReturnType<(typeof QUERIES)[Name]>>;

/** Each takes what a form is about, and the text typed into it. */
export const ACTIONS = {
  approve: (state, id) => rule(state, [id], "approved"),
  reject: (state, id) => rule(state, [id], "rejected"),
  accept: (state, id, why) => overrule(state, id, "accepted", why),
  fail: (state, id, why) => overrule(state, id, "fail", why),
  answer: answerTask,
  steer: (state, seat, text) => steer(state, text, { seat }),
  stop: (state, seat) => stopRuns(state, { seat }),
  stopNow: (state, seat) => stopRuns(state, { seat, now: true }),
} satisfies Record<string, (state: State, about: string, text: string) => unknown>;

export type ActionName = keyof typeof ACTIONS;
