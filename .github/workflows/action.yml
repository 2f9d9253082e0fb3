name: Action

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  action:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - id: coverage
        uses: ./
        with:
          install: source
          working-directory: fixtures/shop
          pull-request-args: ""
          comment: false
      - run: test -n "$TOTAL"
        shell: bash
        env:
          TOTAL: ${{ steps.coverage.outputs.total }}
