//! The snapshots under review, grouped by their change and kept in step with the disk.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use covsnap::snapshot::diff::{Change, Comparison, Overview, Replacement};
use covsnap::snapshot::{Snapshot, Snapshots};

/// What has become of a snapshot in this review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    /// The user has not dealt with it yet.
    Open,
    Skipped,
    Accepted,
    Rejected,
    /// A run of the tests has removed it during the review.
    Gone,
}

impl Status {
    /// Returns whether the snapshot can still be accepted or rejected.
    pub(super) fn is_pending(self) -> bool {
        matches!(self, Self::Open | Self::Skipped)
    }
}

/// One snapshot under review.
pub(super) struct Item {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) status: Status,
    /// The index of its group, if other snapshots have the same change.
    pub(super) group: Option<usize>,
    pub(super) comparison: Option<Arc<Comparison>>,
    pub(super) change: Option<Change>,
}

impl Item {
    fn new(snapshot: Snapshot, comparison: Option<Comparison>) -> Self {
        Self {
            snapshot: Arc::new(snapshot),
            status: Status::Open,
            group: None,
            change: comparison.as_ref().map(Change::of),
            comparison: comparison.map(Arc::new),
        }
    }

    /// Lists the distinct replacements of its change.
    pub(super) fn replacements(&self) -> impl Iterator<Item = &Replacement> {
        self.change.iter().flat_map(Change::replacements)
    }

    /// Returns whether it came from a test that failed, so that the user must look at it alone.
    pub(super) fn has_failed(&self) -> bool {
        self.snapshot.context.failure.is_some()
    }

    /// Takes in what the disk holds now. The item leaves its group if its change is another.
    fn update(&mut self, snapshot: Snapshot) {
        if snapshot.old == self.snapshot.old
            && snapshot.new == self.snapshot.new
            && snapshot.obstacle == self.snapshot.obstacle
            && snapshot.context.failure == self.snapshot.context.failure
        {
            self.snapshot = Arc::new(snapshot);
            return;
        }
        let comparison = snapshot.comparison();
        *self = Self {
            status: self.status,
            ..Self::new(snapshot, comparison)
        };
    }

    /// Returns whether the path, the name or either text holds `query`, which is in lower case.
    pub(super) fn matches(&self, query: &str) -> bool {
        let has_query = |text: &str| text.contains(query) || text.to_lowercase().contains(query);
        let snapshot = &self.snapshot;
        has_query(&snapshot.label)
            || has_query(&snapshot.name)
            || snapshot
                .old
                .as_ref()
                .is_some_and(|old| has_query(&old.text()))
            || has_query(&snapshot.new.text())
    }
}

/// The items of a review, in the order of the list.
pub(super) struct Grouped {
    pub(super) items: Vec<Item>,
    /// For each group, a description of the change that its members share.
    pub(super) group_titles: Vec<String>,
    /// Every distinct replacement, the most common first.
    pub(super) replacements: Vec<Replacement>,
}

/// Puts the snapshots that have the same change next to each other. The largest group comes first,
/// and those that were only renamed and those that are in no group come last.
pub(super) fn group_by_change(pending: Vec<Snapshot>) -> Grouped {
    let overview = Overview::of(&pending);
    let mut items = Vec::new();
    for (snapshot, comparison) in pending.into_iter().zip(overview.comparisons) {
        items.push(Item::new(snapshot, comparison));
    }
    let mut groups = Vec::new();
    for group in overview.groups {
        groups.push((group.what.to_string(), group.snapshots));
    }
    let renamed = (0..items.len()).filter(|&index| items[index].snapshot.is_only_renamed());
    groups.push(("renamed, with the same value".to_owned(), renamed.collect()));

    let mut group_titles = Vec::new();
    for (title, mut members) in groups {
        members.retain(|&index| !items[index].has_failed());
        if members.len() > 1 {
            for index in members {
                items[index].group = Some(group_titles.len());
            }
            group_titles.push(title);
        }
    }
    items.sort_by_key(|item| item.group.unwrap_or(usize::MAX));
    Grouped {
        items,
        group_titles,
        replacements: overview
            .replacements
            .into_iter()
            .map(|it| it.what)
            .collect(),
    }
}

/// Rereads the pending items that share a file with the `touched` ones. Their lines may have
/// moved, and the tests may have run again meanwhile.
pub(super) fn refresh(items: &mut [Item], touched: &[usize], snapshots: &Snapshots<'_>) {
    let targets: HashSet<_> = touched
        .iter()
        .map(|&index| items[index].snapshot.target.clone())
        .collect();
    let stale: Vec<_> = items
        .iter_mut()
        .filter(|item| item.status.is_pending() && targets.contains(&item.snapshot.target))
        .collect();
    let mut on_disk: HashMap<_, _> = snapshots
        .reread(stale.iter().map(|item| &*item.snapshot))
        .snapshots
        .into_iter()
        .map(|snapshot| (snapshot.id.clone(), snapshot))
        .collect();

    // A snapshot keeps its id for as long as its new value stays the same.
    let mut unmatched = Vec::new();
    for item in stale {
        match on_disk.remove(&item.snapshot.id) {
            Some(same) => item.update(same),
            None => unmatched.push(item),
        }
    }

    // Each of the others has been given another value by a test run, or is no longer pending.
    for item in unmatched {
        let successor_id = on_disk
            .values()
            .find(|new| new.target == item.snapshot.target && new.name == item.snapshot.name)
            .map(|new| new.id.clone());
        match successor_id.and_then(|id| on_disk.remove(&id)) {
            Some(successor) => item.update(successor),
            None => item.status = Status::Gone,
        }
    }
}
