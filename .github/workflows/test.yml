name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      # Ubuntu refuses user namespaces by default, and the tests cover both kinds of isolation.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      # The tests compare text with LF line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      - name: Core end-to-end tests
        run: |
          source scripts/toolchain.sh
          cargo test --locked --package mutagen-tests --test verdicts --test command --no-fail-fast -- "${core_tests[@]}"
      - name: The harness
        run: cargo test --manifest-path examples/harness/Cargo.toml

  page:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      # Chrome's sandbox needs user namespaces too.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo install --locked --debug --path mutagen-runner
      - name: Use the example's report in a browser
        working-directory: examples/brackets
        run: |
          GITHUB_ACTIONS=false cargo mutagen || [ $? -eq 2 ]
          ../../scripts/check_html.py target/mutagen/report.html --project .

  toolchains:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test_toolchains.sh
