import { existsSync } from "node:fs";
import { join } from "node:path";
import { checkoutsAround } from "../project/repository.ts";
import { openState } from "../records/state.ts";
import { commitHandEdits } from "../records/write.ts";
import { createStore } from "../store/create.ts";
import { locationIn } from "../store/location.ts";
import { UserError } from "../system/errors.ts";

export interface InitResult {
  folder: string;
  created: boolean;
}

export async function initialise(cwd: string): Promise<InitResult> {
  // The state's own folder is a checkout too, and its history is known by the record of that folder.
  const project = [...checkoutsAround(cwd)].find(({ gitDir }) => !existsSync(join(gitDir, "folder")));
  if (!project)
    throw new UserError("not-a-repository", "This folder is not in a git repository.", "Run `git init` first.");
  const location = locationIn(project);
  const created = await createStore(location);
  await commitHandEdits(await openState(location));
  return { folder: location.folder, created };
}
