// Usage: bench-dashboard.mjs [task counts]. Times each request of the dashboard, and writing the shared file.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { median, timed } from "./bench/measure.mjs";
import { cli, createProject, seedTasks } from "./bench/seed.mjs";

const ROUNDS = 7;
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1000, 10_000];

async function timeRequest(address, name, words) {
  const url = new URL(address);
  url.pathname = name;
  for (const word of words) url.searchParams.append("word", word);
  const start = performance.now();
  const response = await fetch(url, { headers: { connection: "close" } });
  const body = await response.text();
  if (!response.ok) throw new Error(`${name}: ${body}`);
  return performance.now() - start;
}

const table = {};
for (const size of sizes) {
  const project = createProject(1);
  const note = (name, ms) => {
    table[name] = { ...table[name], [`ms at ${size} tasks`]: Math.round(ms) };
  };
  seedTasks(project, size);
  const { id, title } = project.tasks.at(-1);
  const server = spawn(process.execPath, [cli, "--json", "ui"], { cwd: project.dir, env: project.env });
  try {
    const { url } = JSON.parse((await once(server.stdout, "data"))[0]);
    const plain = ["", "stamp", "status", "seats", "tasks", "trend", "timeline"].map((name) => [name]);
    for (const [name, ...words] of [...plain, ["task", id], ["record", id], ["search", title], ["diff", "HEAD~1"]]) {
      const times = [];
      for (let round = 0; round < ROUNDS; round++) times.push(await timeRequest(url, name, words));
      note(name || "the page", median(times));
    }
    note("ui --html", timed(project, project.command("ui", "--html", "../shared.html")).ms);
    note("node -e 0", timed(project, { argv: [process.execPath, "-e", "0"] }).ms);
  } finally {
    server.kill();
    rmSync(project.root, { recursive: true, force: true });
  }
}
console.table(table);
