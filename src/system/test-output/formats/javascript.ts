import { countBefore, type Finding, type Format, type Totals } from "../findings.ts";

const FILE_FAILED = "The file failed outside its tests";

const totalsIn = (line: string): Totals => ({
  passed: countBefore("passed", line),
  failed: countBefore("failed", line),
  skipped: countBefore("skipped", line) + countBefore("todo", line),
});

export const vitest: Format = {
  tool: "Vitest",
  kind: "runner",
  start(notes) {
    let section = "";
    let unhandled = 0;
    return {
      rules: [
        [
          /^⎯+ (Unhandled Rejection|Uncaught Exception|Unhandled Error) ⎯+$/,
          ([kind]) => {
            unhandled++;
            notes.follow((line) => {
              notes.add({ status: "error", name: `${kind}: ${line}`, details: [] });
              return false;
            });
          },
        ],
        [
          /^⎯+ Failed (Suites|Tests) \d+ ⎯+$/,
          ([name = ""]) => {
            section = name;
          },
        ],
        [/^⎯+(?:\[\d+\/\d+\]⎯+)?$/, () => undefined],
        [/^ FAIL {2}(.+?) \[ .+ \]$/, ([file]) => notes.add({ status: "error", name: FILE_FAILED, file })],
        [
          /^ FAIL {2}(.+?) > (.+)/,
          ([file = "", name = ""]) =>
            notes.add({ status: section === "Suites" ? "error" : "failed", name, file: file.trim() }),
        ],
        [/^ +Test Files {2}.*/, () => undefined],
        [
          /^ +Tests {2}(?:no tests|.*\((\d+)\))$/,
          ([all], line) => {
            const totals = totalsIn(line);
            const ended = (totals.passed ?? 0) + totals.failed + totals.skipped + countBefore("expected fail", line);
            if (ended < Number(all)) notes.stop(`Vitest ran only ${ended} of ${all} tests.`);
            notes.addTotals(totals);
            section = "";
          },
        ],
        [
          /^ +Errors {2}(\d+) errors?$/,
          ([count]) => {
            if (Number(count) > unhandled) notes.stop("Vitest counts errors that its output does not name.");
            unhandled = 0;
          },
        ],
      ],
    };
  },
};

export const jest: Format = {
  tool: "Jest",
  kind: "runner",
  start(notes) {
    let file: string | undefined;
    let isRepeating = false;
    return {
      rules: [
        [
          /^ ?(?:PASS|FAIL) +(?:\S+ +)?(\S+\.[cm]?[jt]sx?)(?: \(.*\))?$/,
          ([path]) => {
            file = path;
          },
        ],
        [
          /^Summary of all failing tests$/,
          () => {
            isRepeating = true;
          },
        ],
        [/^ {2}● process\.exit called with/, () => notes.endEarly("A test called process.exit.")],
        [
          /^ {2}● (.+)/,
          ([title = ""]) => {
            if (isRepeating || title === "Console") return;
            if (title === "Test suite failed to run") notes.add({ status: "error", name: FILE_FAILED, file });
            else notes.add({ status: "failed", name: title.replaceAll(" › ", " > "), file });
          },
        ],
        [
          /^Test Suites: .*?(?:(\d+) of )?(\d+) total$/,
          ([ran, all], line) => {
            if (ran && Number(ran) + countBefore("skipped", line) < Number(all)) {
              notes.stop(`Jest ended after ${ran} of ${all} files.`);
            }
          },
        ],
        [
          /^Tests: +(?:.*, )?\d+ total$/,
          (_, line) => {
            notes.addTotals(totalsIn(line));
            isRepeating = false;
          },
        ],
      ],
    };
  },
};

export const mocha: Format = {
  tool: "Mocha",
  kind: "runner",
  start(notes) {
    let failuresToCome = 0;

    /** A failure's heading has a line for each suite, and ends in a colon. */
    function readHeading(first: string): void {
      const titles: string[] = [];
      const take = (title: string): void => {
        titles.push(title.trim());
        if (!title.endsWith(":") && titles.length < 20) {
          notes.follow((line) => {
            take(line);
            return true;
          });
          return;
        }
        const name = titles.join(" > ").replace(/:$/, "");
        notes.add({ status: "failed", name });
        notes.follow(() => false);
        if (/"(?:before|after) (?:all|each)" hook/.test(name))
          notes.stop("Mocha leaves out the tests after a failed hook.");
      };
      take(first);
    }

    return {
      rules: [
        [/^ {2}(\d+) passing \(\w+\)$/, ([count]) => notes.addTotals({ passed: Number(count) })],
        [/^ {2}(\d+) pending$/, ([count]) => notes.addTotals({ skipped: Number(count) })],
        [
          /^ {2}(\d+) failing$/,
          ([count]) => {
            failuresToCome = Number(count);
            notes.addTotals({ failed: failuresToCome });
          },
        ],
        [
          /^ {2}\d+\) (.+)/,
          ([title = ""]) => {
            if (failuresToCome === 0) return false;
            failuresToCome--;
            return readHeading(title);
          },
        ],
      ],
    };
  },
};

