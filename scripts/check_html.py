#!/usr/bin/env python3
"""Opens a report.html in a headless browser and uses it as a reader would.

Checks its tabs, filters, scores, search, keys, links, Back and Forward, narrow layout and contrast against the
report.json beside it. In Chromium it also checks that the page raises no error and loads nothing.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from browsers import Failure, Json, Tab, chromium, firefox

BROWSERS = {"chromium": chromium, "firefox": firefox}
TIME_LIMIT_SECONDS = 300
UNDETECTED = {"Survived", "NoCoverage"}
LEAST_CONTRAST = 4.5
WINDOW, PHONE = (1400, 900), (390, 700)

# Whether `node` shows below the header, which stays at the top of the window.
IN_SIGHT = """(node.getBoundingClientRect().bottom > document.querySelector("header").getBoundingClientRect().bottom
  && node.getBoundingClientRect().top < innerHeight)"""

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
    """A report's page in a tab, and what it should show."""

    def __init__(self, tab: Tab, report: Path) -> None:
        data = json.loads(report.with_suffix(".json").read_text(encoding="utf-8"))
        self.tab, self.url, self.run = tab, report.resolve().as_uri(), data["mutagen"]
        self.gaps: list[Json] = self.run["gaps"]
        self.mutants: list[Json] = [
            {**mutant, **mutant["mutagen"], **mutant["location"]["start"], "file": name, "source": file["source"]}
            for name, file in data["files"].items()
            for mutant in file["mutants"]
        ]
        self.by_id = {mutant["id"]: mutant for mutant in self.mutants}
        self.slowest = (0.0, "")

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

    def in_sight(self, selector: str = "article") -> list[str]:
        return list(filter(None, self.each(selector, f"{IN_SIGHT} && (node.dataset.id ?? node.dataset.gutter)")))

    def act(self, selector: str, action: str) -> None:
        """Does something to the first such node, and notes how long the page takes to answer."""
        started = time.monotonic()
        self.tab.evaluate(f"((node) => void ({action}))(document.querySelector({json.dumps(selector)}))")
        self.await_paint()
        self.slowest = max(self.slowest, (time.monotonic() - started, selector))

    def click(self, selector: str) -> None:
        self.act(selector, "node.focus({ preventScroll: true }), node.click()")

    def enter(self, selector: str, value: str) -> None:
        self.act(
            selector, f"node.value = {json.dumps(value)}, node.dispatchEvent(new Event('input', {{ bubbles: true }}))"
        )

    def scroll_to(self, selector: str) -> None:
        self.act(selector, "node.scrollIntoView({ block: 'center' })")

    def press(self, *keys: str) -> None:
        for key in keys:
            self.tab.press(key)
            self.await_paint()

    def count(self) -> int:
        return int(self.texts("#count")[0].split()[1])

    def view(self) -> Json:
        """All that Back must bring back."""
        return {
            "count": self.texts("#count"),
            "chosen": self.texts("nav [aria-current]"),
            "controls": self.each("input, select", "node.type === 'checkbox' ? node.checked : node.value"),
            "in sight": self.in_sight(),
        }

    def largest_gap(self) -> Json:
        return max(self.gaps, key=lambda gap: len(gap["mutants"]))


def card(item: Json) -> str:
    return f'[data-id="{item["id"]}"]'


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"{what}: found {found!r}, wanted {wanted!r}")


def expect_listed(page: Page, what: str, mutants: list[Json]) -> None:
    """Every count is that of these mutants, and the page draws some of them and no others."""
    ticked = page.each("#statuses label:has(:checked) span", "Number(node.textContent)")
    counts = [page.count(), int(page.texts("#show-mutants[aria-pressed=true] span")[0]), sum(ticked)]
    expect(f"{what}: the counts", counts, [len(mutants)] * 3)
    drawn = set(page.ids(".mutant"))
    expect(f"{what}: any mutant drawn", bool(drawn), bool(mutants))
    expect(f"{what}: mutants drawn wrongly", drawn - {mutant["id"] for mutant in mutants}, set())


def usual(mutants: list[Json]) -> list[Json]:
    """Those that the page lists until statuses are ticked."""
    return [mutant for mutant in mutants if mutant["status"] in UNDETECTED] or mutants


def check_gaps(page: Page) -> None:
    page.click("#show-gaps")
    gaps, drawn = page.gaps, page.ids(".gap")
    expect("the first gaps", drawn, [gap["id"] for gap in gaps[: max(len(drawn), 1)]])
    replay, accept = page.texts(f"{card(gaps[0])} > .command code")
    for command, name in ((replay, "replay"), (accept, "accept")):
        expect(f"the {name} command", command.split()[:4], ["cargo", "mutagen", name, gaps[0]["id"]])
        expect(f"what {command} lacks", [word for word in page.run["foundWith"] if word not in command], [])
    suggested = [gap for gap in gaps[: len(drawn)] if "suggestion" in gap]
    expect("the gaps with a test", page.ids(".gap:has(.suggestion)"), [gap["id"] for gap in suggested])
    page.open(f"#{gaps[-1]['id']}")
    expect("a link to a gap", page.ids(".gap"), [gaps[-1]["id"]])


