name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: .ci/run

  coverage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: sudo apt-get install --yes tmux
      - run: cargo install cargo-nextest --locked
      # The floor is in Cargo.toml. No job runs on another system, so the files for those are left out by name.
      - run: >-
          cargo run --release --locked -p covsnap-cov -- --workspace --all-features --diff origin/main --fail-unmeasured
          --ignore-filename-regex 'system/os/(windows|not_linux|unobserved)\.rs'
          --html --badge=target/cov/html/coverage.svg
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: coverage
          path: target/cov/html
