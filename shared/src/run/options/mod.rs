//! The options that say which tests run, and how.
//!
//! Each option of the harness is both a flag and a key in a profile, and
//! [`HarnessOptions::with_profile`] merges the two once.
//!
//! To add an option, give it a field in [`HarnessOptions`], and pass it to the harness in
//! [`TestOptions::settings`]. A limit on one test also belongs in `needs_isolation`.

mod error;
mod harness_options;
mod partition;
mod profiles;
mod reporter_choice;
mod rerun;
mod test_options;
mod values;
mod written;

pub use harness_options::HarnessOptions;
pub(crate) use partition::Partition;
pub use reporter_choice::ReporterChoice;
pub use test_options::TestOptions;
