//! The state of a review, and the actions that change it. Every decision goes to the disk at once.

use std::collections::HashSet;
use std::path::Path;

use covsnap::snapshot::{Decision, EntryId, Snapshot, Snapshots};
use covsnap::text::counted;
use rayon::prelude::*;

use super::approvals::{Approvals, Approved};
use super::editor::Place;
use super::items::{self, Item, Status};

/// How the diff is laid out.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(super) struct View {
    pub(super) side_by_side: bool,
    /// The diff shows every line, not only those near a change.
    pub(super) whole_text: bool,
    /// All that is known about the snapshot takes the diff's place.
    pub(super) all_facts: bool,
}

/// What the screen lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Page {
    Snapshots,
    Replacements,
}

/// Decides what a key press means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    Browsing,
    /// The user is typing a search.
    Searching,
    /// The help is open.
    Help,
}

/// A message about the last action, which is shown until the next key.
pub(super) enum Notice {
    Done(String),
    Problem(String),
}

/// Says which items an action applies to. Items that the search hides are never included.
#[derive(Clone, Copy)]
pub(super) enum Scope {
    /// The item under the cursor, if it is pending.
    Current,
    /// The item under the cursor if it is pending, and the open items of its group.
    Group,
    /// The open items that have the selected replacement.
    Replacement,
    /// Those of them that approving it leaves with nothing unexplained.
    Explained,
    /// All open items.
    Remaining,
}

/// A record of what one key changed, so that it can be undone.
struct Step {
    changed: Vec<ChangedItem>,
    /// The entry of the journal, if files were changed.
    entry: Option<EntryId>,
    approved_before: Approved,
    /// The replacement that was selected.
    replacement: usize,
}

struct ChangedItem {
    index: usize,
    status_before: Status,
}

/// A review in progress.
pub(super) struct Review<'a> {
    snapshots: &'a Snapshots<'a>,
    pub(super) items: Vec<Item>,
    /// For each group, a description of the change that its members share.
    pub(super) group_titles: Vec<String>,
    pub(super) approvals: Approvals,
    pub(super) page: Page,
    pub(super) hides_list: bool,
    /// What the user asked to open in the editor, until the event loop has done that.
    pub(super) to_open: Option<Place>,
    /// The indices of the items that match the search.
    pub(super) shown: Vec<usize>,
    /// The position in `shown` of the selected item.
    pub(super) cursor: usize,
    pub(super) search: String,
    /// The first line of the diff that is in view.
    pub(super) scroll: usize,
    /// How many lines of the diff fitted when it was last drawn.
    pub(super) page_height: usize,
    pub(super) view: View,
    pub(super) mode: Mode,
    pub(super) notice: Option<Notice>,
    pub(super) is_closed: bool,
    history: Vec<Step>,
}

impl<'a> Review<'a> {
    pub(super) fn new(snapshots: &'a Snapshots<'a>, pending: Vec<Snapshot>) -> Self {
        let grouped = items::group_by_change(pending);
        Self {
            snapshots,
            shown: (0..grouped.items.len()).collect(),
            approvals: Approvals::new(grouped.replacements, &grouped.items),
            page: Page::Snapshots,
            hides_list: false,
            to_open: None,
            items: grouped.items,
            group_titles: grouped.group_titles,
            cursor: 0,
            search: String::new(),
            scroll: 0,
            page_height: 1,
            view: View::default(),
            mode: Mode::Browsing,
            notice: None,
            is_closed: false,
            history: Vec::new(),
        }
    }

    /// Returns the item under the cursor. There is none if the search matches nothing.
    pub(super) fn current(&self) -> Option<&Item> {
        Some(&self.items[self.current_index()?])
    }

    fn current_index(&self) -> Option<usize> {
        self.shown.get(self.cursor).copied()
    }

    /// Returns the position of an item in `shown`, unless the search hides it.
    fn position_of(&self, index: usize) -> Option<usize> {
        self.shown.iter().position(|&shown| shown == index)
    }

    /// Counts the items that have this status, including those that the search hides.
    pub(super) fn count(&self, status: Status) -> usize {
        self.items
            .iter()
            .filter(|item| item.status == status)
            .count()
    }

    /// Returns whether the snapshots are those that a branch has changed. None of those is pending.
    fn is_of_a_branch(&self) -> bool {
        self.items.iter().any(|item| item.snapshot.is_committed())
    }

