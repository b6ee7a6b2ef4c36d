import type { Format } from "../findings.ts";

const UNHELPFUL_KEY = /^\s*(?:duration_ms|type|location|failureType|code|name|operator|exitCode|signal):/;

/** The Test Anything Protocol, which node:test also prints to a pipe before Node 23. */
export const tap: Format = {
  tool: "TAP",
  kind: "runner",
  start(notes) {
    const titles: string[] = [];
    let hasHeader = false;
    let planned: number | undefined;
    let outermost = 0;
    let lastDepth = 0;
    /** The depths at which a failure has not yet been matched with its parent's. */
    const failedDepths = new Set<number>();
    const counts = { passed: 0, failed: 0, skipped: 0 };

    function readDetails(details: string[]): void {
      let inBlock = false;
      let inStack = false;
      notes.follow((line) => {
        const text = line.trim();
        if (!inBlock) {
          inBlock = text === "---";
          return inBlock;
        }
        if (/^(?:(?:not )?ok \d|1\.\.\d)/.test(line)) return false;
        inBlock = text !== "...";
        if (/^\w+:(?: |$)/.test(text)) inStack = text.startsWith("stack:");
        // node:test says only this of a file that crashed. The cause is above its name.
        if (text === "error: 'test failed'") {
          details.push(...notes.recentLines().filter((earlier) => /^# \w*Error\b/.test(earlier)));
        } else if (inBlock && !inStack && !UNHELPFUL_KEY.test(line) && !/: \|-?$/.test(text) && details.length < 60) {
          details.push(text);
        }
        return true;
      });
    }

    function readResult([indent = "", not, title = ""]: string[]): void {
      const depth = Math.floor(indent.length / 4);
      const [description = "", directive] = title.split(/(?:^|\s)# (?=(?:skip|todo|time=))/i);
      const name = [...titles.slice(0, depth), description.trim()].filter(Boolean).join(" > ");
      const failedBelow = failedDepths.delete(depth + 1);
      const isParent = lastDepth > depth;
      const isSkipped = /^(?:skip|todo)/i.test(directive ?? "");
      const status = isSkipped ? "skipped" : not ? "failed" : "passed";
      lastDepth = depth;
      if (depth === 0) outermost++;
      if (status === "failed") failedDepths.add(depth);
      if (isParent && (status !== "failed" || failedBelow)) {
        readDetails([]);
        return;
      }
      counts[status]++;
      readDetails(notes.add({ status, name }).details);
    }

    return {
      rules: [
        [
          /^TAP version \d+$/,
          () => {
            hasHeader = true;
          },
        ],
        [
          /^( *)# Subtest: (.*)/,
          ([indent = "", title = ""]) => {
            titles[Math.floor(indent.length / 4)] = title;
          },
        ],
        [/^( *)(not )?ok (?:\d+(?: -)?(?: |$)|- )(.*)/, readResult],
        [
          /^1\.\.(\d+)(?: *#.*)?$/,
          ([count]) => {
            planned = (planned ?? 0) + Number(count);
          },
        ],
        [/^ *Bail out!/, (_, line) => notes.stop(line.trim())],
      ],
      finish() {
        if (planned === undefined) {
          if (hasHeader) notes.endEarly("The TAP output ends without its plan.");
          return;
        }
        if (outermost < planned)
          notes.endEarly(`The TAP output has ${outermost} of the ${planned} tests that it planned.`);
        if (outermost > planned) notes.stop("The TAP output has more tests than it planned.");
        notes.addTotals(counts);
      },
    };
  },
};

/** node:test's `spec` reporter. It names each failure where it happens, and again in a list at the end. */
export const nodeSpec: Format = {
  tool: "node:test",
  kind: "runner",
  start(notes) {
    const suites: string[] = [];
    let inList = false;
    return {
      rules: [
        [
          /^( *)▶ (.+?)( \([\d.]+m?s\))?$/,
          ([indent = "", title = "", time]) => {
            inList = false;
            suites.length = indent.length >> 1;
            if (!time) suites.push(title);
          },
        ],
        [
          /^✖ failing tests:$/,
          () => {
            inList = true;
          },
        ],
        [
          /^( *)✖ (.+) \([\d.]+m?s\)$/,
          ([indent = "", name = ""]) => {
            const depth = indent.length >> 1;
            if (inList) notes.mention({ status: "failed", name });
            else if (suites[depth] === name) suites.length = depth;
            else notes.add({ status: "failed", name });
          },
        ],
        [
          /^ *✔ .+ \([\d.]+m?s\)$/,
          () => {
            inList = false;
          },
        ],
        [/^ *﹣ /, () => undefined],
        [/^test at \S+:\d+:\d+$/, () => inList],
        [/^ℹ pass (\d+)$/, ([count]) => notes.addTotals({ passed: Number(count) })],
        [/^ℹ (?:fail|cancelled) (\d+)$/, ([count]) => notes.addTotals({ failed: Number(count) })],
        [/^ℹ (?:skipped|todo) (\d+)$/, ([count]) => notes.addTotals({ skipped: Number(count) })],
        [/^ℹ (?:tests|suites) \d+$/, () => undefined],
      ],
    };
  },
};
