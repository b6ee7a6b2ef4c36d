import { timed } from "../measure.mjs";
import { createProject } from "../seed.mjs";

function featureList({ next, words }, count) {
  return Array.from({ length: count }, (_, index) => ({
    id: `f${index}`,
    category: "functional",
    title: words(5),
    description: words(40),
    steps: [words(8), words(8)],
    depends_on: index === 0 ? [] : Array.from({ length: next() * 4 }, () => `f${Math.floor(next() * index)}`),
    passes: next() < 0.3,
  }));
}

/** Every round imports into a new, empty project, which is kept inside the benchmark's own folder. */
function importCall(project) {
  const empty = createProject(1, 1, project.root);
  empty.write("feature_list.json", JSON.stringify(featureList(project.random, project.size)));
  const { argv } = empty.command("import", "feature_list.json");
  return { argv: ["sh", "-c", 'cd "$0" && exec "$@"', empty.dir, ...argv] };
}

/** Gives the state as many commits as it has records. */
function lengthenHistory(project) {
  const git = (input, ...args) => timed(project, { argv: ["git", "-C", ".agentstate", ...args], input });
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const now = Math.floor(Date.now() / 1000);
  const commits = Array.from({ length: project.size }, (_, index) => {
    const text = project.random.words(8);
    return [
      `commit refs/heads/main\ncommitter Bench <bench@example.com> ${now} +0000\n`,
      data(`Next for main: ${text}\n\nOperation: next\nSeat: main\n`),
      index === 0 ? "from refs/heads/main^0\n" : "",
      `M 100644 inline next/main.md\n${data(`# Next action\n\n${text}\n`)}`,
    ].join("");
  });
  git(commits.join(""), "fast-import", "--quiet");
  git("", "reset", "-q", "--hard");
}

const afterChange = (project, ...args) => {
  project.run("task", "add", project.random.words(5));
  return project.command(...args);
};

export default [
  { name: "import", goal: { 10000: 150 }, call: importCall },
  { name: "history: log", group: "history", setUp: lengthenHistory, call: (project) => project.command("log") },
  { name: "history: digest", group: "history", call: (project) => project.command("digest") },
  { name: "history: diff", group: "history", call: (project) => afterChange(project, "diff", "HEAD~5") },
  { name: "history: undo", group: "history", call: (project) => afterChange(project, "undo") },
  { name: "history: restore", group: "history", call: (project) => afterChange(project, "restore", "HEAD~1") },
];
