"""Headless Chromium and Firefox, each driven through its own protocol, behind one interface."""

from __future__ import annotations

import base64
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]

CHROMIUM_FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
# With port 0, Firefox chooses a free one and writes it into the profile.
FIREFOX_PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True}
# What WebDriver calls each.
NAMED_KEYS = {"Control": "\ue009", "Enter": "\ue007", "Escape": "\ue00c"}


class Failure(Exception):
    """The page is wrong, or could not be checked."""


class Tab(ABC):
    @abstractmethod
    def open(self, url: str) -> None: ...

    @abstractmethod
    def evaluate(self, expression: str) -> Any:
        """The value of a JavaScript expression, or of the promise that it gives."""

    @abstractmethod
    def travel(self, steps: int) -> None:
        """Presses Back, for -1, or Forward."""

    @abstractmethod
    def press(self, key: str) -> None:
        """A character, or one of `NAMED_KEYS`."""

    @abstractmethod
    def paste(self) -> None: ...

    @abstractmethod
    def resize(self, width: int, height: int) -> None: ...

    @abstractmethod
    def screenshot(self) -> bytes: ...

    def complaints(self) -> list[str]:
        """Errors, and requests for anything but a local file, where the protocol reports them."""
        return []


class ChromiumTab(Tab):
    """The DevTools protocol: JSON messages, each ended by a zero byte."""

    def __init__(self, commands: IO[bytes], replies: IO[bytes]) -> None:
        self.commands, self.replies = commands, replies
        self.unread = b""
        self.last_id = 0
        self.events: list[Json] = []
        self.session: Json = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Log", "Network", "Page", "Runtime"):
            self.call(f"{domain}.enable")
        # Only a page that has the focus may write to the clipboard.
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method: str, **params: object) -> Json:
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.commands.write(json.dumps(command).encode() + b"\0")
        self.commands.flush()
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        if "error" in reply:
            raise Failure(f"{method}: {reply['error']}")
        return dict(reply["result"])

    def receive(self) -> Json:
        while b"\0" not in self.unread:
            if not (chunk := os.read(self.replies.fileno(), 1 << 20)):
                raise Failure("Chromium ended early")
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message: Json = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def seen(self, method: str) -> list[Json]:
        return [event["params"] for event in self.events if event["method"] == method]

    def navigate(self, method: str, **params: object) -> None:
        start = len(self.events)
        self.call(method, **params)
        while not any(event["method"] == "Page.frameStoppedLoading" for event in self.events[start:]):
            self.receive()

    def open(self, url: str) -> None:
        self.navigate("Page.navigate", url=url)

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in reply:
            raise Failure(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def travel(self, steps: int) -> None:
        history = self.call("Page.getNavigationHistory")
        entry = history["entries"][history["currentIndex"] + steps]
        self.navigate("Page.navigateToHistoryEntry", entryId=entry["id"])

    def press(self, key: str) -> None:
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text={"Enter": "\r", "Escape": ""}.get(key, key))

    def paste(self) -> None:
        self.call("Input.dispatchKeyEvent", type="keyDown", commands=["paste"])

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def complaints(self) -> list[str]:
        logged = [log["entry"] for log in self.seen("Log.entryAdded")]
        requested = [sent["request"]["url"] for sent in self.seen("Network.requestWillBeSent")]
        return [
            *(str(thrown) for thrown in self.seen("Runtime.exceptionThrown")),
            *(entry["text"] for entry in logged if entry["level"] == "error"),
            *(url for url in requested if not url.startswith("file:")),
        ]


class FirefoxTab(Tab):
    """Marionette: JSON messages, each after its length and a colon."""

    def __init__(self, connection: socket.socket) -> None:
        self.connection, self.replies = connection, connection.makefile("rb")
        self.receive()
        self.call("NewSession")

    def receive(self) -> Any:
        length = b""
        while (byte := self.replies.read(1)) != b":":
            if not byte:
                raise Failure("Firefox ended early")
            length += byte
        return json.loads(self.replies.read(int(length)))

    def call(self, command: str, **params: object) -> Any:
        message = json.dumps([0, 1, f"WebDriver:{command}", params]).encode()
        self.connection.sendall(b"%d:%b" % (len(message), message))
        _, _, error, result = self.receive()
        if error:
            raise Failure(f"{command}: {error['message']}")
        return result.get("value")

    def open(self, url: str) -> None:
        self.call("Navigate", url=url)

    def evaluate(self, expression: str) -> Any:
        return self.call("ExecuteScript", script=f"return {expression}", args=[])

    def travel(self, steps: int) -> None:
        self.call("Back" if steps < 0 else "Forward")

    def press(self, key: str) -> None:
        self.press_together(key)

    def paste(self) -> None:
        self.press_together("Control", "v")

    def press_together(self, *keys: str) -> None:
        strokes = [{"type": way, "value": NAMED_KEYS.get(key, key)} for way in ("keyDown", "keyUp") for key in keys]
        self.call("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def resize(self, width: int, height: int) -> None:
        self.call("SetWindowRect", width=width, height=height)

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("TakeScreenshot", full=False))


def find_program(*names: str) -> str:
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        raise Failure(f"there is no {names[0]} on PATH")
    return program


@contextmanager
def running(command: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as browser:
        try:
            yield browser
        finally:
            browser.terminate()


@contextmanager
def chromium() -> Iterator[Tab]:
    program = find_program("chromium", "chromium-browser", "google-chrome")
    # Chromium's sandbox refuses to start as root.
    flags = CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads commands from descriptor 3 and replies on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, f"--user-data-dir={profile}"]
        with running(command + flags) as browser:
            assert browser.stdin and browser.stdout
            yield ChromiumTab(browser.stdin, browser.stdout)


@contextmanager
def firefox() -> Iterator[Tab]:
    program = find_program("firefox", "firefox-esr")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        preferences = [f'user_pref("{name}", {json.dumps(value)});\n' for name, value in FIREFOX_PREFERENCES.items()]
        Path(profile, "user.js").write_text("".join(preferences))
        port = Path(profile, "MarionetteActivePort")
        with running([program, "--headless", "--marionette", "--no-remote", "--profile", profile]) as browser:
            while not (port.exists() and port.read_text()):
                if browser.poll() is not None:
                    raise Failure("Firefox ended early")
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
                yield FirefoxTab(connection)
