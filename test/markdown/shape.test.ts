import { readdirSync, readFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseBlocks } from "../../src/markdown/remark.lib.ts";
import { parseByShape } from "../../src/markdown/shape.ts";
import { createProject } from "../support/sandbox.ts";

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

test("the shapes that are kept on disk hold none of the text, and damaged ones are made again", async () => {
  const project = await createProject();
  const env = { XDG_CACHE_HOME: join(project.sandbox.root, "cache") };
  const body = "Zebra\n\n4111 1111\n\n## Zebra\n- `zebra`\n- zebra > zebra\n\n<!-- zebra -->\n\n```\nzebra\n```";
  const add = async () => (await project.json("task", "add", "Zebra", "--body", body, "--accept", "Zebra", { env })).id;
  await add();
  const folder = join(env.XDG_CACHE_HOME, "agentstate");
  const shapes = readdirSync(folder).flatMap((name) => (name.includes("-shape-") ? join(folder, name) : []));

  expect(statSync(folder).mode & 0o777).toBe(0o700);
  expect(shapes.length).toBeGreaterThan(3);
  for (const file of shapes) expect(readFileSync(file, "utf8")).not.toMatch(/zebra|4111/i);
  for (const file of shapes) truncateSync(file, 20);
  expect(await project.json("task", "show", await add())).toMatchObject({ body, criteria: [{ text: "Zebra" }] });
});