def check_gap_links(page: Page) -> None:
    gap = page.largest_gap()
    mutants = [page.by_id[member] for member in gap["mutants"]]
    page.open(f"#{gap['id']}")
    page.click(".gap .place a")
    expect("the line that a gap's place leads to", page.in_sight(".line.marked"), [str(mutants[0]["line"])])
    expect("its file", page.texts(".section:has(.marked) h2")[0].startswith(mutants[0]["file"]), True)
    for way in ("#show-mutants", ".gap > .facts .about a"):
        page.travel(-1)
        page.click(way)
        expect_listed(page, f"from a gap to its mutants by {way}", mutants)
    page.click(".part-of a")
    expect("from a mutant to its gap", page.ids(".gap"), [gap["id"]])


def check_back_to_gap(page: Page) -> None:
    """Far down the list, so that the way back cannot be found by chance."""
    gap = [gap for gap in page.gaps[:30] if len(gap["mutants"]) > 1][-1:]
    if not gap:
        return
    page.click("#show-gaps")
    own = card(gap[0])
    while not page.ids(own):
        page.scroll_to("#listing .undrawn")
    page.scroll_to(f"{own} > details > summary")
    page.click(f"{own} > details > summary")
    other = f"{own} {card({'id': page.ids(f'{own} details .mutant')[-1]})}"
    page.scroll_to(other)
    before, opened = page.in_sight(), page.ids(other)

    page.click(f"{other} .id a")
    page.click("#unfold")
    expect("the mutant, among all lines", (page.in_sight(), page.texts(".fold")), (opened, []))
    page.travel(-1)
    expect("back at the gap", (page.in_sight(), page.ids("article:focus")), (before, opened))
    page.click(f"{other} .id a")
    expect(
        "All lines, after Back and a link", (page.each("#unfold", "node.checked"), page.texts(".fold")), ([True], [])
    )


def check_copied_commands(page: Page, project: Path | None) -> None:
    def copied(selector: str) -> str:
        page.open(f"#{gap['id']}")
        shown = page.texts(f"{selector} code")[0]
        # A script's click may not write to the clipboard.
        page.act(f"{selector} .copy", "node.focus()")
        page.press("Enter", "/")
        page.tab.paste()
        expect("what Copy puts on the clipboard", page.each("#search", "node.value"), [shown])
        expect("a search for a pasted command", page.ids(".gap"), [gap["id"]])
        return shown

    gap = page.gaps[0]
    replay, accept = copied(".gap > .command"), copied(".gap > .command + .command")
    # Nothing has changed, so the gap is still there. And `accept` must wait for a reason.
    for command, code, words in ((replay, 2, gap["mutants"][0]), (accept, 1, "reason")) if project else ():
        ran = subprocess.run(command, shell=True, cwd=project, capture_output=True, text=True, check=False)
        if ran.returncode != code or words not in ran.stdout + ran.stderr:
            raise Failure(f"{command} should exit with {code} and say {words!r}: {ran}")
        print(f"ran {command}")


def check_filters(page: Page) -> None:
    mutants = page.mutants
    page.click("#show-mutants")
    expect_listed(page, "the mutants", usual(mutants))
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
    expect_listed(page, "without debt", [mutant for mutant in mutants if not mutant["debt"]])


def check_scores(page: Page) -> None:
    was_open = bool(page.texts("nav .function"))
    for is_open in (not was_open, was_open):
        page.click("nav .folder")
        expect("a file's functions are shown", bool(page.texts("nav .function")), is_open)

    undetected = Counter[tuple[str, str]]()
    for mutant in page.mutants:
        undetected[mutant["function"], mutant["file"]] += mutant["status"] in UNDETECTED
    page.click("#rankings [value=functions]")
    rows = page.each("nav .function", "Array.from(node.children, (cell) => cell.textContent)")
    worst = [count for _, count in undetected.most_common(max(len(rows), 1))]
    expect("the worst functions of all files", [undetected[name, file] for name, _, _, file in rows], worst)
    expect("their counts", [int(count) for _, count, _, _ in rows], worst)

    page.click("nav .function")
    page.click("#show-mutants")
    own = [mutant for mutant in page.mutants if (mutant["function"], mutant["file"]) == (rows[0][0], rows[0][3])]
    expect_listed(page, "a function", usual(own))
    for is_open in (False, True):
        page.click(".section > summary")
        expect("a file's mutants are shown", bool(page.ids(".mutant")), is_open)


