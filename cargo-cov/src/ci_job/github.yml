name: Coverage

on:
  push:
    branches: [@BRANCH@]
  pull_request:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: coverage-${{ github.event.number || github.sha }}
  cancel-in-progress: true

jobs:
  coverage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
@ACTION@
        with:
          working-directory: @FOLDER@
          args: @ARGS@
          pull-request-args: --fail-unmeasured
