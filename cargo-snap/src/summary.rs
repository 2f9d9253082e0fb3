//! Sums up many mismatches: one example of each replacement, and then the counts.

use std::collections::HashSet;

use covsnap::snapshot::Snapshot;
use covsnap::snapshot::diff::{Overview, Replacement, Shared};
use covsnap::text::{counted, one_line};

use crate::printing::diffs;

/// Up to this many snapshots are printed whole.
const FEW_SNAPSHOTS: usize = 5;

/// Where the rest can be had later, each list shows this many entries.
const MOST_ENTRIES: usize = 20;
/// In that case, each diff also ends after this many lines.
const MOST_DIFF_LINES: usize = 24;

const CONTEXT_LINES: usize = 3;
/// A fact such as the `info` gets this many lines.
const FACT_LINES: usize = 2;

/// Whether the user can look at the snapshots after the run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Afterwards {
    /// They are pending, or accepted and so in the working copy.
    Kept,
    /// They are gone, so the summary names each and cuts nothing short.
    Discarded,
}

/// Returns the diffs of a few snapshots, or a summary of many.
pub(crate) fn summarize(snapshots: &[Snapshot], afterwards: Afterwards) -> String {
    if snapshots.len() <= FEW_SNAPSHOTS {
        return diffs(snapshots);
    }
    let overview = Overview::of(snapshots);
    let is_shared = |found: &&Shared<Replacement>| found.snapshots.len() > 1;
    let shared: Vec<_> = overview.replacements.iter().filter(is_shared).collect();
    let summary = Summary {
        snapshots,
        overview: &overview,
        explained: shared.iter().map(|found| &found.what).collect(),
        shared,
        afterwards,
    };
    let loners = summary.loners();
    [
        summary.examples(),
        summary.renames(),
        summary.own_diffs(&loners),
        summary.counts(loners.len()),
    ]
    .concat()
}

struct Summary<'a> {
    snapshots: &'a [Snapshot],
    overview: &'a Overview,
    /// The replacements that several snapshots have, the most common first.
    shared: Vec<&'a Shared<Replacement>>,
    explained: HashSet<&'a Replacement>,
    afterwards: Afterwards,
}

impl Summary<'_> {
    fn limit(&self, most: usize) -> usize {
        match self.afterwards {
            Afterwards::Kept => most,
            Afterwards::Discarded => usize::MAX,
        }
    }

    fn examples(&self) -> String {
        let mut text = String::new();
        for found in self.shared.iter().take(self.limit(MOST_ENTRIES)) {
            let count = counted(found.snapshots.len(), "snapshot");
            text += &format!("{} in {count}, such as\n", found.what);
            let first = found.snapshots[0];
            if let Some(comparison) = &self.overview.comparisons[first] {
                let rows = comparison.example(&found.what);
                text += &self.snapshots[first].unified_with(&rows, FACT_LINES);
            }
            if self.afterwards == Afterwards::Discarded {
                for &other in &found.snapshots[1..] {
                    text += &format!("also {}\n", one_line(&self.snapshots[other].label));
                }
            }
            text.push('\n');
        }
        text
    }

    /// Gives a line to each snapshot that has only another name.
    fn renames(&self) -> String {
        let renamed = self.snapshots.iter().filter(|it| it.is_only_renamed());
        let mut text = String::new();
        for snapshot in renamed.take(self.limit(MOST_ENTRIES)) {
            text += &one_line(&snapshot.label);
            let facts = snapshot.facts(0);
            for fact in facts
                .iter()
                .filter(|it| it.is_warning || it.name == "moved from")
            {
                text += &format!(" ({} {})", fact.name, one_line(&fact.text));
            }
            text.push('\n');
        }
        if !text.is_empty() {
            text.push('\n');
        }
        text
    }

    /// Lists the snapshots that the shared replacements do not explain.
    fn loners(&self) -> Vec<usize> {
        let is_loner = |&index: &usize| match &self.overview.comparisons[index] {
            Some(comparison) => comparison
                .replacements()
                .any(|it| !self.explained.contains(it)),
            None => !self.snapshots[index].is_only_renamed(),
        };
        (0..self.snapshots.len()).filter(is_loner).collect()
    }

    /// Shows of each of these snapshots what no other has.
    fn own_diffs(&self, loners: &[usize]) -> String {
        let mut text = String::new();
        for &index in loners.iter().take(self.limit(MOST_ENTRIES)) {
            let snapshot = &self.snapshots[index];
            let rows = match &self.overview.comparisons[index] {
                Some(found) => found.rows(CONTEXT_LINES, |it| !self.explained.contains(it)),
                None => snapshot.rows(CONTEXT_LINES),
            };
            let diff = snapshot.unified_with(&rows, FACT_LINES);
            let mut lines = diff.split_inclusive('\n');
            text.extend(lines.by_ref().take(self.limit(MOST_DIFF_LINES)));
            match lines.count() {
                0 => text.push('\n'),
                rest => text += &format!("      … and {}\n\n", counted(rest, "more line")),
            }
        }
        text
    }

    fn counts(&self, loners: usize) -> String {
        let most = self.limit(MOST_ENTRIES);
        let mut text = format!("Of {}:\n", counted(self.snapshots.len(), "snapshot"));
        let mut add = |count: usize, what: &str| {
            if count > 0 {
                text += &format!("{count:>6}  {what}\n");
            }
        };
        for found in self.shared.iter().take(most) {
            add(found.snapshots.len(), &found.what.to_string());
        }
        let not_shown = self.shared.iter().skip(most);
        let others: HashSet<_> = not_shown.flat_map(|found| &found.snapshots).collect();
        add(others.len(), "with other shared replacements, not shown");
        let renamed = self.snapshots.iter().filter(|it| it.is_only_renamed());
        add(renamed.count(), "renamed, with the same value");
        add(loners.min(most), "new or with a change of their own");
        add(loners.saturating_sub(most), "more of those, not shown");

        let contexts = self.snapshots.iter().map(|snapshot| &snapshot.context);
        let with_header = contexts.filter(|it| !it.header_changes.is_empty());
        add(with_header.count(), "with a change to the header too");
        text
    }
}

/// Says which tests failed, and what that means for their snapshots. It is one line.
pub(crate) fn describe_failures(tests: &[String], marked_snapshots: usize) -> String {
    const MOST_NAMES: usize = 3;
    let names = tests.iter().take(MOST_NAMES);
    let names: Vec<_> = names.map(|name| format!("`{}`", one_line(name))).collect();
    let mut text = match tests.len() {
        0 => "a test failed".to_owned(),
        count => format!("{} failed: {}", counted(count, "test"), names.join(", ")),
    };
    if tests.len() > MOST_NAMES {
        text += &format!(" and {} more", tests.len() - MOST_NAMES);
    }
    if marked_snapshots > 0 {
        let count = counted(marked_snapshots, "snapshot");
        text += &format!("; {count} marked `failed` may be wrong");
    }
    text
}
