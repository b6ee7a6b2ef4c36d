// Builds the trees that cross one version's code with another version's tests.
import type { Checkout } from "../../project/repository.ts";
import { type Changes, changesBetween, gitIn, tryGitIn, withIndexOf } from "../../project/trees.ts";
import { inlineTestsIn, isTestFile, mayHoldInlineTests, replaceInlineTests } from "./test-files.ts";

interface Version {
  mode: string;
  id: string;
}

interface Entry extends Version {
  path: string;
}

/** How the tests differ between two trees. */
export interface TestChanges {
  /** Every changed path that holds tests, source files with changed inline tests included. */
  paths: string[];
  /** Entries that bring the newer tests into the older tree. */
  newTests: Entry[];
  /** Entries that bring the tests that were edited or deleted back into the newer tree. */
  oldTests: Entry[];
  /** Entries that remove the test files that were added. */
  withoutAdded: Entry[];
  deletedFiles: string[];
  /** The other test files from which lines were removed, or in which lines were rewritten. */
  rewrittenFiles: string[];
}

const isAbsent = ({ mode }: Version): boolean => mode === "000000";
const isFile = ({ mode }: Version): boolean => mode.startsWith("100");

/** `scripts` are files that give a check its verdict. They count as tests, wherever they are. */
export async function findTestChanges(
  project: Checkout,
  from: string,
  to: string,
  scripts: Set<string>,
): Promise<TestChanges> {
  const tests: TestChanges = {
    paths: [],
    newTests: [],
    oldTests: [],
    withoutAdded: [],
    deletedFiles: [],
    rewrittenFiles: [],
  };
  for (const [path, { before, after }] of await changesBetween(project, from, to)) {
    if (isTestFile(path) || scripts.has(path)) {
      tests.paths.push(path);
      tests.newTests.push({ path, ...after });
      if (isAbsent(before)) tests.withoutAdded.push({ path, ...before });
      else tests.oldTests.push({ path, ...before });
      if (isAbsent(after)) tests.deletedFiles.push(path);
    } else if (mayHoldInlineTests(path) && isFile(before) && isFile(after)) {
      await addInlineTests(project, tests, path, before, after);
    }
  }
  const edited = new Set(tests.oldTests.map(({ path }) => path).filter((path) => !tests.deletedFiles.includes(path)));
  if (edited.size > 0)
    tests.rewrittenFiles = (await findFilesThatLostLines(project, from, to)).filter((path) => edited.has(path));
  return tests;
}

async function findFilesThatLostLines(project: Checkout, from: string, to: string): Promise<string[]> {
  const counts = await gitIn(project, [
    "diff-tree",
    "-r",
    "-z",
    "--numstat",
    "--no-renames",
    "--ignore-all-space",
    from,
    to,
  ]);
  return [...counts.matchAll(/\S+\t(\S+)\t([^\0]+)\0/g)].flatMap(([, removed, path = ""]) =>
    removed === "0" ? [] : path,
  );
}

async function addInlineTests(
  project: Checkout,
  tests: TestChanges,
  path: string,
  before: Version,
  after: Version,
): Promise<void> {
  const oldSource = await readBlob(project, before.id);
  const newSource = await readBlob(project, after.id);
  const oldTests = inlineTestsIn(oldSource);
  const newTests = inlineTestsIn(newSource);
  if (oldTests === newTests) return;
  tests.paths.push(path);
  tests.newTests.push({
    path,
    mode: before.mode,
    id: await writeBlob(project, replaceInlineTests(oldSource, newTests)),
  });
  tests.oldTests.push({
    path,
    mode: after.mode,
    id: await writeBlob(project, replaceInlineTests(newSource, oldTests)),
  });
}

async function readBlob(project: Checkout, id: string): Promise<string> {
  return String((await tryGitIn(project, ["cat-file", "blob", id])).stdout);
}

function writeBlob(project: Checkout, text: string): Promise<string> {
  return gitIn(project, ["hash-object", "-w", "--stdin"], { input: text });
}

/** The entries that bring the newer version of some changed paths into the older tree. */
export function newerEntries(changes: Changes, isWanted: (path: string) => boolean): Entry[] {
  return [...changes].filter(([path]) => isWanted(path)).map(([path, { after }]) => ({ path, ...after }));
}

/** The tree with the entries put in. An entry with no mode removes its path. */
export async function withEntries(project: Checkout, tree: string, entries: Entry[]): Promise<string> {
  if (entries.length === 0) return tree;
  const input = entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join("");
  return withIndexOf(project, tree, async (env) => {
    await gitIn(project, ["update-index", "--replace", "-z", "--index-info"], { env, input });
    return gitIn(project, ["write-tree"], { env });
  });
}
