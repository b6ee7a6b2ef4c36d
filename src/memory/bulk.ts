// Keeps subagents' findings and long tool results on disk, and out of the context window.
import { createReadStream, existsSync } from "node:fs";
import type { Happening, Reply } from "../agents/events.ts";
import { REPORT_TITLE } from "../records/artifact.ts";
import { readPrompt } from "../records/prompts.ts";
import { digestOutputOverKb } from "../records/settings/memory.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { redact } from "../system/redact.ts";
import { clip, oneLine, printable } from "../system/text.ts";
import { saveArtifact } from "./artifacts.ts";
import { storeOutput } from "./outputs.ts";

type Event<Type> = Extract<Happening, { type: Type }>;

export const guideSubagent = (state: State): Reply => ({ context: readPrompt(state, "subagent").trim() });

export async function keepReport(state: State, { agentType, lastWords }: Event<"subagent-stop">): Promise<undefined> {
  const report = redact(printable(lastWords));
  const firstLine = report.match(/[\p{L}\p{N}].*/u)?.[0];
  if (!firstLine) return;
  const title = clip(oneLine(`${REPORT_TITLE} (${agentType}): ${firstLine}`), 120);
  await saveArtifact(state, { content: Buffer.from(report), name: "report.md", title });
}

export async function digestResult(
  state: State,
  { call, output, outputFile }: Event<"tool-end">,
): Promise<Reply | undefined> {
  const limit = settingOrFallback(state, digestOutputOverKb) * 1000;
  const isCut = outputFile !== undefined && existsSync(outputFile);
  // The tool's own answers are already pages and digests.
  if (!limit || (!isCut && output.length <= limit) || /(?:^|[\s;&|(])agentstate\s/.test(call.detail ?? ""))
    return undefined;
  const store = storeOutput(state);
  for await (const chunk of isCut ? createReadStream(outputFile) : [Buffer.from(output)]) store.write(chunk);
  return { output: store.finish("The command succeeded").digest };
}
