import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { remember, scan } from "../../src/store/listing.ts";

const name = fc.constantFrom("a.md", "b.md", "c.md", "d.md");
const text = fc.option(fc.constantFrom("one", "two", "thré🙂"));
const step = fc.oneof(
  { arbitrary: fc.record({ type: fc.constant("write"), name, text, readsFirst: fc.boolean() }), weight: 4 },
  fc.record({ type: fc.constant("hand edit"), name, text }),
  fc.record({ type: fc.constant("tear"), bytes: fc.nat(200) }),
  fc.record({ type: fc.constant("lose a line"), line: fc.nat(3) }),
  fc.record({ type: fc.constant("read"), isSurveyed: fc.boolean() }),
);

test("a listing equals its folder after any writes, hand edits, and torn or lost lines of its cache", () => {
  fc.assert(
    fc.property(fc.array(step, { maxLength: 25, size: "max" }), (steps) => {
      const root = mkdtempSync(join(tmpdir(), "listing-"));
      const [folder, cacheFile] = [join(root, "files"), join(root, "cache.json")];
      mkdirSync(folder);
      writeFileSync(cacheFile, "");
      const files = new Map();
      // Like a tree's id, the version follows from the content, so an old one can come back.
      const version = () => JSON.stringify([...files].sort());
      const source = (isSurveyed = true) => ({
        folder,
        cacheFile,
        version: isSurveyed ? version() : undefined,
        read: (_, content) => content,
      });
      const expectLevel = (rows) => expect(rows.map((row) => [row[0], row[3]]).sort()).toEqual([...files].sort());
      const put = ({ name, text }) => {
        if (text === null) rmSync(join(folder, name), { force: true });
        else writeFileSync(join(folder, name), text);
        text === null ? files.delete(name) : files.set(name, text);
      };
      const damage = (change) => writeFileSync(cacheFile, change(readFileSync(cacheFile, "utf8")));
      try {
        for (const next of steps) {
          if (next.type === "hand edit") put(next);
          if (next.type === "tear") damage((cache) => cache.slice(0, Math.max(0, cache.length - next.bytes)));
          if (next.type === "lose a line") damage((cache) => cache.split("\n").toSpliced(next.line, 1).join("\n"));
          if (next.type === "read") expectLevel(scan(source(next.isSurveyed)).rows);
          if (next.type !== "write") continue;
          const before = source();
          const scanned = next.readsFirst ? scan(before).rows : undefined;
          put(next);
          const written = new Map([[next.name, next.text && { text: next.text, value: next.text }]]);
          const rows = remember(before, written, scanned, version());
          if (scanned) expectLevel(rows);
        }
        expectLevel(scan(source()).rows);
      } finally {
        rmSync(root, { recursive: true });
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});
