// Claude Code's plugin, from the same hooks and skills that `init` puts in a project.

import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { hooksFor } from "../agents/claude/install.ts";
import { clientTemplate } from "../agents/client-files.ts";
import { FROM_PLUGIN } from "../agents/sender.ts";
import { UserError } from "../system/errors.ts";
import { ifPresent, readCache, replaceFile } from "../system/files.ts";
import { packageVersion } from "../system/package.ts";
import { shellQuote } from "../system/text.ts";
import { skillsIn } from "./installation.ts";

const NAME = "agentstate";
const MANIFEST = ".claude-plugin/plugin.json";
const description = "Briefs each session from agentstate's records, and saves its work when it stops.";

/** Writes the plugin, which is also its own marketplace, into a new folder or over an earlier copy. */
export function writePlugin(target: string): { folder: string; steps: string[] } {
  const folder = resolve(target);
  const isOurs = readCache<{ name?: string }>(join(folder, MANIFEST))?.name === NAME;
  if (!isOurs && ifPresent(() => readdirSync(folder))?.length)
    throw new UserError("folder-in-use", `${folder} holds other files.`, "Name a new or empty folder.");
  const json = {
    [MANIFEST]: { name: NAME, version: packageVersion(), description, author: { name: NAME }, license: "MIT" },
    ".claude-plugin/marketplace.json": {
      name: NAME,
      owner: { name: NAME },
      metadata: { description },
      plugins: [{ name: NAME, source: "./", description }],
    },
    "hooks/hooks.json": { hooks: Object.fromEntries(hooksFor(FROM_PLUGIN).map(({ at, items }) => [at.at(-1), items])) },
  };
  for (const [path, value] of Object.entries(json))
    replaceFile(join(folder, path), `${JSON.stringify(value, null, 2)}\n`);
  replaceFile(join(folder, "README.md"), clientTemplate("plugin-readme.md"));
  for (const skill of skillsIn(join(folder, "skills")))
    if (skill.format === "whole") replaceFile(skill.path, skill.text);
  return {
    folder,
    steps: [
      `claude plugin marketplace add ${shellQuote(folder)}`,
      `claude plugin install ${NAME}@${NAME}`,
      "Then, in each project: agentstate init --agent none",
    ],
  };
}
