import { fillPrompt, readPrompt } from "../records/prompts.ts";
import { quoteBlock, quoteInline } from "../records/quote.ts";
import { screened } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { writeCriterion } from "../records/task.ts";
import { shellQuote } from "../system/text.ts";
import { showTask } from "../tasks/view.ts";
import type { TaskHistory } from "./decide.ts";
import { specFileOf } from "./plan/spec.ts";

const TEXT_LIMIT = 20_000;

const paragraphs = (parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

interface PromptFacts {
  id: string;
  history: TaskHistory;
  smokeFailure?: string;
  /** Unset for a worker that has no permission checks. */
  allowed?: string[];
}

/** The one task, and how it has gone so far. The briefing comes apart from this. */
export function workerPrompt(state: State, { id, history, smokeFailure, allowed }: PromptFacts): string {
  const { title, body, criteria, once } = showTask(state, id);
  const spec = specFileOf(state, id);
  const numbered = (items: string[]): string =>
    quoteBlock(items.map((item, index) => `${index + 1}. ${item}`).join("\n"), TEXT_LIMIT);
  const task = paragraphs([
    `Your task is ${id}: ${quoteInline(title, 500)}`,
    body && quoteBlock(body, TEXT_LIMIT),
    criteria.length > 0 && `It is done when:\n${numbered(criteria.map(writeCriterion))}`,
    once && "This must happen only once. Mark it done as soon as it has happened.",
    spec && `The spec that it comes from is ${spec}.`,
  ]);
  const earlier = paragraphs([
    history.notes.length > 0 &&
      `Earlier attempts went wrong as follows, the oldest first. Their work is in the files.\n${numbered(screened(state, history.notes))}`,
    smokeFailure &&
      `init.sh, which prepares and smoke-tests the project, fails now:\n${quoteBlock(screened(state, smokeFailure))}`,
  ]);
  const profile = allowed
    ? `You may edit the project's files, and run commands that start with: ${allowed.join(", ")}. Others may be denied.`
    : "";
  const prompt = fillPrompt(readPrompt(state, "worker"), { id: shellQuote(id), task, history: earlier, profile });
  return prompt.replace(/\n{3,}/g, "\n\n").trim();
}