    /// Counts the decisions, for when the screen has closed.
    pub(super) fn closing_words(&self) -> String {
        let accepted = self.count(Status::Accepted);
        let rejected = self.count(Status::Rejected);
        let left = self.count(Status::Open) + self.count(Status::Skipped);
        let state = if self.is_of_a_branch() {
            "left as they are"
        } else {
            "still pending"
        };
        format!("{accepted} accepted, {rejected} rejected, {left} {state}")
    }

    /// Returns a path as the user would type it.
    pub(super) fn display_path(&self, path: &Path) -> String {
        self.snapshots.shown(path)
    }

    /// Moves the cursor, no further than the last item, and scrolls the diff back to its top.
    pub(super) fn go_to(&mut self, position: usize) {
        self.cursor = position.min(self.shown.len().saturating_sub(1));
        self.scroll = 0;
    }

    /// Shows only the items that match `search`. The cursor stays on its item if that matches.
    pub(super) fn apply_search(&mut self) {
        let selected = self.current_index();
        let query = self.search.to_lowercase();
        let items = &self.items;
        self.shown = (0..items.len())
            .into_par_iter()
            .filter(|&index| items[index].matches(&query))
            .collect();
        let position = selected.and_then(|index| self.position_of(index));
        self.go_to(position.unwrap_or(0));
    }

    /// Returns the indices of the items in a scope, in the order of the list.
    pub(super) fn in_scope(&self, scope: Scope) -> Vec<usize> {
        let current_index = self.current_index();
        let current_group = self.current().and_then(|item| item.group);
        let selected = self.approvals.current().map(|entry| &entry.replacement);
        let has_selected = |item: &Item| item.replacements().any(|it| Some(it) == selected);
        let is_in_scope = |&index: &usize| {
            let item = &self.items[index];
            let is_open = item.status == Status::Open;
            let is_current = Some(index) == current_index && item.status.is_pending();
            let is_in_group = current_group.is_some() && item.group == current_group;
            match scope {
                Scope::Current => is_current,
                Scope::Group => is_current || (is_in_group && is_open),
                Scope::Replacement => is_open && has_selected(item),
                Scope::Explained => {
                    is_open && has_selected(item) && self.approvals.would_explain(item)
                }
                Scope::Remaining => is_open,
            }
        };
        self.shown.iter().copied().filter(is_in_scope).collect()
    }

    pub(super) fn skip(&mut self, scope: Scope) {
        let chosen = self.in_scope(scope);
        self.record(&chosen, Status::Skipped, None);
    }

    /// Accepts or rejects the items in a scope, on the disk.
    pub(super) fn decide(&mut self, decision: Decision, scope: Scope) {
        let chosen = self.in_scope(scope);
        let snapshots: Vec<_> = chosen
            .iter()
            .map(|&index| &*self.items[index].snapshot)
            .collect();
        let decided = match self.snapshots.decide(decision, &snapshots) {
            Ok(decided) => decided,
            Err(error) => {
                self.show_problem(error.to_string());
                return;
            }
        };

        let done_ids: HashSet<_> = decided.done.iter().collect();
        let mut done = chosen.clone();
        done.retain(|&index| done_ids.contains(&self.items[index].snapshot.id));
        let status = match decision {
            Decision::Accept => Status::Accepted,
            Decision::Reject => Status::Rejected,
        };
        self.record(&done, status, decided.entry);
        items::refresh(&mut self.items, &chosen, self.snapshots);

        if let Some((_, reason)) = decided.left.first() {
            let count = counted(decided.left.len(), "snapshot");
            self.show_problem(format!("{count} left: {reason}"));
        }
    }

    /// Approves the selected replacement, and accepts the items that are then fully explained.
    pub(super) fn approve(&mut self) {
        let steps = self.history.len();
        let waiting = self.in_scope(Scope::Replacement).len();
        if waiting == 0 {
            return;
        }
        if self.in_scope(Scope::Explained).is_empty() {
            self.push_step(Vec::new(), None);
            let count = counted(waiting, "snapshot");
            self.notice = Some(Notice::Done(format!("Approved; more to see in {count}")));
        } else {
            self.decide(Decision::Accept, Scope::Explained);
        }
        // Without a step, nothing could be accepted, and `undo` could not take the approval back.
        if self.history.len() > steps {
            self.approvals.approved = self.approvals.with_current();
            self.go_to_open_replacement();
        }
    }

    pub(super) fn go_to_replacement(&mut self, index: usize) {
        self.approvals.cursor = index.min(self.approvals.entries.len().saturating_sub(1));
        self.scroll = 0;
    }

