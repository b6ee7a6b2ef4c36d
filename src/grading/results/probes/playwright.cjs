// A Playwright reporter. PW_TEST_REPORTER adds it to those of the project.
const { claimReport, firstLine } = require("./report.cjs");

const STATUSES = { expected: "passed", flaky: "passed", unexpected: "failed", skipped: "skipped" };
const messageOf = (error) => error.message ?? error.value ?? "";

module.exports = class Reporter {
  constructor() {
    delete process.env.PW_TEST_REPORTER;
    this.report =
      process.argv.includes("test") && !process.argv.includes("--list") ? claimReport("Playwright") : undefined;
  }

  printsToStdio() {
    return false;
  }

  onBegin(_config, suite) {
    this.suite = suite;
  }

  onError(error) {
    const message = messageOf(error);
    if (message.includes("No tests found")) return;
    this.report?.error({ name: firstLine(message), file: error.location?.file, message });
    this.report?.stopped("Playwright met an error outside its tests, after which it may run no more.");
  }

  onEnd({ status }) {
    if (!this.report) return;
    for (const test of this.suite?.allTests() ?? []) this.reportTest(test);
    if (status === "timedout" || status === "interrupted") this.report.cut(`Playwright's run ended as ${status}.`);
    this.report.end();
  }

  reportTest(test) {
    const [, project, , ...titles] = test.titlePath();
    const name = (project ? [`[${project}]`, ...titles] : titles).join(" > ");
    const status = STATUSES[test.outcome()];
    const message = status === "failed" ? test.results.at(-1)?.errors.map(messageOf).join("\n") : undefined;
    this.report.test({ name, file: test.location.file, status, message });
    if (status === "skipped" && test.expectedStatus !== "skipped")
      this.report.stopped(`Playwright did not run ${name}.`);
    if (message?.includes("process exited unexpectedly")) this.report.cut(`The process that ran ${name} exited.`);
  }
};
