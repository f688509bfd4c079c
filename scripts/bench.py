#!/usr/bin/env python3
"""Measures mutagen, and prints Markdown tables.

Every run has two jobs and the tests of `--tests`. A cold run starts from a fresh copy of the crate, with its
dependencies downloaded and mutagen's runtime already built. A mutant counts as judged if it compiles and some test
reaches it. Memory is the peak resident size of the tool's own process, and of the largest process that it started.
"""

from __future__ import annotations

import argparse
import inspect
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import bench_peers
import bench_scale
import bench_warm
from bench_warm import EDITED
from common import TESTS, Failure, Workshop, corpus, judged, print_table, run_script

REPEATS = 3


def own(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """Where the time of a cold run goes, and how it compares with a cold `cargo test`: the medians of three runs."""
    rows = []
    for crate in corpus(arguments.crates):
        runs = []
        for _ in range(REPEATS):
            plain = workshop.run(["cargo", "test", *TESTS, *crate.flags], workshop.unpack(crate))
            ran, report = workshop.mutagen(workshop.unpack(crate), "--all", *TESTS, *crate.flags)
            count = judged(report)
            split = bench_peers.split(ran.seconds, report["mutagen"]["seconds"], count)
            runs.append([count, ran.seconds, *split, ran.own_memory, plain.seconds, ran.seconds / plain.seconds])
        rows.append([crate.name, *map(median, zip(*runs))])
    headings = ["Judged", "Whole run, s", *bench_peers.SPLIT, "Runner, MB", "Cold cargo test, s", "× cargo test"]
    print_table(["Crate", *headings], rows)

    if arguments.runtime:
        cache = str(workshop.vacant("new-runtime"))
        first, second = (workshop.build_runtime(MUTAGEN_CACHE_DIR=cache) for _ in range(2))
        print_table(["Once for each toolchain", "Seconds"], [["Building the runtime", first.seconds - second.seconds]])


def edit(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """After an edit to one function, judging it against `cargo test`: the medians of three edits."""
    if unknown := set(arguments.crates) - set(EDITED):
        raise Failure(f"there is no edit for {', '.join(unknown)}, only for {', '.join(EDITED)}")
    rows = []
    for crate in corpus(arguments.crates):
        root, (function, _) = workshop.unpack(crate), EDITED[crate.name]
        plain, ours = [], []
        for number in range(1 + REPEATS):
            bench_warm.edit_function(root, crate.name, number)
            plain.append(workshop.run(["cargo", "test", *TESTS, *crate.flags], root).seconds)
            ran, report = workshop.mutagen(root, "--function", function, "--reuse", *TESTS, *crate.flags)
            ours.append(ran.seconds)
        # The first round only warms both builds.
        testing, judging = median(plain[1:]), median(ours[1:])
        rows.append([crate.name, f"`{function}`", judged(report), testing, judging, judging / testing])
    print_table(["Crate", "Function", "Judged", "cargo test, s", "cargo mutagen, s", "Ratio"], rows)


def idle(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """What guards cost: the test binaries with no mutant active against the plain ones, the best of three runs."""

    def time_tests(root: Path) -> float:
        files = root.glob("target/**/debug/deps/*")
        binaries = sorted({file.resolve() for file in files if not file.suffix and os.access(file, os.X_OK)})
        if not binaries:
            raise Failure(f"there are no test binaries in {root / 'target'}")
        variables = {"CARGO_MANIFEST_DIR": str(root), "RUST_MIN_STACK": str(8 << 20), "RUST_TEST_THREADS": "2"}
        return sum(
            min(workshop.run([binary], root, variables=variables).seconds for _ in range(REPEATS))
            for binary in binaries
        )

    rows = []
    for crate in corpus(arguments.crates):
        root = workshop.unpack(crate)
        workshop.run(["cargo", "test", "--no-run", *TESTS, *crate.flags], root)
        plain = time_tests(root)
        # Afresh, since both builds may put their binaries in one directory.
        root = workshop.unpack(crate)
        workshop.mutagen(root, "list", "--all", *TESTS, *crate.flags)
        guarded = time_tests(root)
        rows.append([crate.name, plain, guarded, guarded / plain])
    print_table(["Crate", "Plain, s", "With guards, s", "Ratio"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[Workshop, argparse.Namespace], None], crates: Sequence[str]) -> argparse.ArgumentParser:
        about = inspect.getdoc(run) or ""
        options = commands.add_parser(
            run.__name__, help=about.splitlines()[0], description=about, formatter_class=parser.formatter_class
        )
        options.set_defaults(run=run)
        if crates:
            default = f"default: {' '.join(crates)}"
            options.add_argument("crates", nargs="*", metavar="CRATE", default=crates, help=default)
        Workshop.add_options(options, "target/bench")
        return options

    peers = command(bench_peers.peers, ["tabwriter", "semver", "textwrap", "humantime", "hexyl"])
    peers.add_argument(
        "--tools",
        type=bench_peers.tool_names,
        default=bench_peers.TOOLS,
        metavar="NAMES",
        help=f"run only these of {','.join(bench_peers.TOOLS)}, or `none`, and reuse the others' last results",
    )
    warm = command(bench_warm.warm, ["tabwriter", "semver", "textwrap", "humantime", "hexyl"])
    command(bench_warm.again, ["semver", "humantime", "textwrap"])
    for options in (peers, warm):
        options.add_argument("--peers", type=Path, metavar="DIR", help="the peers are, or are installed, in DIR/bin")
        options.add_argument("--limit", type=float, default=600, metavar="SECONDS", help="for each run of a peer")
    command(own, ["tabwriter", "strsim", "semver", "textwrap"]).add_argument(
        "--runtime", action="store_true", help="time the one-off build of the runtime too"
    )
    command(edit, ["semver", "textwrap"])
    command(idle, ["num-bigint", "regex-syntax"])
    command(bench_scale.many, [])
    command(bench_scale.scale, []).add_argument(
        "--functions", type=int, default=100, metavar="N", help="the size of the smaller project; default: 100"
    )

    arguments = parser.parse_args()
    workshop = Workshop(arguments)
    workshop.build_runtime()
    arguments.run(workshop, arguments)


if __name__ == "__main__":
    run_script(main)
