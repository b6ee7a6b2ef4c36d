// Usage: check-samples.mjs FOLDER
// Imports every file that FOLDER/SOURCES.tsv lists, twice, and compares the result with the counts given there.
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { createProject } from "./bench/seed.mjs";

const folder = process.argv[2] && resolve(process.argv[2]);
if (!folder) throw new Error("Usage: npm run check:samples -- FOLDER");
await import("./build.mjs");

const [header, ...rows] = readFileSync(resolve(folder, "SOURCES.tsv"), "utf8")
  .split(/\r?\n/)
  .filter(Boolean)
  .map((line) => line.split("\t"));

function outcome(project, file) {
  const [program, ...args] = project.command("import", file).argv;
  if (spawnSync(program, args, { cwd: project.dir, env: project.env }).status === 1) return "refused";
  const json = (...words) => JSON.parse(project.run("--json", ...words));
  const again = json("import", file);
  if (again.tasks + again.notes > 0) return "added more when repeated";
  const tasks = json("task", "list", "--all");
  if (tasks.length === 0) return `${json("note", "list").length} note`;
  const done = tasks.filter(({ status }) => status === "done");
  return `${tasks.length} tasks, ${done.length} done, ${tasks.flatMap(({ after }) => after).length} links`;
}

function expectation(sample) {
  if (sample.file.startsWith("claude-settings/")) return "refused";
  if (!sample.tasks_incl_subtasks) return "1 note";
  return `${sample.tasks_incl_subtasks} tasks, ${sample.done} done, ${sample.dep_edges - sample.dangling_edges} links`;
}

for (const row of rows) {
  const sample = Object.fromEntries(header.map((name, column) => [name, row[column]]));
  const project = createProject(1, 1);
  try {
    const [got, wanted] = [outcome(project, resolve(folder, sample.file)), expectation(sample)];
    console.log(got === wanted ? `ok    ${sample.file}: ${got}` : `WRONG ${sample.file}: ${got}, not ${wanted}`);
    if (got !== wanted) process.exitCode = 1;
  } finally {
    rmSync(project.root, { recursive: true, force: true });
  }
}
