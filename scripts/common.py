"""What corpus.py and bench.py share: published crates, timed commands and tables. Linux only."""

from __future__ import annotations

import argparse
import json
import os
import re
import resource
import select
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

REPOSITORY = Path(__file__).resolve().parent.parent
TESTS = ("--tests",)
JOBS = "2"
# For each process, so that a runaway mutant cannot take the machine, whichever tool planted it.
MEMORY_CAP = 4 << 30
# With these, a run would not be cold, or would not leave its files where we look for them.
UNSET = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "RUSTC_WRAPPER", "GITHUB_ACTIONS")


class Failure(Exception):
    """A command went wrong, so there is nothing to measure."""


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    flags: tuple[str, ...]


@dataclass(frozen=True)
class Ran:
    seconds: float
    # Peak resident memory in MB: of the process that we started, and of the largest among it and its descendants.
    own_memory: float
    largest_memory: float
    was_stopped: bool


def corpus(names: Sequence[str] = ()) -> list[Crate]:
    """The crates of these names in corpus.txt, or all of them."""
    lines = (REPOSITORY / "scripts/corpus.txt").read_text().splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    crates = {name: Crate(name, version, tuple(flags)) for name, version, *flags in rows}
    if unknown := [name for name in names if name not in crates]:
        raise Failure(f"corpus.txt has no {', '.join(unknown)}. It has {', '.join(crates)}")
    return [crates[name] for name in names or crates]


def mutants(report: Json) -> list[Json]:
    """Every mutant of a report.json, each with its `file`."""
    return [{**mutant, "file": path} for path, file in report["files"].items() for mutant in file["mutants"]]


def judged(report: Json) -> int:
    """How many mutants compile and are reached by some test."""
    return sum(mutant["status"] in ("Killed", "Timeout", "Survived") for mutant in mutants(report))


def write_package(root: Path, name: str, sources: dict[str, str], manifest: str = "") -> None:
    (root / "src").mkdir(parents=True)
    (root / "Cargo.toml").write_text(f'[package]\nname = "{name}"\nversion = "0.0.0"\nedition = "2024"\n{manifest}')
    for file, text in sources.items():
        (root / "src" / file).write_text(text)


class Workshop:
    """A work directory, and the cargo-mutagen to run in it."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.directory: Path = arguments.work.resolve()
        self.directory.mkdir(parents=True, exist_ok=True)
        self.binary: Path = arguments.binary.resolve() if arguments.binary else build_binary()
        self.environment = {name: value for name, value in os.environ.items() if name not in UNSET}
        self.environment.setdefault("MUTAGEN_CACHE_DIR", str(self.directory / "runtime"))
        # A backtrace takes longer than most tests, and not every tool turns them off.
        self.environment |= {"CARGO_BUILD_JOBS": JOBS, "RUST_BACKTRACE": "0"}

    @staticmethod
    def add_options(parser: argparse.ArgumentParser, default_work: str) -> None:
        parser.add_argument(
            "--binary", type=Path, metavar="PATH", help="a cargo-mutagen to use in place of a new build"
        )
        parser.add_argument(
            "--work", type=Path, metavar="DIR", default=REPOSITORY / default_work, help=f"default: {default_work}"
        )

    def vacant(self, name: str) -> Path:
        """A path in the work directory with nothing at it."""
        path = self.directory / name
        if path.exists():
            shutil.rmtree(path)
        return path

    def unpack(self, crate: Crate) -> Path:
        """A fresh copy of a published crate, with its dependencies downloaded and nothing built."""
        # From the root directory, since in a workspace `cargo info` prefers the versions in its lock file.
        self.run(["cargo", "info", f"{crate.name}@{crate.version}"], Path("/"))
        cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        source = next(cargo_home.glob(f"registry/src/*/{crate.name}-{crate.version}"), None)
        if source is None:
            raise Failure(f"cargo did not unpack {crate.name} {crate.version} in {cargo_home}")
        root = self.vacant(f"crates/{crate.name}")
        shutil.copytree(source, root)
        # The work directory may lie inside another workspace.
        with (root / "Cargo.toml").open("a") as manifest:
            manifest.write("\n[workspace]\n")
        self.run(["cargo", "fetch"], root)
        return root

    def build_runtime(self, **variables: str) -> Ran:
        """Lists a tiny crate's mutants, which builds the runtime if the cache lacks it."""
        root = self.vacant("tiny")
        write_package(root, "tiny", {"lib.rs": "pub fn next(n: u32) -> u32 { n + 1 }\n"}, "[workspace]\n")
        return self.run([self.binary, "mutagen", "list", "--all", "--lib"], root, variables=variables)

    def mutagen(self, root: Path, *arguments: str) -> tuple[Ran, Json]:
        """Runs `cargo mutagen` and reads its report. Survivors are no failure."""
        output = root / "target/mutagen"
        ran = self.run([self.binary, "mutagen", *arguments, "--jobs", JOBS, "--output", output], root, passing=(0, 2))
        return ran, json.loads((output / "report.json").read_text())

    def run(
        self,
        command: Sequence[str | Path],
        directory: Path,
        *,
        passing: Sequence[int] = (0,),
        limit: float | None = None,
        variables: dict[str, str] | None = None,
    ) -> Ran:
        """Times a command. After `limit` seconds it is interrupted, which is no failure."""
        shown, log = shlex.join(map(str, command)), self.directory / "last.log"
        print(f"{directory.name}$ {shown}", file=sys.stderr)
        with log.open("wb") as output:
            started = time.monotonic()
            process = subprocess.Popen(
                command,
                cwd=directory,
                env=self.environment | (variables or {}),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        resource.prlimit(process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        ran = supervise(process, started, limit)
        if process.returncode not in passing and not ran.was_stopped:
            tail = "\n".join(log.read_text(errors="replace").splitlines()[-40:])
            raise Failure(f"in {directory}, `{shown}` exited with {process.returncode}:\n{tail}")
        return ran


def supervise(process: subprocess.Popen[bytes], started: float, limit: float | None) -> Ran:
    """Waits for the leader of a process group, and leaves none of the group running."""
    exited = os.pidfd_open(process.pid)

    def ends_within(seconds: float) -> bool:
        return bool(select.select([exited], [], [], seconds)[0])

    own_memory = 0.0
    try:
        while not ends_within(0.02) and (limit is None or time.monotonic() - started < limit):
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
                own_memory = int(peak[1]) / 1024
        seconds = time.monotonic() - started
    finally:
        # Tools put their tests in groups of their own, which they end when they get Ctrl-C.
        if was_stopped := not ends_within(0):
            os.killpg(process.pid, signal.SIGINT)
            ends_within(30)
        os.killpg(process.pid, signal.SIGKILL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        os.close(exited)
    return Ran(seconds, own_memory, usage.ru_maxrss / 1024, was_stopped)


def build_binary() -> Path:
    target = REPOSITORY / "target"
    command = ["cargo", "build", "--release", "--locked", "--bin", "cargo-mutagen", "--target-dir", str(target)]
    if subprocess.run(command, cwd=REPOSITORY, check=False).returncode != 0:
        raise Failure("cargo-mutagen does not build")
    return target / "release/cargo-mutagen"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown. A float gets three significant digits, and `None` an empty cell."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"
        return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)

    lines = ["| " + " | ".join(map(cell, row)) + " |" for row in [headings, *rows]]
    print(lines[0], "|---" * len(headings) + "|", *lines[1:], "", sep="\n", flush=True)


def run_script(main: Callable[[], None]) -> None:
    try:
        main()
    except (Failure, OSError) as failure:
        sys.exit(f"error: {failure}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
