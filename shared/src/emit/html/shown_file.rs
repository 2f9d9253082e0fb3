//! The files that get a page: those with counts, and those with code that was not measured.

use std::collections::{BTreeMap, BTreeSet};

use crate::coverage::{FileReport, Gap, Report, Totals, UnmeasuredFile};
use crate::source::Source;

/// All that a report knows of one file.
pub(super) struct ShownFile<'a> {
    /// The path in the repository.
    pub(super) key: &'a str,
    /// The path as it is shown.
    pub(super) path: &'a str,
    pub(super) source: Option<&'a str>,
    /// A file that was never compiled has no counts.
    pub(super) counts: Option<&'a FileReport<'a>>,
    pub(super) unmeasured: Vec<Gap<'a>>,
    pub(super) changed: &'a BTreeSet<u32>,
}

impl<'a> ShownFile<'a> {
    /// The files of a report, in the order of their paths.
    pub(super) fn all(report: &'a Report<'a>) -> Vec<Self> {
        let mut files = BTreeMap::new();
        for file in &report.files {
            files.insert(file.key, Self::with_counts(file));
        }
        for file in &report.unmeasured {
            let shown = files.entry(file.key);
            shown
                .or_insert_with(|| Self::without_counts(file))
                .unmeasured = file.gaps();
        }
        files.into_values().collect()
    }

    fn with_counts(file: &'a FileReport<'a>) -> Self {
        Self {
            key: file.key,
            path: &file.path,
            source: file.source,
            counts: Some(file),
            unmeasured: Vec::new(),
            changed: &file.changed,
        }
    }

    fn without_counts(file: &'a UnmeasuredFile<'a>) -> Self {
        Self {
            key: file.key,
            path: &file.path,
            source: Some(file.source),
            counts: None,
            unmeasured: Vec::new(),
            changed: &file.changed,
        }
    }

    pub(super) fn totals(&self) -> Totals {
        self.counts.map(FileReport::totals).unwrap_or_default()
    }

    pub(super) fn tokens(&self) -> Source<'a> {
        match self.counts {
            Some(counts) => counts.tokens(),
            None => Source::parse(self.source.unwrap_or_default()),
        }
    }

    pub(super) fn count(&self, line: u32) -> Option<u64> {
        self.counts?.count(line)
    }

    pub(super) fn unmeasured_lines(&self) -> usize {
        self.unmeasured.iter().map(|gap| gap.lines).sum()
    }

    /// Whether "Only changes" has anything to show.
    pub(super) fn has_changes(&self) -> bool {
        !self.changed.is_empty()
    }
}
