// Uncommitted work that the checkout lacks, and that therefore cannot be graded.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "../project/repository.ts";
import type { Snapshot } from "../project/snapshot.ts";
import { tryGitIn } from "../project/trees.ts";
import { nulSeparated } from "../system/git.ts";
import { listed } from "../system/text.ts";
import type { Grade } from "./evaluation.ts";
import { doubt } from "./facts.ts";

export interface LeftOut {
  /** The checkout has an older version of these. */
  edited: string[];
  added: string[];
}

export async function findLeftOut(project: Checkout, { tree, skipped }: Snapshot): Promise<LeftOut> {
  const paths = skipped.map(({ path }) => path);
  const lines = async (args: string[]): Promise<string[]> =>
    nulSeparated(String((await tryGitIn(project, args)).stdout));
  const edited = paths.length > 0 ? await lines(["ls-tree", "-z", "--name-only", tree, "--", ...paths]) : [];
  const hasSubmodules = existsSync(join(project.root, ".gitmodules"));
  const status = hasSubmodules ? await lines(["status", "--porcelain=v2", "-z", "-uno"]) : [];
  const submodules = status.flatMap((line) => line.match(/^1 \S+ S.M. (?:\S+ ){5}(.+)/s)?.[1] ?? []);
  const described = (some: typeof skipped): string[] => some.map(({ path, reason }) => `${path} (${reason})`);
  return {
    edited: [
      ...described(skipped.filter(({ path }) => edited.includes(path) && !/(?:^|\/)\.env[^/]*$/.test(path))),
      ...submodules.map((path) => `${path} (a submodule with uncommitted changes)`),
    ],
    added: described(skipped.filter(({ path }) => !edited.includes(path))),
  };
}

export function doubtsAbout({ edited }: LeftOut): Grade[] {
  if (edited.length === 0) return [];
  const reason = `Commit these, which snapshots leave out: ${listed(edited)}.`;
  return [doubt("What was graded is the code as it stands.", reason)];
}
