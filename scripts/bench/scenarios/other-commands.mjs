// The commands that have no goal of their own. `plan`, `run` and `reflect` wait on a model, and are timed by the soak.
import { join } from "node:path";

const idOf = (project, ...args) => JSON.parse(project.run("--json", ...args)).id;
const newTask = (project) => idOf(project, "task", "add", project.random.words(5));
const newNote = (project) => idOf(project, "note", "add", project.random.words(5));
const words = ({ random }) => random.words(8);

const COMMANDS = [
  ...["brief", "task list", "task graph", "decisions", "review", "note list", "artifact list", "rule list"],
  ...["messages", "context", "config", "checkpoint", "export", "doctor", "init", "why src/part0/file0.js:1"],
  "exec -- ls src",
]
  .map((line) => [line, () => line.split(" ")])
  .concat(
    Object.entries({
      "task edit": (project) => ["task", "edit", newTask(project), "--title", words(project)],
      "task start": (project) => ["task", "start", newTask(project)],
      "task block": (project) => ["task", "block", newTask(project), "--why", words(project)],
      "task drop": (project) => ["task", "drop", newTask(project)],
      "task assign": (project) => ["task", "assign", newTask(project), "main"],
      "task take": () => ["task", "take"],
      progress: (project) => ["progress", words(project)],
      "rule add": (project) => ["rule", "add", words(project)],
      "note show": (project) => ["note", "show", newNote(project)],
      "note forget": (project) => ["note", "forget", newNote(project)],
      "artifact save": () => ["artifact", "save", "src/part0/file0.js"],
    }),
  );

export default [
  ...COMMANDS.map(([name, argsFor]) => ({ name, call: (project) => project.command(...argsFor(project)) })),
  {
    name: "sync, one new task",
    setUp(project) {
      const remote = join(project.root, "remote.git");
      project.git("init", "-q", "--bare", remote);
      project.run("init", "--remote", remote);
    },
    call(project) {
      newTask(project);
      return project.command("sync");
    },
  },
].map((scenario) => ({ ...scenario, name: `other: ${scenario.name}`, group: "other" }));
