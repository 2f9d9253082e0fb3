//! Accepts and rejects snapshots. Every file is read again at the moment of the change.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::data_file::{data_path, data_path_in};
use super::expected_file::ExpectedFile;
use super::inline::{Fate, InlineFile};
use super::journal::{EntryId, Journal};
use super::kind::SnapshotKind;
use super::model::{Id, Snapshot};
use super::pending::parse_pending;
use super::since::plan_restore;
use super::snap_file::SnapFile;
use super::step::{Change, Step};
use crate::system::{Digest, InputError, Result, files, text};

/// What to do with a pending snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Replace the old value with the new one.
    Accept,
    /// Keep the old value, and throw the new one away.
    Reject,
}

/// The result of a decision on some snapshots.
#[derive(Default)]
#[non_exhaustive]
pub struct Decided {
    /// The snapshots that were accepted or rejected.
    pub done: Vec<Id>,
    /// The snapshots that are still pending, each with the reason.
    pub left: Vec<(Id, String)>,
    /// The entry of the journal that records the decision, or `None` if no file was changed.
    pub entry: Option<EntryId>,
}

/// These messages name no file, because they are shown beside the name of the snapshot.
#[derive(Debug, thiserror::Error)]
enum DecideError {
    #[error("a later run of the tests has replaced it")]
    ReplacedSinceReview,
    #[error("the snapshot file was edited meanwhile; look at the difference again")]
    EditedSinceReview,
}

impl InputError for DecideError {}

/// How a decision will be carried out on the snapshots of one pending file.
#[derive(Default)]
struct Plan {
    step: Step,
    /// The snapshots that are decided if the step succeeds.
    done: Vec<Id>,
    /// The snapshots that stay pending in any case, each with the reason.
    left: Vec<(Id, String)>,
}

/// Accepts or rejects snapshots, as one entry of the journal.
///
/// `already_made` are changes that have been made already, and belong to the same entry.
pub(crate) fn decide(
    journal: &Journal<'_>,
    decision: Decision,
    chosen: &[&Snapshot],
    already_made: Vec<Step>,
) -> Result<Decided> {
    journal.finish_interrupted()?;
    let mut plans: Vec<_> = group_by_pending_file(chosen)
        .into_par_iter()
        .map(|snapshots| plan(decision, &snapshots))
        .collect();

    let mut steps = Vec::new();
    for plan in &mut plans {
        steps.push(std::mem::take(&mut plan.step));
    }
    steps.extend(already_made);
    let count = plans.iter().map(|plan| plan.done.len()).sum();
    let applied = journal.apply(describe(decision, count), steps)?;

    let mut decided = Decided {
        entry: applied.entry,
        ..Decided::default()
    };
    for (plan, result) in plans.into_iter().zip(applied.results) {
        decided.left.extend(plan.left);
        for id in plan.done {
            match &result {
                Ok(()) => decided.done.push(id),
                Err(error) => decided.left.push((id, error.to_string())),
            }
        }
    }
    Ok(decided)
}

/// The description of a decision in the journal.
fn describe(decision: Decision, count: usize) -> String {
    let action = match decision {
        Decision::Accept => "accept",
        Decision::Reject => "reject",
    };
    format!("{action} of {}", text::counted(count, "snapshot"))
}

/// The groups are in the order of their files' paths, and none is empty.
fn group_by_pending_file<'a>(snapshots: &[&'a Snapshot]) -> Vec<Vec<&'a Snapshot>> {
    let mut groups: BTreeMap<&Path, Vec<&Snapshot>> = BTreeMap::new();
    for &snapshot in snapshots {
        let group = groups.entry(&snapshot.id.pending).or_default();
        group.push(snapshot);
    }
    groups.into_values().collect()
}

/// Plans a decision on snapshots of one pending file. An error leaves them all pending.
fn plan(decision: Decision, snapshots: &[&Snapshot]) -> Plan {
    let first = snapshots[0];
    let planned = match first.kind() {
        _ if first.is_committed() => plan_committed(decision, snapshots),
        SnapshotKind::Inline => plan_inline(decision, &first.id.pending, snapshots),
        SnapshotKind::File | SnapshotKind::Effects => plan_file(decision, first),
    };
    planned.unwrap_or_else(|error| Plan {
        left: snapshots
            .iter()
            .map(|snapshot| (snapshot.id.clone(), error.to_string()))
            .collect(),
        ..Plan::default()
    })
}

/// A branch's value is in place already, so only rejecting it changes files.
fn plan_committed(decision: Decision, snapshots: &[&Snapshot]) -> Result<Plan> {
    if decision == Decision::Accept {
        return Ok(Plan {
            done: snapshots.iter().map(|it| it.id.clone()).collect(),
            ..Plan::default()
        });
    }
    let restoration = plan_restore(snapshots)?;
    Ok(Plan {
        step: restoration.step,
        done: restoration.done,
        left: restoration.left,
    })
}

