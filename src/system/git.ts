import { UserError } from "./errors.ts";
import { type RunOptions, type RunResult, run } from "./process.ts";

/** Runs git and returns whatever it did. Optional locks are off, so that a killed read never blocks the user's git. */
export const tryGit = (args: string[], options: RunOptions = {}): Promise<RunResult> =>
  run("git", args, {
    ...options,
    env: { GIT_OPTIONAL_LOCKS: "0", GIT_TERMINAL_PROMPT: "0", LC_ALL: "C", AGENTSTATE: "off", ...options.env },
  });

/** Git's output as bytes, or an error in git's own words. */
export async function gitBytes(args: string[], options?: RunOptions): Promise<Buffer> {
  const { code, stdout, stderr } = await tryGit(args, options);
  if (code === 0) return stdout;
  throw gitFailure(args, stderr);
}

/** For a question that git answers with exit code 1, or silently, when it finds nothing. Its failure is no such answer. */
export async function askGit(args: string[], options?: RunOptions): Promise<string> {
  const { code, stdout, stderr } = await tryGit(args, options);
  if (code > 128 || (code > 1 && stderr)) throw gitFailure(args, stderr);
  return stdout.toString().replace(/\n$/, "");
}

function gitFailure(args: string[], stderr: string): UserError {
  const verb = args.find((word, index) => !word.startsWith("-") && args[index - 1] !== "-c");
  return new UserError("git", `git ${verb} failed: ${stderr.trim()}`, "Run `agentstate doctor` to check the set-up.");
}

/** Git's output without its final line break. */
export const git = async (args: string[], options?: RunOptions): Promise<string> =>
  (await gitBytes(args, options)).toString().replace(/\n$/, "");

/** Splits the output of a command run with `-z`. */
export const nulSeparated = (output: string): string[] => output.split("\0").filter(Boolean);

const HOOK_EVENTS = [
  "reference-transaction",
  "post-index-change",
  "post-checkout",
  "post-merge",
  "pre-push",
  "pre-auto-gc",
];

/** Arguments that keep the user's hooks, in folders and in config, out of the tool's own git commands. */
export const WITHOUT_HOOKS: string[] = [
  "core.hooksPath=/dev/null",
  ...HOOK_EVENTS.map((event) => `hook.${event}.enabled=false`),
].flatMap((setting) => ["-c", setting]);
