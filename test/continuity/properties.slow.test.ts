import fc from "fast-check";
import { expect, test } from "vitest";
import { buildBriefing } from "../../src/continuity/briefing/build.ts";
import { renderDocument } from "../../src/markdown/render.ts";
import { openState } from "../../src/records/state.ts";
import { taskGraph } from "../../src/records/task-graph.ts";
import { createProject } from "../support/sandbox.ts";

/** Checks `expectation` on states whose records are drafts by path. */
async function forStates(states, numRuns, expectation) {
  const project = await createProject();
  const holds = async (drafts) => {
    await project.sh("cd .agentstate && git clean -qfd");
    for (const [path, draft] of Object.entries(drafts))
      project.write({ [`.agentstate/${path}.md`]: renderDocument(draft) });
    await expectation(await openState(project.dir, { seat: "main", session: "s-reader", byAgent: true }), drafts);
  };
  await fc.assert(fc.asyncProperty(states, holds), { seed: 2, numRuns });
}

test("in any graph, cycles and missing tasks included, a task is ready exactly when all before it is closed", () => {
  const id = fc.constantFrom(..."abcdefg");
  const status = fc.constantFrom("todo", "todo", "doing", "blocked", "done", "dropped");
  const task = fc.record({
    title: fc.constant("Task"),
    fields: fc.record({ status, after: fc.uniqueArray(id, { maxLength: 3 }) }),
  });
  return forStates(
    fc.dictionary(
      id.map((name) => `tasks/${name}`),
      task,
    ),
    100,
    (state, drafts) => {
      const isClosed = (name) => ["done", "dropped"].includes(drafts[`tasks/${name}`]?.fields.status);
      const ready = Object.entries(drafts).filter(
        ([, { fields }]) => fields.status === "todo" && fields.after.every(isClosed),
      );
      const graph = taskGraph(state);
      expect(
        graph.tasks
          .filter(graph.isReady)
          .map(({ id }) => `tasks/${id}`)
          .sort(),
      ).toEqual(ready.map(([path]) => path).sort());
    },
  );
});

test("whatever the state holds, a briefing keeps to its budget and has the next action", () => {
  const piece = fc.constantFrom("parser ", "😀", "語", "\n", "<&>", "x", "«a» ", "a\n> ");
  const text = fc
    .tuple(piece, fc.oneof(fc.nat(20), fc.nat(1500)))
    .map(([one, times]) => `Mend app.js ${one.repeat(times)}`);
  const sections = (...headings) =>
    fc.tuple(
      ...headings.map((heading) =>
        fc.record({ heading: fc.constant(heading), items: fc.array(text, { maxLength: 4 }) }),
      ),
    );
  const draft = (fields, ...headings) =>
    fc.record({ fields: fc.constant(fields), title: text, body: text, sections: sections(...headings) });
  const files = (folder, record) =>
    fc.array(record, { maxLength: 6 }).map((all) => all.map((one, n) => [`${folder}/r${n}`, one]));
  const states = fc
    .tuple(
      text.map((body) => [["next/main", { title: "Next action", body: `Start here. ${body}` }]]),
      files("tasks", fc.oneof(draft({}, "Acceptance"), draft({ status: "doing", seat: "main" }, "Acceptance"))),
      files("handoffs", draft({}, "Did", "Open", "Next", "Dead ends")),
      files("sessions", draft({ did: "changes", updated: "2026" }, "Prompts", "Files", "Last words")),
      files("decisions", draft({}, "Why")),
      files("notes", draft({})),
    )
    .map((kinds) => Object.fromEntries(kinds.flat()));
  return forStates(states, 25, async (state) => {
    const { text } = await buildBriefing(state);
    expect(text.length).toBeLessThanOrEqual(9000);
    expect(text).toContain("Start here.");
    expect(text).not.toContain("is missing:");
    expect(text.isWellFormed()).toBe(true);
  });
});
