import type { Draft } from "../markdown/render.ts";
import { asListed, commandsIn } from "../records/commands.ts";
import { decisionKind } from "../records/decision.ts";
import type { Entry, Kind } from "../records/kind.ts";
import { nextActionOf, putNextAction } from "../records/next-action.ts";
import { noteKind } from "../records/note.ts";
import { typedProgress } from "../records/progress.ts";
import { list, readStoredDoc, screened } from "../records/read.ts";
import { rehearse } from "../records/rehearse.ts";
import type { State } from "../records/state.ts";
import { ACCEPTANCE, criteriaOf, type Task, taskKind } from "../records/task.ts";
import { create, type Transaction } from "../records/transaction.ts";
import { refuseReadOnlyHistory, write } from "../records/write.ts";
import { derivedId } from "../system/digest.ts";
import { UserError } from "../system/errors.ts";
import { redactDeep } from "../system/redact.ts";
import { clip, plural } from "../system/text.ts";
import { putProgress } from "../tasks/progress.ts";
import { cannotImport, type Found } from "./found.ts";
import { addFiles } from "./from-export.ts";
import { placeTasks } from "./links.ts";
import { readSources } from "./sources.ts";

/** What an import added, or would add. */
export interface ImportReport {
  sources: { source: string; format: string }[];
  dryRun: boolean;
  tasks: number;
  /** Of those tasks, how many came in finished. */
  done: number;
  dependencies: number;
  notes: number;
  decisions: number;
  /** An export's other files. */
  files: number;
  /** Whether the goal, and this seat's next action, were empty and have been filled. */
  goal: boolean;
  next: boolean;
  /** Records from an earlier import, which are left as they are. */
  already: number;
  /** Records with text that the guard holds for review. */
  held: number;
  /** Commands among the criteria, which run only once the person approves them. */
  checks: number;
  unplaced: string[];
}

export function importFrom(state: State, path: string, { dryRun = false } = {}): Promise<ImportReport> {
  const sources = readSources(path, state.project.root);
  return (dryRun ? rehearse : write)(state, "import", (tx) => {
    const report: ImportReport = {
      sources: sources.map(({ source, format }) => ({ source, format })),
      dryRun,
      ...{ tasks: 0, done: 0, dependencies: 0, notes: 0, decisions: 0, files: 0 },
      ...{ goal: false, next: false, already: 0, held: 0, checks: 0, unplaced: [] },
    };
    const tasks = sources.flatMap((found) => add(tx, found, report));
    const names = sources.map(({ source }) => source).join(", ");
    const checks = newChecks(tx, tasks);
    report.checks = checks.length;
    if (checks.length > 0 && !dryRun) refuseReadOnlyHistory(tx, "import");
    tx.origin = names;
    report.unplaced = screened(tx, redactDeep(sources.flatMap(({ unplaced }) => unplaced)));
    tx.subject = `Import ${report.tasks > 0 ? `${plural(report.tasks, "task")} from ` : ""}${names}`;
    return report;
  });
}

/** The commands among these tasks' criteria that the state did not have before. */
function newChecks(tx: Transaction, tasks: Task[]): string[] {
  const checks = tasks
    .flatMap(({ path }) => criteriaOf(readStoredDoc(tx, path)))
    .flatMap(({ kind, text }) => (kind === "check" ? text : []));
  const known = checks.length > 0 ? commandsIn(tx) : undefined;
  return [...new Set(checks)].filter((command) => !known?.has(asListed(command)));
}

/** Returns the tasks that are new. */
function add(tx: Transaction, found: Found, report: ImportReport): Task[] {
  const exported = found.files && addFiles(tx, found);
  const tasks = exported?.tasks ?? addTasks(tx, found);
  const notes = addRecords(tx, noteKind, found.notes, found);
  const decisions = addRecords(tx, decisionKind, found.decisions, found);
  const added = [...tasks, ...notes, ...decisions];
  report.tasks += tasks.length;
  report.done += tasks.filter(({ stored }) => stored === "done").length;
  report.dependencies += tasks.reduce((sum, { after }) => sum + after.length, 0);
  report.notes += notes.length;
  report.decisions += decisions.length;
  report.files += exported?.paths.length ?? 0;
  report.already +=
    exported?.already ?? found.tasks.length + found.notes.length + found.decisions.length - added.length;
  report.held += added.filter(({ held }) => held).length;
  if (added.length === 0) return [];

  if (found.goal && !typedProgress(tx).goal) {
    putProgress(tx, clip(found.goal, 1500), "Goal");
    report.goal = true;
  } else if (found.goal && notes.length === 0) found.unplaced.push("Its description: there is a goal here already.");
  const note = notes.at(-1);
  if (note && found.next !== undefined && !nextActionOf(tx)) {
    const pointer = `Where the work stood before the import: \`agentstate note show ${note.id}\``;
    putNextAction(tx, `${found.next}\n\n${pointer}`.trim());
    report.next = true;
  }
  return tasks;
}

function addTasks(tx: Transaction, found: Found): Task[] {
  const placed = placeTasks(found, list(tx, taskKind)).filter(({ isNew }) => isNew);
  // Among equals the oldest task comes first, so rising times keep the order of the list.
  const start = Date.now() - placed.length;
  return placed.map(({ task, id, imported, after, parent }, index) => {
    const { status, why, priority, title, body, criteria, created = new Date(start + index).toISOString() } = task;
    const original = Object.keys(task.original).length > 0 ? task.original : undefined;
    const fields = { status, why, priority, after, parent, imported, created, original };
    const sections = [{ heading: ACCEPTANCE[0], items: criteria }];
    return createNaming(tx, taskKind, { fields, title, body, sections }, id, found);
  });
}

/** The same text from the same source has the same id, and so comes in once. */
function addRecords(tx: Transaction, kind: Kind, drafts: Draft[], found: Found): Entry[] {
  const ids = new Set(drafts.length > 0 ? list(tx, kind).map(({ id }) => id) : []);
  return drafts.flatMap((draft) => {
    const id = derivedId(kind.prefix, [found.source, draft.title, draft.body?.trim()].join("\n"));
    if (ids.has(id)) return [];
    ids.add(id);
    return createNaming(tx, kind, { ...draft, fields: { imported: found.source, ...draft.fields } }, id, found);
  });
}

/** `create`, but a refusal says which of thousands of records it is about. */
function createNaming<Summary extends object>(
  tx: Transaction,
  kind: Kind<Summary>,
  draft: Draft,
  id: string,
  { source }: Found,
): Entry<Summary> {
  try {
    return create(tx, kind, draft, id);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw cannotImport(source, `"${clip(draft.title, 80)}": ${error.message.replace(/\.$/, "")}`);
  }
}
