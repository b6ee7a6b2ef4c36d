// Jest. Its `--reporters` would replace the project's own, so this watches the totals that it keeps of a run.
const { claimReport } = require("./report.cjs");

const WORKER_DIED = /child process exceptions|Call retries were exceeded|worker process .* was terminated/;

function reportFile(report, { testFilePath: file, testResults, testExecError, failureMessage }) {
  for (const { ancestorTitles, title, status, failureMessages } of testResults) {
    report.test({
      name: [...ancestorTitles, title].join(" > "),
      file,
      status: status === "passed" || status === "failed" ? status : "skipped",
      message: status === "failed" ? failureMessages.join("\n") : undefined,
    });
  }
  if (!testExecError) return;
  const message = testExecError.message || failureMessage || "";
  report.error({ name: "The file failed outside its tests", file, message });
  if (WORKER_DIED.test(message)) report.cut(`The process that ran ${file} exited before its tests had ended.`);
}

function reportRun(report, { testResults, numTotalTestSuites, numFailedTests, snapshot }) {
  for (const result of testResults) reportFile(report, result);
  if (snapshot?.failure && snapshot.unmatched === 0) report.error({ name: "Snapshots are missing or obsolete" });
  if (testResults.length < numTotalTestSuites) {
    const reason = `Jest ended after ${testResults.length} of ${numTotalTestSuites} files.`;
    // With `--bail` it ends itself, and with a code of failure.
    if (numFailedTests > 0 && process.exitCode) report.stopped(reason);
    else report.cut(reason);
  }
  report.end();
}

/** Wraps the exports of @jest/test-result. */
function watchResults(exported) {
  return {
    ...exported,
    __esModule: true,
    makeEmptyAggregatedTestResult() {
      const totals = exported.makeEmptyAggregatedTestResult();
      const report = claimReport("Jest");
      if (report) process.on("exit", () => reportRun(report, totals));
      return totals;
    },
  };
}

module.exports = { watchResults };
