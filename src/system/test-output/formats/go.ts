import type { Finding, Format } from "../findings.ts";

export const go: Format = {
  tool: "Go",
  kind: "runner",
  start(notes) {
    /** A package's name comes after its failures. */
    let failures: Finding[] = [];
    let crash: string | undefined;

    function endPackage([word, file, rest = ""]: string[]): void {
      for (const failure of failures) failure.file = file;
      if (/\[\w+ failed\]/.test(rest)) {
        notes.add({ status: "error", name: "The package does not compile", file, details: [] });
      } else if (word === "FAIL" && crash) {
        notes.endEarly(`${file} crashed, so its later tests did not run: ${crash}`);
      } else if (word === "FAIL" && notes.recentLines().every((line) => line !== "FAIL")) {
        notes.endEarly(`${file} exited before its tests had ended.`);
      } else if (word === "FAIL" && failures.length === 0) {
        notes.add({ status: "error", name: "The package failed outside its tests", file, details: [] });
      }
      notes.addTotals({ failed: failures.length });
      failures = [];
      crash = undefined;
    }

    return {
      rules: [
        [
          /^\s*--- FAIL: (\S+)/,
          ([test = ""]) => {
            // With -v, a test's messages come before its result.
            const recent = notes.recentLines();
            const begun = recent.findLastIndex((line) => line.startsWith("=== ") && line.endsWith(` ${test}`));
            const details =
              begun < 0 ? undefined : recent.slice(begun).filter((line) => !/^\s*(?:===|---) /.test(line));
            const failure = notes.add({ status: "failed", name: test.replace(/#\d{2,}(?=\/|$)/g, ""), details });
            if (failures.length < 10_000) failures.push(failure);
          },
        ],
        [
          /^(?:panic|fatal error): .*/,
          (_, line) => {
            crash ??= line;
            return false;
          },
        ],
        [/^(ok|FAIL) *\t(\S+)(.*)/, endPackage],
        [/^(?:FAIL$|=== RUN |\s*--- (?:PASS|SKIP): )/, () => undefined],
      ],
    };
  },
};
