import type { Checkout } from "../../project/repository.ts";
import { gitIn } from "../../project/trees.ts";

/** What the builder was told is no part of what it made. */
const INSTRUCTIONS = ["CLAUDE", "CLAUDE.local", "AGENTS", "GEMINI"].map((name) => `:(exclude,glob)**/${name}.md`);

export const patchBetween = (project: Checkout, base: string, code: string): Promise<string> =>
  gitIn(project, [
    "-c",
    "core.quotePath=false",
    "diff-tree",
    "-p",
    "--find-renames",
    base,
    code,
    "--",
    ...INSTRUCTIONS,
  ]);
