// Writes one runner's report, as the JSON lines that ../reports.ts reads.
const { openSync, writeSync } = require("node:fs");
const { join } = require("node:path");
const { fileURLToPath } = require("node:url");
const { inspect } = require("node:util");

const MAX_MESSAGE_LENGTH = 8000;

/** Each line is written at once, so a report survives whatever ends the process. With `file`, it covers only that. */
function openReport(tool, folder, file) {
  const descriptor = openSync(join(folder, `${process.hrtime.bigint()}-${process.pid}.jsonl`), "a");
  const { stringify } = JSON;
  const write = (event) => writeSync(descriptor, `${stringify(event)}\n`);
  const withDetails = ({ file, message, ...rest }) => ({
    ...rest,
    file: file?.startsWith("file:") ? fileURLToPath(file) : file,
    message: message?.slice(0, MAX_MESSAGE_LENGTH),
  });
  write({ type: "start", tool, folder: process.cwd(), file });
  return {
    test: (test) => write({ type: "test", ...withDetails(test) }),
    error: (error) => write({ type: "error", ...withDetails(error) }),
    /** The runner chose to leave tests out, as it does with `--bail`. */
    stopped: (reason) => write({ type: "stopped", reason }),
    /** Part of the run was cut short. */
    cut: (reason) => write({ type: "cut", reason }),
    end: () => write({ type: "end" }),
  };
}

/** Undefined where this process is not the check's own runner. CTest and Cargo mark the tests that they start. */
function reportsFolder() {
  const { AGENTSTATE_REPORTS, CTEST_INTERACTIVE_DEBUG_MODE, CARGO_MANIFEST_DIR } = process.env;
  return CTEST_INTERACTIVE_DEBUG_MODE || CARGO_MANIFEST_DIR ? undefined : AGENTSTATE_REPORTS;
}

/** The processes that tests start then get the NODE_OPTIONS that they would have had. */
function removePreload() {
  const option = `--require ${JSON.stringify(join(__dirname, "preload.cjs"))}`;
  const rest = process.env.NODE_OPTIONS?.replaceAll(option, "").trim();
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
}

/** Gives the folder to one runner alone, so that a runner which its tests start writes no report. */
function claimReport(tool, { keepsPreload = false } = {}) {
  const folder = reportsFolder();
  if (!folder) return undefined;
  delete process.env.AGENTSTATE_REPORTS;
  if (!keepsPreload) removePreload();
  return openReport(tool, folder);
}

const showValue = (value) => (typeof value === "string" ? value : inspect(value, { depth: 4 })).replace(/\s+/g, " ");

/** An error's message, with the expected and actual values where it does not hold them already. */
function describeError(error) {
  if (typeof error?.message !== "string") return showValue(error);
  const lines = [error.name && error.name !== "Error" ? `${error.name}: ${error.message}` : error.message];
  const values = [error.expected, error.actual].map(showValue);
  const hasValues = values.some((value) => value !== "undefined");
  if (hasValues && !values.every((value) => error.message.includes(value))) {
    lines.push(`Expected: ${values[0]}`, `Actual: ${values[1]}`);
  }
  return lines.join("\n");
}

const firstLine = (text) => text.trim().split("\n")[0];

module.exports = { claimReport, describeError, firstLine, openReport, removePreload, reportsFolder };
