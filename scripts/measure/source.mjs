import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** The exports of some files of src/, so that thousands of queries need not each start a process. */
export function loadSource(...files) {
  const folder = mkdtempSync(join(tmpdir(), "agentstate-measure-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  const outfile = join(folder, "source.cjs");
  const contents = files.map((file) => `export * from "./${file}";`).join("\n");
  const resolveDir = fileURLToPath(new URL("../../src", import.meta.url));
  buildSync({ stdin: { contents, resolveDir }, bundle: true, platform: "node", outfile, logLevel: "error" });
  return createRequire(import.meta.url)(outfile);
}

export const share = (part, whole) => `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;
