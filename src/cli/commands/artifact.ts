import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { artifactFromFile, listArtifacts, saveArtifact } from "../../memory/artifacts.ts";
import { execute } from "../../memory/exec.ts";
import { openedText, openRecord } from "../../memory/open.ts";
import type { PageOptions } from "../../memory/page.ts";
import { withState, withWrite } from "../action.ts";
import { isTerminal } from "../output.ts";

const showing = (command: Command): Command =>
  command
    .option("--grep <text>", "only the lines that hold this text or match this regular expression")
    .option("--lines <range>", "only these lines, as 40-80, or 40 for from there on")
    .action(
      withState(async (state, id: string, options: PageOptions) => {
        const opened = await openRecord(state, id, options);
        return { json: opened, text: openedText(opened) };
      }),
    );

export function register(program: Command): void {
  showing(program.command("show <id>").description("Open a search hit or a stored output, a page at a time"));

  program
    .command("exec")
    .description("Run a command, store its output and print a short digest; the exit code is the command's")
    .usage("-- <command...>")
    .argument("<command...>", "the program and its arguments, or one line for sh")
    .action(
      withWrite(async (state, words: string[]) => {
        const result = await execute(state, words);
        return { json: result, text: result.digest, exitCode: result.exitCode };
      }),
    );

  const artifact = program.command("artifact").description("Keep reports and other bulk out of the context window");

  artifact
    .command("save [file]")
    .description("Save a file or the standard input, and print its path and a summary")
    .option("--title <text>", "what it is (default: its first line or its name)")
    .option("--task <id>", "the task that it belongs to (default: the one in hand)")
    .action(
      withWrite(async (state, file: string | undefined, options: { title?: string; task?: string }) => {
        const piped = (): Buffer => (!file && isTerminal(0) ? Buffer.alloc(0) : readFileSync(0));
        const input = file && file !== "-" ? artifactFromFile(state, file) : { content: piped() };
        const saved = await saveArtifact(state, { ...input, ...options });
        return { json: saved, text: `${saved.file}\n${saved.summary}` };
      }),
    );

  artifact
    .command("list")
    .description("List the artifacts, the newest first")
    .action(
      withState((state) => {
        const artifacts = listArtifacts(state);
        return { json: artifacts, text: artifacts.map(({ summary }) => summary).join("\n") || "No artifacts yet." };
      }),
    );

  showing(artifact.command("show <id>").description("Show an artifact or a stored output, a page at a time"));
}
