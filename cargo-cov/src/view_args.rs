//! The flags that put something else in the table's place.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;

/// The flags that say where tests are missing.
#[derive(Args, Clone)]
#[command(next_help_heading = "What to test next (in place of the table)")]
pub(crate) struct ViewArgs {
    /// Rank the N functions with the most untested lines [default: 20]
    #[arg(long, value_name = "N", require_equals = true, num_args = 0..=1, default_missing_value = "20")]
    pub(crate) next: Option<NonZeroUsize>,
    /// Print a file with its counts, and say what was missed; repeatable
    #[arg(long, value_name = "FILE")]
    pub(crate) show: Vec<PathBuf>,
}
