// What evaluation puts before the person.
import { sectionItems } from "../markdown/document.ts";
import { appendItems } from "../markdown/edit.ts";
import { textField } from "../markdown/fields.ts";
import { isPromptEntry } from "../records/commands.ts";
import { foreignChecks, ruleOnForeignCheck } from "../records/foreign-checks.ts";
import { DELETED_FILE } from "../records/freeze.ts";
import { dropSubject, dropWaits, frozenKind, lacksCriterion, lostCriteria, newestFrozen } from "../records/frozen.ts";
import * as rules from "../records/grading-rules.ts";
import { find, list, orReport, readStoredDoc } from "../records/read.ts";
import { type ReviewItem, rulingOn } from "../records/review.ts";
import { putSetting } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { ACCEPTANCE, type Task, taskKind, writeCriterion } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { edit, put, putFile } from "../records/transaction.ts";
import { isPassed, newestVerdictHere, type Verdict, verdictKind } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { describeResult, describeSubject } from "../records/verdict-words.ts";
import { promptPath } from "../store/location.ts";
import { digest } from "../system/digest.ts";
import { clip, oneLine } from "../system/text.ts";
import { setStatus } from "../tasks/lifecycle.ts";
import { findingsOf } from "./findings.ts";
import { putPersonsVerdict } from "./overrule.ts";

/** A quick look that rules out nearly all of them. */
function tasksThatLostCriteria(state: State): Task[] {
  const graph = taskGraph(state);
  const tasks = new Set<Task>();
  list(state, frozenKind).forEach(({ task: id, criteria }) => {
    const task = id && graph.get(id);
    if (task && task.stored !== "dropped" && criteria.some((key) => lacksCriterion(task, key))) tasks.add(task);
  });
  return [...tasks];
}

export const changedCriteria = (state: State): ReviewItem[] =>
  tasksThatLostCriteria(state).flatMap((task) =>
    lostCriteria(state, task).map(({ criterion, subject }) => ({
      subject,
      topic: "criterion",
      title: `${task.id} no longer has: ${clip(oneLine(writeCriterion(criterion)), 200)}`,
      detail: `It was removed or reworded after "${task.title}" was started, and is still graded.\nApprove to let it go. Reject to put it back in the task.`,
      apply(tx, ruling) {
        if (ruling === "rejected")
          edit(tx, taskKind, task, (text) => appendItems(text, ACCEPTANCE, [writeCriterion(criterion)]));
      },
    })),
  );

export function changedRules(state: State): ReviewItem[] {
  const [inForce, stated] = orReport(state, () => [rules.rulesInForce(state), rules.statedRules(state)]) ?? [];
  if (!inForce || !stated) return [];
  return rules.differences(inForce, stated).map((key) => {
    const setting = rules.GUARDED_SETTINGS.find((candidate) => candidate.key === key);
    const [was, now] = [inForce, stated].map(({ values, prompt }) => (setting ? JSON.stringify(values[key]) : prompt));
    return {
      subject: `rules ${key} ${digest(`${was}\0${now}`)}`,
      topic: "setting",
      title: setting ? `\`${key}\` was changed` : "The evaluator's prompt was changed",
      detail: `In force: ${was ?? "the default"}\nProposed: ${now ?? "the default"}\nApprove to grade by the new one. Reject to put the old one back.`,
      apply(tx, ruling) {
        const current = rules.rulesInForce(tx);
        const changed = setting
          ? { values: { ...current.values, [key]: stated.values[key] } }
          : { prompt: stated.prompt };
        if (ruling === "approved") rules.freezeRules(tx, { ...current, ...changed });
        else if (setting) putSetting(tx, setting, inForce.values[key]);
        else putFile(tx, promptPath(rules.EVALUATOR_PROMPT), was ? `${was}\n` : null);
      },
    };
  });
}

