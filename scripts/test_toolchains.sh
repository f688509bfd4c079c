#!/usr/bin/env bash
# Runs the core end-to-end tests on projects that use the oldest and the newest Rust, or the versions
# that are given. The machine's own Rust builds the command. It needs Linux and micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/toolchain.sh

(($#)) || set -- "$oldest_rust" "$newest_rust"
for version; do
  install_rust "$version" linux-64 "$version" x86_64-unknown-linux-gnu
  bin=$toolchains/$version/bin
  "$bin/rustc" --version
  runner="['env', 'PATH=$bin:$PATH', 'CARGO=$bin/cargo']"
  cargo test --config "target.'cfg(all())'.runner = $runner" --package mutagen-tests \
    --test verdicts --test command --no-fail-fast -- "${core_tests[@]}"
done
