import type { Format } from "../findings.ts";

const MAX_FOLDERS = 1000;

/** What package managers and build tools say of the scripts that they start. */
export const launchers: Format = {
  tool: "launcher",
  kind: "launcher",
  start({ command, folder, recentLines }) {
    function noteFailedFolder(path: string | undefined): void {
      if (path && command.failedFolders.length < MAX_FOLDERS) command.failedFolders.push(path);
    }
    const noteMissing = (_: string[], line: string): void => {
      command.missingScript ??= line.trim();
    };
    const noteStop = (reason: string) => (): void => {
      command.stopped ??= reason;
    };
    return {
      rules: [
        [
          /^(?:Summary: (\d+) fails, \d+ passes| +. "pnpm recursive \w+" failed in (\d+) packages?)$/,
          ([older, newer]) => {
            command.failedPackages = Number(older || newer);
          },
        ],
        [/^Failed$/, () => noteFailedFolder(folder)],
        [/^npm (?:error|ERR!) (?:workspace| +in workspace:) /, () => undefined],
        [
          /^npm (?:error|ERR!) +(?:location|at location:) (.+)/,
          ([path]) => noteFailedFolder(recentLines().at(-1)?.includes("workspace") ? path : undefined),
        ],
        [
          /^.{0,12}ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL/,
          noteStop("pnpm stopped at the first package that failed. `--no-bail` runs them all."),
        ],
        [/^\[INFO\] .* \.+ SKIPPED$/, noteStop("Maven left out the modules after the one that failed.")],
        [
          /^\[ERROR\] (?:Failed to execute goal (?!\S+:maven-(?:surefire|failsafe)-plugin)|.*The forked VM terminated)/,
          noteStop("Maven failed outside its tests."),
        ],
        [
          /^Execution failed for task '(.*)'/,
          ([task = ""]) => {
            // Gradle does not say which tasks it then left out, and only a build of one project has a single test task.
            if (task !== ":test") command.stopped ??= `Gradle may have left out the tasks after ${task}.`;
          },
        ],
        [
          /^(?:npm (?:error|ERR!) (?:[Mm]issing script|enoent Could not read package\.json)|Error: no test specified)/,
          noteMissing,
        ],
        [/^.{0,12}ERR_PNPM_(?:NO_SCRIPT|RECURSIVE_RUN_NO_SCRIPT|NO_IMPORTER_MANIFEST_FOUND)/, noteMissing],
        [
          /^(?:error Command ".+" not found|Usage Error: Couldn't find a script|error: Script not found|Could not find '.*'$)/,
          noteMissing,
        ],
        // A missing prerequisite is "needed by" its target, and is a broken build.
        [/^g?make(?:\[\d+\])?: \*\*\* (?:No rule to make target [`'][^']+'\.|No targets specified)/, noteMissing],
        [
          /^(?:(?:Error: )?No test(?:s| files) found|No specs found|None of the selected packages has a|g?make: Nothing to be done for [`'](?:test|check)|\[INFO\] (?:Tests are skipped|No tests to run))/,
          (_, line) => {
            command.foundNoTests ??= line.trim();
          },
        ],
      ],
    };
  },
};

export const make: Format = {
  tool: "Make",
  kind: "launcher",
  start: (notes) => ({
    rules: [
      [
        /^\S*make(?:\[\d+\])?: \*\*\* (\[.+\]|No rule .*) ?(.*)/,
        ([name = "", message]) => {
          notes.add({ status: "error", name, details: message ? [message] : [] });
          // The line may also say that a target is missing.
          return false;
        },
      ],
    ],
  }),
};

/** A form that Automake and many scripts print. Nothing says that it names every failure. */
export const script: Format = {
  tool: "script",
  kind: "runner",
  start: (notes) => ({
    rules: [
      [
        /^\s*FAIL(?:ED)?:?\s+(?!\()(.+?)(?:\s+\(?[\d.]+ ?m?s\)?)?$/,
        ([name = ""]) => notes.add({ status: "failed", name }),
      ],
    ],
  }),
};
