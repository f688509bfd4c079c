"""`bench.py scale` and `bench.py many`: generated projects."""

from __future__ import annotations

import argparse
from pathlib import Path

from common import TESTS, Failure, Workshop, judged, print_table, write_package

FUNCTIONS_IN_A_MODULE = 20
MEMBERS = 40


def scale(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """A project against one ten times its size, and what is built to judge one function among 40 crates."""
    rows = []
    for functions in (arguments.functions, 10 * arguments.functions):
        root = workshop.vacant("generated")
        write_project(root, functions)
        ran, report = workshop.mutagen(root, "--all", *TESTS)
        build = report["mutagen"]["seconds"]["build"]
        rows.append([functions, judged(report), ran.seconds, build, ran.own_memory, ran.largest_memory])
    growth = [f"× {large / small:.1f}" if small else None for small, large in zip(*rows, strict=True)]
    headings = [
        "Functions, each with a test",
        "Judged",
        "Whole run, s",
        "Build, s",
        "Runner, MB",
        "Largest process, MB",
    ]
    print_table(headings, [*rows, growth])

    root, last = workshop.vacant("members"), MEMBERS - 1
    write_workspace(root)
    ran, _ = workshop.mutagen(root, "--workspace", "--function", f"price_{last}", *TESTS)
    built = {int(file.name.split("-")[0].removeprefix("member_")) for file in (root / "target").rglob("member_*-*.d")}
    needed = [last]
    while needed[-1] > 0:
        needed.append(dependency_of(needed[-1]))
    names = [", ".join(map(str, sorted(members))) for members in (needed, built)]
    headings = ["Crates", "Judged in", "It and its dependencies", "Built", "Whole run, s"]
    print_table(headings, [[MEMBERS, last, *names, ran.seconds]])
    if built != set(needed):
        raise Failure("the crates that were built are not those that were needed")


def many(workshop: Workshop, _: argparse.Namespace) -> None:
    """One function with 500 one-line tests, and with 5,000, against a cold `cargo test`."""
    rows = []
    for count in (500, 5000):
        tests = "".join(f"#[test] fn adds_{n}() {{ assert_eq!(add({n}, 1), {n + 1}); }}\n" for n in range(count))
        source = "pub fn add(a: u32, b: u32) -> u32 { if a > 9000 { 0 } else { a + b } }\n" + tests
        roots = [workshop.vacant(name) for name in ("plain", "generated")]
        for root in roots:
            write_package(root, "generated", {"lib.rs": source}, "[workspace]\n")
        plain = workshop.run(["cargo", "test", *TESTS], roots[0]).seconds
        ran, report = workshop.mutagen(roots[1], "--all", *TESTS)
        rows.append([count, plain, ran.seconds, ran.seconds / plain, *report["mutagen"]["seconds"].values()])
    times = ["Cold cargo test, s", "cargo mutagen, s", "Ratio", "Build, s", "Clean run, s", "Trials, s"]
    print_table(["Tests", *times], rows)


def tested_function(number: int) -> str:
    limit = 10 + number
    return f"""
pub fn price_{number}(count: u32) -> u32 {{
    if count >= {limit} {{ count * 2 - 1 }} else {{ count + 3 }}
}}

#[test]
fn prices_{number}() {{
    assert_eq!([price_{number}(2), price_{number}({limit + 1})], [5, {2 * limit + 1}]);
}}
"""


def write_project(root: Path, functions: int) -> None:
    modules = {
        f"part_{first}": "".join(map(tested_function, range(first, min(first + FUNCTIONS_IN_A_MODULE, functions))))
        for first in range(0, functions, FUNCTIONS_IN_A_MODULE)
    }
    sources = {f"{name}.rs": text for name, text in modules.items()}
    sources["lib.rs"] = "".join(f"pub mod {name};\n" for name in modules)
    write_package(root, "generated", sources, "[workspace]\n")


def dependency_of(member: int) -> int:
    """The members form a binary tree, with 0 at its root."""
    return (member - 1) // 2


def write_workspace(root: Path) -> None:
    for member in range(MEMBERS):
        source, manifest = tested_function(member), ""
        if member > 0:
            dependency = f"member_{dependency_of(member)}"
            source += f"\npub use {dependency}::*;\n"
            manifest = f'[dependencies]\n{dependency} = {{ path = "../{dependency}" }}\n'
        write_package(root / f"member_{member}", f"member_{member}", {"lib.rs": source}, manifest)
    (root / "Cargo.toml").write_text('[workspace]\nmembers = ["member_*"]\nresolver = "3"\n')
