import { Command } from "commander";
import { packageVersion } from "../system/package.ts";
import { emit } from "./output.ts";

interface CommandFile {
  names: string[];
  load: () => Promise<{ register(program: Command): void }>;
}

/** By heading, in the order of `--help`. Only the file that holds the command typed is loaded. */
const COMMANDS: Record<string, CommandFile[]> = {
  "Setting up": [
    { names: ["init", "uninstall"], load: () => import("./commands/setup.ts") },
    { names: ["doctor"], load: () => import("./commands/doctor.ts") },
    { names: ["config"], load: () => import("./commands/config.ts") },
    { names: ["plugin"], load: () => import("./commands/plugin.ts") },
    { names: ["completion", "__complete"], load: () => import("./commands/completion.ts") },
  ],
  "The work": [
    { names: ["status"], load: () => import("./commands/status.ts") },
    { names: ["task"], load: () => import("./commands/task.ts") },
    { names: ["next", "progress", "decide", "decisions"], load: () => import("./commands/progress.ts") },
    { names: ["rule"], load: () => import("./commands/rule.ts") },
    { names: ["evaluate"], load: () => import("./commands/evaluate.ts") },
    { names: ["review"], load: () => import("./commands/review.ts") },
  ],
  Sessions: [
    { names: ["brief", "handoff", "checkpoint"], load: () => import("./commands/continuity.ts") },
    { names: ["context", "statusline"], load: () => import("./commands/context.ts") },
    { names: ["refresh"], load: () => import("./commands/refresh.ts") },
  ],
  "Running unattended": [
    { names: ["plan"], load: () => import("./commands/plan.ts") },
    { names: ["run"], load: () => import("./commands/run.ts") },
    { names: ["steer", "stop", "answer"], load: () => import("./commands/operator.ts") },
  ],
  Memory: [
    { names: ["note"], load: () => import("./commands/note.ts") },
    { names: ["search"], load: () => import("./commands/search.ts") },
    { names: ["show", "exec", "artifact"], load: () => import("./commands/artifact.ts") },
    { names: ["reflect"], load: () => import("./commands/reflect.ts") },
    { names: ["mcp"], load: () => import("./commands/mcp.ts") },
  ],
  "Several agents and machines": [
    { names: ["seats", "send", "messages"], load: () => import("./commands/team.ts") },
    { names: ["sync"], load: () => import("./commands/sync.ts") },
  ],
  "Looking back": [
    { names: ["log", "diff", "undo", "restore", "why", "digest"], load: () => import("./commands/history.ts") },
    { names: ["snapshot"], load: () => import("./commands/snapshot.ts") },
    { names: ["ui"], load: () => import("./commands/ui.ts") },
    { names: ["import", "export"], load: () => import("./commands/import.ts") },
  ],
};

const EXAMPLES = `Examples:
  agentstate init
  agentstate task add "Reject expired tokens" --check "npm test"
  agentstate status
  agentstate evaluate
`;

const isOperand = (word: string, index: number, args: string[]): boolean =>
  !word.startsWith("-") && args[index - 1] !== "--seat";

/** Options after the program that `exec` runs are that program's, even those that are agentstate's too. */
export function withExecDelimited(args: string[]): string[] {
  const [name = -1, program] = args.flatMap((word, index) => (isOperand(word, index, args) ? index : []));
  if (args[name] !== "exec" || program === undefined || args.slice(0, program).includes("--")) return args;
  return args.toSpliced(program, 0, "--");
}

/** The command line for `args`; with no known command among them, all of it. */
export async function buildProgram(args: string[] = []): Promise<Command> {
  const program = new Command("agentstate")
    .description("Lets coding agents work for days without losing their place.")
    .option("--json", "print one JSON value")
    .option("--seat <name>", "act as this seat (default: $AGENTSTATE_SEAT, or the worktree's name)")
    .option("--no-color", "print no colour")
    .option("-V, --version", "print the version")
    .addHelpText("before", EXAMPLES)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ writeOut: (text) => emit(1, text), writeErr: (text) => emit(2, text), outputError: () => {} })
    .exitOverride();
  program.on("option:version", () => {
    emit(1, `${packageVersion()}\n`);
    process.exit();
  });
  const name = args.find(isOperand);
  const files = Object.entries(COMMANDS).flatMap(([heading, under]) => under.map((file) => ({ ...file, heading })));
  const wanted = files.filter(({ names }) => names.includes(name ?? ""));
  for (const { heading, load } of wanted.length > 0 ? wanted : files)
    (await load()).register(program.commandsGroup(`${heading}:`));
  return program;
}
