"""`bench.py warm` and `bench.py again`: runs in a project that has been built, or judged, before."""

from __future__ import annotations

import argparse
import re
import shutil
import threading
import time
from pathlib import Path
from statistics import geometric_mean

from bench_peers import GAMMA_JUDGED, GAMMA_TUNING, GAMMA_VERDICT, Contest, label
from common import JOBS, TESTS, Failure, Workshop, corpus, judged, print_table

# The function that is edited in each crate, and its file.
EDITED = {
    "humantime": ("format_duration", "src/duration.rs"),
    "semver": ("matches_greater", "src/eval.rs"),
    "tabwriter": ("cell_widths", "src/lib.rs"),
    "textwrap": ("indent", "src/indentation.rs"),
}
# The test helper that is edited, and its file.
HELPERS = {
    "humantime": ("from_sec", "src/date.rs"),
    "semver": ("prerelease", "tests/util/mod.rs"),
    "textwrap": ("to_words", "src/word_separators.rs"),
}


def edit_function(root: Path, crate: str, number: int, among: dict[str, tuple[str, str]] = EDITED) -> None:
    """Changes a function's tokens, and nothing that it does."""
    if crate not in among:
        raise Failure(f"there is no edit for {crate}, only for {', '.join(among)}")
    function, file = among[crate]
    start = rf"fn {function}\b[^{{]*\{{"
    edited, found = re.subn(start, rf"\g<0> let _edit_{number} = ();", (root / file).read_text(), count=1)
    if not found:
        raise Failure(f"{file} of {crate} has no function {function}")
    (root / file).write_text(edited)


def edit_helper(root: Path, crate: str, number: int) -> None:
    edit_function(root, crate, number, HELPERS)


def add_notes(root: Path, _crate: str, number: int) -> None:
    (root / "NOTES.md").write_text(f"Nothing reads note {number}.\n")


def add_test(root: Path, crate: str, number: int) -> None:
    with (root / EDITED[crate][1]).open("a") as source:
        source.write(f"\n#[test]\nfn added_{number}() {{}}\n")


def time_gamma(contest: Contest) -> tuple[int, float, bool]:
    """Its judged mutants, its seconds, and whether it was stopped. A thin shard builds its dependencies first.

    If it is stopped, its time counts from its first verdict, so that its start-up does not weigh on a few mutants.
    """
    workshop, crate = contest.workshop, contest.crate
    root, cache = workshop.unpack(crate), workshop.vacant("crates/gamma-cache")
    command = [*contest.peer("gamma"), "run", "--jobs", JOBS, *GAMMA_TUNING, "--cache-dir", cache, *crate.flags]
    workshop.run([*command, "--shard-count", "200", "--shard-index", "0"], root)
    log, first_verdict, has_ended = cache / "gamma-progress.log", list[float](), threading.Event()
    log.unlink(missing_ok=True)

    def judged_so_far() -> int:
        text = log.read_text(errors="replace") if log.exists() else ""
        return sum(verdict["status"] in GAMMA_JUDGED for verdict in GAMMA_VERDICT.finditer(text))

    def watch(started: float) -> None:
        while not first_verdict and not has_ended.wait(0.1):
            first_verdict.extend([time.monotonic() - started] * (judged_so_far() > 0))

    threading.Thread(target=watch, args=[time.monotonic()], daemon=True).start()
    ran = workshop.run([*command, "--incremental", "no"], root, limit=contest.limit)
    has_ended.set()
    if not judged_so_far():
        raise Failure(f"cargo-gamma judged nothing of {crate.name}: raise --limit")
    return judged_so_far(), ran.seconds - sum(first_verdict) * ran.was_stopped, ran.was_stopped


def warm(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """mutagen's `--fresh` beside cargo-gamma, with the dependencies already built for both.

    cargo-gamma is rated on what it has judged when it is stopped at the limit.
    """
    rows, leads = [], []
    for crate in corpus(arguments.crates):
        root = workshop.unpack(crate)
        workshop.run(["cargo", "test", "--no-run", *TESTS, *crate.flags], root)
        ran, report = workshop.mutagen(root, "--all", "--fresh", *TESTS, *crate.flags)
        count, seconds, was_stopped = time_gamma(Contest(workshop, crate, arguments))
        leads.append(judged(report) / ran.seconds / (count / seconds))
        ours = [judged(report), ran.seconds, *report["mutagen"]["seconds"].values()]
        rows.append([crate.name, *ours, count, f"{seconds:.1f}" + (", stopped" if was_stopped else ""), leads[-1]])
    theirs = [f"Judged by {label('gamma')}", "Its run, s", "mutagen's lead, ×"]
    print_table(["Crate", "Judged", "Whole run, s", "Build, s", "Clean run, s", "Trials, s", *theirs], rows)
    print_table(["Geometric mean, ×", "Least, ×"], [[geometric_mean(leads), min(leads)]])


def again(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """Whole `--all` runs after one change each, against `cargo test` after the same change."""
    changes = {
        "first run": None,
        "no change": None,
        "a file that nothing reads": add_notes,
        "a new test": add_test,
        "an edited test helper": edit_helper,
        "an edited function": edit_function,
    }
    rows: list[list[object]] = []
    for crate in corpus(arguments.crates):
        root = workshop.unpack(crate)
        for number, (name, change) in enumerate(changes.items()):
            if change:
                change(root, crate.name, number)
            testing = workshop.run(["cargo", "test", *TESTS, *crate.flags], root).seconds
            ran, report = workshop.mutagen(root, "--all", "--reuse", *TESTS, *crate.flags)
            split = report["mutagen"]["seconds"].values()
            rows.append([crate.name, name, testing, ran.seconds, ran.seconds / testing, *split])
        shutil.rmtree(root / "target")
    times = ["cargo test, s", "cargo mutagen, s", "Ratio", "Build, s", "Clean run, s", "Trials, s"]
    print_table(["Crate", "After", *times], rows)
