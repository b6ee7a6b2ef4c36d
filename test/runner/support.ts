import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { createProject, writeFiles } from "../support/sandbox.ts";

/** A task's file. By default it is done once `<id>.txt` exists. */
export const taskFile = (id, { check = `test -f ${id}.txt`, accept = "", ...fields } = {}) =>
  [
    "---",
    ...Object.entries(fields).map(([key, value]) => `${key}: ${JSON.stringify(value)}`),
    `---\n# Make ${id}\n\n## Acceptance`,
    ...(accept ? [`- ${accept}`] : []),
    `- check: \`${check}\`\n`,
  ].join("\n");

export const addTasks = (project, tasks) =>
  project.write(
    Object.fromEntries(Object.entries(tasks).map(([id, task]) => [`.agentstate/tasks/${id}.md`, taskFile(id, task)])),
  );

/**
 * A project whose worker is a shell script. It sees the task as $T, how many sessions the task has had as $N, a
 * folder for signals as $OUT, and the person's checkout as $APP. `build` does the task well.
 */
export async function standIn(script, tasks, options = {}) {
  const project = await createProject({ init: ["--agent", "none"], ...options });
  const out = join(project.sandbox.root, "out");
  writeFiles(out, {
    sessions: "",
    "worker.sh": `T=$1 OUT='${out}' APP='${project.dir}'
echo "$T" >> "$OUT/sessions"; N=$(grep -cx "$T" "$OUT/sessions"); cat > "$OUT/prompt-$T-$N"
build() { echo "$T" > "$T.txt"; agentstate task done "$T"; }
await() { until [ -e "$OUT/$1" ]; do sleep 0.05; done; }
${script}`,
  });
  addTasks(project, tasks);
  const flags = ["--worker-command", `sh '${out}/worker.sh' {{task}}`, "--evaluator", "none"];
  const output = (name) => readFileSync(join(out, name), "utf8");
  return {
    ...project,
    out,
    output,
    start: (...args) => project.run("run", ...flags, ...args),
    sessions: () => output("sessions").split("\n").filter(Boolean),
    signal: (name) => writeFiles(out, { [name]: "" }),
    reached: (name) => until(() => existsSync(join(out, name))),
    statuses: () => statuses(project),
    subjects: async () => (await project.git("log", "--reverse", "--format=%s")).split("\n").slice(1),
  };
}

export const statuses = async (project) =>
  Object.fromEntries((await project.json("task", "list", "--all")).map(({ id, status }) => [id, status]));

export const until = (condition) => expect.poll(condition, { timeout: 100_000, interval: 50 }).toBeTruthy();

/** Shows the run's output where its exit code is not the one expected. */
export function expectExit(result, code) {
  expect(result.code, result.stdout + result.stderr).toBe(code);
  return result.stdout;
}

/** The command lines of the processes that were started in a sandbox and still live. */
export const processesIn = ({ home }) =>
  readdirSync("/proc").flatMap((pid) => {
    try {
      const isOurs = readFileSync(`/proc/${pid}/environ`, "utf8").includes(`HOME=${home}\0`);
      return isOurs ? readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ") : [];
    } catch {
      return [];
    }
  });
