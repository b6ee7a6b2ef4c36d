import { countBefore, type Finding, type Format } from "../findings.ts";

const MAX_EXPLAINED = 200;

/** pytest numbers the cases that it cannot name, as in `test_sum[numbers2]`. */
const withoutCaseNumbers = (name: string): string =>
  name.replace(/\[.*\]$/, (id) => id.replace(/(?<=[[-][a-z_]+)\d+(?=[\]-])/gi, ""));

export const pytest: Format = {
  tool: "pytest",
  kind: "runner",
  start(notes) {
    /** The explanations come first, under headings that name no file. */
    const explanations = new Map<string, string[]>();
    /** With -v, a failure is also named as it happens. */
    const awaitingSummary = new Map<string, Finding>();
    let current: string[] = [];
    let isRunning = false;

    function readFailure([word, file = "", test, message]: string[]): void {
      const explained = explanations.get(test ? test.replaceAll("::", ".") : file);
      const details = explained?.length ? explained : message ? [message] : [];
      const announced = awaitingSummary.get(`${file}::${test}`);
      if (announced && awaitingSummary.delete(`${file}::${test}`)) announced.details = details;
      else if (test) notes.add({ status: "failed", name: withoutCaseNumbers(test), file, details });
      else if (word === "ERROR")
        notes.add({ status: "error", name: "The file failed outside its tests", file, details });
    }

    function readVerboseResult([file, test = "", word]: string[]): void {
      const status = word === "FAILED" || word === "ERROR" ? "failed" : word?.includes("PASS") ? "passed" : "skipped";
      if (status === "failed" && awaitingSummary.size >= MAX_EXPLAINED) return;
      const finding = notes.add({ status, name: withoutCaseNumbers(test), file, details: [] });
      if (status === "failed") awaitingSummary.set(`${file}::${test}`, finding);
    }

    return {
      rules: [
        [/^(\S+\.py)::(.+?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b/, readVerboseResult],
        [
          /^=+ test session starts =+$/,
          () => {
            isRunning = true;
          },
        ],
        [
          /^_+ (?:ERROR (?:collecting|at \w+ of) )?(\S.*?) _+$/,
          ([title = ""]) => {
            current = [];
            if (explanations.size < MAX_EXPLAINED) explanations.set(title, current);
          },
        ],
        [
          /^E {3}(.*)/,
          ([text = ""]) => {
            if (current.length < 40) current.push(text);
          },
        ],
        [/^(FAILED|ERROR) (\S+?\.(?:py|rst|txt|md))(?:::([^\s[]+(?:\[.*?\])?))?(?: - (.*))?$/, readFailure],
        [
          /^!+ (.+) !+$/,
          ([reason]) => /stopping after|Interrupt|Exit/.test(reason ?? "") && notes.stop(`pytest says: ${reason}`),
        ],
        [
          /^(?:=+ )?(?:no tests ran|\d+ (?:failed|passed|skipped|deselected|xfailed|xpassed|warnings?|errors?)\b.*) in [\d.]+s\b/,
          (_, line) => {
            isRunning = false;
            const isLoadError = notes.recentLines().some((earlier) => earlier.includes("during collection"));
            notes.addTotals({
              passed: countBefore("passed", line) + countBefore("xpassed", line),
              failed: countBefore("failed", line) + (isLoadError ? 0 : countBefore("error", line)),
              skipped: countBefore("skipped", line) + countBefore("xfailed", line),
            });
          },
        ],
      ],
      finish() {
        if (isRunning) notes.endEarly("pytest exited before its tests had ended.");
      },
    };
  },
};

export const unittest: Format = {
  tool: "unittest",
  kind: "runner",
  start(notes) {
    let ran: number | undefined;
    return {
      rules: [
        [
          /^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)(.*)/,
          ([method, owner = "", subtest]) => {
            // Since Python 3.11 the brackets hold the whole name.
            const name = `${owner.endsWith(`.${method}`) ? owner : `${owner}.${method}`}${subtest}`;
            const { details } = notes.add({ status: "failed", name, details: [] });
            notes.follow((line) => {
              if (/^(?:={20}|Ran \d+ tests? in |FAIL: |ERROR: )/.test(line) || details.length >= 40) return false;
              if (details.length > 0 || /^[\w.]+(?::|$)/.test(line)) details.push(line);
              return true;
            });
          },
        ],
        [
          /^Ran (\d+) tests? in [\d.]+s$/,
          ([count]) => {
            ran = Number(count);
          },
        ],
        [
          /^(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?$/,
          ([counts = ""]) => {
            if (ran === undefined) return false;
            const count = (word: string): number => Number(counts.match(`(?:^|, )${word}=(\\d+)`)?.[1] ?? 0);
            const failed = count("failures") + count("errors") + count("unexpected successes");
            const skipped = count("skipped") + count("expected failures");
            notes.addTotals({ passed: Math.max(0, ran - failed - skipped), failed, skipped });
            ran = undefined;
            return true;
          },
        ],
      ],
    };
  },
};
