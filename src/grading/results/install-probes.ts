// Reaches a check's test runners through its environment, so that neither the project nor the command changes.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { shellQuote } from "../../system/text.ts";
import { probeFiles } from "./probes.lib.ts";

interface Setting {
  command: string;
  checkout: string;
  scratch: string;
  /** The whole environment that the command would otherwise have. */
  env: NodeJS.ProcessEnv;
}

const SCRIPT_FILES = ["package.json", "Makefile", "justfile"];

/** Writes the probes into `scratch`, and gives the variables that make them report into `reports`. */
export function installProbes(setting: Setting, reports: string): NodeJS.ProcessEnv {
  const { scratch, env } = setting;
  const probes = join(scratch, "probes");
  for (const [name, text] of Object.entries(probeFiles())) {
    mkdirSync(dirname(join(probes, name)), { recursive: true });
    writeFileSync(join(probes, name), text);
  }
  mkdirSync(reports, { recursive: true });
  const preload = `--require ${JSON.stringify(join(probes, "preload.cjs"))}`;
  const shims = writeShims(setting, probes, preload);
  return {
    AGENTSTATE_REPORTS: reports,
    NODE_OPTIONS: joinPresent([env.NODE_OPTIONS, preload], " "),
    PYTHONPATH: joinPresent([probes, env.PYTHONPATH], delimiter),
    PATH: joinPresent([shims, env.PATH], delimiter),
    // tox keeps other variables from its commands. Version 3 reads the first of these, and version 4 the second.
    TOX_TESTENV_PASSENV: joinPresent([env.TOX_TESTENV_PASSENV, "AGENTSTATE_* PYTHONPATH"], " "),
    TOX_OVERRIDE: joinPresent([env.TOX_OVERRIDE, "testenv.pass_env+=AGENTSTATE_*,PYTHONPATH"], ";"),
    CTEST_OUTPUT_ON_FAILURE: env.CTEST_OUTPUT_ON_FAILURE ?? "1",
    // An evaluation may itself be started by a test. These would make the check's runner take itself for a part of that.
    NODE_TEST_CONTEXT: undefined,
    CARGO_MANIFEST_DIR: undefined,
    CTEST_INTERACTIVE_DEBUG_MODE: undefined,
  };
}

const joinPresent = (parts: (string | undefined)[], separator: string): string => parts.filter(Boolean).join(separator);

/** Gives the folder of the shims, where any is needed. */
function writeShims({ command, checkout, scratch, env }: Setting, probes: string, preload: string): string | undefined {
  if (process.platform === "win32") return undefined;
  const goTest = [process.execPath, join(probes, "go-test.cjs")].map(shellQuote).join(" ");
  const steps: Record<string, string> = { go: `[ "$1" = test ] && exec ${goTest} "$real" "$@"` };

  // A script that sets one of these variables for itself drops the probes, so a shim puts them back.
  const files = SCRIPT_FILES.map((name) => join(checkout, name)).filter((path) => existsSync(path));
  const scripts = [command, ...files.map((path) => readFileSync(path, "utf8"))].join("\n");
  if (scripts.includes("NODE_OPTIONS=")) steps.node = `export NODE_OPTIONS="$NODE_OPTIONS "${shellQuote(preload)}`;
  if (scripts.includes("PYTHONPATH=")) {
    const restore = `export PYTHONPATH=${shellQuote(probes)}"\${PYTHONPATH:+:$PYTHONPATH}"`;
    for (const name of ["python", "python3", "pytest"]) steps[name] = restore;
  }

  const folder = join(scratch, "shims");
  const path = env.PATH?.split(delimiter) ?? [];
  const installed = Object.entries(steps).filter(([name]) => path.some((entry) => existsSync(join(entry, name))));
  if (installed.length === 0) return undefined;
  mkdirSync(folder, { recursive: true });
  for (const [name, step] of installed)
    writeFileSync(join(folder, name), shimText(name, folder, step), { mode: 0o755 });
  return folder;
}

/** The real program is the next one on PATH. Taking an earlier one could lead back here through another shim. */
const shimText = (name: string, folder: string, step: string): string => `#!/bin/sh
real=$(PATH=\${PATH##*${shellQuote(folder + delimiter)}}; command -v ${name})
if [ -n "$AGENTSTATE_REPORTS" ]; then
  ${step}
fi
exec "$real" "$@"
`;
