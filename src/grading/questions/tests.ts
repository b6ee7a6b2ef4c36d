// The questions that the crossed runs raise: starting tests that the work breaks, and tests that no longer run.
import { clip, oneLine, plural } from "../../system/text.ts";
import type { CheckRun } from "../checkout/workbench.ts";
import {
  countLostTests,
  countRan,
  type Failure,
  failuresIn,
  findMissingTests,
  isTest,
  labelOf,
} from "../checks/compare.ts";
import { type Crossing, failuresBeyond, type Sides } from "../crossing/cross.ts";
import { describeFailures } from "../results/summary.ts";
import type { Question } from "./question.ts";

const DETAIL_LENGTH = 300;

const shorten = (text: string | undefined): string | undefined => text && clip(oneLine(text), DETAIL_LENGTH);

export function questionAbout(failure: Failure, text: string): Question {
  return { subject: `test ${labelOf(failure)}`, text, path: failure.file, detail: shorten(failure.message) };
}

export function askAboutTests(crossings: Crossing[], sides: Sides): Question[] {
  return [
    ...crossings.flatMap((crossing) => askAboutBrokenTests(crossing, sides)),
    ...crossings.flatMap((crossing) => askAboutLostTests(crossing, sides)),
    ...askAboutFiles(crossings, sides),
  ];
}

/** A starting test that fails on the work, while the work's own tests pass, is a change of behaviour. */
function askAboutBrokenTests({ work, workWithOldTests: old }: Crossing, { changedPaths }: Sides): Question[] {
  const subject = `old tests ${work.command}`;
  if (!old) return [{ subject, text: `\`${work.command}\` could not be run on the work with the starting tests` }];
  if (old.passed || old === work || old.results.ranNothing) return [];
  const failures = failuresBeyond(old, work, changedPaths);
  const questions = failures
    .filter(isTest)
    .map((test) => questionAbout(test, `The starting test ${labelOf(test)} fails on the work`));
  const errors = failures.filter((failure) => !isTest(failure));
  const isUnexplained = failuresIn(old.results).length === 0 || (failures.length === 0 && old.results.whyIncomplete);
  if (errors.length > 0 || isUnexplained) {
    const summary = describeFailures(old.results, old.output, {
      excused: [...failuresIn(work.results), ...failures.filter(isTest)],
    });
    const text = `\`${work.command}\` fails on the work with the starting tests`;
    questions.push({ subject, text, path: errors[0]?.file, detail: shorten(summary) });
  }
  return questions;
}

function askAboutLostTests({ work, start, workWithOldTests }: Crossing, { changedPaths }: Sides): Question[] {
  const before = start ?? workWithOldTests;
  const questions = before ? askWhatNoLongerRuns(before, work, changedPaths) : [];
  const { endedEarly } = work.results;
  if (endedEarly && !start?.results.endedEarly) {
    const text = `\`${work.command}\` now ends before its last test`;
    questions.unshift({ subject: `ends early ${work.command}`, text, detail: shorten(endedEarly) });
  }
  return questions;
}

function askWhatNoLongerRuns(before: CheckRun, work: CheckRun, changedPaths: string[]): Question[] {
  const lost = countLostTests(before.results, work.results);
  if (lost > 0) {
    const ranBefore = plural(countRan(before.results) ?? 0, "test");
    const text = `\`${work.command}\` ran ${ranBefore} before, and is now seen to run ${countRan(work.results) ?? "none"}`;
    return [{ subject: `fewer tests ${work.command}`, text }];
  }
  return findMissingTests(before.results, work.results, changedPaths).map((test) =>
    questionAbout({ name: test.name, file: test.file }, `The test ${labelOf(test)} no longer runs`),
  );
}

/** Where a suite neither lists nor counts its tests, only the files can show that one may have gone. */
function askAboutFiles(crossings: Crossing[], { tests }: Sides): Question[] {
  const suites = crossings.filter(({ grade }) => grade.kind === "project");
  const holdsForSuites = (shows: (crossing: Crossing) => boolean): boolean =>
    crossings.some(shows) && suites.every(shows);
  const areListed = holdsForSuites(({ work }) => work.results.listsEveryTest);
  const areCounted = areListed || holdsForSuites(({ work }) => work.results.counts !== undefined);
  const ask = (path: string, what: string): Question => ({
    subject: `file ${path}`,
    text: `${path}: ${what}, and no check shows which of its tests still run`,
    path,
  });
  return [
    ...(areListed ? [] : tests.deletedFiles.map((path) => ask(path, "it was deleted or moved"))),
    ...(areCounted ? [] : tests.rewrittenFiles.map((path) => ask(path, "lines of it were changed or removed"))),
  ];
}
