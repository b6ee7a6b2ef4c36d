const READ = { 1000: 2, 10000: 4 };
const WRITE = { 1000: 4, 10000: 8 };

export default [
  { name: "seats", goal: READ, call: (project) => project.command("seats") },
  { name: "send", goal: WRITE, call: (project) => project.command("send", "main", project.random.words(12)) },
];
