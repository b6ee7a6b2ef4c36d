// Compares the results of two runs of a check. Nothing here does any I/O.
import type { RunError, TestResult, TestResults } from "../results/results.ts";

/** A test that failed, or an error outside any test. */
export type Failure = TestResult | RunError;

export const isTest = (failure: Failure): failure is TestResult => "status" in failure;

export function failuresIn({ tests, errors }: TestResults): Failure[] {
  return [...tests.filter(({ status }) => status === "failed"), ...errors];
}

export function labelOf({ name, file }: Failure): string {
  return file && !name.includes(file) ? `${name} (${file})` : name;
}

/** A test's own title, without those of its suites. */
export const titleOf = (name: string): string => name.split(/ > | › |::/).at(-1) ?? name;

/** Runners of compiled languages give a package or a target as a test's `file`. These give the file itself. */
export const isOneFile = (file: string | undefined): file is string => /\.(?:[cm]?[jt]sx?|py|rb)$/.test(file ?? "");

/** How many tests ran, where the runner says. */
export function countRan({ counts }: TestResults): number | undefined {
  return counts && counts.passed + counts.failed;
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

const placeOf = ({ file = "", name }: Failure): string => `${file}\0${name}`;

/**
 * What `some` has beyond `others`. Two tests can share a name, so each counts once. A test that has left one of
 * `changedPaths` for another is still the same test.
 */
export function subtract<Item extends Failure>(some: Item[], others: Failure[], changedPaths: string[] = []): Item[] {
  const unmatched = groupBy(others, placeOf);
  const left = some.filter((item) => !unmatched.get(placeOf(item))?.pop());
  const changed = new Set(changedPaths);
  const mayHaveMoved = ({ file }: Failure): boolean => file !== undefined && changed.has(file);
  const moved = groupBy([...unmatched.values()].flat().filter(mayHaveMoved), ({ name }) => name);
  return left.filter((item) => !(mayHaveMoved(item) && moved.get(item.name)?.pop()));
}

/** Those of `some` that `others` has too. */
export function intersect<Item extends Failure>(some: Item[], others: Failure[], changedPaths: string[] = []): Item[] {
  const onlyInSome = new Set(subtract(some, others, changedPaths));
  return some.filter((item) => !onlyInSome.has(item));
}

const testsThatRan = ({ tests }: TestResults): TestResult[] => tests.filter(({ status }) => status !== "skipped");

/** The tests that ran in one run and not in a later one. It is empty unless the earlier run lists its tests. */
export function findMissingTests(before: TestResults, after: TestResults, changedPaths: string[]): TestResult[] {
  if (!before.listsEveryTest || !after.listsEveryTest) return [];
  const fileOf = ({ file = "" }: TestResult): string => file;
  const filesBefore = groupBy(testsThatRan(before), fileOf);
  const filesAfter = groupBy(testsThatRan(after), fileOf);
  // A file that was not touched, and runs as many tests as before, computes their names: from a port or a time, say.
  const computesNames = (file: string): boolean =>
    isOneFile(file) &&
    !changedPaths.includes(file) &&
    (filesAfter.get(file)?.length ?? 0) >= (filesBefore.get(file)?.length ?? 0);
  const missing = subtract(testsThatRan(before), testsThatRan(after), changedPaths);
  const added = subtract(testsThatRan(after), testsThatRan(before), changedPaths);
  return withoutRegrouped(missing, added).filter((test) => !computesNames(fileOf(test)));
}

/** Leaves out the tests that `others` has in the same file with the same title, under suites of other names. */
function withoutRegrouped<Item extends Failure>(some: Item[], others: Failure[]): Item[] {
  const keyOf = ({ file, name }: Failure): string => placeOf({ file, name: titleOf(name) });
  const unmatched = groupBy(others, keyOf);
  return some.filter((item) => !(isOneFile(item.file) && unmatched.get(keyOf(item))?.pop()));
}

/** The failures of a later run that are not among the known ones. Renaming a suite does not make its failures new. */
export function findNewFailures(
  before: TestResults,
  known: Failure[],
  after: TestResults,
  changedPaths: string[],
): Failure[] {
  const unknown = subtract(failuresIn(after), known, changedPaths);
  if (!before.listsEveryTest || !after.listsEveryTest) return unknown;
  const underNewNames = subtract(unknown.filter(isTest), before.tests, changedPaths);
  const gone = subtract(known.filter(isTest), after.tests, changedPaths);
  const trulyNew = new Set<Failure>(withoutRegrouped(underNewNames, gone));
  return unknown.filter((failure) => trulyNew.has(failure) || !(isTest(failure) && underNewNames.includes(failure)));
}

/** How many fewer tests the later run had, where only counts can be compared. */
export function countLostTests(before: TestResults, after: TestResults): number {
  if (before.listsEveryTest && after.listsEveryTest) return 0;
  return Math.max(0, (countRan(before) ?? 0) - (countRan(after) ?? 0));
}

/**
 * Whether tests failed in a run that exited 0, as in `npm test | tail`. A test that passed on a retry does not count, and
 * a check that begins with `!` expects its failures.
 */
export function hidesFailures(command: string, { tests, listsEveryTest }: TestResults): boolean {
  if (!listsEveryTest || command.startsWith("!")) return false;
  const passing = new Set(tests.filter(({ status }) => status === "passed").map(placeOf));
  return tests.some((test) => test.status === "failed" && !passing.has(placeOf(test)));
}

export function ranSameTests(one: TestResults, other: TestResults): boolean {
  const areListed = one.listsEveryTest && other.listsEveryTest && one.tests.length > 0;
  return areListed && one.tests.length === other.tests.length && subtract(one.tests, other.tests).length === 0;
}
