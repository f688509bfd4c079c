#!/usr/bin/env bash
# Type-checks and lints the code for macOS and Windows, on Linux. It needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

install_cross_rust
export PATH=$toolchains/cross/bin:$PATH CARGO_TARGET_DIR=$PWD/target/cross
# With `--workspace --all-targets` as arguments, it checks the tests too.
cargo clippy --locked "${other_targets[@]/#/--target=}" "${@:---package=mutagen-runner}" -- -D warnings
