"""`bench.py warm` and `bench.py again`: runs in a project that has been built, or judged, before."""

from __future__ import annotations

import argparse
import re
import shutil
from pathlib import Path
from statistics import geometric_mean

from bench_peers import GAMMA_JUDGED, GAMMA_TUNING, GAMMA_VERDICT, Contest, label
from common import JOBS, TESTS, Failure, Json, Workshop, corpus, judged, print_table

# The function that is edited in each crate, and its file.
EDITED = {
    "humantime": ("format_duration", "src/duration.rs"),
    "semver": ("matches_greater", "src/eval.rs"),
    "tabwriter": ("cell_widths", "src/lib.rs"),
    "textwrap": ("indent", "src/indentation.rs"),
}


def edit_function(root: Path, crate: str, number: int) -> None:
    """Changes a function's tokens, and nothing that it does."""
    if crate not in EDITED:
        raise Failure(f"there is no edit for {crate}, only for {', '.join(EDITED)}")
    function, file = EDITED[crate]
    start = rf"fn {function}\b[^{{]*\{{"
    edited, found = re.subn(start, rf"\g<0> let _edit_{number} = ();", (root / file).read_text(), count=1)
    if not found:
        raise Failure(f"{file} of {crate} has no function {function}")
    (root / file).write_text(edited)


def add_test(root: Path, crate: str, number: int) -> None:
    with (root / EDITED[crate][1]).open("a") as source:
        source.write(f"\n#[test]\nfn added_{number}() {{}}\n")


def time_gamma(contest: Contest) -> tuple[int, float, bool]:
    """Its judged mutants, its seconds, and whether it was stopped. A thin shard builds its dependencies first."""
    workshop, crate = contest.workshop, contest.crate
    root, cache = workshop.unpack(crate), workshop.vacant("crates/gamma-cache")
    command = [*contest.peer("gamma"), "run", "--jobs", JOBS, *GAMMA_TUNING, "--cache-dir", cache, *crate.flags]
    workshop.run([*command, "--shard-count", "200", "--shard-index", "0"], root)
    ran = workshop.run([*command, "--incremental", "no"], root, limit=contest.limit)
    verdicts = GAMMA_VERDICT.finditer((cache / "gamma-progress.log").read_text(errors="replace"))
    return sum(verdict["status"] in GAMMA_JUDGED for verdict in verdicts), ran.seconds, ran.was_stopped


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
    """Whole `--all` runs after no change, a new test and an edit to one function, against `cargo test`."""
    rows: list[list[object]] = []
    for crate in corpus(arguments.crates):
        root = workshop.unpack(crate)

        def both(root: Path = root, flags: tuple[str, ...] = crate.flags) -> tuple[float, float, Json]:
            plain = workshop.run(["cargo", "test", *TESTS, *flags], root)
            ran, report = workshop.mutagen(root, "--all", "--reuse", *TESTS, *flags)
            return plain.seconds, ran.seconds, report["mutagen"]["seconds"]

        results = {"first run": both(), "no change": both()}
        for name, change in (("a new test", add_test), ("an edit", edit_function)):
            # The second of each counts, as the first fills rustc's incremental cache.
            for number in range(2):
                change(root, crate.name, number)
                results[name] = both()
        for name, (testing, judging, split) in results.items():
            rows.append([crate.name, name, testing, judging, judging / testing, *split.values()])
        shutil.rmtree(root / "target")
    times = ["cargo test, s", "cargo mutagen, s", "Ratio", "Build, s", "Clean run, s", "Trials, s"]
    print_table(["Crate", "After", *times], rows)
