// node:test. A reporter given in NODE_OPTIONS would clash with the project's own, so this listens to the stream of events.
const { relative, resolve } = require("node:path");
const { claimReport, describeError, openReport, reportsFolder } = require("./report.cjs");

const TOOL = "node:test";
const LATE_ERROR = /^(?:Error|Warning): .*(?:asynchronous activity|after the test ended)/s;

/** The plan of the outermost level is the last thing that a run reports before its totals. */
function onLastPlan(stream, listener) {
  stream.on("test:plan", ({ nesting }) => {
    if (nesting === 0) listener();
  });
}

function watchRun(stream) {
  process.env.AGENTSTATE_TEST_REPORTS = reportsFolder();
  process.env.AGENTSTATE_TEST_PARENT = process.pid;
  const report = claimReport(TOOL, { keepsPreload: true });
  const titles = [];
  const stderrByFile = new Map();

  function noteResult({ name, nesting, file, skip, todo, details }, passed) {
    const error = details?.error;
    const message = error && describeError(error.cause ?? error);
    const isWholeFile = nesting === 0 && file !== undefined && resolve(name) === resolve(file);
    const fullName = isWholeFile ? relative(".", file) : [...titles.slice(0, nesting), name].join(" > ");
    // A failed subtest is reported by itself, and must not hide a later failure of its parent's own.
    const failed = !passed && error?.failureType !== "subtestsFailed";
    if (isWholeFile && failed) {
      report.error({
        name: "The file failed outside its tests",
        file,
        message: stderrByFile.get(resolve(file)) ?? message,
      });
    } else if (details?.type === "suite") {
      if (failed && !todo) report.error({ name: fullName, file, message });
    } else if ((skip !== undefined && skip !== false) || (todo !== undefined && todo !== false)) {
      report.test({ name: fullName, file, status: "skipped" });
    } else {
      report.test({
        name: fullName,
        file,
        status: failed ? "failed" : "passed",
        message: failed ? message : undefined,
      });
    }
  }

  stream.on("test:start", ({ name, nesting }) => {
    titles[nesting] = name;
  });
  stream.on("test:pass", (event) => noteResult(event, true));
  stream.on("test:fail", (event) => noteResult(event, false));
  stream.on("test:stderr", ({ file, message }) => {
    const path = resolve(file);
    stderrByFile.set(path, `${stderrByFile.get(path) ?? ""}${message}`.slice(-4000));
  });
  stream.on("test:diagnostic", ({ message, file }) => {
    if (!LATE_ERROR.test(message)) return;
    report.error({ name: message.replace(/ at \S+:\d+:\d+/, "").split(" and would have")[0], file, message });
  });
  onLastPlan(stream, report.end);
}

/** Runs in the process of one test file. Its parent takes an exit with code 0 for a pass, wherever that comes. */
function watchFile(stream) {
  const report = openReport(TOOL, process.env.AGENTSTATE_TEST_REPORTS, process.argv[1]);
  onLastPlan(stream, report.end);
}

/** A file can also exit after it has declared its tests, and before the first of them begins. */
function reportExitBeforeTests() {
  const usesNodeTest = process.moduleLoadList.includes("NativeModule test");
  if (usesNodeTest) openReport(TOOL, process.env.AGENTSTATE_TEST_REPORTS, process.argv[1]);
}

module.exports = { reportExitBeforeTests, watchFile, watchRun };
