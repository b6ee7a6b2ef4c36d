// Usage: bench.mjs [--sizes 100,1000] [--only REGEX] [--rounds N] [--seed N]
// A scenario in bench/scenarios/ is `{name, goal, call(project, round)}`, with an optional `setUp(project)`, and with
// `files` where it needs a project of its own with that many source files.
import { readdirSync, rmSync } from "node:fs";
import { parseArgs } from "node:util";
import { measure } from "./bench/measure.mjs";
import { createProject, seedTasks } from "./bench/seed.mjs";

const option = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({
  options: { sizes: option("100,1000,10000"), only: option(""), rounds: option("11"), seed: option("1") },
});
await import("./build.mjs");

const folder = new URL("bench/scenarios/", import.meta.url);
const modules = await Promise.all(readdirSync(folder).map((file) => import(new URL(file, folder))));
const scenarios = modules.flatMap((module) => module.default).filter(({ name }) => new RegExp(values.only).test(name));

console.log("| Path | Records | ms | × node -e 0 | Goal | Peak MB |\n|---|--:|--:|--:|--:|--:|");
for (const size of values.sizes.split(",").map(Number)) {
  for (const files of new Set(scenarios.map((scenario) => scenario.files))) {
    const project = Object.assign(createProject(Number(values.seed), files), { size });
    try {
      seedTasks(project, size);
      for (const { name, goal = {}, setUp, call } of scenarios.filter((scenario) => scenario.files === files)) {
        await setUp?.(project);
        const { ms, ratio, peakMb } = await measure(project, (round) => call(project, round), Number(values.rounds));
        const verdict = goal[size] ? `${goal[size]}${ratio > goal[size] ? " missed" : ""}` : "";
        console.log(
          `| ${name} | ${size} | ${ms.toFixed(0)} | ${ratio.toFixed(2)} | ${verdict} | ${peakMb.toFixed(0)} |`,
        );
      }
    } finally {
      rmSync(project.root, { recursive: true, force: true });
    }
  }
}
