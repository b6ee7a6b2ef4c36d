import { join } from "node:path";
import { expect, test } from "vitest";
import { placeTasks } from "../../src/import/links.ts";
import { readSources } from "../../src/import/sources.ts";
import { createSandbox, writeFiles } from "../support/sandbox.ts";

function readAt(path, files) {
  const { root } = createSandbox();
  writeFiles(root, files);
  return readSources(join(root, path), root)[0];
}

const read = (name, content) =>
  readAt(name, { [name]: typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content) });

/** A line a task: `title [status] after others in parent`. */
function outline(found) {
  const placed = placeTasks(found, []);
  const title = (id) => placed.find((other) => other.id === id).task.title;
  return placed.map(({ task, after, parent }) =>
    [`${task.title} [${task.status}]`, after.length > 0 && `after ${after.map(title)}`, parent && `in ${title(parent)}`]
      .filter(Boolean)
      .join(" "),
  );
}

const A = { description: "A", passes: true };
const B = { description: "B", passes: false };

test.each([
  ["a bare list", [A, B]],
  ["a wrapper", { project: "x", features: [A, B] }],
  ["a wrapper with a status of its own", { id: "p", name: "x", status: "active", features: [A, B] }],
  ["nested wrappers", { data: { whatever: [A, B] } }],
  [
    "phases",
    {
      phases: [
        { name: "One", features: [A] },
        { name: "Two", items: [B] },
      ],
    },
  ],
  ["groups by key", { features: { core: [A], style: [B] } }],
  ["groups by status", { completed: [{ title: "A" }], pending: [{ title: "B" }] }],
  ["test-results.json", { A: { passes: true, at: 1 }, B: { passes: false } }],
  ["bare results", { results: { A: true, B: "failing" } }],
  [
    "other key names",
    [
      { Name: "A", State: "Completed" },
      { task: "B", Done: "no" },
    ],
  ],
  [
    "a claim of verified",
    [
      { title: "A", status: "verified" },
      { title: "B", status: "done", passes: false },
    ],
  ],
  [
    "a fence, a comment and a last comma",
    `\`\`\`json\n// Ours\n[${JSON.stringify(A)}, ${JSON.stringify(B)},]\n\`\`\`\n`,
  ],
  ["full-width letters", [{ title: "A", status: "ｄｏｎｅ" }, B]],
  ["JSON Lines", `${JSON.stringify(A)}\n\n${JSON.stringify(B)}\n`],
  ["a byte order mark and CRLF", `\ufeff${JSON.stringify([A, B], null, 2).replaceAll("\n", "\r\n")}`],
])("reads %s", (_, content) => {
  expect(outline(read("feature_list.json", content))).toEqual(["A [done]", "B [todo]"]);
});

test("Task Master's tags count apart, and a subtask's number means a sibling", () => {
  const subtasks = [
    { id: 1, title: "S1", status: "done", dependencies: [] },
    { id: 2, title: "S2", status: "in-progress", dependencies: [1, 9] },
    { id: 2, title: "S3", status: "cancelled", dependencies: ["2.2"] },
  ];
  const found = read("x.json", {
    master: {
      tasks: [
        { id: 1, title: "One", status: "deferred", priority: "high", testStrategy: "Try it", details: "How" },
        { id: "2", title: "Two", status: "pending", dependencies: ["1"], subtasks },
      ],
      metadata: { created: "today" },
    },
    later: { tasks: [{ id: 1, title: "Other", status: "someday", dependencies: [2] }] },
  });
  expect(outline(found)).toEqual([
    "One [blocked]",
    "Two [todo] after One",
    "S1 [done] in Two",
    "S2 [doing] after S1 in Two",
    "S3 [dropped] after S2 in Two",
    "Other [todo]",
  ]);
  expect(found.tasks[0]).toMatchObject({ priority: 1, criteria: ["Try it"], body: "## Details\nHow" });
  for (const said of ["someday", "master.metadata", "2.2 is used again", "links to 9", "links to 2"])
    expect(found.unplaced.join("\n")).toContain(said);
});

test("beads keeps blocking links, parents and memories, and skips what was deleted", () => {
  const link = (depends_on_id, type) => ({ depends_on_id, type });
  const lines = [
    { _schema: "1" },
    { id: "bd-1", title: "Epic", status: "open", issue_type: "epic", acceptance_criteria: "- one\n- two" },
    { id: "bd-2", title: "First", status: "closed", priority: 0, dependencies: [link("bd-1", "related")] },
    {
      id: "bd-1.1",
      title: "Part",
      status: "hooked",
      dependencies: [link("bd-1", "parent-child"), link("bd-2", "blocks")],
    },
    { id: "bd-3", title: "Gone", status: "tombstone" },
    { _type: "memory", key: "ports", value: "Use 8080" },
  ];
  const found = read("issues.jsonl", lines.map((line) => JSON.stringify(line)).join("\n"));
  expect(outline(found)).toEqual(["Epic [todo]", "First [done]", "Part [doing] after First in Epic"]);
  expect(found.tasks[0].criteria).toEqual(["one", "two"]);
  expect(found.tasks[1]).toMatchObject({ priority: 0, original: { links: [link("bd-1", "related")] } });
  expect(found).toMatchObject({ notes: [{ title: "ports", body: "Use 8080" }], unplaced: ["bd-3 was deleted there."] });
});

test("a cycle loses one link, and says so", () => {
  const task = (id, after) => ({ id, title: id, depends_on: after });
  const found = read("x.json", [task("a", ["b"]), task("b", ["a"]), task("c", ["c", "a"])]);
  expect(outline(found)).toEqual(["a [todo] after b", "b [todo]", "c [todo] after a"]);
  expect(found.unplaced).toHaveLength(2);
});

