#!/usr/bin/env python3
"""Opens a report.html in a headless browser and uses it as a reader would.

Checks its gaps, filters, search, keys, links, Back and Forward, narrow layout and contrast. In Chromium it also checks
that the page raises no error and loads nothing.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import sys
import time
from pathlib import Path
from typing import Any

from browsers import Failure, Json, Tab, chromium, firefox

BROWSERS = {"chromium": chromium, "firefox": firefox}
TIME_LIMIT_SECONDS = 300
UNDETECTED = {"Survived", "NoCoverage"}
LEAST_CONTRAST = 4.5

# The lowest contrast of any text, as WCAG defines it. A canvas lays the translucent grounds over one another.
LOWEST_CONTRAST = """(() => {
  const pixel = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of colours) Object.assign(pixel, { fillStyle: colour }).fillRect(0, 0, 1, 1);
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = Array.from(pixel.getImageData(0, 0, 1, 1).data, (byte) => linear(byte / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const grounds = (node) => (node ? [...grounds(node.parentElement), getComputedStyle(node).backgroundColor] : []);
  const hasText = (node) => Array.from(node.childNodes).some((child) => child.data?.trim());
  const nodes = Array.from(document.querySelectorAll("body *")).filter((it) => hasText(it) && it.checkVisibility());
  const ratios = nodes.map((node) => {
    const ratio = luminance(grounds(node)) / luminance([getComputedStyle(node).color]);
    return [Math.max(ratio, 1 / ratio), node.outerHTML.slice(0, 80)];
  });
  return ratios.reduce((lowest, next) => (next[0] < lowest[0] ? next : lowest));
})()"""


class Page:
    """A report's page in a tab, and the data that it holds."""

    def __init__(self, tab: Tab, report: Path) -> None:
        text = report.read_text(encoding="utf-8").partition('type="application/json">')[2].partition("</script>")[0]
        if not text:
            raise Failure("it is not a report that mutagen wrote")
        data = json.loads(text)
        self.tab, self.url, self.run = tab, report.resolve().as_uri(), data["mutagen"]
        self.mutants: list[Json] = [
            {**mutant, "source": file["source"]} for file in data["files"].values() for mutant in file["mutants"]
        ]

    def open(self, fragment: str = "") -> None:
        self.tab.open("about:blank")
        self.tab.open(self.url + fragment)
        self.await_paint()

    def travel(self, steps: int) -> None:
        self.tab.travel(steps)
        self.await_paint()

    def await_paint(self) -> None:
        self.tab.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def each(self, selector: str, expression: str) -> list[Any]:
        nodes = f"document.querySelectorAll({json.dumps(selector)})"
        return list(self.tab.evaluate(f"Array.from({nodes}, (node) => {expression})"))

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "node.textContent")

    def ids(self, selector: str) -> list[str]:
        return self.each(selector, "node.dataset.id")

    def click(self, selector: str) -> None:
        self.tab.evaluate(f"document.querySelector({json.dumps(selector)}).click()")
        self.await_paint()

    def enter(self, selector: str, value: str) -> None:
        control = f"Object.assign(document.querySelector({json.dumps(selector)}), {{ value: {json.dumps(value)} }})"
        self.tab.evaluate(f"{control}.dispatchEvent(new Event('input', {{ bubbles: true }}))")

    def view(self) -> Json:
        """All that Back must bring back."""
        in_sight = "node.getBoundingClientRect().bottom > 0 && node.getBoundingClientRect().top < innerHeight"
        return {
            "count": self.texts("#count"),
            "chosen": self.texts("nav [aria-current]"),
            "controls": self.each("input, select", "node.type === 'checkbox' ? node.checked : node.value"),
            "in sight": list(filter(None, self.each("article", f"{in_sight} && node.dataset.id"))),
        }


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"{what}: found {found!r}, wanted {wanted!r}")


def expect_listed(page: Page, what: str, mutants: list[Json]) -> None:
    """The page counts all of these mutants, and draws some of them and no others."""
    expect(f"{what}: the count", page.texts("#count")[0].split()[1], str(len(mutants)))
    drawn = set(page.ids(".mutant"))
    expect(f"{what}: any mutant drawn", bool(drawn), bool(mutants))
    expect(f"{what}: mutants drawn wrongly", drawn - {mutant["id"] for mutant in mutants}, set())


def check_gaps(page: Page) -> None:
    gaps, drawn = page.run["gaps"], page.ids(".gap")
    if not gaps:
        return expect_listed(page, "on opening", page.mutants)
    expect("the gaps on opening", drawn, [gap["id"] for gap in gaps[: max(len(drawn), 1)]])
    replay, accept = page.texts(".gap:first-child > .command code")
    for command, name in ((replay, "replay"), (accept, "accept")):
        expect(f"the {name} command", command.split()[:4], ["cargo", "mutagen", name, gaps[0]["id"]])
        expect(f"what {command} lacks", [word for word in page.run["foundWith"] if word not in command], [])
    page.click(".gap > .command .copy")
    expect("what Copy selects", page.tab.evaluate("getSelection().toString()"), replay)
    suggested = [gap for gap in gaps[: len(drawn)] if "suggestion" in gap]
    expect("the gaps with a test", page.ids(".gap:has(.suggestion)"), [gap["id"] for gap in suggested])
    page.open(f"#{gaps[-1]['id']}")
    expect("a link to a gap", page.ids(".gap"), [gaps[-1]["id"]])


