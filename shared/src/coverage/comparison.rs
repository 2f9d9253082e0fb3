//! What a report has lost and gained against a baseline. `compare` works it out.

use std::collections::{BTreeMap, BTreeSet};

use super::drift::Drift;
use super::ratio::Ratio;

/// A report held against a baseline. Line numbers are today's.
#[derive(Default)]
pub(crate) struct Comparison {
    /// What the user knows the baseline as, such as `main (1a2b3c4)`.
    pub(crate) name: String,
    /// The baseline's lines, under today's exclusions.
    pub(crate) before: Ratio,
    /// The same for each package.
    pub(super) before_by_package: BTreeMap<String, Ratio>,
    /// The files that differ from the baseline, by today's paths in the repository.
    pub(crate) files: BTreeMap<String, FileComparison>,
    /// The lines of each file that only the baseline has.
    pub(crate) gone: BTreeMap<String, Ratio>,
    /// Sentences that say how the two runs were not made alike.
    pub(crate) differences: Vec<String>,
}

/// What became of one of today's files.
#[derive(Default)]
pub(crate) struct FileComparison {
    /// Its lines in the baseline, unless it is new.
    pub(crate) before: Option<Ratio>,
    /// Its path in the baseline, if that was another.
    pub(crate) old_key: Option<String>,
    /// The lines that ran in the baseline, are still there, and did not run now.
    pub(crate) lost: BTreeMap<u32, LostLine>,
    /// The lines that did not run in the baseline, are still there, and ran now.
    pub(crate) gained: BTreeSet<u32>,
    /// The lines that are new or edited, and did not run.
    pub(crate) new_missed: BTreeSet<u32>,
    /// Whether its lines could not be followed, because the baseline's text of it is unknown.
    pub(crate) is_unfollowed: bool,
}

/// A line that no longer runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct LostLine {
    /// Whether it is known to run only sometimes. Such a line fails no gate.
    pub(crate) varies: bool,
    /// The tests that ran it in the baseline, in words, if the baseline knows them.
    pub(crate) tests: Option<String>,
}

impl FileComparison {
    /// The lost lines that are not known to vary.
    pub(crate) fn surely_lost(&self) -> impl Iterator<Item = u32> {
        let steady = self.lost.iter().filter(|(_, lost)| !lost.varies);
        steady.map(|(&line, _)| line)
    }

    /// The points by which the file's lines have moved, or the word `new`.
    pub(crate) fn drift(&self, now: Ratio) -> String {
        let Some(before) = self.before else {
            return "new".to_owned();
        };
        Drift::between(before, now).map_or_else(|| "-".to_owned(), Drift::signed)
    }
}

impl Comparison {
    /// How many lines were lost, leaving aside those that are known to vary.
    pub(crate) fn lost_lines(&self) -> usize {
        let files = self.files.values();
        files.map(|file| file.surely_lost().count()).sum()
    }

    /// How many lines were lost and are known to vary.
    pub(crate) fn varying_lines(&self) -> usize {
        let all: usize = self.files.values().map(|file| file.lost.len()).sum();
        all - self.lost_lines()
    }

    pub(crate) fn unfollowed_files(&self) -> usize {
        self.files.values().filter(|it| it.is_unfollowed).count()
    }

    pub(crate) fn gained_lines(&self) -> usize {
        self.files.values().map(|file| file.gained.len()).sum()
    }
}
