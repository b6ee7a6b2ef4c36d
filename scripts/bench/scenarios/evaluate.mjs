// The check is `test -e`, and no model is asked, so what is timed is evaluate's own work: the snapshot, the checkout,
// the search for changed checks, two runs on the starting code, and the verdict's commit.
function evaluateOneTask(project, round) {
  const file = `src/work${round}.js`;
  const { id } = JSON.parse(project.run("--json", "task", "add", "Work", "--check", `test -e ${file}`));
  project.run("task", "start", id);
  project.write(file, `// ${project.random.words(30)}\n`);
  project.run("task", "done", id);
  // The checkout outlives the evaluation, and must go with the project.
  return { ...project.command("evaluate", id, "--evaluator", "none"), env: { TMPDIR: project.root } };
}

export default [
  {
    name: "evaluate, 1,000 files",
    group: "1000 files",
    files: 1000,
    goal: { 100: 10, 1000: 10 },
    call: evaluateOneTask,
  },
  { name: "evaluate, 20,000 files", group: "20000 files", files: 20000, call: evaluateOneTask },
];
