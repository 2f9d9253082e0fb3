//! Brings back the base's values. Every file is read again at the moment of the change.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::super::committed::{LiteralPlace, Restore};
use super::super::inline::line_ending_at;
use super::super::model::{Id, Snapshot};
use super::super::step::{Change, Step};
use super::literals::{Literal, literals_in};
use crate::source::Source;
use crate::system::{Result, files, limits};

const EDITED: &str = "it was edited meanwhile; look at the difference again";

/// How rejecting some snapshots of one file will be carried out.
#[derive(Default)]
pub(crate) struct Restoration {
    pub(crate) step: Step,
    pub(crate) done: Vec<Id>,
    /// The snapshots that cannot be restored, each with the reason.
    pub(crate) left: Vec<(Id, String)>,
}

/// A source file as it is now.
struct SourceNow {
    text: String,
    literals: HashMap<LiteralPlace, Literal>,
}

impl SourceNow {
    /// Reads the file if any of its snapshots has a literal to restore.
    fn read_for(snapshots: &[&Snapshot]) -> Result<Self> {
        let mut now = Self {
            text: String::new(),
            literals: HashMap::new(),
        };
        let has_literal = |it: &&&Snapshot| matches!(restore_of(it), Some(Restore::Literal(..)));
        if let Some(snapshot) = snapshots.iter().find(has_literal) {
            now.text = files::read_text(&snapshot.target, limits::SOURCE_LIMIT)?;
            for literal in literals_in(&snapshot.target, &Source::parse(&now.text)) {
                now.literals.insert(literal.place.clone(), literal);
            }
        }
        Ok(now)
    }
}

fn restore_of(snapshot: &Snapshot) -> Option<&Restore> {
    Some(&snapshot.committed.as_ref()?.restore)
}

/// Plans to reject snapshots that all have the same target.
pub(crate) fn plan_restore(snapshots: &[&Snapshot]) -> Result<Restoration> {
    let source = SourceNow::read_for(snapshots)?;
    let mut plan = Restoration::default();
    let mut changes = Vec::new();
    let mut patches = Vec::new();
    for snapshot in snapshots {
        let id = snapshot.id.clone();
        match restore_of(snapshot) {
            Some(Restore::Files(own)) if can_be_made(own) => {
                changes.extend(own.iter().cloned());
                plan.done.push(id);
            }
            Some(Restore::Literal(place, text)) if source.literals.contains_key(place) => {
                patches.push((source.literals[place].bytes.clone(), text));
                plan.done.push(id);
            }
            Some(Restore::Impossible(reason)) => plan.left.push((id, (*reason).to_owned())),
            _ => plan.left.push((id, EDITED.to_owned())),
        }
    }

    if !patches.is_empty() {
        let mut patched = source.text.clone();
        patches.sort_by_key(|(bytes, _)| bytes.start);
        for (bytes, text) in patches.into_iter().rev() {
            let line_ending = line_ending_at(&source.text, bytes.end);
            patched.replace_range(bytes, &text.replace('\n', line_ending));
        }
        changes.push(Change {
            path: snapshots[0].target.clone(),
            before: Some(source.text.into_bytes()),
            after: Some(patched.into_bytes()),
        });
    }
    plan.step = Step::new(changes);
    Ok(plan)
}

/// Whether each file holds what it held when it was compared, or the base's bytes already.
fn can_be_made(changes: &[Change]) -> bool {
    changes.iter().all(|change| {
        files::read_if_present(&change.path)
            .is_ok_and(|now| now == change.before || now == change.after)
    })
}

/// Whether any file is yet to get the base's bytes.
fn is_outstanding(changes: &[Change]) -> bool {
    changes
        .iter()
        .any(|change| files::read_if_present(&change.path).is_ok_and(|now| now != change.after))
}

/// Those of a branch's snapshots that are still as they were read, at the lines that they have now.
pub(crate) fn still_changed(snapshots: &[&Snapshot]) -> Vec<Snapshot> {
    let mut by_target: BTreeMap<&Path, Vec<&Snapshot>> = BTreeMap::new();
    for &snapshot in snapshots {
        let group = by_target.entry(&snapshot.target).or_default();
        group.push(snapshot);
    }

    let mut remaining = Vec::new();
    for snapshots in by_target.values() {
        let Ok(source) = SourceNow::read_for(snapshots) else {
            continue;
        };
        for &snapshot in snapshots {
            match restore_of(snapshot) {
                Some(Restore::Literal(place, _)) => {
                    let literal = source.literals.get(place);
                    remaining.extend(literal.map(|literal| moved_to(snapshot, literal)));
                }
                Some(Restore::Files(own)) if !can_be_made(own) || !is_outstanding(own) => {}
                _ => remaining.push(snapshot.clone()),
            }
        }
    }
    remaining
}

fn moved_to(snapshot: &Snapshot, literal: &Literal) -> Snapshot {
    let (path, _) = snapshot.label.rsplit_once(':').unwrap_or_default();
    Snapshot {
        label: format!("{path}:{}", literal.line),
        assertion: Some((literal.path.clone(), literal.line)),
        literal_line: Some(literal.literal_line),
        ..snapshot.clone()
    }
}
