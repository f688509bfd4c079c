#!/usr/bin/env bash
# Type-checks and lints the code for macOS and Windows, on Linux. It needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

targets=(aarch64-apple-darwin x86_64-pc-windows-msvc)
install_rust cross linux-64 "$newest_rust" x86_64-unknown-linux-gnu "${targets[@]}"
export PATH=$toolchains/cross/bin:$PATH CARGO_TARGET_DIR=$PWD/target/cross
# With `--workspace --all-targets` as arguments, it checks the tests too.
cargo clippy --locked "${targets[@]/#/--target=}" "${@:---package=mutagen-runner}" -- -D warnings
