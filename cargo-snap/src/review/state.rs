//! What is being reviewed, and what the user has decided. Every decision goes to the disk at once.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use covsnap::snapshot::{Decision, Snapshot, Snapshots};
use covsnap::text::counted;
use rayon::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Open,
    Skipped,
    Accepted,
    Rejected,
    /// A run of the tests has taken it away.
    Gone,
}

impl Verdict {
    pub(super) fn is_pending(self) -> bool {
        matches!(self, Self::Open | Self::Skipped)
    }
}

pub(super) struct Item {
    pub(super) snapshot: Arc<Snapshot>,
    pub(super) verdict: Verdict,
    /// Its index in [`Review::groups`], where others have the same change.
    pub(super) group: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct View {
    pub(super) side_by_side: bool,
    pub(super) whole_text: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Browsing,
    Searching,
    Help,
}

pub(super) enum Notice {
    Done(String),
    Problem(String),
}

/// What one key changed.
struct Step {
    before: Vec<(usize, Verdict)>,
    /// The entry of the journal, where files were changed.
    entry: Option<covsnap::snapshot::EntryId>,
}

pub(super) struct Review<'a> {
    snapshots: &'a Snapshots<'a>,
    pub(super) items: Vec<Item>,
    /// What changed in each group.
    pub(super) groups: Vec<String>,
    /// The items that match the search.
    pub(super) shown: Vec<usize>,
    /// An index into `shown`.
    pub(super) cursor: usize,
    pub(super) search: String,
    pub(super) scroll: usize,
    /// How many lines of the diff fit, as last drawn.
    pub(super) page: usize,
    pub(super) view: View,
    pub(super) mode: Mode,
    pub(super) notice: Option<Notice>,
    pub(super) is_closed: bool,
    history: Vec<Step>,
}

impl<'a> Review<'a> {
    /// The largest groups come first, each in one piece.
    pub(super) fn new(snapshots: &'a Snapshots<'a>, pending: Vec<Snapshot>) -> Self {
        let changes: Vec<_> = pending.par_iter().map(Snapshot::change).collect();
        let mut members: HashMap<_, Vec<usize>> = HashMap::new();
        changes.iter().enumerate().for_each(|(index, change)| {
            change
                .iter()
                .for_each(|change| members.entry(change).or_default().push(index))
        });
        let mut shared: Vec<_> = members
            .into_iter()
            .filter(|(_, members)| members.len() > 1)
            .collect();
        shared.sort_by_key(|(_, members)| (std::cmp::Reverse(members.len()), members[0]));
        let mut items: Vec<_> = pending
            .into_iter()
            .map(|snapshot| Item {
                snapshot: Arc::new(snapshot),
                verdict: Verdict::Open,
                group: None,
            })
            .collect();
        for (group, (_, members)) in shared.iter().enumerate() {
            members
                .iter()
                .for_each(|&index| items[index].group = Some(group));
        }
        items.sort_by_key(|item| item.group.unwrap_or(usize::MAX));
        Self {
            snapshots,
            shown: (0..items.len()).collect(),
            items,
            groups: shared
                .iter()
                .map(|(change, _)| change.to_string())
                .collect(),
            cursor: 0,
            search: String::new(),
            scroll: 0,
            page: 1,
            view: View::default(),
            mode: Mode::Browsing,
            notice: None,
            is_closed: false,
            history: Vec::new(),
        }
    }

    pub(super) fn current(&self) -> Option<&Item> {
        Some(&self.items[*self.shown.get(self.cursor)?])
    }

    pub(super) fn count(&self, verdict: Verdict) -> usize {
        self.items
            .iter()
            .filter(|item| item.verdict == verdict)
            .count()
    }

    pub(super) fn path_shown(&self, path: &std::path::Path) -> String {
        self.snapshots.shown(path)
    }

    pub(super) fn go_to(&mut self, cursor: usize) {
        (self.cursor, self.scroll) = (cursor.min(self.shown.len().saturating_sub(1)), 0);
    }

    /// Searches names, paths and both texts.
    pub(super) fn edit_search(&mut self, edit: impl FnOnce(&mut String)) {
        edit(&mut self.search);
        let (wanted, current) = (
            self.search.to_lowercase(),
            self.shown.get(self.cursor).copied(),
        );
        let has = |text: &str| text.contains(&wanted) || text.to_lowercase().contains(&wanted);
        let matches = |snapshot: &Snapshot| {
            has(&snapshot.label)
                || has(&snapshot.name)
                || snapshot
                    .old
                    .iter()
                    .chain([&snapshot.new])
                    .any(|content| has(&content.text()))
        };
        let items = &self.items;
        self.shown = (0..items.len())
            .into_par_iter()
            .filter(|&index| matches(&items[index].snapshot))
            .collect();
        self.go_to(
            self.shown
                .iter()
                .position(|&index| Some(index) == current)
                .unwrap_or(0),
        );
    }

    pub(super) fn this_one(&self) -> Vec<usize> {
        self.shown
            .get(self.cursor)
            .copied()
            .filter(|&index| self.items[index].verdict.is_pending())
            .into_iter()
            .collect()
    }

