# SPDX-License-Identifier: GPL-2.0-only
"""Drive headless Chromium through its debugging pipe, so that no port is opened."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from .tool import require, scratch

FLAGS = ("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
         "--disable-component-update --disable-sync --disable-dev-shm-usage "
         "--window-size=1280,900 --remote-debugging-pipe").split()
# Chromium reads commands from descriptor 3, and answers on 4.
REDIRECT = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27}


class Browser:
    """One page. `problems` collects its exceptions, its console's errors and its requests."""

    def __init__(self) -> None:
        # Chromium does not start as root with its sandbox.
        root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self._process = subprocess.Popen(
            ["sh", "-c", REDIRECT, "sh", require("chromium"), *FLAGS, *root,
             f"--user-data-dir={scratch()}", "about:blank"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._unread, self._last_id, self._loaded = b"", 0, False
        self._session: dict[str, str] = {}
        self.problems: list[Any] = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network", "Log":
            self.send(f"{domain}.enable")

    def close(self) -> None:
        assert self._process.stdin
        self._process.stdin.write(b'{"id": 0, "method": "Browser.close"}\0')
        self._process.communicate()

    def _receive(self) -> Any:
        assert self._process.stdout
        while b"\0" not in self._unread:
            more = self._process.stdout.read(1 << 20)
            if not more:
                raise AssertionError("Chromium has ended")
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        self._loaded |= method == "Page.loadEventFired"
        if (method == "Runtime.exceptionThrown"
                or method == "Log.entryAdded" and details["entry"]["level"] == "error"
                or method == "Network.requestWillBeSent" and details["type"] != "Document"):
            self.problems.append(details)
        return message

    def send(self, method: str, **params: Any) -> Any:
        assert self._process.stdin
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": params} | self._session
        self._process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != self._last_id:
            pass
        if "error" in message:
            raise AssertionError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, path: Path, scheme: str = "light") -> None:
        self.send("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.problems, self._loaded = [], False
        self.send("Page.navigate", url=path.as_uri())
        while not self._loaded:
            self._receive()

    def evaluate(self, script: str) -> Any:
        answer = self.send("Runtime.evaluate", expression=script, returnByValue=True)
        if "exceptionDetails" in answer:
            raise AssertionError(f"{script}: {answer['result']}")
        return answer["result"].get("value")

    def texts(self, selector: str) -> Any:
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map(node => node.textContent)")

    def tab_to(self, selector: str) -> None:
        for _ in range(200):
            self.press("Tab")
            if self.evaluate(f"document.activeElement.matches({json.dumps(selector)})"):
                return
        raise AssertionError(f"the Tab key never reaches {selector}")

    def press(self, *keys: str) -> None:
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in "keyDown", "keyUp":
                self.send("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
