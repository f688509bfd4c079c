# Pushing a tag such as v1.2.3 publishes a release. Run by hand on a branch, it only builds the archives.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      matrix:
        # Each builds for itself. A program needs a glibc as new as its builder's, so Linux is the oldest on offer.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      # The command embeds source files, which should be the same on every system.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python scripts/release.py archive target/archives
      - name: The packed command judges an example
        run: |
          tar -xzf target/archives/*.tar.gz -C target --strip-components=1
          code=0
          GITHUB_ACTIONS=false target/cargo-mutagen mutagen --manifest-path examples/brackets/Cargo.toml || code=$?
          test "$code" = 2
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ matrix.os }}
          path: target/archives/*
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          pattern: archive-*
          path: target/archives
          merge-multiple: true
      - name: Checksums and notes
        run: >
          scripts/release.py finish target/archives --tag "$GITHUB_REF_NAME"
          --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" >target/notes.md
      - run: gh release create "$GITHUB_REF_NAME" target/archives/* --verify-tag --notes-file target/notes.md
        env:
          GH_TOKEN: ${{ github.token }}
