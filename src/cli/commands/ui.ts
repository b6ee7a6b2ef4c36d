import { resolve } from "node:path";
import type { Command } from "commander";
import { usageError } from "../../system/errors.ts";
import { readIfPresent, replaceFile } from "../../system/files.ts";
import { serveDashboard } from "../../web/server.ts";
import { sharedPage } from "../../web/share.ts";
import { wholeNumber, withState } from "../action.ts";

export function register(program: Command): void {
  program
    .command("ui")
    .description("Serve a live dashboard on this machine, or save it as one file to share")
    .option("--port <number>", "the port on 127.0.0.1 (default: a free one)", wholeNumber)
    .option("--html <file>", "write a read-only HTML file, and serve nothing")
    .action(
      withState(async (state, { port = 0, html }: { port?: number; html?: string }) => {
        if (html !== undefined) {
          if (!/\.html?$/i.test(html)) throw usageError(`"${html}" is not an HTML file's name.`, "End it with .html.");
          const file = resolve(html);
          if (readIfPresent(file)?.includes('<script id="saved"') === false)
            throw usageError(`${html} exists, and is not a saved dashboard.`, "Give another name.");
          replaceFile(file, await sharedPage(state));
          return {
            json: { file },
            text: `Wrote ${html}. Anyone who has it can read the tasks, handoffs and verdicts, but no session, prompt or personal note.`,
          };
        }
        if (port > 65_535) throw usageError(`${port} is not a port.`, "Give a number up to 65535.");
        const url = await serveDashboard(state, port);
        return { json: { url }, text: `The dashboard is at ${url}\nKeep the address to yourself. Ctrl-C ends it.` };
      }),
    );
}
