import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import type { Adapter } from "../agents/adapter.ts";
import type { AgentEvent } from "../agents/events.ts";
import { liveRuns } from "../records/run.ts";
import { evaluateOnEnd } from "../records/settings/evaluate.ts";
import { readSetting } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { executable } from "../system/package.ts";
import { startDetached } from "../system/process.ts";

/** A client gives its last hook only seconds, so the evaluation goes on without it. */
export async function evaluateAtEnd({
  state,
  adapter,
  event,
}: {
  state: State;
  adapter: Adapter;
  event: AgentEvent;
}): Promise<undefined> {
  if (event.type !== "end" || event.subagent) return;
  if (!readSetting(state, evaluateOnEnd)) return;
  // A run evaluates its own sessions.
  if (liveRuns(state).length > 0) return;
  const log = openSync(join(state.history, "evaluate-on-end.log"), "w");
  // The client will be gone by the time the evaluation could ask it.
  const env = { AGENTSTATE_WITHHELD_LOGIN: adapter.headless?.withholdsLogin?.() ? adapter.id : undefined };
  startDetached(process.execPath, [executable, "evaluate"], log, { cwd: state.project.root, env });
  closeSync(log);
}
