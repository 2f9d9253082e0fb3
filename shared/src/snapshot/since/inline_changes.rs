//! Compares the inline snapshots of the source files that a branch has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use similar::Algorithm;

use super::super::committed::{Committed, Difference, Restore};
use super::super::conflicts::has_conflict_in_code;
use super::super::context::Context;
use super::super::literal::render;
use super::super::model::{Content, Id, Pending, Snapshot};
use super::literals::{Literal, literals_in};
use super::pairing::{Pairing, Partners, if_alone, in_order};
use crate::source::Source;
use crate::system::{InputError, Result, files, paths};
use crate::workspace::BaseFiles;

const GONE: &str = "its assertion is gone, so there is no literal to restore";
const ONLY_MOVED: &str = "its assertion was moved or renamed, and has the base's value already";

#[derive(Debug, thiserror::Error)]
enum SourceError {
    #[error("the inline snapshots of {} were not compared: it does not parse", path.display())]
    Unparsed { path: PathBuf },
    #[error(
        "the inline snapshots of {} were not compared: it has a merge conflict; `cargo snap --resolve` settles those in snapshots",
        path.display()
    )]
    InConflict { path: PathBuf },
}

impl InputError for SourceError {}

/// Adds the inline snapshots that differ from the base's to `found`.
pub(super) fn add_inline_changes(root: &Path, base: &BaseFiles, found: &mut Pending) {
    let versions: Vec<_> = base
        .par_iter()
        .filter(|(path, _)| is_source(path))
        .map(|(path, old)| both_versions(path, old.as_deref().unwrap_or_default()))
        .collect();
    let mut pairing = Pairing::new();
    for version in versions {
        match version {
            Ok((old, new)) => {
                pairing.old.extend(old);
                pairing.new.extend(new);
            }
            Err(error) => found.unreadable.push(error),
        }
    }
    pair_up(&mut pairing);

    for (old, new) in &pairing.pairs {
        if scope(old) != scope(new) || old.place.value != new.place.value {
            found.snapshots.push(changed(root, old, new));
        } else if old.written != new.written || old.place.arguments != new.place.arguments {
            found.same_value += 1;
        }
    }
    for new in &pairing.new {
        // An empty literal is how an inline snapshot starts.
        let restore = Restore::Literal(new.place.clone(), "\"\"".to_owned());
        found
            .snapshots
            .push(snapshot(root, new, Difference::New, restore));
    }
    for old in &pairing.old {
        found.snapshots.push(deleted(root, old));
    }
}

pub(super) fn is_source(path: &Path) -> bool {
    paths::file_name(path).ends_with(".rs")
}

/// The inline snapshots that a file had in the base, and those that it has now.
fn both_versions(path: &Path, old: &[u8]) -> Result<(Vec<Literal>, Vec<Literal>)> {
    let new = files::read_if_present(path)?.unwrap_or_default();
    if !old.contains(&b'@') && !new.contains(&b'@') {
        return Ok((Vec::new(), Vec::new()));
    }
    let old_text = String::from_utf8_lossy(old);
    let new_text = String::from_utf8_lossy(&new);
    let old_source = Source::parse(&old_text);
    let new_source = Source::parse(&new_text);
    let old = literals_in(path, &old_source);
    let new = literals_in(path, &new_source);
    if has_conflict_in_code(&new_source) && !(old.is_empty() && new.is_empty()) {
        let path = path.to_owned();
        return Err(SourceError::InConflict { path }.into());
    }
    // The assertions after the fault would look deleted.
    if new_source.fault.is_some() && !old.is_empty() {
        let path = path.to_owned();
        return Err(SourceError::Unparsed { path }.into());
    }
    Ok((old, new))
}

