// Many seats on several clones work through one list of tasks, with a stand-in agent that only waits.
// Usage: soak-team.mjs [--seats 32] [--clones 4] [--tasks 500] [--work-ms 200]. One clone uses no remote.
import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { availableParallelism, loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs, promisify } from "node:util";
import { cli, createProject } from "./bench/seed.mjs";

const defaults = { seats: "32", clones: "4", tasks: "500", "work-ms": "200" };
const options = Object.fromEntries(
  Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]),
);
const sizes = Object.fromEntries(
  Object.entries(parseArgs({ options }).values).map(([name, value]) => [name, Number(value)]),
);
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
for (let task = 0; task < sizes.tasks; task++) first.write(`.agentstate/tasks/job-${task}.md`, `# Job ${task}\n`);
await agentstate(first, "status");
for (const clone of shared) await agentstate(clone, "sync", "--remote", remote);

/** By task, every seat that was told that it holds it. No lease lapses here, so there must be one. */
const holders = new Map();
const started = performance.now();

async function work(index) {
  const clone = clones[index % clones.length];
  // Seats on different clones have the same names, as the runner's workers do.
  const asSeat = (...args) =>
    agentstate(clone, "--seat", `worker-${Math.floor(index / clones.length)}`, "task", ...args);
  for (let task = await asSeat("take"); task; task = await asSeat("take")) {
    holders.set(task.id, [...(holders.get(task.id) ?? []), index]);
    if (holders.size % 50 === 0)
      console.error(`${holders.size} taken after ${Math.round((performance.now() - started) / 1000)} s`);
    await sleep(sizes["work-ms"]);
    await asSeat("done", task.id);
  }
}
await Promise.all(Array.from({ length: sizes.seats }, (_, index) => work(index)));
const seconds = (performance.now() - started) / 1000;

for (const clone of [...shared, ...shared]) await agentstate(clone, "sync");
const result = {
  ...sizes,
  done: (await agentstate(first, "task", "list", "--all")).filter(({ status }) => status === "done").length,
  heldTwice: [...holders.values()].filter((seats) => seats.length > 1).length,
  distinctTrees: new Set(clones.map((clone) => clone.git("-C", ".agentstate", "rev-parse", "HEAD^{tree}"))).size,
  conflicts: (await agentstate(first, "review")).filter(({ topic }) => topic === "conflict").length,
  seconds: Math.round(seconds),
  tasksPerMinute: Math.round((60 * sizes.tasks) / seconds),
  cores: availableParallelism(),
  loadAverage: loadavg().map((load) => Number(load.toFixed(1))),
};
console.log(JSON.stringify(result));
process.exitCode =
  result.done === sizes.tasks && result.heldTwice + result.conflicts === 0 && result.distinctTrees === 1 ? 0 : 1;
