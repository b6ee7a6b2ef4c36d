const { claimReport, firstLine } = require("./report.cjs");

const FAULTS = ["uncaught-exception", "unhandled-rejection", "internal-error", "shared-worker-error"];

function describeFailure(error = {}) {
  const details = (error.formattedDetails ?? error.values ?? []).flatMap(({ label, formatted }) => [label, formatted]);
  return [error.message ?? error.originalError?.message, error.formattedError, ...details].filter(Boolean).join("\n");
}

function noteEvent(report, { type, title: name, testFile: file, err, skip, todo }, stats) {
  if (type === "test-passed") {
    report.test({ name, file, status: "passed" });
  } else if (type === "test-failed") {
    report.test({ name, file, status: "failed", message: describeFailure(err) });
  } else if (type === "selected-test" && (skip || todo)) {
    report.test({ name, file, status: "skipped" });
  } else if (type === "hook-failed") {
    report.error({ name, file, message: describeFailure(err) });
  } else if (FAULTS.includes(type)) {
    const message = describeFailure(err);
    report.error({ name: message ? `${type}: ${firstLine(message)}` : type, file, message });
  } else if (type === "worker-failed" && stats.byFile.get(file)?.uncaughtExceptions === 0) {
    report.error({ name: "The file failed outside its tests", file, message: describeFailure(err) });
  } else if (type === "process-exit") {
    report.cut(`${file} exited before its tests had ended.`);
  } else if (type === "timeout") {
    report.cut("AVA ran out of time.");
  }
}

function reportEnd(report, { remainingTests, failedTests, failedHooks, finishedWorkers, failedWorkers, files }) {
  if (remainingTests > 0 || finishedWorkers + failedWorkers < files) {
    const reason = "AVA left some tests unfinished.";
    if (failedTests + failedHooks > 0) report.stopped(reason);
    else report.cut(reason);
  }
  report.end();
}

/** AVA has no interface for reporters. Its own listen to the changes of a RunStatus. */
function watchClass(RunStatus) {
  const { emitStateChange } = RunStatus.prototype;
  const report = claimReport("AVA");
  if (!report) return;
  let stats;
  RunStatus.prototype.emitStateChange = function (event) {
    stats = this.stats;
    noteEvent(report, event, stats);
    return emitStateChange.call(this, event);
  };
  process.on("exit", () => (stats ? reportEnd(report, stats) : report.end()));
}

module.exports = { watchClass };
