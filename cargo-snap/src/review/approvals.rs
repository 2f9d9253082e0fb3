//! The distinct replacements of a review, and which of them the user has approved.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use covsnap::snapshot::diff::Replacement;

use super::items::Item;

/// The replacements that the user has approved. A change makes a new set, so that a drawn diff can
/// tell that it is out of date.
pub(super) type Approved = Arc<HashSet<Replacement>>;

/// A replacement, and the indices of the items that had it when the review began.
pub(super) struct Entry {
    pub(super) replacement: Replacement,
    pub(super) items: Vec<usize>,
}

/// The list of replacements.
pub(super) struct Approvals {
    pub(super) entries: Vec<Entry>,
    /// The index of the selected entry.
    pub(super) cursor: usize,
    pub(super) approved: Approved,
}

impl Approvals {
    pub(super) fn new(replacements: Vec<Replacement>, items: &[Item]) -> Self {
        let mut holders: HashMap<_, Vec<_>> = HashMap::new();
        for (index, item) in items.iter().enumerate() {
            for replacement in item.replacements() {
                holders.entry(replacement).or_default().push(index);
            }
        }
        let mut entries = Vec::new();
        for replacement in replacements {
            let items = holders.remove(&replacement).unwrap_or_default();
            entries.push(Entry { replacement, items });
        }
        Self {
            entries,
            cursor: 0,
            approved: Approved::default(),
        }
    }

    pub(super) fn current(&self) -> Option<&Entry> {
        self.entries.get(self.cursor)
    }

    /// Returns the approved replacements along with the selected one.
    pub(super) fn with_current(&self) -> Approved {
        let mut approved = HashSet::clone(&self.approved);
        approved.extend(self.current().map(|entry| entry.replacement.clone()));
        Arc::new(approved)
    }

    /// Returns whether nothing of an item's change is left once the selected one is approved too.
    pub(super) fn would_explain(&self, item: &Item) -> bool {
        let selected = self.current().map(|entry| &entry.replacement);
        let is_approved = |it| Some(it) == selected || self.approved.contains(it);
        item.change.is_some() && !item.has_failed() && item.replacements().all(is_approved)
    }
}
