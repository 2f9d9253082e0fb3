//! Carries the counts of the tests that need not run over to the new build.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::impact::{Impact, test_ids};
use super::index::Index;
use super::index_builder::IndexBuilder;
use super::indexed_file::IndexedFile;
use crate::coverage::{Body, Shape};
use crate::harness::{Listing, TestId};
use crate::profiles::{Bodies, BodyId};
use crate::source::{Edit, Span};
use crate::system::Host;
use crate::system::text::{counted, one_line};
use crate::workspace::Workspace;

/// How many of the reasons for running tests the user is shown.
const REASONS_SHOWN: usize = 8;

/// The tests that no change affects, and whose recorded counts therefore still hold.
pub(crate) struct CarriedTests<'a> {
    impact: Impact<'a>,
    workspace: &'a Workspace,
    /// The tests' places in the old index.
    old_numbers: Vec<u32>,
}

/// A file of the old index, matched with the new build.
struct MatchedFile<'a> {
    key: &'a str,
    old: &'a IndexedFile,
    /// For each old body, the body that it has become, if there is one.
    new_ids: Vec<Option<BodyId>>,
}

impl<'a> CarriedTests<'a> {
    /// Takes the tests that need not run out of `listings`, and says why the others run.
    pub(crate) fn take_from(
        listings: &mut [Listing<'_>],
        mut impact: Impact<'a>,
        bodies: &Bodies,
        workspace: &'a Workspace,
        host: &dyn Host,
    ) -> Self {
        if has_damaged_hits(impact.index) {
            impact.mark_all("the index is damaged");
        }
        // A function's regions must be found again exactly, or its counts would mean something else.
        for file in match_files(&impact, bodies, workspace) {
            impact.mark_entering(
                file.old,
                |body| file.new_id_of(body).is_none(),
                |body| format!("{} is compiled differently, in {}", body.name, file.key),
            );
        }

        let total = test_ids(listings).count();
        let recorded_ids = impact.index.tests.iter().map(|test| &test.id);
        let recorded: HashMap<&TestId, u32> = recorded_ids.zip(0..).collect();
        let mut old_numbers = Vec::new();
        let mut tests_by_reason: BTreeMap<&str, usize> = BTreeMap::new();
        for listing in listings {
            let suite = listing.suite;
            listing.retain(|test| {
                let reason = match recorded.get(&TestId::new(suite, test)) {
                    None => "they are new",
                    Some(&number) => match &impact.reasons[number as usize] {
                        Some(reason) => reason,
                        None => {
                            old_numbers.push(number);
                            return false;
                        }
                    },
                };
                *tests_by_reason.entry(reason).or_default() += 1;
                true
            });
        }
        host.note(&explain(tests_by_reason, total));
        Self {
            impact,
            workspace,
            old_numbers,
        }
    }

    /// Adds the tests to the new index, and their counts to both the index and the bodies.
    pub(crate) fn add_to(&self, new_index: &mut IndexBuilder<'_>, bodies: &mut Bodies) {
        if self.old_numbers.is_empty() {
            return;
        }
        let mut new_numbers = HashMap::new();
        for &old_number in &self.old_numbers {
            let test = self.impact.index.tests[old_number as usize].clone();
            new_numbers.insert(old_number, new_index.add_test(test));
        }
        // The files are matched again, because running the tests may have added bodies.
        for file in match_files(&self.impact, bodies, self.workspace) {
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

impl MatchedFile<'_> {
    fn new_id_of(&self, old_body: &Body) -> Option<BodyId> {
        let position = find_body(&self.old.bodies, old_body.shape())?;
        self.new_ids[position]
    }
}

/// Whether some of the recorded counts cannot be read. Nothing then says whose they were.
fn has_damaged_hits(index: &Index) -> bool {
    let files = index.files.par_iter();
    files.any(|(_, file)| file.visit_hits(|_, _| {}).is_err())
}

/// Finds, for each body of each file in the old index, the body that it has become.
fn match_files<'a>(
    impact: &Impact<'a>,
    bodies: &Bodies,
    workspace: &Workspace,
) -> Vec<MatchedFile<'a>> {
    let new_files = bodies.files.iter();
    let new_keys = new_files.map(|file| workspace.relative(&file.path));
    let file_numbers: HashMap<String, u32> = new_keys.zip(0..).collect();

    let mut matched = Vec::new();
    for (key, old) in &impact.index.files {
        let edit = impact.edits.get(key.as_str());
        let new_id = |old_body: &Body| {
            let file = *file_numbers.get(key)?;
            let regions = moved(&old_body.regions, edit)?;
            let branches = moved(&old_body.branches, edit)?;
            let shape = (&regions[..], &branches[..], &old_body.details);
            let body = find_body(&bodies.files[file as usize].bodies, shape)? as u32;
            Some(BodyId { file, body })
        };
        let new_ids = old.bodies.iter().map(new_id).collect();
        matched.push(MatchedFile { key, old, new_ids });
    }
    matched
}

/// Where spans are after an edit. It returns `None` if one of them is in code that changed.
fn moved(spans: &[Span], edit: Option<&Edit<'_>>) -> Option<Vec<Span>> {
    match edit {
        Some(edit) => spans.iter().map(|&span| edit.moved(span)).collect(),
        None => Some(spans.to_vec()),
    }
}

/// The position of the body with exactly this shape.
fn find_body(bodies: &[Body], shape: Shape<'_>) -> Option<usize> {
    bodies
        .binary_search_by(|body| body.shape().cmp(&shape))
        .ok()
}

/// The note that says how many of `total` tests run, with the commonest reasons first.
fn explain(tests_by_reason: BTreeMap<&str, usize>, total: usize) -> String {
    let running: usize = tests_by_reason.values().sum();
    let mut reasons = Vec::from_iter(tests_by_reason);
    reasons.sort_by_key(|&(_, count)| Reverse(count));

    let mut note = format!("running {running} of {}", counted(total, "test"));
    for (reason, count) in reasons.iter().take(REASONS_SHOWN) {
        note.push_str(&format!("\n  {count}, because {}", one_line(reason)));
    }
    if reasons.len() > REASONS_SHOWN {
        note.push_str("\n  and others");
    }
    note
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affected::testing::{file_with_hits, hit, sample_index};

    #[test]
    fn damaged_hits_are_found_in_a_file_that_did_not_change() {
        let mut index = sample_index();
        assert!(!has_damaged_hits(&index));
        let damaged = file_with_hits(&[hit(0, 0, &[1]), hit(1, 9, &[1])]);
        index.files.insert("src/other.rs".to_owned(), damaged);
        assert!(has_damaged_hits(&index));
    }

    #[test]
    fn the_commonest_reason_is_told_first() {
        fn check(reasons: &[(&str, usize)], total: usize, expected: &str) {
            assert_eq!(explain(reasons.iter().copied().collect(), total), expected);
        }
        check(&[], 1, "running 0 of 1 test");
        check(
            &[("a changed", 1), ("they are new", 2)],
            5,
            "running 3 of 5 tests\n  2, because they are new\n  1, because a changed",
        );
    }

    #[test]
    fn reasons_past_the_limit_are_left_out() {
        let reasons: Vec<_> = (0..=REASONS_SHOWN).map(|n| n.to_string()).collect();
        let note = explain(reasons.iter().map(|it| (it.as_str(), 1)).collect(), 20);
        assert_eq!(note.matches("because").count(), REASONS_SHOWN);
        assert!(note.ends_with("\n  and others"));
    }
}
