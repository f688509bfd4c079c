#!/usr/bin/env python3
"""Opens a report.html in headless Chromium and uses it as a reader would.

Checks that the page renders, that its filters and keys work, and that it raises no error and loads nothing.
"""

from __future__ import annotations

import argparse
import base64
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]

TIME_LIMIT_SECONDS = 120
UNDETECTED = {"Survived", "NoCoverage"}
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


class Failure(Exception):
    """The page is wrong, or could not be checked."""


class Page:
    """One tab, driven through the DevTools protocol: JSON messages, each ended by a zero byte."""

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
        self.call("Emulation.setDeviceMetricsOverride", width=1400, height=900, deviceScaleFactor=1, mobile=False)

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

    def evaluate(self, expression: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in reply:
            raise Failure(f"{expression}: {reply['result'].get('description')}")
        return reply["result"].get("value")

    def open(self, url: str) -> None:
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.receive()
        self.await_paint()

    def await_paint(self) -> None:
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def click(self, selector: str) -> None:
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def press(self, key: str) -> None:
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key)

    def texts(self, selector: str) -> list[str]:
        nodes = f"document.querySelectorAll({json.dumps(selector)})"
        return list(self.evaluate(f"Array.from({nodes}, (node) => node.textContent)"))


@contextmanager
def new_page() -> Iterator[Page]:
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        raise Failure("there is no chromium on PATH")
    # Chromium's sandbox refuses to start as root.
    flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads commands from descriptor 3 and replies on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", program, f"--user-data-dir={profile}"]
        pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
        with subprocess.Popen(command + flags, stdin=pipe, stdout=pipe, stderr=quiet) as browser:
            try:
                assert browser.stdin and browser.stdout
                yield Page(browser.stdin, browser.stdout)
            finally:
                browser.terminate()


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"{what}: found {found!r}, wanted {wanted!r}")


def expect_listed(page: Page, what: str, mutants: list[Json]) -> None:
    """The page counts all of these mutants, and draws some of them and no others."""
    expect(f"{what}: the count", page.texts("#count")[0].split()[1], str(len(mutants)))
    drawn = set(page.texts(".mutant h3 a"))
    expect(f"{what}: any mutant drawn", bool(drawn), bool(mutants))
    expect(f"{what}: mutants drawn wrongly", drawn - {mutant["id"] for mutant in mutants}, set())


def embedded_mutants(report: Path) -> list[Json]:
    """The mutants of the page's data, each with the text of its file."""
    data = report.read_text(encoding="utf-8").partition('type="application/json">')[2].partition("</script>")[0]
    if not data:
        raise Failure("it is not a report that mutagen wrote")
    files = json.loads(data)["files"].values()
    return [{**mutant, "source": file["source"]} for file in files for mutant in file["mutants"]]


def check_filters(page: Page, mutants: list[Json]) -> None:
    statuses = sorted({mutant["status"] for mutant in mutants})
    while page.texts("#statuses :checked"):
        page.click("#statuses :checked")
    for count, status in enumerate(statuses, start=1):
        page.click(f"#statuses [value={status}]")
        expect_listed(page, status, [mutant for mutant in mutants if mutant["status"] in statuses[:count]])
    for operator in [*sorted({mutant["mutatorName"] for mutant in mutants}), ""]:
        menu = f"Object.assign(document.querySelector('#operator'), {{ value: {json.dumps(operator)} }})"
        page.evaluate(f"{menu}.dispatchEvent(new Event('input', {{ bubbles: true }}))")
        expect_listed(page, operator, [mutant for mutant in mutants if operator in ("", mutant["mutatorName"])])


def check_function_scores(page: Page, mutants: list[Json]) -> None:
    function = page.texts("nav .function > :first-child")[0]
    page.click("nav .function")
    expect("the functions listed", set(page.texts(".mutant .about code")), {function})
    page.click("nav .total")
    expect_listed(page, "all files", mutants)


def check_keys(page: Page, mutants: list[Json]) -> None:
    first = page.texts(".mutant h3 a")[:1]
    for key in "jjk" if len(mutants) > 1 else "j":
        page.press(key)
    expect("the mutant in focus", page.texts(".mutant:focus h3 a"), first)
    for key in "/" + mutants[-1]["id"]:
        page.press(key)
    expect_listed(page, "a search by id", mutants[-1:])


def check_diffs(page: Page, mutants: list[Json]) -> None:
    """Follows links to mutants from all over the report. Python counts characters as the report does."""
    for mutant in mutants[:: len(mutants) // 20 + 1]:
        page.evaluate(f"new Promise((done) => {{ onhashchange = done; location.hash = {json.dumps(mutant['id'])}; }})")
        expect_listed(page, "a link", [mutant])
        start, end = mutant["location"]["start"], mutant["location"]["end"]
        *whole_lines, last = mutant["source"].split("\n")[start["line"] - 1 : end["line"]]
        original = "\n".join([*whole_lines, last[: end["column"] - 1]])[start["column"] - 1 :]
        for tag, code in (("del", original), ("ins", mutant["replacement"])):
            shown, wanted = page.texts(f".mutant {tag}")[0], code.replace("\r", "")
            if shown.endswith(" … "):
                wanted = wanted[: len(shown) - 3] + " … "
            expect(f"the diff of {mutant['id']}", shown, wanted)


def check_quiet(page: Page, url: str) -> None:
    expect("script errors", page.seen("Runtime.exceptionThrown"), [])
    expect("browser errors", [log for log in page.seen("Log.entryAdded") if log["entry"]["level"] == "error"], [])
    expect("requests", [sent["request"]["url"] for sent in page.seen("Network.requestWillBeSent")], [url])


def check(report: Path, screenshot: Path | None) -> None:
    mutants, url = embedded_mutants(report), report.resolve().as_uri()
    with new_page() as page:
        started = time.monotonic()
        page.open(url)
        print(f"{len(mutants)} mutants, loaded in {time.monotonic() - started:.2f} s")
        if screenshot:
            screenshot.write_bytes(base64.b64decode(page.call("Page.captureScreenshot")["data"]))
        check_quiet(page, url)
        expect_listed(page, "on opening", [mutant for mutant in mutants if mutant["status"] in UNDETECTED] or mutants)
        if mutants:
            for step in (check_filters, check_function_scores, check_keys, check_diffs):
                step(page, mutants)
        check_quiet(page, url)


def give_up(*_: object) -> None:
    raise Failure(f"the check took more than {TIME_LIMIT_SECONDS} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, metavar="REPORT_HTML")
    parser.add_argument("--screenshot", type=Path, metavar="PNG", help="save the page as it opens")
    arguments = parser.parse_args()
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(TIME_LIMIT_SECONDS)
    try:
        check(arguments.report, arguments.screenshot)
    except (Failure, OSError) as failure:
        sys.exit(f"{arguments.report}: {failure}")
    print("ok")


if __name__ == "__main__":
    main()
