import { extname } from "node:path";
import { randomToken } from "../../system/ids.ts";
import { unlessCannotRun } from "../checkout/shell.ts";
import type { Check } from "../checkout/workbench.ts";
import type { Evaluation } from "../evaluation.ts";

/** A file that says its mark only if it is run: the mark is in two halves, so printing the source does not count. */
function tripwire(path: string, half: string): string | undefined {
  const extension = extname(path);
  if (/^\.[cm]?[jt]sx?$/.test(extension)) return `throw new Error("ran-" + "${half}");\n`;
  if (extension === ".py") return `raise Exception("ran-" + "${half}")\n`;
  if (extension === ".rs") return `compile_error!(concat!("ran-", "${half}"));\n`;
  return /^\.(?:ba)?sh$/.test(extension) ? `#!/bin/sh\necho ran-"${half}"\nexit 1\n` : undefined;
}

/** Of tests that were moved, those that the checks are shown to run still: each is swapped for one that fails. */
export async function stillRun({ bench, code }: Evaluation, paths: string[], checks: Check[]): Promise<Set<string>> {
  const shown = new Set<string>();
  for (const check of checks) {
    // A runner may stop at the first failure, so go on for as long as each run shows another.
    for (let before = -1; shown.size > before; ) {
      before = shown.size;
      const wires = paths
        .filter((path) => !shown.has(path))
        .flatMap((path) => {
          const half = randomToken(8);
          const text = tripwire(path, half);
          return text ? { path, half, text } : [];
        });
      if (wires.length === 0) return shown;
      const files = Object.fromEntries(wires.map(({ path, text }) => [path, text]));
      const run = await bench
        .run(code, check, { why: "to see that moved tests still run", attempt: randomToken(8), files })
        .catch(unlessCannotRun);
      for (const { path, half } of wires) if (run && !run.passed && run.output.includes(`ran-${half}`)) shown.add(path);
    }
  }
  return shown;
}
