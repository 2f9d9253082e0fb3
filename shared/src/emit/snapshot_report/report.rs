//! Sorts snapshots into the sections that every form of the report shows.

use std::collections::BTreeMap;

use crate::snapshot::diff::{Overview, Replacement, Shared};
use crate::snapshot::{Difference, Snapshot};
use crate::system::text::counted;

/// How many unchanged lines are shown around a change.
pub(super) const CONTEXT_LINES: usize = 3;
/// A longer description of a change is cut. Its example shows the rest.
const MAX_TITLE_CHARS: usize = 160;
/// With more sections than this, the most common replacements are listed first.
const FEW_SECTIONS: usize = 5;
const MAX_COMMON_REPLACEMENTS: usize = 10;

/// Snapshots that differ, grouped so that a reviewer reads each change once.
pub struct SnapshotReport<'a> {
    /// The revision that the snapshots are compared with, unless they are pending.
    pub base: Option<&'a str>,
    /// Whether the snapshots are the mismatches of a run of the tests.
    pub is_run: bool,
    /// Sentences that a reviewer must see too, such as what the report leaves out.
    pub notes: Vec<String>,
    pub(super) sections: Vec<Section<'a>>,
    /// Replacements that several snapshots have, each with their number.
    pub(super) common: Vec<(String, usize)>,
}

/// Snapshots that changed in one way. There is at least one.
pub(super) struct Section<'a> {
    pub(super) way: Way,
    pub(super) snapshots: Vec<&'a Snapshot>,
}

/// What the snapshots of a section have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Way {
    /// They have exactly these replacements, so one of them stands for all.
    Alike(String),
    /// Their changes cannot be told as replacements.
    Other,
    New,
    Deleted,
    /// They have another name and the same value.
    Renamed,
}

impl Way {
    /// The way of a snapshot, unless that depends on its replacements.
    fn of(snapshot: &Snapshot) -> Option<Self> {
        match snapshot.difference() {
            Difference::New => Some(Self::New),
            Difference::Deleted => Some(Self::Deleted),
            Difference::Renamed if snapshot.is_only_renamed() => Some(Self::Renamed),
            Difference::Renamed | Difference::Changed => None,
        }
    }

    pub(super) fn title(&self) -> &str {
        match self {
            Self::Alike(change) => change,
            Self::Other => "other changes",
            Self::New => "new",
            Self::Deleted => "deleted",
            Self::Renamed => "renamed",
        }
    }
}

impl Section<'_> {
    pub(super) fn count(&self) -> String {
        counted(self.snapshots.len(), "snapshot")
    }

    /// Whether a reviewer who has seen the first needs only the names of the rest.
    pub(super) fn is_alike(&self) -> bool {
        matches!(self.way, Way::Alike(_) | Way::Renamed)
    }
}

impl<'a> SnapshotReport<'a> {
    /// Compares and groups the snapshots. The most common change comes first.
    pub fn new(snapshots: &'a [Snapshot]) -> Self {
        let mut by_way: BTreeMap<Way, Vec<&Snapshot>> = BTreeMap::new();
        let mut changed = Vec::new();
        for snapshot in snapshots {
            match Way::of(snapshot) {
                Some(way) => by_way.entry(way).or_default().push(snapshot),
                None => changed.push(snapshot),
            }
        }

        let overview = Overview::of(&changed);
        let mut sections = Vec::new();
        for group in &overview.groups {
            sections.push(Section {
                way: Way::Alike(clipped(&group.what.to_string(), MAX_TITLE_CHARS)),
                snapshots: group.snapshots.iter().map(|&it| changed[it]).collect(),
            });
        }
        for (&snapshot, comparison) in changed.iter().zip(&overview.comparisons) {
            if comparison.is_none() {
                by_way.entry(Way::Other).or_default().push(snapshot);
            }
        }
        for (way, snapshots) in by_way {
            sections.push(Section { way, snapshots });
        }

        let mut common = Vec::new();
        if sections.len() > FEW_SECTIONS {
            common = most_common(&overview.replacements);
        }
        let mut notes = Vec::new();
        let in_conflict = snapshots.iter().filter(|it| it.brings_conflict()).count();
        if in_conflict > 0 {
            let count = counted(in_conflict, "snapshot");
            notes.push(format!(
                "Merge conflicts in {count}: `cargo snap --resolve` settles them"
            ));
        }
        Self {
            base: None,
            is_run: false,
            notes,
            sections,
            common,
        }
    }

    /// A sentence such as `212 snapshots changed in 3 ways`, without the base.
    pub(super) fn headline(&self) -> String {
        let mut snapshots = 0;
        let mut ways = 0;
        for section in &self.sections {
            snapshots += section.snapshots.len();
            ways += match section.way {
                Way::Other => section.snapshots.len(),
                _ => 1,
            };
        }
        match snapshots {
            0 if self.is_run => "The tests changed no snapshot".to_owned(),
            0 => "No snapshot changed".to_owned(),
            1 => "1 snapshot changed".to_owned(),
            _ => format!("{snapshots} snapshots changed in {}", counted(ways, "way")),
        }
    }

    pub(super) fn headline_with_base(&self) -> String {
        match self.base {
            Some(base) => format!("{} since {base}", self.headline()),
            None => self.headline(),
        }
    }
}

fn most_common(replacements: &[Shared<Replacement>]) -> Vec<(String, usize)> {
    let mut common = Vec::new();
    for shared in replacements.iter().take(MAX_COMMON_REPLACEMENTS) {
        if shared.snapshots.len() > 1 {
            let text = clipped(&shared.what.to_string(), MAX_TITLE_CHARS);
            common.push((text, shared.snapshots.len()));
        }
    }
    common
}

/// What must be said beside a snapshot's name even where its diff is not shown.
pub(super) fn remark(snapshot: &Snapshot) -> Option<String> {
    if let Some(obstacle) = &snapshot.obstacle {
        return Some(format!("cannot be accepted: {obstacle}"));
    }
    match snapshot.difference() {
        Difference::Renamed => match &snapshot.moved_from {
            Some(origin) => Some(format!("renamed from {}", origin.label)),
            None => snapshot.description.clone(),
        },
        _ => None,
    }
}

/// The start of a text, with `…` if there is more.
pub(super) fn clipped(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
