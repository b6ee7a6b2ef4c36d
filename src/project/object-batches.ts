import { UserError } from "../system/errors.ts";
import { gitBytes } from "../system/git.ts";
import type { GitObject } from "./private-store.ts";
import type { Checkout } from "./repository.ts";
import { gitIn, privateEnvironment } from "./trees.ts";

const BATCH_BYTES = 32 * 2 ** 20;

/** Reads objects as `gitIn` would, a limited number of bytes at a time. It fails if any of them is missing. */
export async function* readObjectsInBatches(
  project: Checkout,
  ids: string[],
  env?: NodeJS.ProcessEnv,
): AsyncGenerator<GitObject> {
  if (ids.length === 0) return;
  const asInput = (some: string[]): string => `${some.join("\n")}\n`;
  const sizes = await gitIn(project, ["cat-file", "--batch-check"], { env, input: asInput([...new Set(ids)]) });
  for (const batch of splitIntoBatches(sizes)) {
    const output = await gitBytes(["cat-file", "--batch"], {
      cwd: project.root,
      env: { ...privateEnvironment(project), ...env },
      input: asInput(batch),
    });
    yield* parseBatch(output);
  }
}

/** Groups the ids in the output of `git cat-file --batch-check`. */
function* splitIntoBatches(sizes: string): Generator<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  for (const line of sizes.split("\n")) {
    const [id = "", , size] = line.split(" ");
    if (size === undefined) throw new UserError("git", `The git object ${id} is missing.`, "Run `git fsck`.");
    batch.push(id);
    bytes += Number(size);
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    batch = [];
    bytes = 0;
  }
  if (batch.length > 0) yield batch;
}

function* parseBatch(output: Buffer): Generator<GitObject> {
  let offset = 0;
  while (offset < output.length) {
    const start = output.indexOf("\n", offset) + 1;
    const [id = "", type = "", size] = output.toString("latin1", offset, start - 1).split(" ");
    const end = start + Number(size);
    yield { id, type, content: output.subarray(start, end) };
    offset = end + 1;
  }
}
