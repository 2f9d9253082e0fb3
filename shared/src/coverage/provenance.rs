//! What a run records beside its counts: where they came from, and what was left out of them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::file_rule::FileRule;
use super::holders::Holders;
use super::line_tests::LineTests;
use super::seen_sources::SeenSources;
use super::selection::Selection;
use super::setup::Setup;
use super::survey::Survey;
use super::varying::VaryingLines;

/// The part of a saved run that can grow.
///
/// It is stored as JSON, in which a missing field has its default and an unknown one is skipped. So
/// a new field needs no new version, only a default that suits older runs and a line in
/// [`Self::add`]. The keys of a map must be strings or numbers. Paths are those in the repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(crate) struct Provenance {
    /// Whether some counts are from an lcov file or a run of version 1, which record none of this.
    pub(crate) has_gaps: bool,
    /// The rule for each file that has counters and was dropped or marked as excluded.
    pub(crate) left_out: BTreeMap<String, FileRule>,
    pub(crate) holders: Holders,
    pub(crate) unmeasured: Survey,
    pub(crate) seen: SeenSources,
    /// The tests that were chosen, unless all were.
    pub(crate) selection: Option<Selection>,
    /// The packages whose documentation holds a doctest.
    pub(crate) with_doctests: BTreeSet<String>,
    /// Whether build scripts were measured.
    pub(crate) has_build_scripts: bool,
    pub(crate) setup: Setup,
    /// The tests that ran each line, if they were recorded. Only a saved run has them.
    pub(crate) tests: LineTests,
    /// The lines that an audit had seen to vary when the run was saved.
    pub(crate) varying: VaryingLines,
}

impl Provenance {
    /// The provenance of counts that came without one.
    pub(super) fn unknown() -> Self {
        Self {
            has_gaps: true,
            ..Self::default()
        }
    }

    /// Merges in that of another run. The default stands for a whole run that adds nothing else.
    pub(super) fn add(&mut self, other: Self) {
        let Self {
            has_gaps,
            left_out,
            holders,
            unmeasured,
            seen,
            selection,
            with_doctests,
            has_build_scripts,
            setup,
            tests,
            varying,
        } = other;
        self.has_gaps |= has_gaps;
        for (path, theirs) in left_out {
            if self.left_out.get(&path).is_none_or(|ours| theirs < *ours) {
                self.left_out.insert(path, theirs);
            }
        }
        self.holders.add(holders);
        self.unmeasured.add(unmeasured);
        self.seen.add(seen);
        self.selection = Selection::sum(self.selection.take(), selection);
        self.with_doctests.extend(with_doctests);
        self.has_build_scripts |= has_build_scripts;
        self.setup.add(setup);
        self.tests.add(tests);
        self.varying.add(varying);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaving_out(rule: FileRule) -> Provenance {
        Provenance {
            left_out: [("a.rs".to_owned(), rule)].into(),
            ..Provenance::default()
        }
    }

    #[test]
    fn missing_fields_have_defaults_and_later_ones_are_skipped() {
        let json = r#"{"later": [1], "left-out": {"a.rs": "a-later-rule"}}"#;
        let read: Provenance = serde_json::from_str(json).unwrap();
        assert_eq!(read, leaving_out(FileRule::Unknown));
    }

    #[test]
    fn a_sum_has_the_same_rule_in_either_order() {
        let mut first = leaving_out(FileRule::PackageNotSelected);
        let mut second = leaving_out(FileRule::TestModule);
        let first_alone = first.clone();
        first.add(second.clone());
        second.add(first_alone);
        assert_eq!(first, leaving_out(FileRule::TestModule));
        assert_eq!(first, second);
    }

    #[test]
    fn a_sum_has_gaps_if_any_part_has() {
        let mut sum = Provenance::default();
        sum.add(Provenance::unknown());
        sum.add(Provenance::default());
        assert!(sum.has_gaps);
    }
}
