const { claimReport, describeError } = require("./report.cjs");

const TOOL = "Mocha";

function watchRun(runner) {
  const report = claimReport(TOOL);
  // In parallel mode a test arrives as a copy that has only some of its methods.
  const nameOf = (test) => (test.titlePath ? test.titlePath().join(" > ") : test.fullTitle());
  const fileOf = (test) => test.file ?? test.parent?.file ?? undefined;
  const total = runner.grepTotal(runner.suite);
  let reported = 0;
  let lostSuite = false;

  function noteTest(test, status, message) {
    reported++;
    report.test({ name: nameOf(test), file: fileOf(test), status, message });
  }

  runner.on("pass", (test) => noteTest(test, "passed"));
  runner.on("pending", (test) => noteTest(test, "skipped"));
  runner.on("fail", (test, error) => {
    const message = describeError(error);
    if (test.type === "test") {
      noteTest(test, "failed", message);
    } else {
      // The tests of that suite cannot run, like those of a file that does not load, and the others still do.
      lostSuite ||= test.type === "hook" && !test.parent?.root;
      // A hook's title ends in the name of whichever test was next.
      report.error({ name: nameOf(test).replace(/ (?:for|in) ".*"$/, ""), file: fileOf(test), message });
    }
  });
  runner.once("end", () => {
    const bailed = runner.failures > 0 && runner.suite.bail();
    if (bailed) report.stopped("Mocha stopped at the first failure.");
    else if (runner._abort || (reported < total && !lostSuite))
      report.cut(`Mocha ran only ${reported} of ${total} tests.`);
    report.end();
  });
}

/** Mocha loads every file before it starts a run, so one file can end the process with nothing announced. */
function watchLaunch() {
  let handedOver = process.argv.some((word) => /^(?:-[hV]|--help|--version|--list-\w+|init)$/.test(word));
  let loadError;
  // Mocha catches such an error, and only prints it.
  console.error = new Proxy(console.error, {
    apply(print, target, args) {
      loadError = args.find((arg) => arg instanceof Error) ?? args.find((arg) => typeof arg === "string");
      return print.apply(target, args);
    },
  });
  process.on("uncaughtExceptionMonitor", (error) => {
    loadError = error;
  });
  process.on("exit", () => {
    const report = handedOver ? undefined : claimReport(TOOL);
    if (!report || loadError === undefined) return;
    const message = describeError(loadError);
    if (!message.includes("No test files found")) {
      report.error({ name: "The tests did not load", file: findOwnFile(loadError), message });
      report.stopped("Mocha runs no test when a file does not load.");
    }
    report.end();
  });
  return {
    /** Given options for Node, the launcher starts Mocha again in a process that reports for itself. */
    noteChild(child) {
      handedOver ||= child.spawnargs?.some((word) => /mocha.(?:lib.cli|bin._mocha)/.test(word));
    },
  };
}

/** The first file in an error's stack that is not a dependency's. */
function findOwnFile(error) {
  const paths = `${error.stack}`.match(/(?<=^|[\s(]|file:\/\/)\/[^\s:()]+(?=:\d)/gm) ?? [];
  return paths.find((path) => !path.includes("/node_modules/") && !path.startsWith(__dirname));
}

module.exports = { watchLaunch, watchRun };