fn pair_up(pairing: &mut Pairing<Literal>) {
    let arguments = |literal: &Literal| literal.place.arguments.clone();
    let function = |literal: &Literal| literal.place.function.clone();
    let value = |literal: &Literal| literal.place.value.clone();
    pairing.pair_by(|it| (scope(it), arguments(it)), by_values);
    pairing.pair_by(scope, by_values);
    // What is left has been added, deleted, or moved to another function or file.
    pairing.pair_by(|it| (function(it), arguments(it), value(it)), in_order);
    pairing.pair_by(|it| (arguments(it), value(it)), in_order);
    pairing.pair_by(|it| (function(it), arguments(it)), if_alone);

    // Those pairs show which functions were renamed, and their other assertions went along.
    let mut renames = BTreeMap::new();
    for (old, new) in &pairing.pairs {
        if scope(old) != scope(new) {
            renames.insert(scope(old), scope(new));
        }
    }
    let scope_now = |it: &Literal| {
        renames
            .get(&scope(it))
            .cloned()
            .unwrap_or_else(|| scope(it))
    };
    pairing.pair_by(|it| (scope_now(it), arguments(it)), by_values);
}

/// The file and the function that an assertion is in.
fn scope(literal: &Literal) -> (PathBuf, String) {
    (literal.path.clone(), name_of(literal))
}

fn name_of(literal: &Literal) -> String {
    let mut parts = literal.place.modules.clone();
    parts.push(literal.place.function.clone());
    parts.join("__")
}

/// Pairs assertions in order. If some were added or deleted, the values that stayed show which.
fn by_values(old: &[&Literal], new: &[&Literal]) -> Partners {
    if old.len() == new.len() {
        return in_order(old, new);
    }
    let old: Vec<_> = old.iter().map(|it| it.place.value.as_str()).collect();
    let new: Vec<_> = new.iter().map(|it| it.place.value.as_str()).collect();
    let mut partners = Partners::new();
    for op in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        partners.extend(op.old_range().zip(op.new_range()));
    }
    partners
}

fn changed(root: &Path, old: &Literal, new: &Literal) -> Snapshot {
    let restore = if old.place.value == new.place.value {
        Restore::Impossible(ONLY_MOVED)
    } else if old.indent == new.indent {
        Restore::Literal(new.place.clone(), old.written.clone())
    } else {
        let literal = render(&old.place.value, &new.indent, "\n");
        Restore::Literal(new.place.clone(), literal)
    };
    let mut changed = if scope(old) == scope(new) {
        snapshot(root, new, Difference::Changed, restore)
    } else {
        let from = format!("{} in {}", name_of(old), paths::relative(&old.path, root));
        Snapshot {
            description: Some(format!("renamed from {from}")),
            ..snapshot(root, new, Difference::Renamed, restore)
        }
    };
    changed.old = Some(Content::Text(old.place.value.clone()));
    changed
}

fn deleted(root: &Path, old: &Literal) -> Snapshot {
    Snapshot {
        assertion: None,
        literal_line: None,
        description: Some(format!("deleted from {}", name_of(old))),
        old: Some(Content::Text(old.place.value.clone())),
        new: Content::Text(String::new()),
        ..snapshot(root, old, Difference::Deleted, Restore::Impossible(GONE))
    }
}

/// Describes a literal as a snapshot with no old value.
fn snapshot(root: &Path, literal: &Literal, difference: Difference, restore: Restore) -> Snapshot {
    // A deleted literal may have been at the offset where another is now.
    let key = 2 * literal.bytes.start as u64 + u64::from(difference == Difference::Deleted);
    Snapshot {
        id: Id {
            pending: literal.path.clone(),
            key,
        },
        target: literal.path.clone(),
        label: format!("{}:{}", paths::relative(&literal.path, root), literal.line),
        name: name_of(literal),
        is_inline: true,
        assertion: Some((literal.path.clone(), literal.line)),
        literal_line: Some(literal.literal_line),
        expression: Some(literal.expression.clone()),
        description: None,
        old: None,
        new: Content::Text(literal.place.value.clone()),
        obstacle: None,
        moved_from: None,
        changed_lines: None,
        context: Context::default(),
        target_digest: None,
        committed: Some(Arc::new(Committed {
            difference,
            restore,
        })),
    }
}