test("a Backlog.md folder", () => {
  const file = (fields, body = "") => `---\n${fields}\n---\n${body}`;
  const criteria =
    "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [x] #1 It works\n- [ ] #2 It is quick\n<!-- AC:END -->\n";
  const found = readAt("backlog", {
    "backlog/tasks/back-2 - Two.md": file(
      "id: BACK-2\ntitle: >-\n  Two\n  lines\nstatus: In Progress\nassignee: [@me]\ndependencies:\n  - task-1",
      `## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\nWhy\n<!-- SECTION:DESCRIPTION:END -->\n\n${criteria}`,
    ),
    "backlog/tasks/back-2.1 - Part.md": file("id: BACK-2.1\ntitle: Part\nstatus: To Do\nparent_task_id: task-2"),
    "backlog/tasks/broken.md": file("id: [oops"),
    "backlog/completed/back-1 - One.md": file("id: BACK-1\ntitle: One\nstatus: Done"),
    "backlog/archive/tasks/back-3 - Old.md": file("id: BACK-3\ntitle: Old\nstatus: To Do"),
    "backlog/decisions/decision-1.md": file("id: decision-1\ntitle: Use files\nstatus: accepted", "## Context\nSimple"),
  });
  expect(outline(found).sort()).toEqual([
    "Old [dropped]",
    "One [done]",
    "Part [todo] in Two lines",
    "Two lines [doing] after One",
  ]);
  expect(found.tasks.find(({ id }) => id === "BACK-2")).toMatchObject({
    body: "Why",
    criteria: ["It works", "It is quick"],
    original: { assignee: ["@me"] },
  });
  expect(found.decisions).toMatchObject([{ title: "Use files" }]);
  expect(found.unplaced).toEqual([expect.stringContaining("broken.md:2: bad YAML")]);
});

test("the newest open capsule gives the next action", () => {
  const capsule = (day, status) =>
    `---\nid: c${day}\nobjective: Ship ${day}\nnext_valid_action: Step ${day}\nstatus: ${status}\ncreated_at: 2026-01-0${day}\n---\nText`;
  const files = { "c/z.md": capsule(1, "active"), "c/b.md": capsule(2, "active"), "c/a.md": capsule(3, "resolved") };
  expect(readAt("c", files)).toMatchObject({ goal: "Ship 2", next: "Step 2", notes: [{}, {}, {}] });
});

test("a checklist, however its boxes are typed", () => {
  const text = [
    "## High priority",
    "- [ ] Login\n  Needs a form.\n\t* [X] Field",
    "## Later",
    "1. [x] Same\n-[ ] Same\n\n☐ Typed\n• [] Dotted",
    "```\n- [ ] Example\n```\n<!-- - [ ] Hidden -->",
  ].join("\n\n");
  const found = read("plan.md", text);
  expect(outline(found)).toEqual([
    "Login [todo]",
    "Field [done] in Login",
    "Same [done]",
    "Same [todo]",
    "Typed [todo]",
    "Dotted [todo]",
  ]);
  expect(found.tasks.map(({ priority }) => priority).slice(0, 3)).toEqual([1, 1, undefined]);
  expect(found.tasks[0].body.trim()).toBe("Needs a form.");
  expect(new Set(placeTasks(found, []).map(({ id }) => id)).size).toBe(6);
});

test.each([
  ["dates", (n) => `## 2026-03-0${n}\nWorked.\n\n### Next steps\n- step ${n}\n`, "- step 3"],
  [
    "session numbers",
    (n) => `--- Session ${n} ---\nDate: 2026-03-01\nNext session should: step ${n}\nStatus: ok`,
    "step 3",
  ],
  ["Spanish", (n) => `## Sesión 2026/03/0${n}\nHecho.\n\n**Próximos pasos:** paso ${n}\n`, "paso 3"],
  ["Japanese", (n) => `## 2026年3月${n}日\n作業\n\n### 次のステップ\n手順${n}\n`, "手順3"],
  ["an overtaken next", (n) => `## 2026-03-0${n}\nWorked.\n${n === 1 ? "Next: old" : ""}\n`, ""],
])("a log with %s gives its newest next, in either order", (_, entry, next) => {
  for (const order of ["123", "321"]) {
    const text = [...order].map(Number).map(entry).join("\n");
    expect(read("notes.txt", text)).toMatchObject({ next, notes: [{ body: text }] });
  }
});

test.each([
  ["package.json", { name: "x", description: "y", contributors: [{ name: "z" }], private: true }, "holds no tasks"],
  ["tasks.json", { version: "2.0.0", tasks: [{ label: "build", command: "make" }] }, "holds no tasks"],
  ["people.json", [{ id: 1, name: "x" }], "holds no tasks"],
  ["a.json", '[\n{"title": "A",\n"passes": NaN}]', "line 3: not valid JSON at NaN"],
  ["a.jsonl", '{"title": "A", "status": "open"}\n<<<<<<< HEAD\n', "line 2: not valid JSON"],
  ["a.json", `${"[".repeat(9000)}${"]".repeat(9000)}`, "nested"],
  ["a.md", "- [ ] A\n<<<<<<< HEAD\n", "line 2: merge conflict"],
  ["README.md", "# App\n\nIt does things.\n\n## Install\nnpm i\n", "no checkboxes"],
  ["a.js", "// - [ ] A", "neither JSON"],
  ["a.md", " \n", "empty"],
  ["a.md", Buffer.from("\ufeff- [ ] A", "utf16le"), "not UTF-8"],
])("refuses %s with the reason (%#)", (name, content, reason) => {
  expect(() => read(name, content)).toThrow(reason);
});
