"""Writes one runner's report, as the JSON lines that ../reports.ts reads."""
import json
import os
import time

MAX_MESSAGE_LENGTH = 8000


class Report:
    """While it is open, a runner that the tests start finds no folder and writes no report."""

    def __init__(self, tool):
        self.folder = os.environ.pop("AGENTSTATE_REPORTS")
        path = os.path.join(self.folder, "%d-%d.jsonl" % (time.monotonic() * 1e9, os.getpid()))
        # Tests may replace these functions, as pyfakefs does.
        self.descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.write_bytes = os.write
        self.encode = json.JSONEncoder().encode
        self.write("start", tool=tool, folder=os.getcwd())

    def write(self, kind, **fields):
        event = {name: value for name, value in fields.items() if value is not None}
        if "message" in event:
            event["message"] = event["message"][:MAX_MESSAGE_LENGTH]
        event["type"] = kind
        self.write_bytes(self.descriptor, (self.encode(event) + "\n").encode())

    def end(self):
        self.write("end")
        os.environ["AGENTSTATE_REPORTS"] = self.folder


def claim_report(tool):
    """None where this is not the check's own runner. CTest and Cargo mark the tests that they start."""
    is_nested = "CTEST_INTERACTIVE_DEBUG_MODE" in os.environ or "CARGO_MANIFEST_DIR" in os.environ
    return Report(tool) if os.environ.get("AGENTSTATE_REPORTS") and not is_nested else None
