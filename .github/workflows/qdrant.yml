name: Qdrant

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  contract:
    name: The store's contract on a real Qdrant
    runs-on: ubuntu-latest
    services:
      qdrant:
        image: qdrant/qdrant:v1.18.3
        ports: ["6333:6333", "6334:6334"]
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - name: Fetch the model, into a throwaway home
        run: |
          cargo build --locked
          env -i HOME="$RUNNER_TEMP" XDG_CACHE_HOME="$PWD/target/tools/cache" target/debug/rutter init
      - run: curl --fail --retry 30 --retry-all-errors --retry-delay 1 http://localhost:6333/readyz
      - run: cargo test --locked --test cli contract -- --include-ignored
        env:
          QDRANT_URL: http://localhost:6334
