#!/usr/bin/env python3
"""Checks that mutagen takes real crates as they are.

Each crate of corpus.txt must build with all its code mutated, pass its unit and integration tests with no mutant
active and none set aside, and have under 1% of its functions left alone because their rewrite failed.
"""

from __future__ import annotations

import argparse
import shutil
import sys

from common import TESTS, Crate, Failure, Workshop, corpus, mutants, print_table, run_script

MOST_LEFT_ALONE = 0.01
MUTANTS_IN_SHARD = 10
PASSED = "ok"


def check(workshop: Workshop, crate: Crate) -> list[object]:
    root, choice = workshop.unpack(crate), ("--all", *TESTS, *crate.flags)
    build, listing = workshop.mutagen(root, "list", *choice)
    listed = mutants(listing)
    functions = len({(mutant["file"], mutant["mutagen"]["function"]) for mutant in listed})
    left_alone = [notice for notice in listing["mutagen"]["notices"] if "was left alone" in notice]
    for notice in left_alone:
        print(f"{crate.name}: {notice}", file=sys.stderr)
    if any(notice.startswith("the crate ") for notice in left_alone):
        raise Failure("a whole crate was left alone")

    # A thin shard leaves little to do after the clean run of the tests. An empty one would skip that too.
    _, report = workshop.mutagen(root, *choice, "--shard", f"0/{1 + len(listed) // MUTANTS_IN_SHARD}")
    clean_run = report["mutagen"]["seconds"]["cleanRun"]
    if clean_run == 0:
        raise Failure("the tests were not run")
    if set_aside := [notice for notice in report["mutagen"]["notices"] if "is set aside" in notice]:
        raise Failure("\n".join(set_aside))
    shutil.rmtree(root / "target")

    unviable = sum(mutant["status"] == "CompileError" for mutant in listed)
    result = PASSED if len(left_alone) < MOST_LEFT_ALONE * functions else "too many left alone"
    return [crate.name, len(listed), unviable, functions, len(left_alone), build.seconds, clean_run, result]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", metavar="CRATE", help="default: all of corpus.txt")
    Workshop.add_options(parser, "target/corpus")
    arguments = parser.parse_args()
    crates, workshop = corpus(arguments.crates), Workshop(arguments)
    workshop.build_runtime()
    rows = []
    for crate in crates:
        try:
            rows.append(check(workshop, crate))
        except Failure as failure:
            print(f"{crate.name}: {failure}", file=sys.stderr)
            rows.append([crate.name, *[None] * 6, "failed"])
    print_table(["Crate", "Mutants", "Unviable", "Functions", "Left alone", "Build, s", "Clean run, s", "Result"], rows)
    if failed := [str(row[0]) for row in rows if row[-1] != PASSED]:
        raise Failure(f"{', '.join(failed)} did not pass")


if __name__ == "__main__":
    run_script(main)
