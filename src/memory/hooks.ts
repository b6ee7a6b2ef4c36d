// What memory does at each event. After a tool call it loads nothing more unless it has something to say.
import type { AgentEvent, Reply } from "../agents/events.ts";
import type { State } from "../records/state.ts";
import { digestResult, guideSubagent, keepReport } from "./bulk.ts";
import { notedIds } from "./noted-files.ts";
import { insideProject } from "./project-files.ts";
import { type Occasion, recall } from "./recall.ts";
import { recalledIds } from "./recalled.ts";

interface Call {
  state: State;
  event: AgentEvent;
}

/** The least that the setting `digest-output-over-kb` takes, so that small results cost no look at the settings. */
const SMALL_OUTPUT = 4000;

const recalling = async (state: State, occasion: Occasion): Promise<Reply> => ({
  context: await recall(state, occasion),
});

export function recallIfRelevant({ state, event }: Call): Promise<Reply> | undefined {
  if (event.deaf) return undefined;
  const { subagent } = event;
  if (event.type === "prompt" && event.byPerson) return recalling(state, { prompt: event.text, subagent });
  if (event.type !== "tool-end" || !event.call.files) return undefined;
  const files = event.call.files.flatMap((file) => insideProject(state, file, event.cwd) ?? []);
  const ids = notedIds(state, files);
  if (ids?.length === 0) return undefined;
  const seen = recalledIds(state, subagent);
  return ids?.every((id) => seen.has(id)) ? undefined : recalling(state, { files, subagent });
}

export function keepBulkOut({ state, event }: Call): Promise<Reply | undefined> | Reply | undefined {
  if (event.type === "subagent-start") return guideSubagent(state);
  if (event.type === "subagent-stop") return keepReport(state, event);
  if (event.type !== "tool-end" || !event.replaceable || event.output.length < SMALL_OUTPUT) return undefined;
  return digestResult(state, event);
}
