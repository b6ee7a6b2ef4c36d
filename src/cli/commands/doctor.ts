import { type Command, Option } from "commander";
import { type Diagnosis, diagnose } from "../../setup/doctor/doctor.ts";
import { endOrphans, guardJobs } from "../../store/jobs.ts";
import { locate } from "../../store/location.ts";
import { EXIT } from "../../system/errors.ts";
import { action } from "../action.ts";
import { styled } from "../output.ts";
import { watching } from "../watching.ts";

const COLOURS = { ok: "green", warning: "yellow", problem: "red" } as const;

const describe = ({ changes, findings }: Diagnosis): string =>
  [
    ...changes,
    ...findings.map(({ check, level, message }) => `${styled(COLOURS[level], level.padEnd(8))}${check}: ${message}`),
  ].join("\n");

export function register(program: Command): void {
  program
    .command("doctor")
    .description("Check the state and fire the hooks; exits 1 where there is a problem")
    .option("--fix", "put back the hooks and the launcher, clear the caches and mend the history")
    .option("--checks", "also rehearse install, set-up and the project's checks in a throwaway checkout")
    .addOption(new Option("--clean-up").hideHelp())
    .action(
      action(async ({ fix, checks, cleanUp }) => {
        const location = locate(process.cwd());
        if (cleanUp) return { json: await endOrphans(location), text: "" };
        if (checks) await guardJobs(location);
        const diagnosis = await diagnose(location, { fix, checks: checks && watching() });
        return { json: diagnosis, text: describe(diagnosis), exitCode: diagnosis.healthy ? EXIT.ok : EXIT.refused };
      }),
    );
}