fn plan_inline(decision: Decision, pending: &Path, snapshots: &[&Snapshot]) -> Result<Plan> {
    let file = InlineFile::read(pending, snapshots[0].target.clone())?;
    let id_of = |key| Id {
        pending: pending.to_owned(),
        key,
    };
    let mut wanted: HashSet<_> = snapshots.iter().map(|snapshot| snapshot.id.key).collect();
    let mut plan = Plan::default();

    let settled = file.settle(|entry| {
        let Some(key) = wanted.take(&entry.record.id()) else {
            return Fate::Keep;
        };
        if decision == Decision::Accept
            && let Some(obstacle) = &entry.obstacle
        {
            plan.left.push((id_of(key), obstacle.clone()));
            return Fate::Keep;
        }
        plan.done.push(id_of(key));
        match decision {
            Decision::Accept => Fate::Write,
            Decision::Reject => Fate::Drop,
        }
    });
    // The snapshots that are still wanted are no longer in the file.
    for key in wanted {
        let reason = DecideError::ReplacedSinceReview.to_string();
        plan.left.push((id_of(key), reason));
    }

    if !plan.done.is_empty() {
        plan.step = Step::new(vec![
            Change {
                path: file.source_path,
                before: Some(file.source.into_bytes()),
                after: Some(settled.source.into_bytes()),
            },
            Change {
                path: pending.to_owned(),
                before: Some(file.pending_bytes),
                after: settled.records,
            },
        ]);
    }
    Ok(plan)
}

fn plan_file(decision: Decision, snapshot: &Snapshot) -> Result<Plan> {
    let pending = &snapshot.id.pending;
    let bytes = files::read_if_present(pending)?.ok_or(DecideError::ReplacedSinceReview)?;
    if let Some(file) = ExpectedFile::parse(pending, &bytes) {
        return plan_expected_file(decision, snapshot, &file, &bytes);
    }
    let new = parse_pending(pending, &bytes)?;
    let data_path = data_path(&new, pending);
    let data = match &data_path {
        Some(path) => files::read_if_present(path)?,
        None => None,
    };
    if !snapshot.id.matches(&bytes, data.as_deref()) {
        return Err(DecideError::ReplacedSinceReview.into());
    }

    let mut changes = match decision {
        Decision::Accept => changes_to_target(snapshot, &new, data.as_deref())?,
        Decision::Reject => Vec::new(),
    };
    changes.push(Change {
        path: pending.clone(),
        before: Some(bytes),
        after: None,
    });
    if let Some(path) = data_path {
        changes.push(Change {
            path,
            before: data,
            after: None,
        });
    }
    Ok(Plan {
        step: Step::new(changes),
        done: vec![snapshot.id.clone()],
        left: Vec::new(),
    })
}

fn plan_expected_file(
    decision: Decision,
    snapshot: &Snapshot,
    file: &ExpectedFile<'_>,
    bytes: &[u8],
) -> Result<Plan> {
    if !snapshot.id.matches(bytes, None) {
        return Err(DecideError::ReplacedSinceReview.into());
    }
    let mut changes = Vec::new();
    if decision == Decision::Accept {
        if let Some(obstacle) = &snapshot.obstacle {
            return Ok(Plan {
                left: vec![(snapshot.id.clone(), obstacle.clone())],
                ..Plan::default()
            });
        }
        let before = files::read_if_present(&snapshot.target)?;
        let change = Change {
            path: snapshot.target.clone(),
            after: Some(file.value_for(before.as_deref())),
            before,
        };
        if change.before.as_ref().map(Digest::of) != snapshot.target_digest {
            return Err(DecideError::EditedSinceReview.into());
        }
        changes.push(change);
    }
    changes.push(Change::removal(snapshot.id.pending.clone())?);
    Ok(Plan {
        step: Step::new(changes),
        done: vec![snapshot.id.clone()],
        left: Vec::new(),
    })
}

/// The changes that make `new`, with its `data` if it is binary, the accepted snapshot.
fn changes_to_target(
    snapshot: &Snapshot,
    new: &SnapFile<'_>,
    data: Option<&[u8]>,
) -> Result<Vec<Change>> {
    let target = &snapshot.target;
    let header = if snapshot.kind() == SnapshotKind::Effects && new.body().is_empty() {
        // A test with no effects has no file.
        Change::removal(target.clone())?
    } else {
        Change::to(target.clone(), Some(new.accepted().into_bytes()))?
    };
    if header.before.as_ref().map(Digest::of) != snapshot.target_digest {
        return Err(DecideError::EditedSinceReview.into());
    }

    let new_data_path = data_path(new, target);
    let old_header = header.before.as_deref();
    let old_data_path = old_header.and_then(|old| data_path_in(old, target));

    // In this order, the header never names data that is not there.
    let mut changes = Vec::new();
    if let Some(path) = &new_data_path {
        changes.push(Change::to(path.clone(), data.map(<[u8]>::to_vec))?);
    }
    changes.push(header);
    if old_data_path != new_data_path
        && let Some(path) = old_data_path
    {
        changes.push(Change::removal(path)?);
    }
    if let Some(origin) = &snapshot.moved_from {
        changes.extend(origin.removal()?);
    }
    Ok(changes)
}
