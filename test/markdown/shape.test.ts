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
  ...[
    "\n```\n",
    "\n```\n",
    "\n````\n",
    "\n```sh\n",
    "\n## ",
    "\n## word\n",
    "\n<!--",
    "\n<!-- word -->",
    "\n  ```  \n",
    "\n```\nword\n```\n",
  ],
  ...["<div", "word", "two words", "Änderung 🙂", "[a]: b", "$&"],
];

test("parsing by shape gives the tree that remark gives for the whole text", () => {
  const from = (pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: "max" });
  // A few characters turn the short cuts off, and most long texts would have one.
  const usual = PIECES.filter((piece) => !/[\r\0\ue000]/.test(piece));
  const markdown = fc.oneof(from(PIECES), from(usual)).map((some) => some.join(""));
  fc.assert(
    fc.property(markdown, (text) => {
      expect(parseByShape(text)).toEqual(parseBlocks(text));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