def check_filters(page: Page) -> None:
    mutants = page.mutants
    page.click("#show-mutants")
    expect_listed(page, "the mutants", [mutant for mutant in mutants if mutant["status"] in UNDETECTED] or mutants)
    statuses = sorted({mutant["status"] for mutant in mutants})
    while page.texts("#statuses :checked"):
        page.click("#statuses :checked")
    for count, status in enumerate(statuses, start=1):
        page.click(f"#statuses [value={status}]")
        expect_listed(page, status, [mutant for mutant in mutants if mutant["status"] in statuses[:count]])
    for operator in [*sorted({mutant["mutatorName"] for mutant in mutants}), ""]:
        page.enter("#operator", operator)
        expect_listed(page, operator, [mutant for mutant in mutants if operator in ("", mutant["mutatorName"])])
    page.click("#debt")
    expect_listed(page, "without debt", [mutant for mutant in mutants if not mutant["mutagen"]["debt"]])


def check_search(page: Page) -> None:
    for mutant in {mutant["status"]: mutant for mutant in page.mutants}.values():
        page.enter("#search", mutant["id"])
        expect_listed(page, f"a search for a mutant that is {mutant['status']}", [mutant])
    for path in sorted({mutant["mutagen"]["function"] for mutant in page.mutants})[:10]:
        page.enter("#search", re.sub(r"^<(\w+).* as .*>::", r"\1::", path))
        expect(f"a search finds {path}", bool(page.ids("article")), True)


def check_keys(page: Page) -> None:
    cards = page.ids("#listing > div > article")
    for key in "jjk" if len(cards) > 1 else "j":
        page.tab.press(key)
    expect("the card in focus", page.ids("article:focus"), cards[:1])
    for key in "/" + page.mutants[-1]["id"]:
        page.tab.press(key)
    expect_listed(page, "a search by id", page.mutants[-1:])


def check_history(page: Page) -> None:
    page.click("#show-mutants")
    while page.texts("#statuses input:not(:checked)"):
        page.click("#statuses input:not(:checked)")
    function = page.texts("nav .function > :first-child")[0]
    page.click("nav .function")
    expect("the functions listed", set(page.texts(".mutant .about code")), {function})
    last = f'[data-id="{page.ids(".mutant")[-1]}"]'
    page.each(last, "node.scrollIntoView()")
    chosen = page.view()

    page.click(f"{last} .id a")
    linked = page.view()
    expect("a link", page.ids(".mutant"), page.ids(last))
    for steps, wanted in ((-1, chosen), (1, linked), (-1, chosen)):
        page.travel(steps)
        expect("after Back" if steps < 0 else "after Forward", page.view(), wanted)
    page.tab.open("about:blank")
    page.travel(-1)
    expect("back from another page", page.view(), chosen)


def check_diffs(page: Page) -> None:
    """Follows links to mutants from all over the report. Python counts characters as the report does."""
    longest = max(page.mutants, key=lambda mutant: len(mutant["replacement"]))
    for mutant in [longest, *page.mutants[:: len(page.mutants) // 20 + 1]]:
        page.tab.open(f"{page.url}#{mutant['id']}")
        page.await_paint()
        expect_listed(page, "a link", [mutant])
        start, end = mutant["location"]["start"], mutant["location"]["end"]
        *whole_lines, last = mutant["source"].split("\n")[start["line"] - 1 : end["line"]]
        original = "\n".join([*whole_lines, last[: end["column"] - 1]])[start["column"] - 1 :]
        codes = [code.replace("\r", "") for code in (original, mutant["replacement"])]
        shown = [text.removesuffix(" … ") for text in page.texts(".mutant :is(del, ins)")]
        places = range(len(os.path.commonprefix(codes)) + 1)
        is_faithful = any(codes[0].startswith(shown[0], at) and codes[1].startswith(shown[1], at) for at in places)
        expect(f"the diff of {mutant['id']} is its code, and shows a change", is_faithful and len(set(shown)), 2)


def check_contrast(page: Page) -> None:
    for tab in ("gaps", "mutants"):
        page.click(f"#show-{tab}")
        for theme in ("light", "dark"):
            page.each(":root", f"node.style.colorScheme = '{theme}'")
            ratio, text = page.tab.evaluate(LOWEST_CONTRAST)
            if ratio < LEAST_CONTRAST:
                raise Failure(f"in the {theme} theme, {text} has a contrast of {ratio:.1f}")


def check_narrow_window(page: Page) -> None:
    page.tab.resize(390, 700)
    expect("the page is no wider than a phone", page.each(":root", "node.scrollWidth <= innerWidth"), [True])
    page.open(f"#{page.mutants[-1]['id']}")
    expect("a link's mutant is in sight", page.view()["in sight"], [page.mutants[-1]["id"]])


def check(tab: Tab, report: Path, screenshot: Path | None) -> None:
    page = Page(tab, report)
    tab.resize(1400, 900)
    started = time.monotonic()
    page.open()
    print(f"{len(page.mutants)} mutants, loaded in {time.monotonic() - started:.2f} s")
    if screenshot:
        screenshot.write_bytes(tab.screenshot())
    check_gaps(page)
    steps = [check_filters, check_search, check_keys, check_history, check_diffs, check_contrast, check_narrow_window]
    for step in steps if page.mutants else []:
        page.open()
        step(page)
    expect("errors and requests", tab.complaints(), [])


def give_up(*_: object) -> None:
    raise Failure(f"the check took more than {TIME_LIMIT_SECONDS} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, metavar="REPORT_HTML")
    parser.add_argument("--browser", choices=BROWSERS, default="chromium")
    parser.add_argument("--screenshot", type=Path, metavar="PNG", help="save the page as it opens")
    arguments = parser.parse_args()
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(TIME_LIMIT_SECONDS)
    try:
        with BROWSERS[arguments.browser]() as tab:
            check(tab, arguments.report, arguments.screenshot)
    except (Failure, OSError) as failure:
        sys.exit(f"{arguments.report}: {failure}")
    print("ok")


if __name__ == "__main__":
    main()
