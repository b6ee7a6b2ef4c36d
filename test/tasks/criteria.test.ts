import fc from "fast-check";
import { expect, test } from "vitest";
import { readDocument } from "../../src/markdown/document.ts";
import { renderDocument } from "../../src/markdown/render.ts";
import { criteriaOf, writeCriterion } from "../../src/records/task.ts";

const read = (list) =>
  criteriaOf(readDocument(`# A\n\n## Acceptance\n\n${list}\n`)).map(({ kind, text }) =>
    kind === "check" ? `$ ${text}` : text,
  );

test.each([
  ["- check: `a`\n  - check: `b`\n    - [ ] **Check:** `c`", ["$ a", "$ b", "$ c"]],
  ["- check: `a`\n  check: b", ["$ a", "$ b"]],
  ["- It works\n  - check: `a`\n  - and fast", ["It works\n- and fast", "$ a"]],
  ["- check: `a`\n  - It is quiet", ["- It is quiet", "$ a"]],
  ["- It works\n  - check:\n    ```sh\n    a\n      - check: b\n    ```", ["It works", "$ a\n  - check: b"]],
  ["- check:\n  - `a`\n  - `b`", ["$ a", "$ b"]],
  ["- check: `cd web` && `a`", ["$ cd web && a"]],
  ["- check: `a` && b", ["$ a && b"]],
  ["- check: `a` | `grep x` || `b`", ["$ a | grep x || b"]],
  ["- check: `a`, `b` and `c`.", ["$ a", "$ b", "$ c"]],
  ["- check: `a`; `b`", ["$ a", "$ b"]],
  ["- check: `a`\n  `b`", ["$ a", "$ b"]],
  ["- check: `a`\n  ```\n  b\n  ```", ["$ a", "$ b"]],
  ["- check:\n  ```\n  a\n  ```\n\n  ```\n  b\n  ```", ["$ a", "$ b"]],
  ["- check: `a` passes", ["$ a"]],
  ["- check: `a` prints `ok`", ["$ a", "`a` prints `ok`"]],
  ["- check: `a` && `b`, then `c`", ["$ a", "`a` && `b`, then `c`"]],
  ["- check: test `id -u` = 0", ["$ test `id -u` = 0"]],
])("no command is dropped from %j", (list, expected) => {
  expect(read(list)).toEqual(expected);
});

test("any command that is written to a task reads back as that one check", () => {
  const piece = fc.constantFrom(
    "a",
    " b",
    "`",
    "```",
    " && c",
    "\ncheck: d",
    "\n- e",
    "\n  f",
    "\n~~~",
    "; g",
    "\n\nh",
  );
  fc.assert(
    fc.property(fc.array(piece, { minLength: 1, maxLength: 6 }), (pieces) => {
      const criterion = { kind: "check", text: pieces.join("").trim() };
      const file = renderDocument({
        title: "A",
        sections: [{ heading: "Acceptance", items: [writeCriterion(criterion)] }],
      });
      expect(criteriaOf(readDocument(file))).toEqual([criterion]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
