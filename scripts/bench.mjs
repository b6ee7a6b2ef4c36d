// Usage: bench.mjs [--sizes 100,1000] [--only REGEX] [--rounds N] [--seed N] [--peers] [--cold] [--shared]
// A scenario in bench/scenarios/ is `{name, goal, call(project, round)}`, with an optional `setUp(project)`. Those of one
// `group` share a project, which has `files` source files.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { measure } from "./bench/measure.mjs";
import { installPeers, PEERS } from "./bench/peers.mjs";
import { createProject, makeTasks, seedTasks } from "./bench/seed.mjs";
import { runIsolated } from "./isolated.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const flag = { type: "boolean" };
const { values } = parseArgs({
  options: {
    sizes: text("100,1000,10000"),
    only: text(""),
    rounds: text("11"),
    seed: text("1"),
    peers: flag,
    cold: flag,
    shared: flag,
    offline: flag,
  },
});
const isWanted = (name) => new RegExp(values.only).test(name);

if (values.peers && !values.offline) {
  installPeers();
  process.exit(runIsolated(process.execPath, [...process.argv.slice(1), "--offline"]));
}
await import("./build.mjs");

const folder = new URL("bench/scenarios/", import.meta.url);
const modules = await Promise.all(readdirSync(folder).map((file) => import(new URL(file, folder))));
const wanted = modules.flatMap((module) => module.default).filter(({ name }) => isWanted(name));

/** Seeding a very large project takes minutes, so all can share one. The long history comes first, and the notes last. */
function inOneProject(all) {
  const place = ({ group }) => (group === "history" ? -1 : Number(group === "memory"));
  return all
    .filter(({ files = 20_000 }) => files === 20_000)
    .sort((a, b) => place(a) - place(b))
    .map((scenario) => ({ ...scenario, group: "shared", files: 20_000 }));
}
const scenarios = values.shared ? inOneProject(wanted) : wanted;

async function inProject(size, files, action) {
  const project = Object.assign(createProject(Number(values.seed), files), { size });
  try {
    await action(project);
  } finally {
    rmSync(project.root, { recursive: true, force: true });
  }
}

/** Deletes every cache of the tool's own. The system's cache of the disk stays. */
function chill({ root, dir }) {
  for (const cache of [join(root, ".cache"), join(dir, ".agentstate/.local/cache"), join(dir, ".git/agentstate/cache")])
    rmSync(cache, { recursive: true, force: true });
}

/** The fastest peer at each job. They take seconds a call, so they get three rounds, or one where it is a minute. */
async function measurePeers(size) {
  const fastest = new Map();
  for (const { spec, seed, calls } of PEERS) {
    await inProject(size, undefined, async (project) => {
      makeTasks(project, size);
      seed?.(project);
      for (const [job, call] of Object.entries(calls).filter(([job]) => isWanted(job))) {
        const rounds = size > 10_000 ? { rounds: 1, warmUp: 0 } : { rounds: 3, warmUp: 1 };
        const { ratio } = await measure(project, () => call(project), { ...rounds, memory: false });
        if (!(fastest.get(job)?.ratio < ratio)) fastest.set(job, { spec, ratio });
      }
    });
  }
  return fastest;
}

console.log("| Path | Records | ms | × node -e 0 | Goal | Peak MB | Fastest peer |\n|---|--:|--:|--:|--:|--:|---|");
for (const size of values.sizes.split(",").map(Number)) {
  const peers = values.peers ? await measurePeers(size) : new Map();
  for (const group of new Set(scenarios.map((scenario) => scenario.group))) {
    const members = scenarios.filter((scenario) => scenario.group === group);
    await inProject(size, members[0].files, async (project) => {
      seedTasks(project, size);
      for (const { name, goal = {}, setUp, call, ...options } of members) {
        await setUp?.(project);
        const nextCall = async (round) => {
          const next = await call(project, round);
          if (values.cold) chill(project);
          return next;
        };
        const { ms, ratio, peakMb } = await measure(project, nextCall, {
          rounds: Number(values.rounds),
          ...(values.cold && { warmUp: 0 }),
          ...options,
        });
        const verdict = goal[size] && !values.cold ? `${goal[size]}${ratio > goal[size] ? " missed" : ""}` : "";
        const peer = peers.get(name.split(",")[0]);
        const beside = peer ? `${peer.spec} ${peer.ratio.toFixed(1)}` : "";
        console.log(
          `| ${[name, size, ms.toFixed(0), ratio.toFixed(2), verdict, peakMb.toFixed(0), beside].join(" | ")} |`,
        );
      }
    });
  }
}
