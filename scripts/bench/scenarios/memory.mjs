import { rmSync } from "node:fs";
import { join } from "node:path";
import { timed } from "../measure.mjs";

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
  timed(project, project.hook("SessionStart", { session_id: "editing" }));
}

const search = (project) => project.command("search", project.random.words(3));
const addNote = (project) =>
  project.command("note", "add", project.random.words(5), "--body", project.random.words(60));

/** A whole session of the MCP server: it starts, answers some calls of tools, and ends with its input. */
function mcp(project, calls) {
  const clientInfo = { name: "bench", version: "1" };
  const requests = [
    { method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
    { method: "tools/list" },
    ...calls.map(([name, input]) => ({ method: "tools/call", params: { name, arguments: input } })),
  ];
  const input = requests.map((request, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...request })}\n`).join("");
  const call = { ...project.command("mcp"), input };
  // The server exits 0 whatever it answers, so the answers are checked in a run of their own.
  const { stdout } = timed(project, call);
  if (stdout.match(/"result":/g)?.length !== requests.length || stdout.includes('"isError":true'))
    throw new Error(`The MCP server failed: ${stdout}`);
  return call;
}

const TOOL_INPUTS = {
  brief: () => ({}),
  search: ({ words }) => ({ query: words(3) }),
  show: ({ pick }, { tasks }) => ({ id: pick(tasks).id }),
  note: ({ words }) => ({ action: "add", title: words(5) }),
  task: () => ({ action: "ready" }),
  record: ({ words }) => ({ what: "next", text: words(12) }),
  handoff: ({ words }) => ({ did: [words(20)], next: [words(12)] }),
  artifact: ({ words }) => ({ content: words(500) }),
};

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
  { name: "mcp, starting and listing its tools", call: (project) => mcp(project, []) },
  ...Object.entries(TOOL_INPUTS).map(([tool, input]) => ({
    name: `mcp, starting and one call of ${tool}`,
    call: (project) => mcp(project, [[tool, input(project.random, project)]]),
  })),
  {
    name: "hook at a prompt, which searches the notes",
    call: (project) => project.hook("UserPromptSubmit", { session_id: "editing", prompt: project.random.words(12) }),
  },
  { name: "note add", goal: { 1000: 4, 10000: 8 }, call: addNote },
  {
    name: "hook after an edit, with notes about other files",
    goal: { 1000: 1.3, 10000: 1.3 },
    call: (project) =>
      project.hook("PostToolUse", {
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
      return project.hook("SessionStart", { session_id: `start-${round}` });
    },
  },
].map((scenario) => ({ ...scenario, group: "memory", setUp }));