    /// Selects the next replacement that awaits a decision. After the last, it shows the snapshots.
    pub(super) fn go_to_open_replacement(&mut self) {
        let Approvals {
            entries,
            cursor,
            approved,
        } = &self.approvals;
        let is_open = |&index: &usize| self.items[index].status == Status::Open;
        let next = (*cursor..entries.len()).chain(0..*cursor).find(|&index| {
            let entry = &entries[index];
            !approved.contains(&entry.replacement) && entry.items.iter().any(is_open)
        });
        match next {
            Some(index) => self.go_to_replacement(index),
            None => self.page = Page::Snapshots,
        }
    }

    /// Rereads the item under the cursor, as an editor may have moved its lines.
    pub(super) fn refresh_current(&mut self) {
        let current = Vec::from_iter(self.current_index());
        items::refresh(&mut self.items, &current, self.snapshots);
    }

    fn push_step(&mut self, changed: Vec<ChangedItem>, entry: Option<EntryId>) {
        self.history.push(Step {
            changed,
            entry,
            approved_before: self.approvals.approved.clone(),
            replacement: self.approvals.cursor,
        });
    }

    /// Gives the items their new status as one step of the history, and moves on.
    fn record(&mut self, done: &[usize], status: Status, entry: Option<EntryId>) {
        let subject = match done {
            [] => return,
            [only] => self.items[*only].snapshot.label.clone(),
            _ => counted(done.len(), "snapshot"),
        };
        let mut changed = Vec::new();
        for &index in done {
            changed.push(ChangedItem {
                index,
                status_before: self.items[index].status,
            });
            self.items[index].status = status;
        }
        self.push_step(changed, entry);
        // The name of the variant is the word that the user sees, as in "Accepted 2 snapshots".
        self.notice = Some(Notice::Done(format!("{status:?} {subject}")));
        self.go_to(self.next_open_position().unwrap_or(self.cursor));
    }

    /// Looks for an open item from the cursor to the end of the list, and then from its start.
    fn next_open_position(&self) -> Option<usize> {
        (self.cursor..self.shown.len())
            .chain(0..self.cursor)
            .find(|&position| self.items[self.shown[position]].status == Status::Open)
    }

    /// Takes back the last step. What a later edit blocks stays decided, and is not tried again.
    pub(super) fn undo(&mut self) {
        let Some(mut step) = self.history.pop() else {
            self.show_problem("Nothing to undo in this review".to_owned());
            return;
        };
        let blocked = match self.restore_files(&step) {
            Ok(blocked) => blocked,
            Err(error) => {
                self.history.push(step);
                self.show_problem(error.to_string());
                return;
            }
        };
        if blocked.is_some() {
            let snapshot_at = |index: usize| &*self.items[index].snapshot;
            let decided = step.changed.iter().map(|change| snapshot_at(change.index));
            let pending = self.snapshots.reread(decided).snapshots;
            let pending: HashSet<_> = pending.iter().map(|snapshot| &snapshot.id).collect();
            step.changed
                .retain(|change| pending.contains(&snapshot_at(change.index).id));
        }

        self.approvals.approved = step.approved_before;
        self.approvals.cursor = step.replacement;
        let mut restored = Vec::new();
        for change in step.changed {
            self.items[change.index].status = change.status_before;
            restored.push(change.index);
        }
        items::refresh(&mut self.items, &restored, self.snapshots);

        let position = restored.first().and_then(|&index| self.position_of(index));
        self.go_to(position.unwrap_or(self.cursor));
        let count = counted(restored.len(), "snapshot");
        self.notice = Some(match blocked {
            Some(error) => Notice::Problem(error.to_string()),
            None if restored.is_empty() => Notice::Done("Undone: the approval".to_owned()),
            None if self.is_of_a_branch() => {
                Notice::Done(format!("Undone: {count} to review again"))
            }
            None => Notice::Done(format!("Undone: {count} pending again")),
        });
    }

    /// Undoes a step on the disk, and returns the first thing that could not be taken back.
    fn restore_files(&self, step: &Step) -> covsnap::Result<Option<covsnap::Error>> {
        let Some(entry) = &step.entry else {
            return Ok(None);
        };
        let undone = self.snapshots.undo_entry(entry)?;
        Ok(undone.left.into_iter().next())
    }

    pub(super) fn show_problem(&mut self, text: String) {
        self.notice = Some(Notice::Problem(text));
    }
}
