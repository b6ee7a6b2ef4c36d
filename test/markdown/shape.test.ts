import fc from "fast-check";
import { expect, test } from "vitest";
import { parseBlocks } from "../../src/markdown/remark.lib.ts";
import { parseByShape } from "../../src/markdown/shape.ts";

const PIECES = [
  ..."\n\n\n\n\n\r\t  #>-*+_=`~<\\.)1[]\0\ue000\ufeff\u2028",
  ...[
    "\r\n",
    "\n\n",
    "    ",
    "# ",
    " #",
    "- ",
    "1. ",
    "> ",
    "```",
    "~~~",
    "---",
    "===",
    "<!--",
    "-->",
    "<pre>",
    "</pre>",
  ],
  ...["<div", "word", "two words", "Änderung 🙂", "[a]: b", "$&"],
];

test("parsing by shape gives the tree that remark gives for the whole text", () => {
  const markdown = fc.array(fc.constantFrom(...PIECES), { maxLength: 40, size: "max" }).map((some) => some.join(""));
  fc.assert(
    fc.property(markdown, (text) => {
      expect(parseByShape(text)).toEqual(parseBlocks(text));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
