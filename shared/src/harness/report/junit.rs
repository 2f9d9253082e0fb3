//! JUnit XML, whose totals come first, so that it is written when the run ends.

use std::collections::{BTreeMap, HashMap};
use std::io;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::{Event, Render};
use crate::harness::{Outcome, Status};
use crate::system::text::xml_safe;

#[derive(Default)]
pub(super) struct Junit {
    suites: BTreeMap<String, Vec<TestCase>>,
    retried: HashMap<(String, String), Vec<TestRerun>>,
}

impl Render for Junit {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String> {
        match event {
            Event::TestRetried(outcome) => {
                let mut rerun = TestRerun::new(kind(outcome));
                rerun
                    .set_time(outcome.duration)
                    .set_type(outcome.status.word())
                    .set_message(message(outcome));
                rerun.set_system_out(&*xml_safe(&outcome.output));
                self.retried
                    .entry((outcome.binary.clone(), outcome.name.clone()))
                    .or_default()
                    .push(rerun);
            }
            Event::TestFinished(outcome) => {
                let reruns = self
                    .retried
                    .remove(&(outcome.binary.clone(), outcome.name.clone()))
                    .unwrap_or_default();
                self.suites
                    .entry(outcome.binary.clone())
                    .or_default()
                    .push(case(outcome, reruns));
            }
            Event::RunFinished { totals, .. } => {
                let mut report = Report::new("tests");
                report.set_time(totals.duration);
                for (binary, cases) in std::mem::take(&mut self.suites) {
                    let mut suite = TestSuite::new(binary);
                    suite
                        .set_time(cases.iter().filter_map(|case| case.time).sum())
                        .add_test_cases(cases);
                    report.add_test_suite(suite);
                }
                return report.to_string().map_err(io::Error::other);
            }
            _ => {}
        }
        Ok(String::new())
    }
}

fn kind(outcome: &Outcome) -> NonSuccessKind {
    if outcome.status == Status::Error {
        NonSuccessKind::Error
    } else {
        NonSuccessKind::Failure
    }
}

fn message(outcome: &Outcome) -> String {
    xml_safe(outcome.reason.as_deref().unwrap_or_default()).into_owned()
}

fn case(outcome: &Outcome, reruns: Vec<TestRerun>) -> TestCase {
    let mut status = match outcome.status {
        Status::Passed | Status::Flaky => TestCaseStatus::success(),
        Status::Ignored => TestCaseStatus::skipped(),
        _ => TestCaseStatus::non_success(kind(outcome)),
    };
    if outcome.reason.is_some() {
        let evidence: String = outcome
            .evidence()
            .iter()
            .map(|(label, text)| format!("\n{label}: {}", xml_safe(text)))
            .collect();
        status
            .set_type(outcome.status.word())
            .set_message(message(outcome))
            .set_description(message(outcome) + &evidence);
    }
    status.add_reruns(reruns);
    let mut case = TestCase::new(&*xml_safe(&outcome.name), status);
    case.set_classname(&*outcome.binary)
        .set_time(outcome.duration);
    if !outcome.output.is_empty() {
        case.set_system_out(&*xml_safe(&outcome.output));
    }
    case
}
