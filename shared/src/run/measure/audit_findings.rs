//! Works out, from several runs of the same tests, which tests and lines cannot be relied on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::harness::{Status, TestId};
use crate::run::session::Verdict;

/// A test's binary and name.
type TestName = (String, String);

/// The path of each file, with ranges of its lines.
type RangesByFile = Vec<(String, Vec<RangeInclusive<u32>>)>;

/// What repeating the tests showed. A test is given as its binary and its name.
#[non_exhaustive]
pub struct Audit {
    /// The tests that never executed an assertion.
    pub assertion_free: Vec<TestName>,
    /// The tests whose only assertions were an `unwrap`, an `expect` or a `?` in a helper.
    pub helper_unwrap_only: Vec<TestName>,
    /// The tests that passed only sometimes, each with how often it passed.
    pub flaky: Vec<(TestName, usize)>,
    /// The tests that never passed.
    pub always_failing: Vec<TestName>,
    /// For each file, the lines that ran in some repeats and not in others.
    pub varying_lines: RangesByFile,
    /// For each file, the lines that were run only by tests that assert nothing.
    pub unchecked_lines: RangesByFile,
    /// How the tests went, leaving aside the flaky and the assertion-free ones.
    pub verdict: Verdict,
}

/// A line that ran.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CoveredLine {
    pub(super) path: String,
    pub(super) line: u32,
}

pub(super) type CoveredLines = BTreeSet<CoveredLine>;

/// The status of each test in each repeat.
pub(super) type StatusesByTest = BTreeMap<TestId, Vec<Status>>;

/// What was seen in all the repeats.
pub(super) struct Observations {
    pub(super) statuses: StatusesByTest,
    /// The tests that checked more than a helper's unwraps in some repeat, or may have.
    pub(super) checking: BTreeSet<TestId>,
    pub(super) lines_by_repeat: Vec<CoveredLines>,
    /// The lines that anything ran, other than a test that asserted nothing.
    pub(super) checked_lines: CoveredLines,
    /// The verdict if no test always fails.
    pub(super) verdict: Verdict,
}

impl Observations {
    pub(super) fn into_audit(self) -> Audit {
        let ever_run: BTreeSet<&CoveredLine> = self.lines_by_repeat.iter().flatten().collect();
        let varying = ever_run.iter().copied().filter(|line| {
            let mut repeats = self.lines_by_repeat.iter();
            repeats.any(|covered| !covered.contains(line))
        });
        let unchecked = ever_run
            .iter()
            .copied()
            .filter(|line| !self.checked_lines.contains(line));
        let mut audit = Audit {
            assertion_free: Vec::new(),
            helper_unwrap_only: Vec::new(),
            flaky: Vec::new(),
            always_failing: Vec::new(),
            varying_lines: ranges_by_file(varying),
            unchecked_lines: ranges_by_file(unchecked),
            verdict: self.verdict,
        };

        for (id, statuses) in self.statuses {
            let only_unwraps = statuses.contains(&Status::Passed) && !self.checking.contains(&id);
            let name = (id.binary, id.name);
            if is_assertion_free(&statuses) {
                audit.assertion_free.push(name.clone());
            }
            if only_unwraps {
                audit.helper_unwrap_only.push(name.clone());
            }
            match Reliability::of(&statuses) {
                Reliability::AlwaysPasses => {}
                Reliability::Flaky { passes } => audit.flaky.push((name, passes)),
                Reliability::AlwaysFails => {
                    audit.always_failing.push(name);
                    audit.verdict = Verdict::Failed;
                }
            }
        }
        audit
    }
}

/// How consistently a test passes.
#[derive(Debug, PartialEq)]
enum Reliability {
    AlwaysPasses,
    Flaky { passes: usize },
    AlwaysFails,
}

impl Reliability {
    fn of(statuses: &[Status]) -> Self {
        let passes = statuses
            .iter()
            .filter(|status| matches!(status, Status::Passed | Status::Invalid | Status::Ignored))
            .count();
        let passed_on_retry = statuses.contains(&Status::Flaky);
        if passes == statuses.len() {
            Self::AlwaysPasses
        } else if passes > 0 || passed_on_retry {
            Self::Flaky { passes }
        } else {
            Self::AlwaysFails
        }
    }
}

