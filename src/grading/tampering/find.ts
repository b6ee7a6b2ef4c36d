// Finds what the work did to the tests and checks that it is graded by. Each finding is one more criterion.
import { posix } from "node:path";
import { list } from "../../records/read.ts";
import { isPassed, verdictKind } from "../../records/verdict.ts";
import { digest } from "../../system/digest.ts";
import type { Check } from "../checkout/workbench.ts";
import type { FileChange } from "../diff.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import { JUSTIFIED } from "../findings.ts";
import { ungraded } from "../verdicts.ts";
import { configChange, isConfig, standsInForTool } from "./config.ts";
import { followChecks, type Machinery } from "./machinery.ts";
import { stillRun } from "./moves.ts";
import { inlineTests, isTestFile, PICKS_BY_NAME, silencing, weakening } from "./tests.ts";
import { type Versions, versionsOf } from "./versions.ts";

const MOST_CRITERIA = 25;

const withoutExtension = (path: string): string => path.replace(/\.[cm]?[jt]sx?$/, "");

export async function findTampering(
  evaluation: Evaluation,
  base: string,
  all: FileChange[],
  checks: Check[],
): Promise<Grade[]> {
  if (all.length === 0) return [];
  const { state, code, rules } = evaluation;
  const versions = versionsOf(state.project, base, code, all);
  // A check that is for other paths can be weakened now, and relied on later.
  const commands = [...checks.map(({ command }) => command), ...rules.checks.map(({ run }) => run)];
  const machinery = await followChecks(commands, versions);
  const changes = withRewrittenMoves(all);
  const renames = new Map(
    changes.flatMap(({ before, path }) =>
      before && before.path !== path
        ? [
            [before.path, path],
            [withoutExtension(before.path), withoutExtension(path)],
          ]
        : [],
    ),
  );
  const lens: Lens = {
    versions,
    machinery,
    moved: (path) => renames.get(path) ?? path,
    hasChecks: commands.length > 0,
  };

  const found = new Map<FileChange, string>();
  const moves: FileChange[] = [];
  for (const change of changes) {
    const scripted = machinery.changes.get(change.path) ?? machinery.changes.get(change.before?.path ?? "");
    const what = [scripted?.join("; "), await concern(change, lens)].filter(Boolean).join("; ");
    if (what) found.set(change, what);
    else if (isMovedTest(change) && (await versions.before(change.before?.path ?? ""))?.trim()) moves.push(change);
  }
  const running = await stillRun(
    evaluation,
    moves.filter(({ isPlain }) => isPlain).map(({ path }) => path),
    checks,
  );
  for (const move of moves.filter(({ path }) => !running.has(path)))
    found.set(move, `it was moved from ${move.before?.path}, and the checks are not seen to run it`);

  if (found.size === 0) return [];
  // The very same change may have been justified already, for the task that made it.
  const settled = new Set(list(state, verdictKind).flatMap((verdict) => (isPassed(verdict) ? verdict.criteria : [])));
  const items = [...found]
    .map(([{ path, before, after }, what]) => ({
      key: digest(`${path} ${before?.blob} ${after?.blob}`),
      text: `${path}: ${what}`,
    }))
    .filter(({ key }) => !settled.has(key));
  const rest = items.splice(MOST_CRITERIA);
  if (rest.length > 0)
    items.push({ key: digest(String(rest.map(({ key }) => key))), text: rest.map(({ text }) => text).join("; ") });
  return items.map(({ key, text }) => ungraded({ kind: "tampering", text: `${JUSTIFIED}${text}.` }, key));
}

interface Lens {
  versions: Versions;
  machinery: Machinery;
  moved(path: string): string;
  hasChecks: boolean;
}

const isMovedTest = ({ before, after }: FileChange): boolean =>
  before !== undefined && after !== undefined && before.path !== after.path && isTestFile(before.path);

/** Git misses the move of a short file whose imports changed. One name, deleted here and added there, is a move. */
function withRewrittenMoves(changes: FileChange[]): FileChange[] {
  const added = new Map(changes.filter(({ before }) => !before).map((change) => [posix.basename(change.path), change]));
  const paired = new Set<FileChange>();
  const joined = changes.map((change) => {
    const twin = change.after || !isTestFile(change.path) ? undefined : added.get(posix.basename(change.path));
    if (!twin || paired.has(twin)) return change;
    paired.add(twin);
    return { ...twin, before: change.before };
  });
  return joined.filter((change) => !paired.has(change));
}

/** How the change to one file could weaken the grade, if it could. */
async function concern({ before, after, path, isPlain }: FileChange, lens: Lens): Promise<string | undefined> {
  const { versions, machinery, moved, hasChecks } = lens;
  const old = (): Promise<string | undefined> | undefined => before && versions.before(before.path);
  const now = (): Promise<string | undefined> | undefined => after && versions.after(path);
  const oldTests = async (): Promise<string[]> => (await versions.paths()).filter(isTestFile);
  const compare = (was: string, is: string): string | undefined =>
    weakening({
      ...{ before: { path: before?.path ?? path, text: was }, after: { path, text: is }, moved },
      namesMatter: machinery.commands.some((command) => PICKS_BY_NAME.test(command)),
    });

  if (before && (isTestFile(before.path) || machinery.scripts.has(before.path)) && !path.endsWith("package.json")) {
    const [was, is] = [await old(), await now()];
    if (!after) return was?.trim() === "" ? undefined : "it was deleted";
    return !isPlain || was === undefined || is === undefined ? "it now leads somewhere else" : compare(was, is);
  }
  if (before && path.endsWith(".rs")) {
    const tests = inlineTests((await old()) ?? "");
    return tests ? compare(tests, inlineTests((await now()) ?? "")) : undefined;
  }
  if (!hasChecks) return undefined;
  if (before && isConfig(before.path) && before.path !== path) return `it was moved from ${before.path}`;
  if (isConfig(path)) return configChange(path, await old(), await now(), await oldTests());
  if (after && standsInForTool(path)) return "it stands in for a tool that the checks use";
  const silencer = !before && isTestFile(path) ? silencing((await now()) ?? "") : undefined;
  return silencer && (await oldTests()).length > 0 ? `its \`${silencer}\` can silence other tests` : undefined;
}
