import { join } from "node:path";
import { createProject, createSandbox } from "../support/sandbox.ts";

/** Machines that share one state through a bare repository. */
export async function createClones(count = 2) {
  const sandbox = createSandbox();
  const remote = join(sandbox.root, "shared state.git");
  await sandbox.exec("git", ["init", "-q", "--bare", remote]);
  const clones = [];
  for (let index = 0; index < count; index++) {
    const clone = await createProject({ sandbox, name: `clone${index}` });
    await clone.ok("sync", "--remote", remote);
    clones.push(clone);
  }
  return Object.assign(clones, { remote, sandbox });
}

export async function syncAll(...clones) {
  const results = [];
  for (const clone of clones) results.push(await clone.json("sync"));
  return results;
}

export const treeOf = (clone) => clone.stateGit("rev-parse", "HEAD^{tree}");
