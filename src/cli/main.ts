import { CommanderError } from "commander";
import { asUserError, EXIT, usageError } from "../system/errors.ts";
import { printError } from "./output.ts";
import { buildProgram, withExecDelimited } from "./program.ts";

const args = withExecDelimited(process.argv.slice(2));

function fail(error: unknown): void {
  if (error instanceof CommanderError && error.code.startsWith("commander.help")) {
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    return;
  }
  const failure =
    error instanceof CommanderError
      ? usageError(error.message.replace(/^error: /, ""), "Add --help to see how the command is used.")
      : asUserError(error);
  printError(failure, args.includes("--json"));
  if (process.env.AGENTSTATE_DEBUG) console.error(error);
  process.exitCode = failure.exitCode;
}

buildProgram(args)
  .then((program) => program.parseAsync(args.length > 0 ? args : ["--help"], { from: "user" }))
  .catch(fail);
