// Usage: soak.mjs [SESSIONS | seats]. Measures the runner with a stand-in worker: a long run, or 4 seats against one.
const [what = "1000"] = process.argv.slice(2);
if (!/^(?:seats|[1-9]\d+)$/.test(what)) throw new Error("Give 10 or more sessions, or `seats`.");
process.env.AGENTSTATE_SOAK = what;
process.argv.splice(2, Number.POSITIVE_INFINITY, "slow", "test/runner/soak.slow.test.ts", "--reporter=verbose");
await import("./test.mjs");
