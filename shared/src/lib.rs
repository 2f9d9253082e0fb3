//! The core of `cargo cov` and `cargo snap`. It never prints or exits: it speaks through a [`Host`].
//!
//! This program measures a workspace's tests and prints the result as lcov:
//!
//! ```no_run
//! use covsnap::coverage::{Report, ReportOptions, Settings};
//! use covsnap::emit::Format;
//! use covsnap::{CoverageRunner, Host, MeasureOptions, Message, ReporterFormat};
//! use covsnap::{TestOptions, Workspace};
//!
//! /// Shows warnings, and never cancels a run.
//! struct Terminal;
//!
//! impl Host for Terminal {
//!     fn say(&self, message: Message<'_>) {
//!         if let Message::Warning(text) = message {
//!             eprintln!("warning: {text}");
//!         }
//!     }
//!     fn cancelled(&self) -> bool {
//!         false
//!     }
//!     fn terminal_width(&self) -> Option<u16> {
//!         None
//!     }
//!     fn uses_color(&self) -> bool {
//!         false
//!     }
//! }
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     // Cargo starts this same program again, as its compiler wrapper and its test runner.
//!     if let Some(exit_code) = covsnap::play_role() {
//!         std::process::exit(exit_code?.into());
//!     }
//!
//!     let tests = TestOptions::default();
//!     let workspace = Workspace::load(&tests.cargo)?;
//!     let runner = CoverageRunner::open(&workspace, &Terminal)?;
//!     let mut progress = ReporterFormat::Brief.reporter(Box::new(std::io::stderr()));
//!     let measured = runner.test(&tests, &MeasureOptions::default(), &mut *progress)?;
//!
//!     let settings = Settings::load(&workspace)?;
//!     let options = ReportOptions::default();
//!     let report = Report::new(&measured.run, &workspace, &settings, &options, &Terminal)?;
//!     Format::Lcov.write(&report, &mut std::io::stdout())?;
//!     Ok(())
//! }
//! ```
//!
//! For snapshots, start from [`snapshot::Snapshots`]. `docs/architecture.md` in the repository is
//! the map of the code.

// The layers, from the top down. Each imports only from those after it.

#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;

mod run;

pub mod emit;

mod affected;

#[cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, unused_imports, reason = "no call is observed there")
)]
mod guard;

mod profiles;

/// The model behind every format, total and gate.
pub mod coverage {
    #[path = "mod.rs"]
    mod layer;

    pub use layer::*;

    // These belong to a higher layer, and have their public path here.
    pub use crate::affected::{Index, Only, OnlyInFile, Who};
}

/// Snapshots of the `insta` library: finding what is pending, deciding on it, and taking a decision
/// back. Start from [`Snapshots`](snapshot::Snapshots).
pub mod snapshot {
    #[path = "mod.rs"]
    mod layer;

    pub use layer::*;

    // These belong to a higher layer, and have their public path here.
    pub use crate::run::snapshots::{
        Audited, Collected, Config, RunOptions, Snapshots, Unreferenced, Update,
    };
}

mod harness;

mod build;

mod workspace;

mod llvm;

mod source;

mod system;

pub use affected::AffectedTest;
pub use build::{Systems, play_role};
pub use harness::report::Format as ReporterFormat;
pub use harness::{Event, Outcome, Reporter, Totals};
pub use run::baseline::Baseline;
pub use run::measure::{Audit, CoverageRunner, MeasureDefaults, MeasureOptions, Measured};
pub use run::options::{HarnessOptions, ReporterChoice, TestOptions};
pub use run::reporting::RootManifest;
pub use run::session::Verdict;
pub use run::watch::{watch, watch_and_warn};
pub use system::files::write_file;
pub use system::{Error, Host, Message, Result, text};
pub use workspace::{CargoOptions, Workspace};

/// The name that [`CoverageRunner`] was first released under.
#[doc(no_inline)]
pub use run::measure::CoverageRunner as Meter;
