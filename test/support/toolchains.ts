import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { findProgram } from "./sandbox.ts";

/** Puts system programs on a sandbox's PATH. Version managers' shims need the real HOME, so they are looked past. */
export function addToolchain(sandbox, ...names) {
  for (const name of names) {
    const isRustups = /^(cargo|rustc|rustdoc)$/.test(name) && findProgram("rustup");
    const system = existsSync(`/usr/bin/${name}`) ? `/usr/bin/${name}` : findProgram(name);
    const program = isRustups ? String(execFileSync("rustup", ["which", name])).trim() : system;
    if (!program) throw new Error(`This test needs ${name}; .ci/run shows how to install it.`);
    sandbox.addProgram(name, program);
  }
  return sandbox;
}
