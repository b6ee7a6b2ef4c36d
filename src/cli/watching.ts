import type { Watching } from "../evaluate/checkout/workbench.ts";
import { isTerminal, styled, warn } from "./output.ts";

/** Ctrl-C ends the running command, and still lets the tear-down run and the checkout be removed. */
export function watching(): Watching {
  const interrupt = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => interrupt.abort());
  return {
    signal: interrupt.signal,
    onProgress: isTerminal(2) ? (line) => warn(styled("dim", `… ${line}`)) : undefined,
  };
}
