const READ = { 1000: 2, 10000: 4 };
const WRITE = { 1000: 4, 10000: 8 };
const anyTask = ({ random, tasks }) => random.pick(tasks).id;

export default [
  { name: "task ready", goal: READ, call: (project) => project.command("task", "ready") },
  { name: "task show", goal: READ, call: (project) => project.command("task", "show", anyTask(project)) },
  { name: "status", goal: READ, call: (project) => project.command("status") },
  {
    name: "task add",
    goal: WRITE,
    call: (project) => project.command("task", "add", project.random.words(5), "--check", "true"),
  },
  { name: "task done", goal: WRITE, call: (project) => project.command("task", "done", anyTask(project)) },
  { name: "next", goal: WRITE, call: (project) => project.command("next", project.random.words(12)) },
  {
    name: "decide",
    goal: WRITE,
    call: (project) => project.command("decide", project.random.words(5), "--why", project.random.words(20)),
  },
];
