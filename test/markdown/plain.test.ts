import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDocument } from "yaml";
import { plainBlocks, readPlainYaml, writePlainYaml } from "../../src/markdown/plain.ts";
import { parseBlocks } from "../../src/markdown/remark.lib.ts";
import { writeYaml } from "../../src/markdown/yaml.ts";

const SIGNS = [..."#-*+_=>`~<[](){}|&!%@\\:,.'\"?/ \t\r", ": ", " #", "**", "```", "é", "日", "😀", "\u2028", "\u0085"];
const WORDS = ["a", "Login", "t-k3f9", "two words", "x y", "12", "1.5", "1e3", "0x1f", "true", "null", "No", "1."];
const piece = fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...WORDS) }, fc.constantFrom(...SIGNS));
const phrase = fc.array(piece, { minLength: 1, maxLength: 3 }).map((pieces) => pieces.join(""));
const key = fc.oneof({ weight: 6, arbitrary: fc.constantFrom("id", "ID", "after", "a-b", "k_1", "why") }, phrase);

/** Compares wherever the shortcut applies, and makes sure that it often does. */
function agree(inputs, shortcut, library) {
  const taken = fc.sample(inputs, { seed: 7, numRuns: 4000 }).filter((input) => shortcut(input) !== undefined);
  expect(taken.length).toBeGreaterThan(250);
  for (const input of taken) expect(shortcut(input), JSON.stringify(input)).toEqual(library(input));
}

test("plain markdown gives remark's own tree", () => {
  const line = fc.oneof(
    { weight: 3, arbitrary: fc.tuple(fc.constantFrom("", "", "- ", "- ", "# ", "## "), phrase).map((p) => p.join("")) },
    fc.constant(""),
  );
  const documents = fc.array(line, { minLength: 1, maxLength: 7 }).map((lines) => lines.join("\n"));
  agree(documents, plainBlocks, (text) => parseBlocks(text).children);
});

test("plain YAML reads as the library reads it", () => {
  const value = fc.oneof(
    phrase,
    fc.array(phrase, { maxLength: 2 }).map((words) => `[${words.join(", ")}]`),
  );
  const line = fc.oneof(
    fc.tuple(key, value).map(([name, text]) => `${name}: ${text}\n`),
    fc.tuple(key, key, value).map(([outer, name, text]) => `${outer}:\n  ${name}: ${text}\n`),
    fc.tuple(key, value).map(([name, text]) => `  ${name}: ${text}\n`),
  );
  const documents = fc.array(line, { minLength: 1, maxLength: 3 }).map((lines) => lines.join(""));
  agree(documents, readPlainYaml, (text) => {
    const parsed = parseDocument(text, { schema: "failsafe" });
    expect(parsed.errors).toEqual([]);
    return parsed.contents.items.map((item) => ({
      key: item.key.value,
      value: item.value.toJS(parsed),
      span: [item.key.range[0], text.slice(0, item.value.range[1]).trimEnd().length],
    }));
  });
});

test("plain YAML is written as the library writes it", () => {
  const flat = fc.oneof(
    phrase,
    fc.nat(),
    fc.double(),
    fc.boolean(),
    fc.constant(null),
    fc.array(phrase, { maxLength: 2 }),
  );
  const value = fc.oneof(flat, fc.dictionary(key, flat, { maxKeys: 2, noNullPrototype: true }));
  agree(fc.dictionary(key, value, { minKeys: 1, maxKeys: 3 }).map(Object.entries), writePlainYaml, writeYaml);
});