export const playwright: Format = {
  tool: "Playwright",
  kind: "runner",
  start(notes) {
    let hasBegun = false;
    return {
      rules: [
        [
          /^Running \d+ tests? using \d+ workers?/,
          () => {
            hasBegun = true;
          },
        ],
        [
          /^ {2}\d+\) (?:(\[.+?\]) › )?(\S+):\d+:\d+ › (.+?)(?: ─+)?$/,
          ([project, file, title = ""]) => {
            const name = [project, ...title.split(" › ")].filter(Boolean).join(" > ");
            notes.mention({ status: "failed", name, file });
          },
        ],
        [
          /^ {2}\d+ (passed|failed|skipped|flaky|did not run|interrupted)(?: \(\S+\))?$/,
          ([word], line) => {
            if (!hasBegun) return false;
            if (word === "did not run" || word === "interrupted") notes.stop(`Playwright says: ${line.trim()}.`);
            return notes.addTotals(totalsIn(line));
          },
        ],
      ],
    };
  },
};

export const ava: Format = {
  tool: "AVA",
  kind: "runner",
  start(notes) {
    const failures: { title: string; finding: Finding }[] = [];

    /** Below a rule, each failure's title comes again, now without its message, and with its details. */
    function readDetails(): void {
      let details: string[] = [];
      notes.follow((line) => {
        const title = line.trim();
        const index = failures.findIndex((failure) => `${failure.title} `.startsWith(`${title} `));
        const [failure] = index < 0 ? [] : failures.splice(index, 1);
        if (failure) {
          failure.finding.name = title.replaceAll(" › ", " > ");
          details = failure.finding.details;
        } else if (details.length < 60 && !/^(?:\d+:|› |\S+:\d+$)/.test(title)) {
          details.push(line);
        }
        return title !== "─";
      });
    }

    return {
      rules: [
        [
          /^ {2}✘ \[fail\]: (.+)/,
          ([title = ""]) => {
            const finding = notes.add({ status: "failed", name: title, details: [] });
            if (failures.length < 200) failures.push({ title, finding });
          },
        ],
        [/^ {2}─$/, () => failures.length > 0 && readDetails()],
        [
          /^ {2}(\d+) tests? (passed|failed|skipped|todo)$/,
          // It gives no number of passes when a test has failed.
          ([count, word = ""]) => notes.addTotals({ [word === "todo" ? "skipped" : word]: Number(count) }),
        ],
        [
          /^ {2}(?:\d+ (?:uncaught exception|unhandled rejection|hooks? failed|tests? remained pending)|`--fail-fast` is on)/,
          (_, line) => notes.stop(`AVA says: ${line.trim()}`),
        ],
      ],
    };
  },
};

export const bun: Format = {
  tool: "bun",
  kind: "runner",
  start(notes) {
    let hasBegun = false;
    let isRepeating = false;
    let file: string | undefined;
    return {
      rules: [
        [
          /^bun test v\d/,
          () => {
            hasBegun = true;
            isRepeating = false;
          },
        ],
        [
          /^(?:::group::)?(\S+[._](?:test|spec)\.[cm]?[jt]sx?):$/,
          ([path]) => {
            file = path;
            return hasBegun;
          },
        ],
        [
          /^\d+ tests? (?:failed|skipped|todo):$/,
          () => {
            isRepeating = true;
          },
        ],
        [
          /^\((pass|fail|skip|todo)\) (.+?)(?: \[[\d.]+m?s\])?$/,
          ([word, name = ""]) => {
            if (isRepeating) return;
            // The cause comes before the name.
            const recent = notes.recentLines();
            const cause = recent.findLastIndex((line) => /^(?:error|\w+Error): /.test(line));
            const details = word === "fail" && cause >= 0 ? recent.slice(cause) : [];
            notes.add({
              status: word === "pass" ? "passed" : word === "fail" ? "failed" : "skipped",
              name,
              file,
              details,
            });
          },
        ],
        [
          /^ +(\d+) (pass|fail|skip|todo|errors?)$/,
          ([count, word = ""]) => {
            if (!hasBegun) return false;
            if (word.startsWith("error")) return notes.stop("bun met errors outside its tests.");
            return notes.addTotals({
              [word === "pass" ? "passed" : word === "fail" ? "failed" : "skipped"]: Number(count),
            });
          },
        ],
        [/^Bailed out after \d+ failure/, (_, line) => notes.stop(line)],
      ],
    };
  },
};

export const jasmine: Format = {
  tool: "Jasmine",
  kind: "runner",
  start: (notes) => ({
    rules: [
      [
        /^ {2}Message:$/,
        () => {
          const heading = notes.recentLines().at(-1) ?? "";
          const name = heading.match(/^\d+\) (.+)/)?.[1];
          if (name) return notes.add({ status: "failed", name });
          return heading.startsWith("Suite error: ") && notes.add({ status: "failed", name: heading });
        },
      ],
      [/^ {2}Stack:$/, () => undefined],
      [/^Ran (\d+) of (\d+) specs?$/, (_, line) => notes.stop(`Jasmine says: ${line}.`)],
      [
        /^(\d+) specs?, (\d+) failures?/,
        ([all, failed], line) => {
          const skipped = countBefore("pending", line);
          notes.addTotals({
            passed: Math.max(0, Number(all) - Number(failed) - skipped),
            failed: Number(failed),
            skipped,
          });
        },
      ],
    ],
  }),
};
