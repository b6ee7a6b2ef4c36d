"""A pytest plugin. It is found by its entry point, so a run that loses PYTHONPATH only goes without it."""
import os
import re
import zlib

import pytest
from agentstate_report import claim_report

INTERRUPTED = 2
INTERNAL_ERROR = 3
MAX_VALUE_LENGTH = 60


def is_plain_data(value, depth=0):
    if depth > 8:
        return False
    if type(value) is dict:
        return is_plain_data(list(value.items()), depth + 1)
    if type(value) in (list, tuple):
        return all(is_plain_data(part, depth + 1) for part in value)
    return value is None or type(value) in (str, bytes, int, float, bool)


def describe_parameter(name, value):
    """Other objects may print differently in each run, so they go by the parameter's name alone."""
    if not is_plain_data(value):
        return name
    text = repr(value)
    if len(text) <= MAX_VALUE_LENGTH:
        return text
    return "%s...%08x" % (text[:MAX_VALUE_LENGTH], zlib.crc32(text.encode()))


def stable_name(item):
    """pytest numbers the cases that it cannot name, as in `test_sum[numbers2]`. Their values stand in for that."""
    name = item.nodeid.partition("::")[2] or item.name
    base, bracket, case = name.partition("[")
    parameters = getattr(getattr(item, "callspec", None), "params", {})
    if not bracket or not parameters:
        return name

    def replace(match):
        value = parameters[match.group(1)]
        return match.group(0) if isinstance(value, str) else describe_parameter(match.group(1), value)

    numbered = r"(?<![^-])(%s)\d+(?=-|\]$)" % "|".join(map(re.escape, parameters))
    return base + bracket + re.sub(numbered, replace, case)


def describe_failure(report):
    text = report.longreprtext
    marked = [line[1:] for line in text.splitlines() if line.startswith("E ")]
    return "\n".join(marked) or text


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    # Under xdist only the worker has the item, and a report's attributes reach the controller.
    outcome = yield
    outcome.get_result().agentstate_name = stable_name(item)


def pytest_sessionstart(session):
    config = session.config
    report = None if config.option.collectonly else claim_report("pytest")
    if report:
        config.pluginmanager.register(Listener(report, str(config.rootdir)))


class Listener:
    def __init__(self, report, root):
        self.report = report
        self.root = root
        self.running = {}
        self.finished = 0
        self.has_load_error = False

    def file_of(self, report):
        return os.path.join(self.root, report.nodeid.partition("::")[0])

    def pytest_collectreport(self, report):
        if report.failed:
            self.has_load_error = True
            name = "The file failed outside its tests"
            self.report.write("error", name=name, file=self.file_of(report), message=describe_failure(report))

    def pytest_runtest_logreport(self, report):
        """A test's set-up, call and tear-down are reported apart, and make one result. A failed subtest makes its own."""
        name = getattr(report, "agentstate_name", report.nodeid.partition("::")[2])
        result = self.running.setdefault(report.nodeid, {"name": name, "file": self.file_of(report), "status": "passed"})
        if report.outcome == "rerun":
            del self.running[report.nodeid]
            return
        if report.failed and hasattr(report, "context"):
            subtest = report.head_line.partition(" ")[2]
            self.report.write("test", **dict(result, name=name + " " + subtest, status="failed", message=describe_failure(report)))
        elif report.failed and result["status"] == "failed":
            self.report.write("error", name="Tear-down of " + name, file=result["file"], message=describe_failure(report))
        elif report.failed:
            result.update(status="failed", message=describe_failure(report))
        elif report.skipped and result["status"] == "passed":
            result["status"] = "skipped"
        if report.when == "teardown":
            self.finished += 1
            self.report.write("test", **self.running.pop(report.nodeid))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session, exitstatus):
        for result in self.running.values():
            if result["status"] == "failed":
                self.report.write("test", **result)
        if self.has_load_error and exitstatus == INTERRUPTED:
            self.report.write("stopped", reason="pytest runs no test when a file does not load.")
        elif self.finished < session.testscollected or exitstatus in (INTERRUPTED, INTERNAL_ERROR):
            reason = "pytest ended after %d of %d tests." % (self.finished, session.testscollected)
            self.report.write("stopped" if session.shouldfail or session.shouldstop else "cut", reason=reason)
        self.report.end()
