// Many seats on several clones work through one list of tasks, with a stand-in agent that only waits.
// Usage: soak-team.mjs [--seats 32] [--clones 4] [--tasks 500] [--work-ms 200] [--minutes 30] [--control]
// One clone uses no remote. After `--minutes` no more tasks are taken, and the run fails with its figures so far.
// `--control` takes tasks with `task start`, which asks no remote, to show that a double hold is seen.
import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { availableParallelism, loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs, promisify } from "node:util";
import { cli, createProject } from "./bench/seed.mjs";

const defaults = { seats: "32", clones: "4", tasks: "500", "work-ms": "200", minutes: "30" };
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]),
);
const { control, ...typed } = parseArgs({ options: { ...options, control: { type: "boolean" } } }).values;
const sizes = Object.fromEntries(Object.keys(defaults).map((name) => [name, Number(typed[name])]));
if (!Object.values(sizes).every((size) => Number.isInteger(size) && size > 0))
  throw new Error("Sizes are whole numbers above 0.");

const clones = Array.from({ length: sizes.clones }, (_, index) => createProject(index, 1));
const shared = clones.length > 1 ? clones : [];
process.on("exit", () => {
  for (const { root } of clones) rmSync(root, { recursive: true, force: true, maxRetries: 5 });
});

async function agentstate({ dir, env }, ...args) {
  const { stdout } = await promisify(execFile)(process.execPath, [cli, "--json", ...args], { cwd: dir, env });
  return JSON.parse(stdout);
}

const [first] = clones;
const remote = join(first.root, "state.git");
first.git("init", "-q", "--bare", remote);
// A server packs in the background. Here that would happen inside a seat's push.
first.git("-C", remote, "config", "receive.autogc", "false");
for (let task = 0; task < sizes.tasks; task++)
  first.write(`.agentstate/tasks/job-${task}.md`, `# Job ${task}\n\n## Acceptance\n- check: test -f part-${task}\n`);
await agentstate(first, "status");
for (const clone of shared) await agentstate(clone, "sync", "--remote", remote);

/** By task, how many times a seat was told that it holds it. No lease lapses here, so that must be once. */
const holds = new Map();
const started = performance.now();
const elapsed = () => (performance.now() - started) / 1000;
let failedSeats = 0;

async function work(index) {
  const clone = clones[index % clones.length];
  // Seats on different clones have the same names, as the runner's workers do.
  const asSeat = (...args) =>
    agentstate(clone, "--seat", `worker-${Math.floor(index / clones.length)}`, "task", ...args);
  const startFirstReady = async () => {
    const [task] = await asSeat("ready");
    return task && asSeat("start", task.id).catch(startFirstReady);
  };
  while (elapsed() < sizes.minutes * 60) {
    const task = await (control ? startFirstReady() : asSeat("take"));
    if (!task) return;
    holds.set(task.id, (holds.get(task.id) ?? 0) + 1);
    if (holds.size % 50 === 0) console.error(`${holds.size} taken after ${Math.round(elapsed())} s`);
    await sleep(sizes["work-ms"]);
    await asSeat("done", task.id);
  }
}
await Promise.all(
  Array.from({ length: sizes.seats }, (_, index) =>
    work(index).catch((error) => {
      failedSeats++;
      console.error(`Seat ${index} failed: ${error.stdout || error.message}`);
    }),
  ),
);
const seconds = elapsed();

for (const clone of [...shared, ...shared]) await agentstate(clone, "sync");
const done = (await agentstate(first, "task", "list", "--all")).filter(({ status }) => status === "done").length;
const result = {
  ...sizes,
  done,
  heldTwice: [...holds.values()].filter((count) => count > 1).length,
  failedSeats,
  distinctTrees: new Set(clones.map((clone) => clone.git("-C", ".agentstate", "rev-parse", "HEAD^{tree}"))).size,
  conflicts: (await agentstate(first, "review")).filter(({ topic }) => topic === "conflict").length,
  seconds: Math.round(seconds),
  tasksPerMinute: Math.round((60 * done) / seconds),
  cores: availableParallelism(),
  loadAverage: loadavg().map((load) => Number(load.toFixed(1))),
};
console.log(JSON.stringify(result));
const faults = result.heldTwice + failedSeats + result.conflicts;
process.exitCode = done === sizes.tasks && faults === 0 && result.distinctTrees === 1 ? 0 : 1;
