#!/usr/bin/env python3
"""Makes the files of a release. Their names follow from what `cargo binstall` reads in the runner's manifest."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "mutagen-runner"
PROGRAM = "cargo-mutagen"
DOCUMENTS = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"]
# The workspace's own profile is for a quick install. Nobody waits for this build.
PROFILE = {"OPT_LEVEL": "3", "LTO": "thin", "STRIP": "symbols"}

NOTES = """\
Install it with [cargo-binstall](https://github.com/cargo-bins/cargo-binstall):

```sh
cargo binstall --git {repository} --pkg-url '{url}' {package}
```

Or unpack the archive for your system, and put `{program}` in a directory on your `PATH`. `SHA256SUMS` has the \
checksums, and [the changelog]({repository}/blob/v{version}/CHANGELOG.md) says what to do when you upgrade.
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def filled(template: str, values: dict[str, str]) -> str:
    """One of binstall's templates, with these variables filled in and the others left."""
    return re.sub(r"\{ ([\w-]+) \}", lambda variable: values.get(variable[1], variable[0]), template)


class Release:
    def __init__(self) -> None:
        packages = json.loads(output_of("cargo", "metadata", "--no-deps", "--format-version=1"))["packages"]
        package = next(package for package in packages if package["name"] == PACKAGE)
        self.version: str = package["version"]
        self.templates: dict[str, str] = package["metadata"]["binstall"]

    def archive(self, directory: Path, program: Path | None) -> None:
        """Packs the command for this machine, and builds it first unless it is given."""
        target = output_of("rustc", "--print=host-tuple").strip()
        extension = ".exe" if "windows" in target else ""
        values = {"name": PACKAGE, "version": self.version, "target": target, "bin": PROGRAM, "binary-ext": extension}
        path = directory / filled(self.templates["pkg-url"], values).rpartition("/")[2]
        member = filled(self.templates["bin-dir"], values)
        with tempfile.TemporaryDirectory() as scratch:
            program = program.resolve() if program else build(Path(scratch)) / (PROGRAM + extension)
            said = output_of(program, "mutagen", "--version").strip()
            if said.rpartition(" ")[2] != self.version:
                sys.exit(f"{program} is not version {self.version}: it says {said!r}")
            directory.mkdir(parents=True, exist_ok=True)
            with tarfile.open(path, "w:gz", compresslevel=6, dereference=True) as archive:
                archive.add(program, member, filter=unowned)
                for name in DOCUMENTS:
                    archive.add(ROOT / name, f"{member.rpartition('/')[0]}/{name}", filter=unowned)
        print(path)

    def finish(self, directory: Path, repository: str, tag: str) -> None:
        """Writes the checksums of the archives, and prints the release's notes."""
        url = filled(self.templates["pkg-url"], {"repo": repository.rstrip("/"), "version": self.version})
        wanted = url.split("/")[-2]
        if tag != wanted:
            sys.exit(f"the tag is {tag}, but binstall will look for version {self.version} under {wanted}")
        archives = sorted(directory.glob("*.tar.gz"))
        if not archives:
            sys.exit(f"there is no archive in {directory}")
        sums = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in archives]
        (directory / "SHA256SUMS").write_bytes("".join(sums).encode())
        notes = NOTES.format(repository=repository, url=url, package=PACKAGE, program=PROGRAM, version=self.version)
        print(notes, end="")


def build(root: Path) -> Path:
    """The directory that then holds the command."""
    profile = {f"CARGO_PROFILE_RELEASE_{key}": value for key, value in PROFILE.items()}
    command = ["cargo", "install", "--locked", "--no-track", "--path", PACKAGE, "--root", str(root)]
    subprocess.run(command, cwd=ROOT, check=True, env={**profile, **os.environ})
    return root / "bin"


def unowned(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Unpacked by root, a file would otherwise belong to whoever has the builder's number."""
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = parser.add_subparsers(dest="step", required=True)
    archive = steps.add_parser("archive", help=Release.archive.__doc__)
    archive.add_argument("directory", type=Path, metavar="DIR")
    archive.add_argument("--program", type=Path, help="a command that is already built")
    finish = steps.add_parser("finish", help=Release.finish.__doc__)
    finish.add_argument("directory", type=Path, metavar="DIR")
    finish.add_argument("--repository", required=True, metavar="URL")
    finish.add_argument("--tag", required=True)
    arguments = parser.parse_args()
    try:
        if arguments.step == "archive":
            Release().archive(arguments.directory, arguments.program)
        else:
            Release().finish(arguments.directory, arguments.repository, arguments.tag)
    except (OSError, subprocess.CalledProcessError) as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
