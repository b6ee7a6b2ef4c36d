import { rmSync } from "node:fs";
import { join } from "node:path";
import { timed } from "../measure.mjs";

/** A count of their own gives these scenarios their own project. */
const files = 102;
const SEARCH = { 1000: 2.5, 10000: 4.5 };

/** Swaps half of the tasks for notes, a fifth of which are about a file. */
function setUp(project) {
  const { id, words } = project.random;
  if (project.hasNotes) return;
  project.hasNotes = true;
  for (const [index, task] of project.tasks.splice(project.size / 2).entries()) {
    rmSync(join(project.dir, `.agentstate/tasks/${task.id}.md`));
    const note = id("n");
    const fields = `id: ${note}\ncreated: 2026-01-01T00:00:00Z${index % 5 === 0 ? `\nfiles: [lib/file${index}.js]` : ""}`;
    project.write(`.agentstate/notes/${note}.md`, `---\n${fields}\n---\n# ${words(5)}\n\n${words(60)}\n`);
  }
  project.run("search", "anything");
  timed(project, hook(project, "SessionStart", { session_id: "editing" }));
}

const hook = (project, event, fields) => ({
  ...project.command("hook", "claude", event),
  input: JSON.stringify({ cwd: project.dir, ...fields }),
  env: { CLAUDE_PID: String(process.pid) },
});

const search = (project) => project.command("search", project.random.words(3));
const addNote = (project) =>
  project.command("note", "add", project.random.words(5), "--body", project.random.words(60));

export default [
  { name: "search", goal: SEARCH, call: search },
  {
    name: "search, the first after a write",
    goal: SEARCH,
    call(project) {
      timed(project, addNote(project));
      return search(project);
    },
  },
  { name: "note add", goal: { 1000: 4, 10000: 8 }, call: addNote },
  {
    name: "hook after an edit, with notes about other files",
    goal: { 1000: 1.3, 10000: 1.3 },
    call: (project) =>
      hook(project, "PostToolUse", {
        session_id: "editing",
        tool_name: "Edit",
        tool_input: { file_path: "src/part0/file0.js" },
      }),
  },
  {
    name: "briefing at session start, half of the records notes",
    goal: { 1000: 2.2, 10000: 4.5 },
    call(project, round) {
      rmSync(join(project.dir, ".git/agentstate/open-sessions"), { recursive: true, force: true });
      return hook(project, "SessionStart", { session_id: `start-${round}` });
    },
  },
].map((scenario) => ({ ...scenario, files, setUp }));