fn is_assertion_free(statuses: &[Status]) -> bool {
    statuses.contains(&Status::Invalid) && !statuses.contains(&Status::Passed)
}

/// Groups sorted lines by file, and joins consecutive ones into ranges.
fn ranges_by_file<'a>(lines: impl Iterator<Item = &'a CoveredLine>) -> RangesByFile {
    let lines: Vec<_> = lines.collect();
    let mut files = Vec::new();
    for in_file in lines.chunk_by(|a, b| a.path == b.path) {
        let ranges = in_file
            .chunk_by(|a, b| a.line + 1 == b.line)
            .map(|range| range[0].line..=range[range.len() - 1].line)
            .collect();
        files.push((in_file[0].path.clone(), ranges));
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::Status::{Aborted, Failed, Flaky, Ignored, Invalid, Passed};

    fn lines(path: &str, numbers: &[u32]) -> CoveredLines {
        let covered = |&line| CoveredLine {
            path: path.to_owned(),
            line,
        };
        numbers.iter().map(covered).collect()
    }

    fn no_observations() -> Observations {
        Observations {
            statuses: StatusesByTest::new(),
            checking: BTreeSet::new(),
            lines_by_repeat: Vec::new(),
            checked_lines: CoveredLines::new(),
            verdict: Verdict::Passed,
        }
    }

    #[test]
    fn a_test_is_flaky_if_it_passes_sometimes_or_on_a_retry() {
        fn check(statuses: &[Status], expected: Reliability) {
            assert_eq!(Reliability::of(statuses), expected, "{statuses:?}");
        }
        check(&[Passed, Invalid, Ignored], Reliability::AlwaysPasses);
        check(&[Passed, Failed, Passed], Reliability::Flaky { passes: 2 });
        check(&[Flaky, Failed], Reliability::Flaky { passes: 0 });
        check(&[Failed, Aborted], Reliability::AlwaysFails);
    }

    #[test]
    fn a_test_that_asserted_even_once_is_not_assertion_free() {
        assert!(is_assertion_free(&[Invalid, Invalid]));
        assert!(is_assertion_free(&[Invalid, Failed]));
        assert!(!is_assertion_free(&[Invalid, Passed]));
        assert!(!is_assertion_free(&[Failed]));
    }

    #[test]
    fn only_a_test_that_always_fails_fails_the_audit() {
        fn check(statuses: &[Status], expected: Verdict) {
            let id = TestId {
                binary: "demo".to_owned(),
                name: "test".to_owned(),
            };
            let mut observations = no_observations();
            observations.statuses.insert(id, statuses.to_vec());
            assert_eq!(observations.into_audit().verdict, expected);
        }
        check(&[Failed, Failed], Verdict::Failed);
        check(&[Failed, Passed], Verdict::Passed);
        check(&[Invalid, Invalid], Verdict::Passed);
    }

    #[test]
    fn lines_vary_if_some_repeat_missed_them() {
        let mut observations = no_observations();
        observations.lines_by_repeat = vec![lines("a.rs", &[1, 2]), lines("a.rs", &[1, 5])];
        let varying = observations.into_audit().varying_lines;
        assert_eq!(varying, [("a.rs".to_owned(), vec![2..=2, 5..=5])]);
    }

    #[test]
    fn lines_are_unchecked_if_no_asserting_test_ran_them() {
        let mut observations = no_observations();
        observations.lines_by_repeat = vec![lines("a.rs", &[1, 2, 3])];
        observations.checked_lines = lines("a.rs", &[2]);
        let unchecked = observations.into_audit().unchecked_lines;
        assert_eq!(unchecked, [("a.rs".to_owned(), vec![1..=1, 3..=3])]);
    }

    #[test]
    fn consecutive_lines_form_a_range_within_one_file() {
        let mut all = lines("a.rs", &[1, 2, 3, 7]);
        all.extend(lines("b.rs", &[8, 9, 11]));
        let expected = [
            ("a.rs".to_owned(), vec![1..=3, 7..=7]),
            ("b.rs".to_owned(), vec![8..=9, 11..=11]),
        ];
        assert_eq!(ranges_by_file(all.iter()), expected);
    }
}
