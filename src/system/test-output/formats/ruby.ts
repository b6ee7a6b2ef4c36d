import { countBefore, type Format } from "../findings.ts";

export const rspec: Format = {
  tool: "RSpec",
  kind: "runner",
  start(notes) {
    let inFailures = false;
    return {
      rules: [
        [
          /^(Failures:$|Pending:|Finished in )/,
          ([heading]) => {
            inFailures = heading === "Failures:";
          },
        ],
        // An example with no description is named after its line.
        [
          /^ {2}\d+\) (.+)/,
          ([title = ""]) =>
            inFailures && notes.add({ status: "failed", name: title.replace(/(example at \S+):\d+$/, "$1") }),
        ],
        [
          /^An error occurred while loading (?:\.\/)?(.+)\.$/,
          ([file]) => notes.add({ status: "error", name: "The file failed outside its tests", file }),
        ],
        [
          /^(\d+) examples?, (\d+) failures?/,
          ([all, failed], line) => {
            const skipped = countBefore("pending", line);
            notes.addTotals({ passed: Number(all) - Number(failed) - skipped, failed: Number(failed), skipped });
            if (line.includes("outside of examples")) notes.stop("RSpec met an error outside its examples.");
          },
        ],
      ],
    };
  },
};
