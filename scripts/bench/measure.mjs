import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const FLOOR = { argv: [process.execPath, "-e", "0"] };

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Runs `{argv, input, env, okCodes}` in a project and returns its wall time in milliseconds, and its output. */
export function timed({ dir, env: baseEnv }, { argv, input, env, okCodes = [0] }) {
  const start = process.hrtime.bigint();
  const result = spawnSync(argv[0], argv.slice(1), {
    cwd: dir,
    env: { ...baseEnv, ...env },
    input,
    maxBuffer: 2 ** 30,
  });
  const ms = Number(process.hrtime.bigint() - start) / 1e6;
  if (!okCodes.includes(result.status))
    throw new Error(`${argv.join(" ")} exited ${result.status}\n${result.stderr}${result.stdout}`);
  return { ms, stdout: result.stdout.toString() };
}

/** The largest resident size, in MB, of the Node processes that a call starts. */
function peakMemory(project, call) {
  const [probe, log] = ["peak.cjs", "peak.log"].map((name) => join(project.root, name));
  writeFileSync(log, "");
  writeFileSync(
    probe,
    `process.on("exit", () => require("fs").appendFileSync(${JSON.stringify(log)}, process.resourceUsage().maxRSS + "\\n"));`,
  );
  timed(project, { ...call, env: { ...call.env, NODE_OPTIONS: `--require ${JSON.stringify(probe)}` } });
  return Math.max(...readFileSync(log, "utf8").split("\n").map(Number)) / 1024;
}

/** A call this long gains nothing from V8's code cache, and three rounds of it are enough. */
const LONG_MS = 1000;

/**
 * `nextCall(round)` prepares a round, untimed, and returns its call. Every round also times `node -e 0`. The first
 * rounds are not counted, since they fill the code cache.
 */
export async function measure(project, nextCall, { rounds, warmUp = 5, memory = true }) {
  const samples = [];
  let round = 0;
  for (let isLong = false; samples.length < (isLong ? Math.min(3, rounds) : rounds); round++) {
    const call = await nextCall(round);
    const floor = median([0, 1, 2].slice(0, isLong ? 3 : 1).map(() => timed(project, FLOOR).ms));
    const { ms } = timed(project, call);
    if (round >= warmUp || isLong) samples.push({ ms, ratio: ms / floor });
    isLong = ms > LONG_MS;
  }
  const peakMb = memory && peakMemory(project, await nextCall(round));
  return { ms: median(samples.map(({ ms }) => ms)), ratio: median(samples.map(({ ratio }) => ratio)), peakMb };
}
