import fc from "fast-check";
import { expect, test } from "vitest";
import { bodyText, readDocument, sectionItems, sectionText } from "../../src/markdown/document.ts";
import { appendItems, removeItems, setBody, setFields, setTitle } from "../../src/markdown/edit.ts";
import { renderDocument } from "../../src/markdown/render.ts";
import { toEntry } from "../../src/records/read.ts";
import { criteriaOf, taskKind, writeCriterion } from "../../src/records/task.ts";

const CLEAN =
  "---\nid: t-1\nstatus: done\npriority: 1\nafter: [t-2, 012]\n---\n# Fix #12: __init__.py\n\nWhy.\n\n## Acceptance\n- It works.\n- check: `npm test`\n";
const meaning = (text) => {
  const doc = readDocument(text);
  const { title, ...summary } = toEntry(taskKind, "tasks/t-1.md", doc);
  return { title, criteria: criteriaOf(doc), summary };
};

test("a task reads as it was typed", () => {
  expect(meaning(CLEAN)).toMatchObject({
    title: "Fix #12: __init__.py",
    criteria: [
      { kind: "prose", text: "It works." },
      { kind: "check", text: "npm test" },
    ],
    summary: { stored: "done", priority: 1, after: ["t-2", "012"] },
  });
});

test.each(
  Object.entries({
    "a byte order mark": `\ufeff${CLEAN}`,
    CRLF: CLEAN.replaceAll("\n", "\r\n"),
    "no last line break": CLEAN.trimEnd(),
    "blank lines first": `\n\n${CLEAN}`,
    "trailing spaces": CLEAN.replaceAll("\n", "  \n"),
    "other letter case": CLEAN.replace("status: done", "Status: DONE")
      .replace("Acceptance", "ACCEPTANCE")
      .replace("check", "Check"),
    "a longer heading": CLEAN.replace("## Acceptance", "### Acceptance Criteria:"),
    "a bold heading": CLEAN.replace("## Acceptance", "**Acceptance**"),
    "a heading with no space": CLEAN.replace("## Acceptance", "##Acceptance"),
    "a heading with a no-break space": CLEAN.replace("## Acceptance", "##\u00a0Acceptance"),
    "a typed heading over typed bullets": CLEAN.replace("## Acceptance", "Acceptance:").replaceAll("\n- ", "\n• "),
    "an underlined heading": CLEAN.replace("## Acceptance", "Acceptance\n---"),
    "a lower title": CLEAN.replace("# Fix", "## Fix"),
    "a title with no space": CLEAN.replace("# Fix", "#Fix"),
    "no-break spaces": CLEAN.replaceAll(" ", "\u00a0"),
    "colour codes": CLEAN.replace(/# Fix.*/, "\x1b[1m$&\x1b[0m"),
    stars: CLEAN.replaceAll("\n- ", "\n* "),
    numbers: CLEAN.replaceAll("\n- ", "\n1) "),
    "tick boxes": CLEAN.replaceAll("\n- ", "\n+ [x] "),
    "typed bullets": CLEAN.replaceAll("\n- ", "\n• "),
    "indented bullets": CLEAN.replaceAll("\n- ", "\n    - "),
    "no bullets": CLEAN.replaceAll("\n- ", "\n"),
    "a nested check": CLEAN.replace("- check", "  - check"),
    "a bare command": CLEAN.replaceAll("`", ""),
    "a block list": CLEAN.replace("[t-2, 012]", "\n  - t-2\n  - 012"),
    "a list closed at the margin": CLEAN.replace("[t-2, 012]", "[\n  t-2, # first\n  012\n]"),
    "a list without brackets": CLEAN.replace("[t-2, 012]", "t-2, 012"),
    P1: CLEAN.replace("priority: 1", "priority: P1"),
  }),
)("a file with %s reads the same", (_, text) => {
  expect(meaning(text)).toEqual(meaning(CLEAN));
});

test.each([
  ["bad YAML", CLEAN.replace("priority: 1", "priority: a: b"), 4],
  ["an alias inside", CLEAN.replace("priority: 1", "x: &x [*x]"), 4],
  ["appears twice", CLEAN.replace("priority: 1", "Status: todo"), 4],
  ["one of todo", CLEAN.replace("done", "nearly"), 3],
  ["no closing", CLEAN.replace("]\n---", "]"), 1],
  ["conflict markers", CLEAN.replace("Why.", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs"), 9],
  ["nested more than", CLEAN.replace("Why.", ">".repeat(20_000)), 9],
  ["nested more than", CLEAN.replace("Why.", `${"- ".repeat(5000)}x`), 9],
  ["bad YAML", CLEAN.replace("priority: 1", `x: ${"[".repeat(50_000)}`), 4],
  ["no `# Title`", "", 1],
  ["NUL bytes", CLEAN.replace("Why", "W\0h\0y"), 9],
  ["limit of 10,000 list items", CLEAN.replace("Why.", "- a\n".repeat(100_000)), 10_009],
  ["limit of 1 MB", CLEAN + "word ".repeat(300_000), 1],
])("refuses with %s", (message, text, line) => {
  expect(() => meaning(text)).toThrow(expect.objectContaining({ message: expect.stringContaining(message), line }));
});

const TRICKY = [
  "word",
  "é漢",
  " ",
  "\n",
  "\n\n",
  "# ",
  "## Acceptance",
  "```",
  "~~~",
  "`",
  "<!--",
  "-->",
  "---",
  "-",
  "===",
  "> ",
  "* ",
  "1. ",
  "<<<<<<< a",
  "\\",
  ": ",
  "<script>",
  "_x_",
  "[a]: b",
  "    ",
];
const trickyText = fc
  .array(fc.constantFrom(...TRICKY), { minLength: 1, maxLength: 8 })
  .map((parts) => parts.join(""))
  .filter((text) => /\S/.test(text));
const squeeze = (text) => text.replace(/\s+/g, " ").trim();
const holds = (property) => fc.assert(property, { seed: 7, numRuns: 300 });

test("whatever a text holds, it stays inside its own part of a new file", () => {
  holds(
    fc.property(trickyText, trickyText, (text, other) => {
      const sections = [
        { heading: "Why", text },
        { heading: "Steps", items: [text, other] },
        { heading: "Exact", verbatim: [text] },
        { heading: "End", items: ["last"] },
      ];
      const doc = readDocument(renderDocument({ fields: { note: text }, title: text, body: other, sections }));
      expect(doc.fields.note).toBe(text);
      expect(doc.title).toBe(squeeze(text));
      expect(squeeze(sectionText(doc, "Why"))).toContain(squeeze(text));
      expect(sectionItems(doc, "Steps").map(squeeze)).toEqual([text, other].map(squeeze));
      expect(sectionItems(doc, "Exact")).toEqual([text]);
      expect(sectionItems(doc, "End")).toEqual(["last"]);
    }),
  );
});

test("a check's command reads back exactly", () => {
  holds(
    fc.property(trickyText, (typed) => {
      const check = { kind: "check", text: typed.trim().replace(/ +$/gm, "") };
      const doc = readDocument(
        renderDocument({ title: "T", sections: [{ heading: "Acceptance", items: [writeCriterion(check)] }] }),
      );
      expect(criteriaOf(doc)).toEqual([check]);
    }),
  );
});

const PROSE = [
  "[[wiki]] 2*3 R&D __init__.py",
  "* a\n* b",
  "| a | b |\n|-|-|",
  "```\n## Acceptance\n```",
  "<!-- keep -->",
  "> [!NOTE]\n> x",
  "### Detail  ",
];
const personsFile = fc
  .record({
    bom: fc.constantFrom("", "\ufeff"),
    ending: fc.constantFrom("\n", "\r\n"),
    before: fc.subarray(PROSE),
    after: fc.subarray(PROSE),
  })
  .map(({ bom, ending, before, after }) => ({
    ending,
    text: `${bom}---\nid:   012 # mine\nstatus: todo   # soon\nlabels:\n    - x\n---\n# Old\n\n${before.join("\n\n")}\n\n## Acceptance\n*   one\n*   two\n\n## More\n${after.join("\n\n")}\n`.replaceAll(
      "\n",
      ending,
    ),
  }));

test("an edit leaves every other byte as it was", () => {
  holds(
    fc.property(personsFile, ({ text, ending }) => {
      expect(setFields(text, { status: "done" })).toBe(text.replace("status: todo", "status: done"));
      expect(setFields(text, { labels: undefined, seat: "a" })).toBe(
        text.replace(`labels:${ending}    - x`, "seat: a"),
      );
      expect(setTitle(text, "New")).toBe(text.replace("# Old", "# New"));
      expect(appendItems(text, ["Acceptance"], ["three"])).toBe(text.replace("*   two", `*   two${ending}- three`));
      expect(removeItems(text, ["Acceptance"], (item) => item === "one")).toBe(text.replace(`*   one${ending}`, ""));
    }),
  );
});

test("a new body keeps the criteria, and an item can follow a fence left open", () => {
  const doc = readDocument(setBody(CLEAN, "Because.", ["Acceptance"]));
  expect([bodyText(doc, "Acceptance"), criteriaOf(doc)]).toEqual(["Because.", meaning(CLEAN).criteria]);
  expect(meaning(appendItems("# T\n```\nlog", ["Acceptance"], ["x"])).criteria).toEqual([{ kind: "prose", text: "x" }]);
});
