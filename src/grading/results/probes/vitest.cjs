const { claimReport, describeError, firstLine } = require("./report.cjs");

const describeErrors = ({ errors, error }) => (errors ?? (error ? [error] : [])).map(describeError).join("\n");

/** Gives the number of tests that should have run and did not. */
function reportTask(report, task, file, titles) {
  const { state } = task.result ?? {};
  const name = titles.join(" > ");
  const message = state === "fail" ? describeErrors(task.result) : undefined;
  if (task.tasks) {
    if (message) report.error({ name: task.filepath ? "The file failed outside its tests" : name, file, message });
    const unfinished = task.tasks.map((child) => reportTask(report, child, file, [...titles, child.name]));
    if (message || isSkipped(task)) return 0;
    return unfinished.reduce((sum, count) => sum + count, 0);
  }
  const status = { pass: "passed", fail: "failed" }[state] ?? "skipped";
  report.test({ name, file, status, message });
  return status === "skipped" && !isSkipped(task) ? 1 : 0;
}

const isSkipped = ({ mode, result }) => [mode, result?.state].some((state) => state === "skip" || state === "todo");

function reportRun(report, { state, config }) {
  const files = state.getFiles();
  let unfinished = 0;
  for (const file of files) {
    unfinished += reportTask(report, file, file.filepath, file.projectName ? [`[${file.projectName}]`] : []);
  }
  for (const error of state.getUnhandledErrors()) {
    const message = describeError(error);
    const name = `${error?.type ?? "Unhandled Error"}: ${firstLine(message)}`;
    report.error({ name, file: error?.VITEST_TEST_PATH, message });
    if (/Worker (?:exited unexpectedly|\w+ emitted error)/.test(message)) report.cut("A worker of Vitest's exited.");
  }
  const hasFailure = files.some((file) => file.result?.state === "fail");
  if (config.bail && hasFailure) report.stopped("Vitest stops after a failure, as `bail` asks.");
  else if (unfinished > 0) report.cut(`Vitest left ${unfinished} of its tests unfinished.`);
  report.end();
}

/** Every version tells its reporters of each event through `report`. */
function watchClass(Vitest) {
  const tellReporters = Vitest.prototype.report;
  let report;
  let hasFiles = false;
  Vitest.prototype.report = function (event, ...args) {
    if (event === "onInit" && this.mode !== "benchmark") {
      report ??= claimReport("Vitest");
      // Where it finds no file, an old version exits without a last event.
      process.on("exit", () => hasFiles || report?.end());
    } else if (event === "onPathsCollected" || event === "onTestRunStart") {
      hasFiles ||= args[0]?.length > 0;
    } else if (report && (event === "onFinished" || event === "onTestRunEnd")) {
      reportRun(report, this);
      report = undefined;
    }
    return tellReporters.call(this, event, ...args);
  };
}

module.exports = { watchClass };
