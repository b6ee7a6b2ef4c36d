import { detectCommands, findUnreadableManifests, type ProjectCommands } from "../project/commands.ts";
import { frozenRecords } from "../records/frozen.ts";
import { orReport, readText } from "../records/read.ts";
import { installCommands, projectChecks } from "../records/settings/project.ts";
import { putSetting, readConfig, type Setting } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { putFile } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { shellQuote } from "../system/text.ts";

export const INIT_SCRIPT = "init.sh";

const draftScript = ({ install, build, test }: Omit<ProjectCommands, "checks">): string =>
  [
    "#!/bin/sh",
    "# Makes a checkout ready to work in: run `sh .agentstate/init.sh` from its root. This is a draft; edit it freely.",
    "set -e",
    ...install,
    ...build,
    ...test.map((command) => `# To test: ${command}`),
    "",
  ].join("\n");

/** A script that runs nothing yet is drafted again once the project has commands. */
const EMPTY_SCRIPT = draftScript({ install: [], build: [], test: [] });

interface Missing {
  settings: [Setting, string[]][];
  script?: string;
}

/** What `adoptCommands` would write: only what the state does not have yet. */
function missingFrom(root: string, state?: State): Missing {
  const found = detectCommands(root);
  const values = state ? orReport(state, () => readConfig(state).values) : {};
  const offered: Missing["settings"] = [
    [projectChecks, found.checks],
    // Once work is being graded this would wait for approval. Unset, it is detected in each checkout.
    [installCommands, state && frozenRecords(state, undefined).length > 0 ? [] : found.install],
  ];
  const [script, draft] = [state && readText(state, INIT_SCRIPT), draftScript(found)];
  return {
    settings: offered.filter(([{ key }, commands]) => values && !(key in values) && commands.length > 0),
    script: (script === undefined || script === EMPTY_SCRIPT) && script !== draft ? draft : undefined,
  };
}

const describe = ({ settings, script }: Missing): string[] => [
  ...settings.map(([{ key }, commands]) => `Set \`${key}\` to: ${commands.join("; ")}`),
  ...(script ? [`Drafted .agentstate/${INIT_SCRIPT}`] : []),
];

/** A sentence for each thing that `adoptCommands` would do. Before there is a state, pass none. */
export const commandsToAdopt = (root: string, state?: State): string[] => describe(missingFrom(root, state));

/** Names the manifests that could not be read, and says if no tests were found. Before there is a state, pass none. */
export function describeDetectionGaps(root: string, state?: State): string[] {
  const gaps = findUnreadableManifests(root).map(
    (path) => `${path} is malformed or is not UTF-8, so the \`checks\` and \`install\` settings may be incomplete.`,
  );
  const { test, checks } = detectCommands(root);
  const values = state ? orReport(state, () => readConfig(state).values) : {};
  const stated = values?.[projectChecks.key];
  const hasOnlyDetectedLinters = checks.length > 0 && JSON.stringify(stated) === JSON.stringify(checks);
  if (test.length === 0 && (stated === undefined || hasOnlyDetectedLinters)) {
    const example = shellQuote(JSON.stringify([...checks, "COMMAND"]));
    gaps.push(`No test command was found. To set one: agentstate config checks ${example}`);
  }
  return gaps;
}

/** Saves the project's test and install commands and drafts init.sh, where the state has none of its own. */
export const adoptCommands = (state: State): Promise<string[]> =>
  write(state, "init", (tx) => {
    const missing = missingFrom(tx.project.root, tx);
    tx.subject = "Note the project's commands";
    for (const [setting, commands] of missing.settings) putSetting(tx, setting, commands);
    if (missing.script) putFile(tx, INIT_SCRIPT, missing.script);
    return describe(missing);
  });
