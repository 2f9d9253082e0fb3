//! Accepting and rejecting. Every file is read again at the moment of the change.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::find::EFFECTS_SUFFIX;
use super::inline::{Fate, InlineFile};
use super::journal::{Change, EntryId, Step};
use super::pending::{data_path, parse_pending};
use super::snap_file::SnapFile;
use super::{Id, Snapshot, Snapshots};
use crate::system::{Digest, Error, Result, files, paths, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Accept,
    Reject,
}

#[derive(Default)]
#[non_exhaustive]
pub struct Decided {
    pub done: Vec<Id>,
    /// Those that are still pending, each with the reason.
    pub left: Vec<(Id, String)>,
    /// `None` if no file was changed.
    pub entry: Option<EntryId>,
}

impl Snapshots<'_> {
    /// One call is one entry of the journal, which [`undo`](Self::undo) takes back whole.
    pub fn decide(&self, decision: Decision, chosen: &[&Snapshot]) -> Result<Decided> {
        let _lock = self.lock()?;
        self.decide_locked(decision, chosen, Vec::new())
    }

    /// `made` are changes that have been made already, and belong to the same entry.
    pub(super) fn decide_locked(
        &self,
        decision: Decision,
        chosen: &[&Snapshot],
        made: Vec<Step>,
    ) -> Result<Decided> {
        self.finish_interrupted()?;
        let mut by_file: BTreeMap<&Path, Vec<&Snapshot>> = BTreeMap::new();
        chosen.iter().for_each(|&snapshot| {
            by_file
                .entry(&snapshot.id.pending)
                .or_default()
                .push(snapshot)
        });
        let plans: Vec<_> = Vec::from_iter(by_file)
            .into_par_iter()
            .map(|(pending, snapshots)| {
                let plan = if snapshots[0].is_inline {
                    plan_inline(decision, pending, &snapshots)
                } else {
                    plan_file(decision, snapshots[0])
                };
                plan.unwrap_or_else(|error| {
                    (
                        Step::default(),
                        Decided {
                            left: all_left(snapshots.iter().map(|s| &s.id), &error),
                            ..Decided::default()
                        },
                    )
                })
            })
            .collect();
        let (mut steps, parts): (Vec<_>, Vec<_>) = plans.into_iter().unzip();
        steps.extend(made);
        let count = parts.iter().map(|part| part.done.len()).sum();
        let what = format!(
            "{} of {}",
            if decision == Decision::Accept {
                "accept"
            } else {
                "reject"
            },
            text::counted(count, "snapshot")
        );

        let (results, entry) = self.carry_out(what, steps)?;
        let mut decided = Decided {
            entry,
            ..Decided::default()
        };
        for (part, applied) in parts.into_iter().zip(results) {
            decided.left.extend(part.left);
            match applied {
                Ok(()) => decided.done.extend(part.done),
                Err(error) => decided.left.extend(all_left(&part.done, &error)),
            }
        }
        Ok(decided)
    }
}

fn all_left<'a>(ids: impl IntoIterator<Item = &'a Id>, error: &Error) -> Vec<(Id, String)> {
    ids.into_iter()
        .map(|id| (id.clone(), error.to_string()))
        .collect()
}

const REPLACED: &str = "a later run of the tests has replaced it";

fn plan_inline(
    decision: Decision,
    pending: &Path,
    snapshots: &[&Snapshot],
) -> Result<(Step, Decided)> {
    let file = InlineFile::read(pending)?;
    let mut wanted: HashSet<_> = snapshots.iter().map(|snapshot| snapshot.id.key).collect();
    let mut decided = Decided::default();
    let id = |key| Id {
        pending: pending.to_owned(),
        key,
    };
    let (source, records) = file.settle(|entry| {
        let Some(key) = wanted.take(&entry.record.id()) else {
            return Fate::Keep;
        };
        if let (Decision::Accept, Some(obstacle)) = (decision, &entry.obstacle) {
            decided.left.push((id(key), obstacle.clone()));
            return Fate::Keep;
        }
        decided.done.push(id(key));
        if decision == Decision::Accept {
            Fate::Write
        } else {
            Fate::Drop
        }
    });
    decided
        .left
        .extend(wanted.into_iter().map(|key| (id(key), REPLACED.to_owned())));
    let changes = vec![
        Change {
            path: file.source_path,
            before: Some(file.source.into_bytes()),
            after: Some(source.into_bytes()),
        },
        Change {
            path: pending.to_owned(),
            before: Some(file.pending_bytes),
            after: records,
        },
    ];
    Ok((
        if decided.done.is_empty() {
            Step::default()
        } else {
            Step::new(changes)
        },
        decided,
    ))
}

fn plan_file(decision: Decision, snapshot: &Snapshot) -> Result<(Step, Decided)> {
    let Snapshot {
        id: Id { pending, key },
        target,
        ..
    } = snapshot;
    let bytes = files::read_if_present(pending)?.ok_or_else(|| Error::input(REPLACED))?;
    let new = parse_pending(pending, &bytes)?;
    let data = data_path(&new, pending)
        .map(|path| Change::to(path, None))
        .transpose()?;
    let data_digest = data
        .as_ref()
        .and_then(|data| data.before.as_ref())
        .map_or(0, |bytes| Digest::of(bytes).short());
    if ![0, data_digest].contains(&(Digest::of(&bytes).short() ^ key)) {
        return Err(Error::input(REPLACED));
    }
    let mut changes = Vec::new();
    if decision == Decision::Accept {
        // A test with no effects has no file.
        let stays = !new.body().is_empty() || !paths::file_name(target).ends_with(EFFECTS_SUFFIX);
        let header = Change::to(target.clone(), stays.then(|| new.accepted().into_bytes()))?;
        if header.before.as_ref().map(Digest::of) != snapshot.target_digest {
            return Err(Error::input(
                "the snapshot file was edited meanwhile; look at the difference again",
            ));
        }
        let new_data = data_path(&new, target);
        let old_data = header
            .before
            .as_deref()
            .and_then(|old| data_path(&SnapFile::parse(&String::from_utf8_lossy(old)), target));
        // The header never names data that is not there.
        changes.extend(
            new_data
                .clone()
                .zip(data.as_ref())
                .map(|(path, data)| Change::to(path, data.before.clone()))
                .transpose()?,
        );
        changes.push(header);
        changes.extend(
            old_data
                .filter(|old| Some(old) != new_data.as_ref())
                .map(|old| Change::to(old, None))
                .transpose()?,
        );
    }
    changes.push(Change {
        path: pending.clone(),
        before: Some(bytes),
        after: None,
    });
    changes.extend(data);
    Ok((
        Step::new(changes),
        Decided {
            done: vec![snapshot.id.clone()],
            ..Decided::default()
        },
    ))
}
