// Version 0.1.0 graded by `install: []` but left it out of the frozen rules, where it would now look like a change.
import { frozenRecords } from "../records/frozen.ts";
import { FINGERPRINT_PREFIX, freezeRules, rulesInForce, statedRules } from "../records/grading-rules.ts";
import { orReport } from "../records/read.ts";
import { installCommands } from "../records/settings/project.ts";
import type { State } from "../records/state.ts";
import { write } from "../records/write.ts";

function lacksEmptyInstall(state: State): boolean {
  const record = frozenRecords(state, undefined).at(-1);
  if (!record || record.fingerprint?.startsWith(FINGERPRINT_PREFIX)) return false;
  const stated = statedRules(state).values[installCommands.key];
  return Array.isArray(stated) && stated.length === 0 && !(installCommands.key in rulesInForce(state).values);
}

export async function freezeEmptyInstall(state: State): Promise<void> {
  if (!orReport(state, () => lacksEmptyInstall(state))) return;
  await write(state, "config", (tx) => {
    tx.subject = "Keep the empty `install` in the frozen rules";
    const rules = rulesInForce(tx);
    freezeRules(tx, { ...rules, values: { ...rules.values, [installCommands.key]: [] } });
  });
}
