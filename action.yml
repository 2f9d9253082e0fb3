name: covsnap
description: Measure a Rust project's coverage, and tell a pull request what it did to it
branding:
  icon: check-square
  color: green

inputs:
  args:
    description: Arguments for `cargo cov`. Quotes group words, and nothing is expanded
    default: --workspace --all-features
  pull-request-args:
    description: More arguments for a pull request, such as the gates that need `--diff` or `--baseline`
    default: --fail-unmeasured
  working-directory:
    description: The folder of the workspace
    default: .
  name:
    description: Tells this comment and baseline from those of other jobs, as in a matrix
    default: coverage
  comment:
    description: Whether to keep a comment on the pull request
    default: "true"
  token:
    description: The token for the comment
    default: ${{ github.token }}
  cache:
    description: Whether to cache the project's compiled dependencies
    default: "true"
  install:
    description: "`auto`, `prebuilt`, `source`, or `none` for the programs on the PATH"
    default: auto
  measure:
    description: With `false`, coverage is not measured
    default: "true"
  snapshots:
    description: With `true`, the snapshots are checked, and those that a pull request changes are shown
    default: "false"
  snapshot-args:
    description: Arguments for `cargo snap test --check`
    default: --workspace --all-features

outputs:
  total:
    description: The percentage of lines that ran, such as `87.50`. It is empty if nothing was measured
    value: ${{ steps.measure.outputs.total }}
  markdown:
    description: The path of the report in Markdown
    value: ${{ steps.measure.outputs.markdown }}
  run:
    description: The path of the saved run, for `cargo cov report`
    value: ${{ steps.measure.outputs.run }}
  snapshots:
    description: The folder with the pages of changed snapshots, and the file for `cargo snap import-run`
    value: ${{ steps.snapshots.outputs.folder }}

# The logic is in action/run. Inputs reach it only through the environment.
runs:
  using: composite
  steps:
    - id: locate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run" locate
      env:
        INPUT_INSTALL: ${{ inputs.install }}
    - id: programs
      if: steps.locate.outputs.programs-key != ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.locate.outputs.programs-key }}
        path: ${{ steps.locate.outputs.programs }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run" install
      env:
        INPUT_INSTALL: ${{ inputs.install }}
    - if: steps.locate.outputs.programs-key != '' && steps.programs.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.locate.outputs.programs-key }}
        path: ${{ steps.locate.outputs.programs }}

    - id: plan
      if: inputs.measure == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/run" plan
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_NAME: ${{ inputs.name }}
    - id: build
      if: steps.plan.outputs.build-key != ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.plan.outputs.build-key }}
        restore-keys: ${{ steps.plan.outputs.build-prefix }}
        path: ${{ steps.plan.outputs.build }}
    - if: steps.plan.outputs.base != ''
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.plan.outputs.baseline-key }}
        path: ${{ steps.plan.outputs.baseline }}

    - id: measure
      if: inputs.measure == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/run" measure
      env:
        BASE: ${{ steps.plan.outputs.base }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_PULL_REQUEST_ARGS: ${{ inputs.pull-request-args }}

    - if: ${{ !cancelled() && steps.measure.outputs.is-baseline == 'true' }}
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.plan.outputs.baseline-key }}
        path: ${{ steps.plan.outputs.baseline }}
    - if: >-
        ${{ !cancelled() && steps.measure.outputs.is-baseline == 'true'
        && steps.plan.outputs.build-key != '' && steps.build.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.plan.outputs.build-key }}
        path: ${{ steps.plan.outputs.build }}
    - id: snapshots
      if: ${{ !cancelled() && inputs.snapshots == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/run" snapshots
      env:
        INPUT_NAME: ${{ inputs.name }}
        INPUT_SNAPSHOT_ARGS: ${{ inputs.snapshot-args }}

    # Only these steps have the token, so no test sees it.
    - if: ${{ !cancelled() && inputs.comment == 'true' && steps.snapshots.outputs.base != '' }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run" snapshot_comment
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_NAME: ${{ inputs.name }}
    - if: ${{ !cancelled() && inputs.comment == 'true' && steps.plan.outputs.base != '' }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/run" comment
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        INPUT_NAME: ${{ inputs.name }}
