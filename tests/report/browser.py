"""Opening a report from disk in headless Chromium, over its debugging pipe."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
]
_AS_PIPE = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'  # Chromium talks on 3 and 4.


class Browser:
    def __init__(self, process):
        self._process, self._session, self._calls, self._events = process, {}, 0, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def open(self, path, width=1280):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=900,
            deviceScaleFactor=1,
            mobile=False,
        )
        self._events, self._address = [], path.resolve().as_uri()
        self.call("Page.navigate", url=self._address)
        while not self._heard("Page.loadEventFired"):
            self._receive()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def problems(self):
        """Since the page was opened: each request for anything else, error and console message."""
        overflows = self.evaluate("document.documentElement.scrollWidth > innerWidth")
        requests = [event["request"]["url"] for event in self._heard("Network.requestWillBeSent")]
        return [
            *(url for url in requests if url != self._address),
            *self._heard("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"),
            *["The page is wider than the window."] * overflows,
        ]

    def call(self, method, **params):
        self._calls += 1
        message = {"id": self._calls, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        self._process.stdin.flush()
        while (answer := self._receive()).get("id") != self._calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def _heard(self, *methods):
        return [event["params"] for event in self._events if event.get("method") in methods]

    def _receive(self):
        text, pipe = bytearray(), self._process.stdout
        while not text.endswith(b"\0"):
            waiting = pipe.peek()
            assert waiting, "Chromium has stopped"
            text += pipe.read(waiting.find(b"\0") + 1 or len(waiting))
        self._events.append(json.loads(text[:-1]))
        return self._events[-1]


@contextmanager
def chromium(profile):
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("chromium is not on PATH")
    flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = ["sh", "-c", _AS_PIPE, "sh", program, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            yield Browser(process)
        finally:
            process.terminate()
