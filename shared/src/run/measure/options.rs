//! The options of a measured run.

use std::path::PathBuf;

use crate::build::Systems;

/// What to measure, and what to keep of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeasureOptions {
    /// Run and measure the doctests too.
    pub doctests: bool,
    /// The user has declined the doctests, and needs no note that they are not run.
    pub no_doctests: bool,
    /// Count both ways out of each branch.
    pub branches: bool,
    /// With `branches`, count both values of each operand of `&&` and `||`, even where none branches.
    pub conditions: bool,
    /// With `branches`, measure conditions, and MC/DC wherever the compiler records it.
    pub mcdc: bool,
    /// Measure the C and C++ that build scripts compile.
    pub native_code: bool,
    /// Build without `--cfg coverage`.
    pub no_cfg_coverage: bool,
    /// Measure the build scripts too.
    pub build_scripts: bool,
    /// Build without `--cfg coverage_nightly`, which only a nightly compiler gets.
    pub no_cfg_coverage_nightly: bool,
    /// Whose code is measured, where the build compiles for several systems.
    pub systems: Systems,
    /// Add the counts of the last run, if the source is still the same.
    pub add_last_run: bool,
    /// Keep the counts for the next runs to add to, until one is reported.
    pub accumulate: bool,
    /// Record what each test runs. The tests must be isolated.
    pub per_test: bool,
    /// Like `per_test`, but run only the tests that a change since their last run can affect.
    pub affected: bool,
    /// The absolute paths that reports go to. A change to them affects no test.
    pub outputs: Vec<PathBuf>,
}
