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

  test:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest, ubuntu-24.04-arm]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - uses: taiki-e/install-action@v2
        with:
          tool: cargo-nextest
      - if: runner.os == 'macOS'
        run: brew install tmux
      - if: runner.os == 'Linux'
        run: sudo apt-get install --yes tmux
      # The job `check` has a browser, and runs those tests.
      - run: cargo test --workspace --locked --no-fail-fast -- --skip browser

  coverage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: sudo apt-get install --yes tmux
      - run: cargo install cargo-nextest --locked
      # The floor is in Cargo.toml. Only Linux is measured, so the files for other systems are left out by name.
      - run: >-
          cargo run --release --locked -p covsnap-cov -- --workspace --all-features --diff origin/main --fail-unmeasured
          --ignore-filename-regex 'system/os/(windows|not_linux|unobserved)'
          --html --badge=target/cov/html/coverage.svg
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: coverage
          path: target/cov/html
