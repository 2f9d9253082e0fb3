//! The files that get a page: those with counts, and those with code that was not measured.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::coverage::{FileComparison, FileReport, Gap, LostLine, Report, Totals, UnmeasuredFile};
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
    /// What became of it since the baseline, unless it is as it was.
    pub(super) compared: Option<&'a FileComparison>,
}

/// Lost lines that follow each other, and of which the same is known.
pub(super) struct LostRun<'a> {
    pub(super) lines: RangeInclusive<u32>,
    pub(super) loss: &'a LostLine,
}

impl<'a> ShownFile<'a> {
    /// The files of a report, in the order of their paths.
    pub(super) fn all(report: &'a Report<'a>) -> Vec<Self> {
        let mut files = BTreeMap::new();
        for file in &report.files {
            files.insert(file.key, Self::with_counts(report, file));
        }
        for file in &report.unmeasured {
            let shown = files.entry(file.key);
            shown
                .or_insert_with(|| Self::without_counts(file))
                .unmeasured = file.gaps();
        }
        files.into_values().collect()
    }

    fn with_counts(report: &'a Report<'a>, file: &'a FileReport<'a>) -> Self {
        Self {
            key: file.key,
            path: &file.path,
            source: file.source,
            counts: Some(file),
            unmeasured: Vec::new(),
            changed: &file.changed,
            compared: report.comparison_of(file),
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
            compared: None,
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

    /// Whether its text or its coverage has changed.
    pub(super) fn has_changes(&self) -> bool {
        !self.changed.is_empty() || self.compared.is_some()
    }

    pub(super) fn lost_runs(&self) -> Vec<LostRun<'a>> {
        let (Some(counts), Some(compared)) = (self.counts, self.compared) else {
            return Vec::new();
        };
        let mut runs: Vec<LostRun<'a>> = Vec::new();
        for range in counts.ranges_where(|line, _| compared.lost.contains_key(&line)) {
            let mut previous = None;
            for (&line, loss) in compared.lost.range(range) {
                match runs.last_mut() {
                    Some(run) if previous == Some(loss) => run.lines = *run.lines.start()..=line,
                    _ => runs.push(LostRun {
                        lines: line..=line,
                        loss,
                    }),
                }
                previous = Some(loss);
            }
        }
        runs
    }

    pub(super) fn gained_ranges(&self) -> Vec<RangeInclusive<u32>> {
        let (Some(counts), Some(compared)) = (self.counts, self.compared) else {
            return Vec::new();
        };
        counts.ranges_where(|line, _| compared.gained.contains(&line))
    }
}