def check_search(page: Page) -> None:
    # No filter may hide what an id or a place names, or be shown as if it did.
    page.open("#show=mutants&statuses=none&file=elsewhere.rs&debt=hidden")
    for mutant in {mutant["status"]: mutant for mutant in page.mutants}.values():
        for text in (mutant["id"], f"#{mutant['id']}", f" {page.url}#{mutant['id']}"):
            page.enter("#search", text)
            expect_listed(page, f"a search for {text}", [mutant])
        place = f"{mutant['file']}:{mutant['line']}"
        on_line = [it for it in page.mutants if (it["file"], it["line"]) == (mutant["file"], mutant["line"])]
        at_column = [it for it in on_line if it["column"] == mutant["column"]]
        exact = f"{place}:{mutant['column']}"
        for text, found in ((place, on_line), (exact, at_column), (f"--> /home/me/{exact}", at_column)):
            page.enter("#search", text)
            expect_listed(page, f"a search for {text}", found)

    page.open("#show=mutants&statuses=" + "-".join({mutant["status"] for mutant in page.mutants}))
    for mutant in page.mutants[:: len(page.mutants) // 8 + 1]:
        plain = re.sub(r"^<(\w+).* as .*>::", r"\1::", mutant["function"])
        module = Path(mutant["file"].removesuffix("/mod.rs")).stem
        in_module = plain if module in ("lib", "main") else f"{module}::{plain}"
        for text in (mutant["function"], plain, in_module, f"crate::{in_module}", f"`{in_module}()`"):
            page.enter("#search", text)
            expect(f"a search finds {text}", page.count() > 0, True)
    page.enter("#search", "no_such_module::no_such_function")
    expect_listed(page, "a search for what is not there", [])


def check_keys(page: Page) -> None:
    page.click("#show-mutants")
    page.press("j")
    first = page.ids("article:focus")
    expect("the first card takes the focus", first, page.ids(".mutant")[:1])
    if page.count() > 1:
        page.press("j")
        expect("the next card", page.in_sight("article:focus"), page.ids(".mutant")[1:2])
        page.press("k")
        expect("the previous card", page.in_sight("article:focus"), first)
    page.scroll_to(card({"id": page.ids(".mutant")[-1]}))
    if first[0] not in (in_sight := page.in_sight()):
        page.press("j")
        expect("after scrolling, j starts at what is in sight", page.ids("article:focus")[0] in in_sight, True)

    page.press("/", *page.mutants[-1]["id"], "Enter")
    expect_listed(page, "a search by id", page.mutants[-1:])
    expect("Enter goes to the match", page.ids("article:focus"), [page.mutants[-1]["id"]])
    if page.texts(".mutant summary"):
        page.click(".mutant summary")
        page.press("Escape")
        expect("Escape closes what is open, and no more", (page.texts(".mutant [open]"), page.count()), ([], 1))
    page.press("Escape")
    expect_listed(page, "Escape, away from the search box", usual(page.mutants))


def check_search_box_stays(page: Page) -> None:
    box = "JSON.stringify(node.getBoundingClientRect())"
    page.tab.evaluate("scrollBy(0, 2000)")
    page.press("/")
    places = page.each("#search", box)
    for key in [*page.mutants[0]["id"][:6], "Escape", *page.mutants[0]["function"][:4], *"zq"]:
        page.press(key)
        expect(f"the search box, after {key}", page.each("#search:focus", box), places)


def check_history(page: Page) -> None:
    page.click("#show-mutants")
    while page.texts("#statuses input:not(:checked)"):
        page.click("#statuses input:not(:checked)")
    page.click("nav .file")
    page.scroll_to(card({"id": page.ids(".mutant")[-1]}))
    last = card({"id": page.in_sight()[-1]})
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


def check_omissions(page: Page) -> None:
    places = [*page.run["unexamined"], *page.run.get("leftOut", [])]
    expect("there is a tab for what was not examined", bool(page.texts("#show-omissions")), bool(places))
    if not places:
        return
    page.click("#notices a")
    expect("what was not examined", page.count(), len(places))
    drawn = set(page.texts(".omission .place > :first-child"))
    expect("any place drawn", bool(drawn), True)
    expect("places drawn wrongly", drawn - {f"{place['file']}:{place['line']}" for place in places}, set())
    for place in page.texts(".omission a")[:1]:
        page.click(".omission a")
        expect(f"the line of {place}", page.in_sight(".line.marked"), [place.rpartition(":")[2]])


def check_weak_tests(page: Page) -> None:
    weak = page.run.get("tests", {}).get("weak", [])
    expect("the page opens on the weak tests", bool(page.texts("#show-tests[aria-pressed=true]")), bool(weak))
    if not weak:
        return

    def expect_shown(what: str, tests: list[Json]) -> None:
        drawn = set(page.ids(".omission"))
        expect(f"{what}: the count", (page.count(), page.texts("#show-tests span")), (len(tests), [str(len(tests))]))
        expect(f"{what}: any test drawn", bool(drawn), bool(tests))
        expect(f"{what}: tests drawn wrongly", drawn - {test["name"] for test in tests}, set())

    expect_shown("the weak tests", weak)
    page.press("j")
    expect("the first test takes the focus", page.ids("article:focus"), [weak[0]["name"]])
    page.click(".section > summary")
    expect("a folded kind's tests", weak[0]["name"] in page.ids(".omission"), False)
    for test in {test["kind"]: test for test in weak}.values():
        place = f"{test['file']}:{test['line']}:{test['column']}"
        on_line = [it for it in weak if (it["file"], it["line"]) == (test["file"], test["line"])]
        named = [it for it in weak if test["name"] in it["name"]]
        for text, found in ((test["name"], named), (place, on_line), (f"--> /home/me/{place}", on_line)):
            page.enter("#search", text)
            expect_shown(f"a search for {text}", found)
        expect("its place", place in page.texts(".omission .place > :first-child"), True)

    page.open()
    page.click("#show-tests")
    page.click("nav .file")
    file = page.texts("nav .file > :first-child")[0]
    expect_shown(f"the weak tests in {file}", [test for test in weak if test["file"] == file])
    page.travel(-1)
    expect_shown("back at the weak tests", weak)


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
    for tab in page.each("#tabs button", "node.id"):
        page.click(f"#{tab}")
        for theme in ("light", "dark"):
            page.each(":root", f"node.style.colorScheme = '{theme}'")
            ratio, text = page.tab.evaluate(LOWEST_CONTRAST)
            if ratio < LEAST_CONTRAST:
                raise Failure(f"in the {theme} theme, {text} has a contrast of {ratio:.1f}")


def check_narrow_window(page: Page) -> None:
    page.tab.resize(*PHONE)
    page.open()
    expect("how far the page is scrolled on opening", page.tab.evaluate("scrollY"), 0)
    # The listing clips what is too wide, so the page's own width does not tell.
    overflows = (
        "node.getBoundingClientRect().right > document.documentElement.clientWidth && node.outerHTML.slice(0, 80)"
    )
    for tab in page.each("#tabs button", "node.id"):
        page.click(f"#{tab}")
        expect("what is wider than a phone", list(filter(None, page.each("body *", overflows))), [])
    check_search_box_stays(page)
    page.open(f"#{page.mutants[-1]['id']}")
    expect("a link's mutant is in sight", page.in_sight(), [page.mutants[-1]["id"]])
    page.tab.resize(*WINDOW)


PAGE_CHECKS = [check_omissions, check_weak_tests, check_contrast]
GAP_CHECKS = [check_gaps, check_gap_links, check_back_to_gap]
MUTANT_CHECKS = [
    check_filters,
    check_scores,
    check_search,
    check_keys,
    check_search_box_stays,
    check_history,
    check_diffs,
    check_narrow_window,
]


def check(tab: Tab, report: Path, project: Path | None, screenshot: Path | None) -> None:
    page = Page(tab, report)
    tab.resize(*WINDOW)
    started = time.monotonic()
    page.open()
    print(f"{len(page.mutants)} mutants, loaded in {time.monotonic() - started:.2f} s")
    if screenshot:
        screenshot.write_bytes(tab.screenshot())
    for step in [*PAGE_CHECKS, *GAP_CHECKS * bool(page.gaps), *MUTANT_CHECKS * bool(page.mutants)]:
        page.open()
        step(page)
    if page.gaps:
        check_copied_commands(page, project)
    expect("errors and requests", tab.complaints(), [])
    print("the slowest answer took {:.2f} s, for {}".format(*page.slowest))


def give_up(*_: object) -> None:
    raise Failure(f"the check took more than {TIME_LIMIT_SECONDS} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, metavar="REPORT_HTML")
    parser.add_argument("--browser", choices=BROWSERS, default="chromium")
    parser.add_argument("--project", type=Path, metavar="DIR", help="run commands copied from the page here")
    parser.add_argument("--screenshot", type=Path, metavar="PNG", help="save the page as it opens")
    arguments = parser.parse_args()
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(TIME_LIMIT_SECONDS)
    try:
        with BROWSERS[arguments.browser]() as tab:
            check(tab, arguments.report, arguments.project, arguments.screenshot)
    except (Failure, OSError) as failure:
        sys.exit(f"{arguments.report}: {failure}")
    print("ok")


if __name__ == "__main__":
    main()
