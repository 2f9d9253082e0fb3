//! Has nextest run the tests, and runs the doctests, which nextest leaves out.

use std::io;
use std::process::Command;

use super::context::RunContext;
use super::insta_check::InstaCheck;
use crate::build::Protocol;
use crate::harness::{Check, Listing, Reporter, Status, Summary, TestId};
use crate::run::session::{TestRunner, Verdict};
use crate::system::{InputError, Result, files, process};
use crate::workspace::Workspace;

#[derive(Debug, thiserror::Error)]
enum NextestError {
    #[error("the harness's options have no effect under nextest")]
    HarnessOptions,
}

impl InputError for NextestError {
    fn help(&self) -> Option<String> {
        Some("add --test-runner cargo-test".to_owned())
    }
}

/// How the tests went, whoever ran them.
pub(super) struct TestResults {
    /// The results from our harness, and the status of nextest's tests if all surely ran and passed.
    pub(super) summary: Summary,
    /// Nextest's verdict on all but the doctests, if nextest was used.
    pub(super) nextest_verdict: Option<Verdict>,
}

impl TestResults {
    pub(super) fn without_nextest(summary: Summary) -> Self {
        Self {
            summary,
            nextest_verdict: None,
        }
    }
}

/// Runs nextest with `args`, and then the doctests in our `harness`, under `checks`.
pub(super) fn run(
    context: &RunContext<'_>,
    args: &[String],
    harness: &TestRunner<'_>,
    listings: &[Listing<'_>],
    checks: &[&dyn Check],
    insta: &InstaCheck<'_>,
    reporter: &mut dyn Reporter,
) -> Result<TestResults> {
    let session = context.session;
    if harness.settings.isolate || context.tests.harness.partition.is_some() {
        return Err(NextestError::HarnessOptions.into());
    }
    let mut command = match &context.options.nextest_program {
        Some(program) => session.builder().nextest_from(Command::new(program), "run"),
        None => session.builder().nextest("run"),
    };
    command
        .arg("--no-fail-fast")
        .args(args)
        .args(&context.tests.args)
        .stdout(io::stderr());
    let status = insta.observe_runner(&mut command, |command| {
        process::run(command, session.host, |_, _| {})
    })?;
    let verdict = Verdict::of_nextest(status.code())?;

    let doctests: Vec<_> = listings
        .iter()
        .filter(|listing| listing.protocol == Protocol::Rustdoc)
        .cloned()
        .collect();
    let mut summary = Summary::default();
    if !doctests.is_empty() {
        session
            .host
            .note("running the doctests, which nextest leaves out");
        summary = harness.run(&doctests, checks, reporter)?;
    }

    // A filter in nextest's own configuration is hidden from us, so only a plain run proves that
    // all tests ran.
    if verdict == Verdict::Passed && args.is_empty() && !may_have_filter(session.workspace) {
        mark_as_passed(listings, &mut summary);
    }
    Ok(TestResults {
        summary,
        nextest_verdict: Some(verdict),
    })
}

/// Whether nextest's configuration may leave tests out.
fn may_have_filter(workspace: &Workspace) -> bool {
    let config = workspace.root.join(".config/nextest.toml");
    files::read_source(&config).is_ok_and(|text| text.contains("default-filter"))
}

/// Gives each of nextest's tests the status that it has in a complete run that passed.
fn mark_as_passed(listings: &[Listing<'_>], summary: &mut Summary) {
    for listing in listings {
        if listing.protocol == Protocol::Rustdoc {
            continue;
        }
        for test in &listing.tests {
            let status = match test.ignored {
                Some(_) => Status::Ignored,
                None => Status::Passed,
            };
            summary
                .statuses
                .insert(TestId::new(listing.suite, test), status);
        }
    }
}
