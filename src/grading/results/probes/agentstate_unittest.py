"""Reports the runs of unittest's text runner, which Django's also uses."""
import sys
import traceback

from agentstate_report import claim_report


def describe_error(error):
    return "".join(traceback.format_exception_only(error[0], error[1]))


def report_result(report, test, status, message=None):
    case = getattr(test, "test_case", test)
    kind = type(case)
    if kind.__name__ in ("_FailedTest", "_ErrorHolder") and status == "failed":
        # These stand for a module that did not load, and for a class's or module's set-up.
        name = test.id().replace("unittest.loader._FailedTest.", "Could not load ")
        report.write("error", name=name, message=message and "\n".join(message.splitlines()[::-1]))
        return
    is_own = kind.__module__.split(".")[0] not in ("unittest", "doctest")
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) if is_own else None
    name = test.id().replace(kind.__module__ + ".", "", 1) if file else test.id()
    report.write("test", name=name, file=file, status=status, message=message)


def watch_result(report, result):
    def listen(method, listener):
        original = getattr(result, method)

        def call(*args):
            listener(*args)
            return original(*args)

        setattr(result, method, call)

    def note_failure(test, error):
        report_result(report, test, "failed", describe_error(error))

    def note_subtest(_test, subtest, error):
        if error:
            note_failure(subtest, error)

    listen("addSuccess", lambda test: report_result(report, test, "passed"))
    listen("addFailure", note_failure)
    listen("addError", note_failure)
    listen("addSubTest", note_subtest)
    listen("addSkip", lambda test, _reason: report_result(report, test, "skipped"))
    listen("addExpectedFailure", lambda test, _error: report_result(report, test, "skipped"))
    listen("addUnexpectedSuccess", lambda test: report_result(report, test, "failed", "It was expected to fail."))
    return result


def watch_runner(runner_class):
    run = runner_class.run

    def run_and_report(self, test):
        report = claim_report("unittest")
        if not report:
            return run(self, test)
        make_result = self._makeResult
        self._makeResult = lambda: watch_result(report, make_result())
        try:
            result = run(self, test)
        finally:
            del self._makeResult
        if result.shouldStop:
            report.write("stopped" if not result.wasSuccessful() else "cut", reason="unittest stopped before its last test.")
        report.end()
        return result

    runner_class.run = run_and_report
