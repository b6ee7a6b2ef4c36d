// Gives `plan` a project to work in, even in an empty folder.
import { readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { checkoutsAround, projectHead } from "../../project/repository.ts";
import { gitInProject } from "../../project/trees.ts";
import { setUpClients } from "../../setup/init.ts";
import { locate } from "../../store/location.ts";
import { UserError } from "../../system/errors.ts";
import { git } from "../../system/git.ts";
import { commitIdentity } from "../workspace/commit.ts";
import type { Spec } from "./spec.ts";

const NO_CONTENT = [".git", ".agentstate", ".claude", ".DS_Store", "Thumbs.db"];

/** Returns a sentence for each thing that it did. */
export async function ensureProject(cwd: string, { file }: Spec, agent: string): Promise<string[]> {
  const own = file && dirname(file) === cwd ? [basename(file)] : [];
  const isEmpty = readdirSync(cwd).every((name) => [...NO_CONTENT, ...own].includes(name));
  const changes: string[] = [];
  if ([...checkoutsAround(cwd)].length === 0) {
    if (!isEmpty)
      throw new UserError(
        "not-a-repository",
        "This folder has files, but is not in a git repository.",
        "Run `git init` first.",
      );
    await git(["init", "--quiet"], { cwd });
    changes.push("Made a git repository.");
  }
  changes.push(...(await setUpClients(cwd, [agent])));
  const { project } = locate(cwd);
  if (isEmpty && project.root === cwd && !(await projectHead(project))) {
    if (own.length > 0) await gitInProject(project, ["--literal-pathspecs", "add", "--force", "--", ...own]);
    const env = await commitIdentity(project);
    await gitInProject(project, ["commit", "--quiet", "--allow-empty", "-m", "Start the project"], { env });
    changes.push("Made the first commit.");
  }
  return changes;
}
