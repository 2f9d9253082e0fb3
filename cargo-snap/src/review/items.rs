//! The snapshots under review, grouped by their change and kept in step with the disk.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use covsnap::snapshot::{Snapshot, Snapshots};
use rayon::prelude::*;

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
}

impl Item {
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
}

/// Puts the snapshots that have the same change next to each other. The largest group comes first,
/// and the snapshots that are in no group come last.
pub(super) fn group_by_change(pending: Vec<Snapshot>) -> Grouped {
    let changes: Vec<_> = pending.par_iter().map(Snapshot::change).collect();
    let mut members_by_change: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, change) in changes.iter().enumerate() {
        if let Some(change) = change {
            members_by_change.entry(change).or_default().push(index);
        }
    }
    let mut groups: Vec<_> = members_by_change
        .into_iter()
        .filter(|(_, members)| members.len() > 1)
        .collect();
    groups.sort_by_key(|(_, members)| (Reverse(members.len()), members[0]));

    let mut items: Vec<_> = pending
        .into_iter()
        .map(|snapshot| Item {
            snapshot: Arc::new(snapshot),
            status: Status::Open,
            group: None,
        })
        .collect();
    let mut group_titles = Vec::new();
    for (group, (change, members)) in groups.into_iter().enumerate() {
        group_titles.push(change.to_string());
        for index in members {
            items[index].group = Some(group);
        }
    }
    items.sort_by_key(|item| item.group.unwrap_or(usize::MAX));
    Grouped {
        items,
        group_titles,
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
            Some(same) => item.snapshot = Arc::new(same),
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
            Some(successor) => {
                item.snapshot = Arc::new(successor);
                // Its change may no longer be that of its group.
                item.group = None;
            }
            None => item.status = Status::Gone,
        }
    }
}
