import { expect, test } from "vitest";
import { mergeFile } from "../../src/team/merge/file.ts";

function merge(base, first, second, path = "tasks/a.md") {
  const bytes = (text) => (text === null ? null : Buffer.from(text));
  const sides = { base: bytes(base), first: bytes(first), second: bytes(second) };
  const referee = { takes: "winner" };
  const kept = mergeFile(path, sides, referee)?.toString() ?? null;
  return referee.wasNeeded ? { kept, other: mergeFile(path, sides, { takes: "loser" })?.toString() ?? null } : kept;
}

const task = (fields, body = "# T\n") => `---\n${fields.split("; ").join("\n")}\n---\n${body}`;
const list = (...items) => `# T\n\n## Acceptance\n${items.map((item) => `- ${item}\n`).join("")}`;

test.each([
  ["neighbouring fields", task("a: 1; b: 1"), task("a: 012; b: 1"), task("a: 1; b: 1.10"), task("a: 012; b: 1.10")],
  ["a removed field", task("a: 1; b: 1"), task("b: 1"), task("a: 1; b: 2"), task("b: 2")],
  ["a list", task("l: [x, y]"), task("l: [y, p]"), task("l: [x, y, q]"), task("l: [y, p, q]")],
  ["an emptied list", task("a: 1; l: [x]"), task("a: 1"), task("a: 1; l: [x, q]"), task("a: 1; l: [q]")],
  ["comments", task("a: 1"), task("a: 2"), task("# why; a: 1; # end"), task("# why; a: 2; # end")],
  ["the title and the text below it", "# T\nOld\n", "# U\nOld\n", "# T\nNew\n", "# U\n\nNew\n"],
  ["two appended items", list("a"), list("a", "b"), list("a", "c"), list("a", "b", "c")],
  ["a removed item", list("a", "b"), list("a"), list("a", "b", "c"), list("a", "c")],
  ["items that share a line", list(), list("b\n  more"), list("c\n  more"), list("b\n  more", "c\n  more")],
  ["a section that both began", "# T\n", list("b"), list("c"), list("b", "c")],
  ["two new sections", "# T\n", "# T\n\n## A\nx\n", "# T\n\n## B\ny\n", "# T\n\n## A\nx\n\n## B\ny\n"],
  ["a removed section", "# T\n\n## A\nx\n", "# T\n", "# U\n\n## A\nx\n", "# U\n"],
  [
    "a file saved on Windows",
    list("a"),
    `\ufeff${list("a", "b")}`.replaceAll("\n", "\r\n"),
    list("a", "c"),
    `\ufeff${list("a", "b", "c")}`.replaceAll("\n", "\r\n"),
  ],
  [
    "one import on two machines",
    null,
    task("created: 2026-01-01T00:00:00Z"),
    task("created: 2026-01-02T00:00:00Z"),
    task("created: 2026-01-02T00:00:00Z"),
  ],
  [
    "a task that both finished",
    task("status: todo"),
    task("status: done; seat: a"),
    task("status: done; seat: b"),
    task("status: done; seat: a"),
  ],
  [
    "a start and a priority",
    task("status: todo"),
    task("status: todo; priority: 0"),
    task("status: doing; seat: b"),
    task("status: doing; priority: 0; seat: b"),
  ],
])("both changes survive: %s", (_, base, first, second, merged) => {
  expect(merge(base, first, second)).toBe(merged);
});

test.each([
  ["one field", task("a: 1"), task("a: 2"), task("a: 3")],
  ["the title", "# T\n", "# U\n", "# V\n"],
  ["a reworded item", list("a"), list("b"), list("c")],
  ["two holders", task("status: todo"), task("status: doing; seat: a"), task("status: doing; seat: b")],
  ["fields on one line", task("{a: 1, b: 1}"), task("{a: 2, b: 1}"), task("{a: 3, b: 2}")],
  ["an unreadable side", "# T\n", "# U\n", "---\nnot: [closed\n"],
])("the first side is kept and the other set aside: %s", (_, base, first, second) => {
  expect(merge(base, first, second)).toEqual({ kept: first, other: second });
});

test.each([
  ["a removed file", "# T\n", null, "# U\n"],
  ["a removed field", task("a: 1; b: 1"), task("b: 1"), task("a: 2; b: 1")],
  ["a removed section", "# T\n\n## A\nx\n", "# T\n", "# T\n\n## A\ny\n"],
  ["a removed item", list("a", "b"), list("a"), list("a", "B")],
  ["finished work", task("status: todo"), task("status: done"), task("status: blocked; why: keys")],
])("it wins from either side: %s", (_, base, kept, other) => {
  expect([merge(base, kept, other), merge(base, other, kept)]).toEqual([
    { kept, other },
    { kept, other },
  ]);
});

test("settings merge by key, and scripts and next actions are never mixed", () => {
  expect(merge("format: 1\n", "format: 1\nchecks: [a]\n", "format: 1\nchecks: [b]\nx: 5\n", "config.yaml")).toBe(
    "format: 1\nchecks: [a, b]\nx: 5\n",
  );
  for (const path of ["init.sh", "next/main.md"])
    expect(merge("a\n\nb\n", "A\n\nb\n", "a\n\nB\n", path)).toEqual({ kept: "A\n\nb\n", other: "a\n\nB\n" });
});
