import type { Format } from "../findings.ts";
import { isTrouble } from "../message.ts";

const NEXT_SECTION = /^(?: *Start +\d+: | *\d+\/\d+ Test +#\d+: |\d+% tests passed)/;

/** CTest's console names every test, also where `make test` starts it by its full path. */
export const ctest: Format = {
  tool: "CTest",
  kind: "runner",
  start(notes) {
    let counts = { passed: 0, skipped: 0 };
    let left = 0;
    let isRunning = false;

    /** A test's own output may be another runner's, so it is kept from the other rules. */
    function readOutput(details: string[]): void {
      let troubles = 0;
      notes.follow((line) => {
        if (NEXT_SECTION.test(line)) return false;
        if (isTrouble(line) && troubles < 20) details.splice(troubles++, 0, line);
        else if (!/\b(?:PASS|OK)\b/.test(line) && details.length < 40) details.push(line);
        return true;
      });
    }

    return {
      rules: [
        [
          /^ *(\d+)\/(\d+) Test +#\d+: (.+?) \.*(?: +|\*\*\*)(Passed|Skipped|Not Run|Failed|Timeout|Exception|\w+ aborted)(.*?) +[\d.]+ sec$/,
          ([done, all, name = "", word, rest = ""]) => {
            isRunning = true;
            left = Number(all) - Number(done);
            const isSkipped = word === "Skipped" || rest.includes("(Disabled)");
            if (word === "Passed" || isSkipped) {
              const status = isSkipped ? "skipped" : "passed";
              counts[status]++;
              notes.add({ status, name });
            } else {
              const details = word === "Failed" && !rest ? [] : [`${word}${rest}`];
              readOutput(notes.add({ status: "failed", name, details }).details);
            }
          },
        ],
        [
          /^\d+% tests passed(?:, (\d+) tests? failed)? out of \d+$/,
          ([failed]) => {
            if (left > 0) notes.stop("CTest stopped before its last test.");
            notes.addTotals({ ...counts, failed: Number(failed) });
            counts = { passed: 0, skipped: 0 };
            isRunning = false;
          },
        ],
        [/^No tests were found!!!$/, () => notes.addTotals({ passed: 0 })],
      ],
      finish() {
        if (!isRunning) return;
        if (left > 0) notes.endEarly("CTest exited before its tests had ended.");
        else notes.addTotals(counts);
      },
    };
  },
};
