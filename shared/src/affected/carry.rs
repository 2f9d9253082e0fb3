//! Parts the tests that must run from the others, whose counts are carried over to the new build.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::body_matching::NewBodies;
use super::built_code::BuiltCode;
use super::impact::Impact;
use super::index::Index;
use super::index_builder::IndexBuilder;
use super::state::Project;
use crate::harness::{Listing, TestId};
use crate::profiles::Bodies;
use crate::system::text::{counted, one_line};
use crate::workspace::Workspace;

/// How many of the reasons for running tests the user is shown.
const REASONS_SHOWN: usize = 8;

/// A test that a run with `--affected` does not spare.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct AffectedTest {
    /// Its binary, as `PACKAGE` or `PACKAGE::TEST`.
    pub binary: String,
    /// Its name in that binary.
    pub name: String,
    /// Why it must run, in words for the user.
    pub reason: String,
}

impl AffectedTest {
    pub(crate) fn new(id: TestId, reason: &str) -> Self {
        Self {
            binary: id.binary,
            name: id.name,
            reason: reason.to_owned(),
        }
    }

    /// A test that the index does not have.
    pub(crate) fn unrecorded(id: TestId) -> Self {
        Self::new(id, "not recorded yet")
    }
}

/// The tests that no change affects, and whose recorded counts therefore still hold.
pub(crate) struct CarriedTests {
    index: Index,
    /// The tests' places in the old index.
    old_numbers: Vec<u32>,
}

impl CarriedTests {
    /// Takes the tests that need not run out of `listings`. It also returns those that are left.
    pub(crate) fn take_from(
        listings: &mut [Listing<'_>],
        impact: Impact,
    ) -> (Self, Vec<AffectedTest>) {
        let recorded_ids = impact.index.tests.iter().map(|test| &test.id);
        let recorded: HashMap<&TestId, u32> = recorded_ids.zip(0..).collect();
        let mut old_numbers = Vec::new();
        let mut affected = Vec::new();
        for listing in listings {
            let suite = listing.suite;
            listing.retain(|test| {
                let id = TestId::new(suite, test);
                let Some(&number) = recorded.get(&id) else {
                    affected.push(AffectedTest::unrecorded(id));
                    return true;
                };
                let reason = &impact.reasons.0[number as usize];
                match reason {
                    Some(reason) => affected.push(AffectedTest::new(id, reason)),
                    None => old_numbers.push(number),
                }
                reason.is_some()
            });
        }
        let index = impact.index;
        (Self { index, old_numbers }, affected)
    }

    /// The note that says how many tests run beside these, with the commonest reasons first.
    pub(crate) fn explain(&self, affected: &[AffectedTest]) -> String {
        let mut tests_by_reason = BTreeMap::new();
        for test in affected {
            *tests_by_reason.entry(test.reason.as_str()).or_default() += 1;
        }
        explain(tests_by_reason, affected.len() + self.old_numbers.len())
    }

    /// Adds the tests to the new index, and their counts to both the index and the bodies.
    pub(crate) fn add_to(
        &self,
        new_index: &mut IndexBuilder<'_>,
        bodies: &mut Bodies,
        built: &BuiltCode,
        now: &Project,
        workspace: &Workspace,
    ) {
        if self.old_numbers.is_empty() {
            return;
        }
        let mut new_numbers = HashMap::new();
        for &old_number in &self.old_numbers {
            let new_number = new_index.add_carried_test(&self.index, old_number);
            new_numbers.insert(old_number, new_number);
        }
        // The files are matched again, because running the tests may have added bodies.
        let new = NewBodies {
            bodies,
            functions: &built.functions.with_bodies(bodies),
            texts: &now.texts,
            workspace,
        };
        for file in new.match_files(&self.index) {
            // No test is carried out of an index with damaged hits.
            _ = file.old.visit_hits(|hit, _| {
                if let Some(&test) = new_numbers.get(&hit.test)
                    && let Some(id) = file.new_ids[hit.body as usize]
                {
                    bodies[id].add(&hit.counts);
                    new_index.add_hit(test, id, hit.counts);
                }
            });
        }
    }
}

fn explain(tests_by_reason: BTreeMap<&str, usize>, total: usize) -> String {
    let running: usize = tests_by_reason.values().sum();
    let mut reasons = Vec::from_iter(tests_by_reason);
    reasons.sort_by_key(|&(_, count)| Reverse(count));

    let mut note = format!("running {running} of {}", counted(total, "test"));
    for &(reason, count) in reasons.iter().take(REASONS_SHOWN) {
        let tests = counted(count, "test");
        note.push_str(&format!("\n  {tests}: {}", one_line(reason)));
    }
    if reasons.len() > REASONS_SHOWN {
        note.push_str("\n  and others");
    }
    note
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commonest_reason_is_told_first() {
        fn check(reasons: &[(&str, usize)], total: usize, expected: &str) {
            assert_eq!(explain(reasons.iter().copied().collect(), total), expected);
        }
        check(&[], 1, "running 0 of 1 test");
        check(
            &[("a changed", 1), ("b changed", 2)],
            5,
            "running 3 of 5 tests\n  2 tests: b changed\n  1 test: a changed",
        );
    }

    #[test]
    fn reasons_past_the_limit_are_left_out() {
        let reasons: Vec<_> = (0..=REASONS_SHOWN).map(|n| n.to_string()).collect();
        let note = explain(reasons.iter().map(|it| (it.as_str(), 1)).collect(), 20);
        assert_eq!(note.matches("1 test:").count(), REASONS_SHOWN);
        assert!(note.ends_with("\n  and others"));
    }
}
