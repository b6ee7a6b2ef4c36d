import { screened } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { git } from "../system/git.ts";
import { redact } from "../system/redact.ts";

/** A commit of the project. */
export interface CodeCommit {
  commit: string;
  time: string;
  author: string;
  subject: string;
  /** From its own `Task:` trailer, which the runner writes. */
  task?: string;
}

const FORMAT = "--format=%H%n%ct%n%an%n%s%n%(trailers:key=Task,valueonly)";

/** The newest first, and none before the first commit. `args` are those of `git log`. */
export async function codeCommits(state: State, args: string[]): Promise<CodeCommit[]> {
  const options = ["-z", "--no-show-signature", "--ignore-missing", FORMAT];
  const log = await git(["log", ...options, ...args], { cwd: state.project.root });
  return log
    .split("\0")
    .filter(Boolean)
    .map((text) => {
      const [commit = "", seconds, author = "", subject = "", task] = text.split("\n");
      const time = new Date(Number(seconds) * 1000).toISOString();
      return { commit, time, author, subject: screened(state, redact(subject)), task: task || undefined };
    });
}
