import { errorMessage } from "../system/errors.ts";
import { gist } from "../system/gist.ts";
import { runShell } from "../system/process.ts";
import { redact } from "../system/redact.ts";
import { clip, printable } from "../system/text.ts";
import { notice, type Run } from "./context.ts";

const NOTIFY_MS = 30_000;
const MESSAGE_LIMIT = 8000;

/** The text goes in variables and on stdin, never into the command. A failure does not stop the run. */
export async function notify(run: Run, event: string, text: string): Promise<void> {
  if (!run.setup.notifyCommand) return;
  const message = clip(redact(printable(text)), MESSAGE_LIMIT);
  const failure = await runShell(run.setup.notifyCommand, {
    cwd: run.home.project.root,
    env: { AGENTSTATE_EVENT: event, AGENTSTATE_MESSAGE: message },
    input: `${message}\n`,
    timeoutMs: NOTIFY_MS,
  }).then(({ code, stderr }) => code !== 0 && (gist(stderr, 200) || `it exited with ${code}`), errorMessage);
  if (failure) notice(run, `The notify command failed: ${failure}`);
}