export function droppedTasks(state: State): ReviewItem[] {
  const disputed = list(state, frozenKind).filter((record) => record.disputed);
  const tasks = new Map(disputed.length > 0 ? list(state, taskKind).map((task) => [task.id, task]) : []);
  return disputed.flatMap((record): ReviewItem | [] => {
    const { task: id = "", status, title } = record;
    if (newestFrozen(state, id) !== record || !dropWaits(state, id)) return [];
    const task = tasks.get(id);
    if (task && task.stored !== "dropped") return [];
    if (!task && status !== "deleted") return [];
    return {
      subject: dropSubject(record),
      topic: "dropped task",
      title: `${id} was ${task ? "dropped" : "deleted"}: ${title}`,
      detail: `${task?.why ? `The reason given: ${task.why}\n` : ""}Approve to do without it. Reject to bring it back.`,
      apply(tx, ruling) {
        if (ruling === "approved") return;
        tx.origin = "sync";
        const doc = readStoredDoc(tx, record.path);
        const path = textField(doc, "file")?.match(/^tasks\/[^/]+\.md$/)?.[0] ?? `tasks/${id}.md`;
        if (task) setStatus(tx, find(tx, taskKind, id), "todo");
        else put(tx, taskKind, path, `${sectionItems(doc, DELETED_FILE)[0]}\n`);
      },
    };
  });
}

export const foreignCommands = (state: State): ReviewItem[] =>
  foreignChecks(state)
    .filter(({ ruling }) => !ruling)
    .map(({ command, origin }) => ({
      subject: `command ${digest(command)}`,
      ...(isPromptEntry(command)
        ? {
            topic: "prompt",
            title: `A prompt came by ${origin}: ${clip(command.slice(2).split("\n")[0] ?? "", 200)}`,
            detail: `${command.replace(/^# ?/gm, "")}\nApprove to give it to agents on this machine. Reject to stay with the built-in one.`,
          }
        : {
            topic: "command",
            title: `A command came by ${origin}: ${clip(oneLine(command), 200)}`,
            detail: `${command}\nApprove to let it run on this machine. Reject to keep it from running.`,
          }),
      apply: (tx, ruling) => ruleOnForeignCheck(tx, command, ruling),
    }));

/** Verdicts that only a person can complete, and failures of tasks that must not be reopened without one. */
export function openVerdicts(state: State): ReviewItem[] {
  const graph = taskGraph(state);
  const waits = (verdict: Verdict | undefined): boolean => verdict?.result === "ungraded" && verdict.waits === true;
  const onTasks = list(state, verdictKind).filter((verdict) => {
    const task = !isPassed(verdict) && verdict.task && graph.get(verdict.task);
    return (
      task && graph.standingVerdict(task) === verdict && (waits(verdict) || (task.once && verdict.result === "fail"))
    );
  });
  const latest = newestVerdictHere(state);
  return [...onTasks, ...(latest && !latest.task && waits(latest) ? [latest] : [])]
    .filter(({ id }) => !rulingOn(state, `verdict ${id}`))
    .map((verdict) => {
      const detail = readVerdict(state, verdict);
      const open = detail.criteria.filter(({ result }) => result !== "pass");
      const lines = open.map(
        (criterion) =>
          `- ${describeResult(criterion, detail.result)}: ${describeSubject(criterion, detail.result)}\n  ${criterion.reason}`,
      );
      return {
        subject: `verdict ${verdict.id}`,
        topic: "verdict",
        title: `${[verdict.task, verdict.title].filter(Boolean).join(" ")} needs your judgement`,
        detail: `${lines.join("\n")}\nApprove to accept the work. Reject to send it back.`,
        apply(tx, ruling) {
          const reason = "A person did not accept it.";
          const why = findingsOf(open.map((criterion) => ({ ...criterion, result: "fail", reason }))).join(" ");
          putPersonsVerdict(
            tx,
            detail,
            ruling === "approved" ? "accepted" : "fail",
            ruling === "approved" ? undefined : why,
          );
        },
      };
    });
}
