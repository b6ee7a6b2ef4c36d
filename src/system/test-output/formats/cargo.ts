import { countBefore, type Finding, type Format } from "../findings.ts";

const STATUSES = { ok: "passed", FAILED: "failed", ignored: "skipped" } as const;
const MAX_TRACKED = 200_000;

/** A doc test is named after its file and line, as in `src/lib.rs - parse (line 12)`. */
function identify(title: string): Pick<Finding, "name" | "file"> {
  const [, file, item] = title.match(/^(\S+) - (.*?) ?\(line \d+\)/) ?? [];
  return file ? { name: `${item} (doc test)`.trim(), file } : { name: title.replace(/ - should panic$/, "") };
}

/** Cargo's JSON for tests is unstable, and its console names every test. */
export const cargo: Format = {
  tool: "Cargo",
  kind: "runner",
  start(notes) {
    const targets: string[] = [];
    /** The tests of each test program, and the last target that had been named when it began. */
    const programs: { target?: string; tests: Finding[] }[] = [];
    let failedByTitle = new Map<string, Finding>();
    let state: "idle" | "running" | "explaining" = "idle";
    let tracked = 0;
    let stoppedAtTarget = false;

    function addTest(title: string, status: Finding["status"]): Finding {
      const test = notes.add({ status, ...identify(title), details: [] });
      if (tracked++ >= MAX_TRACKED) return test;
      if (status === "failed") failedByTitle.set(title.replace(/ - (?:should panic|compile(?: fail)?)$/, ""), test);
      programs.at(-1)?.tests.push(test);
      return test;
    }

    /** What a failed test printed may look like anything, so it is kept from the other rules. */
    function readExplanation([title = ""]: string[]): void {
      state = "explaining";
      const { details } = failedByTitle.get(title) ?? addTest(title, "failed");
      notes.follow((line) => {
        if (
          /^(?:---- .+ stdout ----$|failures:$|test result: | +Running | +Doc-tests |error: .*(?:to rerun|targets? failed))/.test(
            line,
          )
        )
          return false;
        // The panic's message matters more than what was printed before it. The line itself holds a thread's number.
        if (/^thread '.*panicked at .*:$/.test(line)) details.length = 0;
        else if (details.length < 40) details.push(line);
        return true;
      });
    }

    function noteUnfinished(): void {
      if (state !== "idle") notes.endEarly("A test program of Cargo's exited before its tests had ended.");
    }

    return {
      rules: [
        [
          /^ +(?:Running (?:unittests )?(\S+) \(.+\)|Doc-tests (\S+))$/,
          ([path, crate]) => {
            if (targets.length < MAX_TRACKED) targets.push(path || `${crate}`);
          },
        ],
        [
          /^running \d+ tests?$/,
          () => {
            noteUnfinished();
            state = "running";
            failedByTitle = new Map();
            if (programs.length < MAX_TRACKED) programs.push({ target: targets.at(-1), tests: [] });
          },
        ],
        [
          /^test (.+) \.\.\. (ok|FAILED|ignored)\b/,
          ([title = "", word]) => addTest(title, STATUSES[word as keyof typeof STATUSES]),
        ],
        [/^---- (.+) stdout ----$/, readExplanation],
        [
          /^test result: (?:ok|FAILED)\. /,
          (_, line) => {
            state = "idle";
            const passed = countBefore("passed", line);
            notes.addTotals({ passed, failed: countBefore("failed", line), skipped: countBefore("ignored", line) });
          },
        ],
        // Doc tests come last, so only a workspace has targets left after them.
        [
          /^error: (?:(?:test|bench) failed, to rerun|doctest failed, to rerun pass `-p)/,
          () => {
            stoppedAtTarget = true;
          },
        ],
        [
          /^error: \d+ targets? failed/,
          () => {
            stoppedAtTarget = false;
          },
        ],
      ],
      finish() {
        noteUnfinished();
        if (stoppedAtTarget)
          notes.stop("Cargo stopped at the first target that failed. `--no-fail-fast` runs them all.");
        // Targets are named on stderr and tests on stdout, so only the order within each is certain.
        for (const [index, { target, tests }] of programs.entries()) {
          for (const test of tests) test.file ??= targets.length === programs.length ? targets[index] : target;
        }
      },
    };
  },
};

export const rustc: Format = {
  tool: "rustc",
  kind: "compiler",
  start: (notes) => ({
    rules: [
      // The message comes first, and the place on the next line.
      [
        /^ *--> (.+?):(\d+:\d+)$/,
        ([file, position]) => {
          const name = notes
            .recentLines()
            .at(-1)
            ?.match(/^error(?:: |(?=\[))(.+)/)?.[1];
          return name !== undefined && notes.add({ status: "error", name, file, position, details: [] });
        },
      ],
    ],
  }),
};
