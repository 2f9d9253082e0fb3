//! Building with cargo, and learning from it how each test binary is to be run.

mod bootstrap;
mod cargo;
mod cargo_stderr;
mod dep_info;
mod doctest_runner;
mod error;
mod instrumented;
mod layout;
mod ledger;
mod library;
mod output;
mod plan;
mod play_role;
mod profile_variable;
mod receipt;
mod recorded_call;
mod role;
mod rustc_call;
mod seed;
mod suite;
mod suites;
mod toolchain;
mod user_flags;
mod verify;
mod wrapper;

pub(crate) use cargo::Builder;
pub(crate) use dep_info::Inputs;
pub(crate) use doctest_runner::{BOOTSTRAP, KEEP_DOCTESTS, OUR_BOOTSTRAP};
pub(crate) use instrumented::{Instrumentation, Instrumented};
pub(crate) use layout::is_build_script;
pub(crate) use output::Build;
pub use play_role::play_role;
pub(crate) use profile_variable::direct_profiles;
pub(crate) use suite::{Protocol, Suite};
pub(crate) use suites::selector;
pub(crate) use toolchain::Toolchain;
