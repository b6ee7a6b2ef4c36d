// Codex gives a linked worktree the trust that the person gave its main checkout. It does not recognise a runner's
// worktree as one, because that has refs of its own, so the same decisions are repeated on its command line.
import { dirname, sep } from "node:path";
import { checkoutsAround } from "../../project/repository.ts";
import { userConfig } from "./settings.ts";

function toInlineToml(value: unknown): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).map(([key, field]) => `${JSON.stringify(key)}=${toInlineToml(field)}`);
  return `{${fields.join(",")}}`;
}

/** Settings that trust a runner's worktree exactly as far as the project. Codex still checks each hook's hash. */
export function inheritedTrust(cwd: string): string[] {
  const [worktree] = checkoutsAround(cwd);
  if (!worktree?.refsDir) return [];
  const mainRoot = dirname(worktree.commonDir);
  const { projects = {}, hooks } = userConfig();
  const project = projects[mainRoot];
  if (!project) return [];
  const reviewed = { ...hooks?.state };
  for (const [key, review] of Object.entries(hooks?.state ?? {})) {
    if (key.startsWith(mainRoot + sep)) reviewed[worktree.root + key.slice(mainRoot.length)] = review;
  }
  return [`projects=${toInlineToml({ [worktree.root]: project })}`, `hooks.state=${toInlineToml(reviewed)}`];
}
