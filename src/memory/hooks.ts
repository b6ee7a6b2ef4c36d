// What memory does at each event. After a tool call it loads nothing more unless it has something to say.
import type { AgentEvent, Reply } from "../agents/events.ts";
import type { State } from "../records/state.ts";
import { notedIds } from "./noted-files.ts";
import { insideProject } from "./project-files.ts";
import { recalledIds } from "./recalled.ts";

interface Call {
  state: State;
  event: AgentEvent;
}

/** The least that the setting `digest-output-over-kb` takes, so that small results cost no look at the settings. */
const SMALL_OUTPUT = 4000;

async function recall(state: State, occasion: import("./recall.ts").Occasion): Promise<Reply> {
  return { context: await (await import("./recall.ts")).recall(state, occasion) };
}

export function recallIfRelevant({ state, event }: Call): Promise<Reply> | undefined {
  if (event.deaf) return undefined;
  const { subagent } = event;
  if (event.type === "prompt" && event.byPerson) return recall(state, { prompt: event.text, subagent });
  if (event.type !== "tool-end" || !event.call.files) return undefined;
  const files = event.call.files.flatMap((file) => insideProject(state, file, event.cwd) ?? []);
  const ids = notedIds(state, files);
  if (ids?.length === 0) return undefined;
  const seen = recalledIds(state, subagent);
  return ids?.every((id) => seen.has(id)) ? undefined : recall(state, { files, subagent });
}

export function keepBulkOut({ state, event }: Call): Promise<Reply | undefined> | undefined {
  const load = (): Promise<typeof import("./bulk.ts")> => import("./bulk.ts");
  if (event.type === "subagent-start") return load().then((bulk) => bulk.guideSubagent(state));
  if (event.type === "subagent-stop") return load().then((bulk) => bulk.keepReport(state, event));
  if (event.type !== "tool-end" || !event.replaceable || event.output.length < SMALL_OUTPUT) return undefined;
  return load().then((bulk) => bulk.digestResult(state, event));
}
