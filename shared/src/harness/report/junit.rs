//! Writes JUnit XML. Its totals come first, so nothing is written until the run ends.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::evidence::{Detail, evidence};
use super::render::Render;
use crate::harness::event::Event;
use crate::harness::listing::TestId;
use crate::harness::outcome::Outcome;
use crate::harness::status::Status;
use crate::system::text::xml_safe;

#[derive(Default)]
pub(super) struct Junit {
    /// The finished tests of each binary.
    suites: BTreeMap<String, Vec<TestCase>>,
    /// The earlier attempts of the tests that have not finished yet.
    reruns: HashMap<TestId, Vec<TestRerun>>,
}

impl Render for Junit {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String> {
        match event {
            Event::TestRetried(outcome) => {
                let reruns = self.reruns.entry(outcome.id()).or_default();
                reruns.push(rerun(outcome));
            }
            Event::TestFinished(outcome) => {
                let reruns = self.reruns.remove(&outcome.id()).unwrap_or_default();
                let cases = self.suites.entry(outcome.binary.clone()).or_default();
                cases.push(test_case(outcome, reruns));
            }
            Event::RunFinished { totals, .. } => return self.document(totals.duration),
            _ => {}
        }
        Ok(String::new())
    }
}

impl Junit {
    fn document(&mut self, duration: Duration) -> io::Result<String> {
        let mut report = Report::new("tests");
        report.set_time(duration);
        for (binary, cases) in std::mem::take(&mut self.suites) {
            let mut suite = TestSuite::new(binary);
            suite.set_time(cases.iter().filter_map(|case| case.time).sum());
            suite.add_test_cases(cases);
            report.add_test_suite(suite);
        }
        report.to_string().map_err(io::Error::other)
    }
}

fn rerun(outcome: &Outcome) -> TestRerun {
    let mut rerun = TestRerun::new(failure_kind(outcome.status));
    rerun
        .set_time(outcome.duration)
        .set_type(outcome.status.word())
        .set_message(message(outcome))
        .set_system_out(&*xml_safe(&outcome.output));
    rerun
}

fn test_case(outcome: &Outcome, reruns: Vec<TestRerun>) -> TestCase {
    let mut status = match outcome.status {
        Status::Passed | Status::Flaky => TestCaseStatus::success(),
        Status::Ignored => TestCaseStatus::skipped(),
        failure => TestCaseStatus::non_success(failure_kind(failure)),
    };
    if outcome.reason.is_some() {
        status
            .set_type(outcome.status.word())
            .set_message(message(outcome))
            .set_description(description(outcome));
    }
    status.add_reruns(reruns);

    let mut case = TestCase::new(&*xml_safe(&outcome.name), status);
    case.set_classname(&*outcome.binary);
    case.set_time(outcome.duration);
    if !outcome.output.is_empty() {
        case.set_system_out(&*xml_safe(&outcome.output));
    }
    case
}

fn failure_kind(status: Status) -> NonSuccessKind {
    match status {
        Status::Error => NonSuccessKind::Error,
        _ => NonSuccessKind::Failure,
    }
}

fn message(outcome: &Outcome) -> String {
    xml_safe(outcome.reason.as_deref().unwrap_or_default()).into_owned()
}

/// The reason, and then each piece of evidence on a new line.
fn description(outcome: &Outcome) -> String {
    let mut description = message(outcome);
    for Detail { label, text } in evidence(outcome) {
        description += &format!("\n{label}: {}", xml_safe(&text));
    }
    description
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::report::samples::{outcome, render_run};

    #[track_caller]
    fn check(outcome: Outcome, expected: &str) {
        let xml = render_run(Junit::default(), &[outcome]);
        assert!(xml.contains(expected), "{xml}");
    }

    #[test]
    fn each_status_has_its_element() {
        let with = |status| outcome("a", status, "why");
        check(
            with(Status::Passed),
            r#"<testcase name="a" classname="app""#,
        );
        check(
            with(Status::Ignored),
            r#"<skipped message="why" type="ignored">"#,
        );
        check(
            with(Status::Failed),
            r#"<failure message="why" type="failed">"#,
        );
        check(
            with(Status::Blocked),
            r#"<failure message="why" type="blocked">"#,
        );
        check(with(Status::Error), r#"<error message="why" type="error">"#);
    }

    #[test]
    fn the_evidence_follows_the_reason() {
        let mut aborted = outcome("a", Status::Aborted, "late");
        aborted.violations = vec!["late".to_owned(), "loud".to_owned()];
        aborted.rerun = Some("cargo cov".to_owned());
        check(aborted, ">late\nalso: loud\nrerun: cargo cov</failure>");
    }

    #[test]
    fn output_is_made_safe_for_xml() {
        let mut failed = outcome("a", Status::Failed, "why");
        failed.output = "<\0".to_owned();
        check(failed, r"<system-out>&lt;\u{0}</system-out>");
    }

    #[test]
    fn a_flaky_test_shows_its_failed_attempt() {
        let mut junit = Junit::default();
        let attempt = outcome("a", Status::Failed, "first try");
        junit.render(&Event::TestRetried(&attempt)).unwrap();
        let xml = render_run(junit, &[outcome("a", Status::Flaky, "")]);
        assert!(
            xml.contains("<flakyFailure") && xml.contains("first try"),
            "{xml}"
        );
    }
}
