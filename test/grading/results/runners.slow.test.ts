import { describe, expect, test } from "vitest";
import { RUNNERS } from "./runners.ts";
import { createCheckout, namesOf } from "./support.ts";

for (const [label, runner] of Object.entries(RUNNERS)) {
  const { command, names, suite } = runner;
  const run = (files) => createCheckout({ ...runner.files, ...files }, runner).run(command);

  describe.skipIf(runner.isMissing)(label, () => {
    test("a run that passes lists every test", async () => {
      const results = await run(suite("", 41));
      expect(results, results.output).toMatchObject({
        code: 0,
        tools: [runner.tool],
        errors: [],
        counts: { passed: 2, failed: 0, skipped: 1 },
        listsEveryTest: true,
        whyIncomplete: undefined,
        endedEarly: undefined,
        ranNothing: undefined,
      });
      expect(namesOf(results, "passed")).toEqual([names.passed, names.failed]);
      expect(namesOf(results, "skipped")).toEqual([names.skipped]);
    });

    test("a failure keeps its values, and its name when a test is added above it", async () => {
      const results = await run(suite(runner.added, 57));
      expect(results, results.output).toMatchObject({
        errors: [],
        counts: { passed: 2, failed: 1, skipped: 1 },
        listsEveryTest: true,
        whyIncomplete: undefined,
      });
      const failure = results.tests.find(({ status }) => status === "failed");
      expect([failure.name, failure.file]).toEqual([names.failed, runner.file]);
      expect(failure.message).toMatch(/57.*41|41.*57/s);
      expect(results.output).toMatch(/rounds/i);
    });

    test("a run whose tests are all skipped ran nothing", async () => {
      const results = await run(runner.allSkipped);
      expect(results.ranNothing, results.output).toBe("Every test was skipped.");
    });

    test.runIf(runner.broken)("a file that does not load is an error", async () => {
      const results = await run(runner.broken);
      expect(results.errors, results.output).toHaveLength(1);
      expect(JSON.stringify(results.errors)).toContain("missing");
      expect(results.ranNothing).toBeUndefined();
    });

    test.runIf(runner.exits)("an exit in the middle is an early end", async () => {
      const results = await run(suite(runner.exits, 57));
      expect(results.endedEarly, results.output).toBeTypeOf("string");
      expect(results.whyIncomplete).toBeTypeOf("string");
    });
  });
}
