//! Builds the tests of a snapshot run, with counters where its options need them.

use std::sync::OnceLock;

use super::affected::may_spare_tests;
use super::context::RunContext;
use super::options::RunOptions;
use crate::build::{Instrumentation, Protocol};
use crate::run::options::TestOptions;
use crate::run::session::Session;
use crate::snapshot::Finder;
use crate::system::{Host, Result};
use crate::workspace::{Tool, git};

/// Builds the tests, and hands them to `then`. The caller holds the lock of `cargo snap`.
pub(super) fn with_built_tests<T>(
    finder: Finder<'_>,
    host: &dyn Host,
    tests: &TestOptions,
    options: &RunOptions,
    then: impl FnOnce(&RunContext<'_>) -> Result<T>,
) -> Result<T> {
    let workspace = finder.workspace;
    // Bad options are refused before the build, which may be slow.
    if let Some(base) = &options.why {
        git::merge_base(&workspace.repository, base)?;
    }
    if tests.cargo.only_doctests() {
        tests.check_doctests()?;
    }

    let options = &RunOptions {
        affected: may_spare_tests(tests, options, host),
        ..options.clone()
    };
    let needs_counters =
        tests.harness.needs_counters() || options.why.is_some() || options.affected;
    let instrumentation = needs_counters.then(|| Instrumentation {
        no_cfg_coverage: true,
        ..Instrumentation::default()
    });
    let mut session = Session::open(Tool::Snap, workspace, &tests.cargo, instrumentation, host)?;
    let mut build = session.build(|builder| builder.tests())?;
    if options.no_doctests {
        build
            .suites
            .retain(|suite| suite.protocol != Protocol::Rustdoc);
    }

    let context = RunContext {
        finder,
        session: &session,
        build: &build,
        tests,
        options,
        sources: OnceLock::new(),
    };
    then(&context)
}
