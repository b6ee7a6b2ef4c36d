import { countBefore, type Finding, type Format } from "../findings.ts";

const STATUSES = { ok: "passed", FAILED: "failed", ignored: "skipped" } as const;
const AFTER_EXPLANATION =
  /^(?:---- .+ stdout ----$|failures:$|test result: | +Running | +Doc-tests |error: .*(?:to rerun|targets? failed))/;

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
    let unfinished = 0;
    let stoppedAtTarget = false;

    function nameTarget([path, crate = ""]: string[]): void {
      if (notes.keepsPasses) targets.push(path || crate);
    }

    function beginProgram(): void {
      unfinished++;
      if (notes.keepsPasses) programs.push({ target: targets.at(-1), tests: [] });
    }

    function readResult([title = "", word]: string[]): void {
      const status = STATUSES[word as keyof typeof STATUSES];
      const test = notes.add({ status, ...identify(title), details: [] });
      programs.at(-1)?.tests.push(test);
    }

    /** What a failed test printed may look like anything, so it is kept from the other rules. */
    function readExplanation([title = ""]: string[]): void {
      const test = notes.mention({ status: "failed", ...identify(title) });
      programs.at(-1)?.tests.push(test);
      let inStack = false;
      notes.follow((line) => {
        if (AFTER_EXPLANATION.test(line)) return false;
        inStack ||= line === "stack backtrace:";
        // The panic's message matters more than what was printed before it.
        if (/^thread '.*panicked at .*:$/.test(line)) test.details.length = 0;
        else if (!inStack && test.details.length < 40) test.details.push(line);
        return true;
      });
    }

    function endProgram(_: string[], line: string): void {
      unfinished--;
      const passed = countBefore("passed", line);
      notes.addTotals({ passed, failed: countBefore("failed", line), skipped: countBefore("ignored", line) });
    }

    function readEnding([stopsAtFirst]: string[]): void {
      stoppedAtTarget = stopsAtFirst !== "";
    }

    function finish(): void {
      if (unfinished > 0) notes.endEarly("A test program of Cargo's exited before its tests had ended.");
      if (stoppedAtTarget) notes.stop("Cargo stopped at the first target that failed. `--no-fail-fast` runs them all.");
      // Targets are named on stderr and tests on stdout, so only the order within each is certain. That order pairs
      // them, unless a target has a harness of its own and announces no tests.
      for (const [index, { target, tests }] of programs.entries()) {
        for (const test of tests) test.file ??= targets.length <= programs.length ? targets[index] : target;
      }
    }

    return {
      rules: [
        [/^ +(?:Running (?:unittests )?(\S+) \(.+\)|Doc-tests (\S+))$/, nameTarget],
        [/^running \d+ tests?$/, beginProgram],
        [/^test (.+) \.\.\. (ok|FAILED|ignored)\b/, readResult],
        [/^failures:$/, () => undefined],
        [/^---- (.+) stdout ----$/, readExplanation],
        [/^test result: (?:ok|FAILED)\. /, endProgram],
        // Doc tests come last, so only a workspace has targets left after them.
        [/^error: (?:(test failed, to rerun|doctest failed, to rerun pass `-p)|\d+ targets? failed)/, readEnding],
      ],
      finish,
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
