# Copy this to .github/workflows/, and set the repository variable MUTAGEN_GIT to the git URL of mutagen.
name: Mutation testing

on:
  pull_request:
  schedule:
    - cron: "0 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  MUTAGEN_GIT: ${{ vars.MUTAGEN_GIT }}

jobs:
  # Fails a pull request if it introduces a mutant that goes undetected.
  changes:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # --since needs the commit where the branch began.
      - run: cargo install --locked --git "$MUTAGEN_GIT" mutagen-runner
      - run: cargo mutagen --workspace --all --since "origin/$GITHUB_BASE_REF" --new-only

  # Judges everything, a quarter on each machine.
  shard:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - run: cargo install --locked --git "$MUTAGEN_GIT" mutagen-runner
      # Exit 2 means undetected mutants. The merged report decides whether there are too many.
      - run: cargo mutagen --workspace --all --shard "$SHARD" --output "$RUNNER_TEMP/shard" || [ $? -eq 2 ]
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard/report.json

  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: cargo install --locked --git "$MUTAGEN_GIT" mutagen-runner
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - run: cargo mutagen merge shards/* --output merged --min-score 80
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: mutation-report
          path: merged