    /// Those of the current item's group that the search shows and that were not skipped, and the item itself.
    pub(super) fn its_group(&self) -> Vec<usize> {
        let (group, own) = (self.current().and_then(|item| item.group), self.this_one());
        let is_member = |&index: &usize| {
            group.is_some()
                && self.items[index].group == group
                && self.items[index].verdict == Verdict::Open
        };
        self.shown
            .iter()
            .copied()
            .filter(|index| is_member(index) || own.contains(index))
            .collect()
    }

    pub(super) fn remaining(&self) -> Vec<usize> {
        self.shown
            .iter()
            .copied()
            .filter(|&index| self.items[index].verdict == Verdict::Open)
            .collect()
    }

    pub(super) fn skip(&mut self, chosen: &[usize]) {
        self.conclude(chosen, Verdict::Skipped, None);
    }

    pub(super) fn decide(&mut self, decision: Decision, chosen: &[usize]) {
        let snapshots: Vec<_> = chosen
            .iter()
            .map(|&index| &*self.items[index].snapshot)
            .collect();
        let decided = match self.snapshots.decide(decision, &snapshots) {
            Ok(decided) => decided,
            Err(error) => return self.problem(error.to_string()),
        };
        let done: HashSet<_> = decided.done.iter().collect();
        let done: Vec<_> = chosen
            .iter()
            .copied()
            .filter(|&index| done.contains(&self.items[index].snapshot.id))
            .collect();
        self.conclude(
            &done,
            if decision == Decision::Accept {
                Verdict::Accepted
            } else {
                Verdict::Rejected
            },
            decided.entry,
        );
        self.refresh(chosen);
        if let Some((_, reason)) = decided.left.first() {
            self.problem(format!(
                "{} left: {reason}",
                counted(decided.left.len(), "snapshot")
            ));
        }
    }

    /// Marks the items, and moves on to the next that is open.
    fn conclude(
        &mut self,
        done: &[usize],
        verdict: Verdict,
        entry: Option<covsnap::snapshot::EntryId>,
    ) {
        let what = match done {
            [] => return,
            [only] => self.items[*only].snapshot.label.clone(),
            _ => counted(done.len(), "snapshot"),
        };
        let before = done
            .iter()
            .map(|&index| {
                (
                    index,
                    std::mem::replace(&mut self.items[index].verdict, verdict),
                )
            })
            .collect();
        self.history.push(Step { before, entry });
        self.notice = Some(Notice::Done(format!("{verdict:?} {what}")));
        let mut around = (self.cursor..self.shown.len()).chain(0..self.cursor);
        self.go_to(
            around
                .find(|&at| self.items[self.shown[at]].verdict == Verdict::Open)
                .unwrap_or(self.cursor),
        );
    }

    pub(super) fn undo(&mut self) {
        let Some(step) = self.history.last() else {
            return self.problem("Nothing to undo in this review".to_owned());
        };
        let undone = step
            .entry
            .as_ref()
            .map(|entry| self.snapshots.undo_entry(entry));
        if let Some(error) = undone
            .and_then(|undone| undone.map_or_else(Some, |undone| undone.left.into_iter().next()))
        {
            return self.problem(error.to_string());
        }
        let Some(Step { before, .. }) = self.history.pop() else {
            return;
        };
        before
            .iter()
            .for_each(|&(index, verdict)| self.items[index].verdict = verdict);
        let indices: Vec<_> = before.iter().map(|&(index, _)| index).collect();
        self.refresh(&indices);
        self.go_to(
            self.shown
                .iter()
                .position(|index| indices.first() == Some(index))
                .unwrap_or(self.cursor),
        );
        self.notice = Some(Notice::Done(format!(
            "Undone: {} pending again",
            counted(indices.len(), "snapshot")
        )));
    }

    fn problem(&mut self, text: String) {
        self.notice = Some(Notice::Problem(text));
    }

    /// Reads again what shares a file with these items, since lines have moved and the tests may have run meanwhile.
    fn refresh(&mut self, touched: &[usize]) {
        let targets: HashSet<_> = touched
            .iter()
            .map(|&index| self.items[index].snapshot.target.clone())
            .collect();
        let stale =
            |item: &&mut Item| item.verdict.is_pending() && targets.contains(&item.snapshot.target);
        let mut stale: Vec<_> = self.items.iter_mut().filter(stale).collect();
        let now = self
            .snapshots
            .reread(stale.iter().map(|item| &*item.snapshot))
            .snapshots;
        let mut now: HashMap<_, _> = now
            .into_iter()
            .map(|snapshot| (snapshot.id.clone(), snapshot))
            .collect();
        stale.retain_mut(|item| {
            now.remove(&item.snapshot.id)
                .map(|same| item.snapshot = Arc::new(same))
                .is_none()
        });
        for item in stale {
            let is_successor = |snapshot: &&Snapshot| {
                (&snapshot.target, &snapshot.name) == (&item.snapshot.target, &item.snapshot.name)
            };
            match now
                .values()
                .find(is_successor)
                .map(|snapshot| snapshot.id.clone())
                .and_then(|id| now.remove(&id))
            {
                // Its change may no longer be that of its group.
                Some(successor) => (item.snapshot, item.group) = (Arc::new(successor), None),
                None => item.verdict = Verdict::Gone,
            }
        }
    }
}
