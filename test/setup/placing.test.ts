import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { EDITORS } from "../../src/setup/placing/editors.ts";
import { partsOf } from "../../src/setup/placing/parts.ts";

const entries = [
  { at: ["hooks", "Stop"], items: [{ command: "ours" }] },
  { at: ["servers", "agentstate"], value: { args: ["mcp"] } },
];
const add = (format, text, wanted = { entries }) => EDITORS[format].add(text, partsOf({ path: "", format, ...wanted }));
const undo = (format, { text, added }) => EDITORS[format].remove(text, added.toReversed());

describe("JSON", () => {
  test("any settings, in any layout, keep their values and get their bytes back", () => {
    const others = fc.array(fc.jsonValue({ maxDepth: 2 }), { maxLength: 3 });
    const hooks = fc.record({ Stop: others, Start: others }, { requiredKeys: [] });
    const settings = fc.record({ model: fc.string(), hooks, servers: fc.constant({}) }, { requiredKeys: [] });
    const layouts = [fc.constantFrom(0, 2, 4, "\t"), fc.constantFrom("\n", "\r\n"), fc.constantFrom("", "\n")];
    const holds = (values, indent, eol, end) => {
      const text = (JSON.stringify(values, null, indent) + end).replaceAll("\n", eol);
      const before = JSON.parse(text);
      const edited = add("json", text);
      expect(JSON.parse(edited.text)).toEqual({
        ...before,
        hooks: { ...before.hooks, Stop: [...(before.hooks?.Stop ?? []), { command: "ours" }] },
        servers: { agentstate: { args: ["mcp"] } },
      });
      expect(add("json", edited.text).added).toEqual([]);
      expect(undo("json", edited)).toBe(text);
    };
    fc.assert(fc.property(settings, ...layouts, holds), { seed: 1, numRuns: 200 });
  });

  test.each([
    "{\n}\n",
    '{ "hooks": { "Stop": [ ] } }',
    "{\n  // none yet\n}",
    '{"a": 1, // one\n "b": [2,],\n}',
    '{"hooks": 1, "hooks": {}}',
  ])("%j gets its bytes back", (text) => expect(undo("jsonc", add("jsonc", text))).toBe(text));

  test("what the client or the person added later stays", () => {
    const { text, added } = add("json", "{}\n");
    const values = JSON.parse(text);
    values.hooks.Stop.push({ command: "theirs" });
    values.theme = "dark";

    const left = undo("json", { text: JSON.stringify(values, null, 4), added });

    expect(JSON.parse(left)).toEqual({ hooks: { Stop: [{ command: "theirs" }] }, theme: "dark" });
  });

  test("a value of the person's own is not replaced", () => {
    expect(JSON.parse(add("json", '{"servers": {"agentstate": "mine"}}').text).servers).toEqual({ agentstate: "mine" });
  });

  test.each([
    ['{"a": 1,}', "not valid JSON"],
    ["// a comment\n{}", "not valid JSON"],
    ["[]", "the file is not an object"],
    ['{"hooks": null}', "hooks is not an object"],
    ['{"hooks": {"Stop": {}}}', "hooks.Stop is not a list"],
  ])("%j is refused", (text, reason) => expect(() => add("json", text)).toThrow(reason));
});

test.each(["", '# mine\nmodel = "x"\n\n[hooks]\nStop = [1] # kept\n', 'a=1.0\r\n[servers.other]\r\nb = "c"'])(
  "the TOML %j gets its bytes back",
  (text) => {
    const edited = add("toml", text);
    expect(edited.text).toContain('"ours"');
    expect(add("toml", edited.text).added).toEqual([]);
    expect(undo("toml", edited)).toBe(text);
  },
);

test.each([
  ["text", "a\n", "a\nx\ny\n"],
  ["text", "a\r\nb", "a\r\nb\r\nx\r\ny"],
  ["text", "max\ny\n", "max\ny\nx\ny\n"],
  ["script", "#!/bin/sh\nexit\n", "#!/bin/sh\nx\ny\nexit\n"],
  ["script", "#!/bin/sh", "#!/bin/sh\nx\ny"],
  ["script", "npm test\n", "x\ny\nnpm test\n"],
])("lines go into the %s %j, and come out again", (format, text, expected) => {
  const edited = add(format, text, { lines: "x\ny" });
  expect([edited.text, undo(format, edited)]).toEqual([expected, text]);
});
