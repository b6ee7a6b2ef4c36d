// How many planted facts reach the next session, for each way that one can end: with agentstate, with Claude Code alone,
// and with context-mode where that installs. The scenario is test/continuity/benchmark.slow.test.ts.
import { CONTEXT_MODE, installContextMode } from "./clients.mjs";

try {
  process.env.CONTEXT_MODE_FOLDER = installContextMode();
} catch (error) {
  console.error(`${CONTEXT_MODE} did not install, and is left out: ${error.message}`);
}
process.env.COMPARE_CONTINUITY = "1";
process.argv.splice(2, 0, "slow", "test/continuity/benchmark.slow.test.ts");
await import("./test.mjs");
