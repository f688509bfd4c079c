"""`bench.py peers`: mutagen beside cargo-gamma and cargo-mutants."""

from __future__ import annotations

import argparse
import json
import re
import subprocess
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

from common import JOBS, TESTS, Crate, Json, Workshop, corpus, judged, mutants, print_table

VERSIONS = {"gamma": "0.4.0", "mutants": "27.1.0"}
TOOLS = ("test", "mutagen", *VERSIONS)
SPLIT = ("Build, s", "Clean run, s", "Trials, s", "After the build, ms a mutant")

GAMMA_TUNING = ("--no-relaunch", "--memory", "off", "--minimum-test-timeout", "1")
GAMMA_VERDICT = re.compile(r"^ *(?P<status>\w+) (?P<file>\S+):(?P<line>\d+):\d+: .*\[(?P<operator>\w+\.\w+)\]", re.M)
GAMMA_JUDGED = ("killed", "SURVIVED", "TIMEOUT", "OUTOFMEM")


def tool_names(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    if not set(names) <= set(TOOLS):
        raise argparse.ArgumentTypeError(f"expected `none`, or some of {','.join(TOOLS)}")
    return names


def split(whole: float, seconds: Json, count: int) -> list[float | None]:
    """The cells under SPLIT. Whatever is not the build counts as after it, the writing of reports included."""
    each = 1000 * (whole - seconds["build"]) / count if count else None
    return [seconds["build"], seconds["cleanRun"], seconds["trials"], each]


class Contest:
    """Cold runs of each tool on one crate. Each result is kept as JSON in the work directory."""

    def __init__(self, workshop: Workshop, crate: Crate, arguments: argparse.Namespace) -> None:
        self.workshop, self.crate = workshop, crate
        self.peers: Path = (arguments.peers or workshop.directory / "peers").resolve()
        self.limit: float = arguments.limit

    def path(self, tool: str) -> Path:
        return self.workshop.directory / "results" / f"{self.crate.name}-{self.crate.version}-{tool}.json"

    def last(self, tool: str) -> Json | None:
        return json.loads(self.path(tool).read_text()) if self.path(tool).exists() else None

    def run(self, tool: str) -> Json:
        measure = {"test": self.test, "mutagen": self.mutagen, "gamma": self.gamma, "mutants": self.mutants}[tool]
        result = measure(self.workshop.unpack(self.crate))
        self.path(tool).parent.mkdir(exist_ok=True)
        self.path(tool).write_text(json.dumps(result))
        return result

    def peer(self, tool: str) -> list[str | Path]:
        """The start of a peer's command line. It is installed if need be."""
        binary, version = self.peers / f"bin/cargo-{tool}", VERSIONS[tool]
        command: list[str | Path] = [binary, tool]
        asked = binary.exists() and subprocess.run([*command, "--version"], capture_output=True, text=True, check=False)
        if not asked or version not in asked.stdout.split():
            install = ["cargo", "install", "--locked", "--root", str(self.peers), f"cargo-{tool}@{version}"]
            self.workshop.run(install, self.workshop.directory)
        return command

    def test(self, root: Path) -> Json:
        return asdict(self.workshop.run(["cargo", "test", *TESTS, *self.crate.flags], root))

    def mutagen(self, root: Path) -> Json:
        ran, report = self.workshop.mutagen(root, "--all", *TESTS, *self.crate.flags)
        lines: dict[str, dict[str, list[int]]] = {"reached": defaultdict(list), "unreached": defaultdict(list)}
        for mutant in mutants(report):
            if mutant["status"] in ("Killed", "Timeout", "Survived", "NoCoverage"):
                reach = "unreached" if mutant["status"] == "NoCoverage" else "reached"
                lines[reach][mutant["file"]].append(mutant["location"]["start"]["line"])
        return asdict(ran) | lines | {"judged": judged(report), "split": report["mutagen"]["seconds"]}

    def gamma(self, root: Path) -> Json:
        """It runs unit and integration tests by default, and logs each verdict as it arrives."""
        cache = self.workshop.vacant("crates/gamma-cache")
        command = [*self.peer("gamma"), "run", "--jobs", JOBS, *GAMMA_TUNING, "--cache-dir", cache, *self.crate.flags]
        ran = self.workshop.run(command, root, limit=self.limit)
        log = cache / "gamma-progress.log"
        text = "" if ran.was_stopped and not log.exists() else log.read_text(errors="replace")
        verdicts = [match.groupdict() for match in GAMMA_VERDICT.finditer(text)]
        count = sum(verdict["status"] in GAMMA_JUDGED for verdict in verdicts)
        return asdict(ran) | {"judged": count}

    def mutants(self, root: Path) -> Json:
        """It rewrites outcomes.json after each mutant, and exits with 2 for a missed one and 3 for a timeout."""
        tests = [f"--cargo-arg={flag}" for flag in TESTS]
        command = [*self.peer("mutants"), "--jobs", JOBS, *tests, *self.crate.flags]
        ran = self.workshop.run(command, root, passing=(0, 2, 3), limit=self.limit)
        path = root / "mutants.out/outcomes.json"
        outcomes = [] if ran.was_stopped and not path.exists() else json.loads(path.read_text())["outcomes"]
        outcomes = [outcome for outcome in outcomes if outcome["scenario"] != "Baseline"]
        count = sum(outcome["summary"] in ("CaughtMutant", "Timeout", "MissedMutant") for outcome in outcomes)
        missed = [outcome["scenario"]["Mutant"] for outcome in outcomes if outcome["summary"] == "MissedMutant"]
        spans = [[mutant["file"], mutant["span"]["start"]["line"], mutant["span"]["end"]["line"]] for mutant in missed]
        return asdict(ran) | {"judged": count, "missed": spans}


def count_unreached(missed: list[tuple[str, int, int]], ours: Json) -> int:
    def has_line(reach: str, file: str, first: int, last: int) -> bool:
        return any(first <= line <= last for line in ours[reach].get(file, []))

    return sum(has_line("unreached", *span) and not has_line("reached", *span) for span in missed)


def peers(workshop: Workshop, arguments: argparse.Namespace) -> None:
    """Cold runs of mutagen, cargo-gamma and cargo-mutants, side by side.

    Only viable mutants that some test reaches count. mutagen and cargo-gamma say which those are. cargo-mutants does
    not, so a mutant that it missed is left out if mutagen has mutants on those lines and no test reaches any of them.
    Where mutagen has none, it counts. A peer that is stopped at the limit is rated on what it had judged by then.
    """
    rows, splits, leads = [], [], defaultdict(list)
    for crate in corpus(arguments.crates):
        contest = Contest(workshop, crate, arguments)
        results = {tool: contest.run(tool) if tool in arguments.tools else contest.last(tool) for tool in TOOLS}
        plain, ours = results.pop("test"), results["mutagen"]
        if ours:
            cells = split(ours["seconds"], ours["split"], ours["judged"])
            splits.append([crate.name, *cells, plain["seconds"] if plain else None])
        for tool, result in results.items():
            if result is None:
                continue
            count = result["judged"] - (count_unreached(result.get("missed", []), ours) if ours else 0)
            rate, lead = count / result["seconds"], None
            if tool in VERSIONS and ours and rate:
                lead = ours["judged"] / ours["seconds"] / rate
                leads[tool].append(lead)
            name = label(tool) + (", stopped" if result["was_stopped"] else "")
            cost = result["seconds"] / plain["seconds"] if plain else None
            memory = result["own_memory"], result["largest_memory"]
            rows.append([crate.name, name, count, result["seconds"], rate, lead, cost, *memory])

    speed = ["Judged", "Whole run, s", "Judged a second", "mutagen's lead, ×", "× cold cargo test"]
    print_table(["Crate", "Tool", *speed, "Tool, MB", "Largest process, MB"], rows)
    means = [[label(tool), len(each), geometric_mean(each), min(each)] for tool, each in leads.items()]
    print_table(["mutagen's lead over", "Crates", "Geometric mean, ×", "Least, ×"], means)
    print_table(["mutagen on", *SPLIT, "Cold cargo test, s"], splits)


def label(tool: str) -> str:
    return f"cargo-{tool} {VERSIONS[tool]}" if tool in VERSIONS else tool
