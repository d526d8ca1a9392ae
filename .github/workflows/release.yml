name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          # Linux builds in a container with glibc 2.28, so the runner's own does not matter.
          manylinux: "2_28"
          args: --release --out dist
      - run: .ci/pack ${{ matrix.target }} dist
      - name: Check that it is this version, and that a lesson comes back
        run: |
          unzip -j dist/*.whl '*/scripts/*' -d bin
          chmod +x bin/*
          test "$(bin/rutter --version)" = "rutter ${GITHUB_REF_NAME#v}"
          .ci/close-the-loop "$PWD/bin/rutter"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/*

  # The draft has the files of every system that passed. Running the failed jobs again adds the others.
  draft:
    needs: build
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      GH_REPO: ${{ github.repository }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum -- rutter* > SHA256SUMS
      - run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --draft --generate-notes --verify-tag
          gh release upload "$GITHUB_REF_NAME" --clobber rutter* SHA256SUMS
