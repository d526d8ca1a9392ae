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
      matrix:
        include:
          # The oldest image gives the widest range of glibc.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      NAME: rutter-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --locked --release --package rutter
      - name: Check that it is this version, and that a memory reaches a hook
        run: |
          rutter=$PWD/target/release/rutter
          test "$("$rutter" --version)" = "rutter ${GITHUB_REF_NAME#v}"
          git init --quiet "$RUNNER_TEMP/project"
          cd "$RUNNER_TEMP/project"
          "$rutter" remember "It works"
          echo '{"event": "start", "session": "one"}' | "$rutter" hook other | grep "It works"
      - name: Pack
        run: |
          mkdir -p "$NAME/completions" dist
          cp README.md LICENSE-* "$NAME"
          for shell in bash fish powershell zsh; do
            target/release/rutter completions "$shell" > "$NAME/completions/rutter.$shell"
          done
          target/release/rutter man "$NAME/man1"
          if [ "$RUNNER_OS" = Windows ]; then
            cp target/release/rutter.exe "$NAME"
            7z a "dist/$NAME.zip" "$NAME"
          else
            cp target/release/rutter "$NAME"
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum -- rutter-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --generate-notes --verify-tag rutter-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
