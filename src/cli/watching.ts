import type { Watching } from "../grading/checkout/shell.ts";
import { styled, warn } from "./output.ts";

/** Ctrl-C ends the running command, and still lets the tear-down run and the checkout be cleared. */
export function watching(): Watching {
  const interrupt = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interrupt.abort());
  return {
    signal: interrupt.signal,
    // Off a terminal too: a log must show which of the project's commands were run.
    onProgress: (line) => warn(styled("dim", `… ${line}`)),
  };
}
