import fc from "fast-check";
import { expect, test } from "vitest";
import { editTree } from "../../src/store/tree.ts";

const name = fc.constantFrom("a", "a.md", "a-b", "a0", "a b", "b", "é", "Z");
const entry = fc.record({
  mode: fc.constantFrom("100644", "40000"),
  oid: fc.constantFrom("00", "20", "ff").map((byte) => byte.repeat(20)),
});

/** The tree as git defines it, built whole. */
function treeOf(entries) {
  const key = ([name, { mode }]) => Buffer.from(mode === "40000" ? `${name}/` : name);
  const sorted = [...entries].filter(([, entry]) => entry).sort((a, b) => Buffer.compare(key(a), key(b)));
  return Buffer.concat(
    sorted.flatMap(([name, { mode, oid }]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(oid, "hex")]),
  );
}

test("editing a tree's bytes gives the tree that git would build", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(name, entry)), fc.array(fc.tuple(name, fc.option(entry))), (before, edits) => {
      expect(editTree(treeOf(new Map(before)), new Map(edits))).toEqual(treeOf(new Map([...before, ...edits])));
    }),
    { seed: 5, numRuns: 500 },
  );
});

test("bytes that are no tree are refused", () => {
  expect(() => editTree(Buffer.from("# A file\n"), new Map())).toThrow("damaged");
});
