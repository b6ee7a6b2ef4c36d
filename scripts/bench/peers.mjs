// The peers' public builds, given the same tasks. Each row names the paths of agentstate that do the same job.
import { join } from "node:path";
import { CONTEXT_MODE, installContextMode, installPackage, packageFolder } from "../clients.mjs";
import { timed } from "./measure.mjs";

const BACKLOG = "backlog.md@1.52.0";
const TASK_MASTER = "task-master-ai@0.43.1";

export function installPeers() {
  installPackage(BACKLOG);
  installPackage(TASK_MASTER);
  installContextMode();
}

const program =
  (spec, name, env) =>
  (...args) => ({ argv: [join(packageFolder(spec), "node_modules/.bin", name), ...args], env });
const backlog = program(BACKLOG, "backlog");
const taskMaster = program(TASK_MASTER, "task-master", { TASKMASTER_SKIP_AUTO_UPDATE: "1" });

function numbered({ tasks }) {
  const numbers = new Map(tasks.map(({ id }, index) => [id, index + 1]));
  return tasks.map((task) => ({ ...task, id: numbers.get(task.id), after: task.after.map((id) => numbers.get(id)) }));
}

function seedBacklog(project) {
  timed(project, backlog("init", "bench", "--defaults", "--integration-mode", "none"));
  timed(project, backlog("config", "set", "remoteOperations", "false"));
  for (const { id, title, body, done, after } of numbered(project)) {
    const fields = [
      `id: TASK-${id}`,
      `title: ${title}`,
      `status: ${done ? "Done" : "To Do"}`,
      "created_date: '2026-01-01 10:00'",
      `dependencies: [${after.map((other) => `TASK-${other}`)}]`,
    ];
    const description = `<!-- SECTION:DESCRIPTION:BEGIN -->\n${body}\n<!-- SECTION:DESCRIPTION:END -->`;
    project.write(
      `backlog/tasks/task-${id} - ${title.replaceAll(" ", "-")}.md`,
      `---\n${fields.join("\n")}\n---\n\n## Description\n\n${description}\n`,
    );
  }
}

function seedTaskMaster(project) {
  const tasks = numbered(project).map(({ id, title, body, done, after }) => ({
    id,
    title,
    description: body,
    status: done ? "done" : "pending",
    priority: "medium",
    dependencies: after,
    subtasks: [],
  }));
  project.write(".taskmaster/config.json", JSON.stringify({ global: { anonymousTelemetry: false } }));
  project.write(".taskmaster/tasks/tasks.json", JSON.stringify({ master: { tasks, metadata: {} } }));
}

const contextModeHook = (script, fields) => (project) => ({
  argv: [process.execPath, join(packageFolder(CONTEXT_MODE), "node_modules/context-mode/hooks", script)],
  input: JSON.stringify({ session_id: "bench", cwd: project.dir, ...fields }),
  env: { CLAUDE_PROJECT_DIR: project.dir },
});

const anyNumber = ({ random, size }) => String(1 + Math.floor(random.next() * size));

export const PEERS = [
  {
    spec: BACKLOG,
    seed: seedBacklog,
    calls: {
      "task ready": () => backlog("task", "list", "--ready", "--plain"),
      "task show": (project) => backlog("task", "view", anyNumber(project), "--plain"),
      status: () => backlog("overview"),
      "task add": ({ random }) => backlog("task", "create", random.words(5)),
      "task done": (project) => backlog("task", "edit", anyNumber(project), "-s", "Done"),
      search: ({ random }) => backlog("search", random.words(2), "--plain"),
    },
  },
  {
    spec: TASK_MASTER,
    seed: seedTaskMaster,
    calls: {
      "task ready": () => taskMaster("list", "--ready"),
      "task show": (project) => taskMaster("show", anyNumber(project)),
      "task add": ({ random }) => taskMaster("add-task", "--title", random.words(5), "--description", random.words(5)),
      "task done": (project) => taskMaster("set-status", anyNumber(project), "done"),
    },
  },
  {
    // It has no tasks, so it is measured with an empty store at every size.
    spec: CONTEXT_MODE,
    calls: {
      "briefing at session start": contextModeHook("sessionstart.mjs", { source: "startup" }),
      "hook after a tool call": contextModeHook("posttooluse.mjs", {
        tool_name: "Bash",
        tool_input: { command: "git status" },
        tool_response: "clean",
      }),
    },
  },
];
