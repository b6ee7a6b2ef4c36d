import { resolve } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { type EvaluateOptions, evaluate } from "../../grading/evaluate.ts";
import { junitXml } from "../../grading/junit.ts";
import { guardJobs } from "../../store/jobs.ts";
import { EXIT } from "../../system/errors.ts";
import { replaceFile } from "../../system/files.ts";
import { dollars, withWrite } from "../action.ts";
import { evaluationText } from "../verdict-text.ts";
import { watching } from "../watching.ts";

const EXIT_CODES = { pass: EXIT.ok, nothing: EXIT.ok, fail: EXIT.refused, ungraded: EXIT.notGraded };

const HELP = `
With no ids, it grades every task that is done and not verified, and checks stale ones again. With no such task, it
grades all that changed since the last evaluation. It exits 0 for a pass, 1 for a failure, 3 where it could not grade.`;

const THOROUGH_MINUTES = 10;

type Flags = EvaluateOptions & { junit?: string; thorough?: boolean };

function minutes(value: string): number {
  const amount = Number(value);
  if (!(amount > 0 && amount <= 1440)) throw new InvalidArgumentError("It must be a number of minutes, up to 1440.");
  return amount;
}

export function register(program: Command): void {
  program
    .command("evaluate [ids...]")
    .description("Grade finished work in a throwaway checkout, from a fresh context")
    .option("--all", "check verified tasks again too")
    .option("--evaluator <name>", "the client that judges prose criteria, or `none`")
    .addOption(
      new Option("--evaluator-command <command>", "judge with a program: prompt on stdin, JSON on stdout").conflicts(
        "evaluator",
      ),
    )
    .option("--max-usd <dollars>", "the most to spend (default: the setting evaluator-max-usd)", dollars)
    .option("--thorough", "also undo each hunk of the work in turn, and list those that no check notices")
    .addOption(
      new Option("--thorough-minutes <minutes>", `the time limit for that (default: ${THOROUGH_MINUTES})`)
        .argParser(minutes)
        .implies({ thorough: true }),
    )
    .option("--junit <file>", "also write the result as JUnit XML")
    .addHelpText("after", HELP)
    .action(
      withWrite(async (state, ids: string[], { junit, thorough, ...options }: Flags) => {
        await guardJobs(state);
        const thoroughMinutes = thorough ? (options.thoroughMinutes ?? THOROUGH_MINUTES) : undefined;
        const result = await evaluate(state, { ...options, ...watching(), ids, thoroughMinutes });
        if (junit) replaceFile(resolve(junit), junitXml(result.verdicts));
        return { json: result, text: () => evaluationText(result), exitCode: EXIT_CODES[result.result] };
      }),
    );
}
