import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Adapter } from "../agents/adapter.ts";
import { fillPrompt } from "../records/prompts.ts";
import { gist } from "../system/gist.ts";
import { shellQuote } from "../system/text.ts";
import { NOT_FOUND } from "./obstacles.ts";

export const COMMAND_WORKER = "command";

/** sysexits.h's "try again later". */
const EX_TEMPFAIL = 75;

/** Makes a shell command a client. It has no hooks, and only its exit code speaks. */
export const commandWorker = (template: string): Adapter => ({
  id: COMMAND_WORKER,
  name: template,
  program: "sh",
  readEvent: () => undefined,
  writeReply: () => "",
  contextUsage: () => undefined,
  install: { files: () => [] },
  headless: {
    command({ prompt, env }, scratch) {
      const file = join(scratch, "prompt.md");
      writeFileSync(file, prompt);
      const command = fillPrompt(template, {
        prompt: shellQuote(file),
        task: shellQuote(env?.AGENTSTATE_TASK ?? ""),
        seat: shellQuote(env?.AGENTSTATE_SEAT ?? ""),
      });
      return { args: ["-c", command], input: prompt };
    },
    result: ({ code, stdout, stderr }) => ({
      outcome: code === 0 ? "finished" : code === EX_TEMPFAIL ? "usage-limit" : "failed",
      text: gist(`${stdout}\n${stderr}\n${code === 0 ? "" : `It exited with ${code}.`}`),
      costUsd: 0,
      lacksProgram: code === NOT_FOUND,
      denials: [],
    }),
  },
});
