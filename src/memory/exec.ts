import { existsSync } from "node:fs";
import type { State } from "../records/state.ts";
import { asUserError } from "../system/errors.ts";
import { run } from "../system/process.ts";
import { type Digest, storeOutput } from "./outputs.ts";

const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** As a shell has them. */
const EXIT_CODES = { missing: 127, notRunnable: 126 };

/** Runs a command and stores its output. One word that holds a whole command line is given to `sh`. */
export async function execute(state: State, words: string[]): Promise<Digest & { exitCode: number }> {
  const [first = ""] = words;
  const isLine = words.length === 1 && /[\s|;&]/.test(first) && !existsSync(first);
  const [command = "", ...args] = isLine ? ["sh", "-c", first] : words;
  const output = storeOutput(state);
  // A client ends a slow command by signal, and what it printed until then still gets its digest.
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort();
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  const exitCode = await run(command, args, {
    onOutput: output.write,
    signal: interruption.signal,
    sharesStdin: true,
  }).then(
    ({ code }) => code,
    (error) => {
      const { code, message, hint } = asUserError(error);
      output.write(Buffer.from(`${message} ${hint}\n`));
      return code === "missing-program" ? EXIT_CODES.missing : EXIT_CODES.notRunnable;
    },
  );
  for (const signal of INTERRUPTS) process.off(signal, interrupt);
  return { ...output.finish(`Exit code ${exitCode}${interruption.signal.aborted ? ", interrupted" : ""}`), exitCode };
}
