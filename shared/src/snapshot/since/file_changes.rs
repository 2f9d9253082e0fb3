//! Compares the snapshot files that a branch has changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::super::committed::{Committed, Difference, Restore};
use super::super::context::Context;
use super::super::data_file::data_path;
use super::super::kind::{is_snapshot, snapshot_name, suffix_or_name};
use super::super::model::{Content, Id, Pending, Snapshot};
use super::super::snap_file::{SnapFile, sides_of_header_conflict};
use super::super::step::Change;
use super::pairing::{Pairing, if_alone, in_order};
use crate::system::{Digest, InputError, Result, files, paths};
use crate::workspace::BaseFiles;

/// Git holds a text that starts like this in place of a file that Git LFS keeps.
const LFS_POINTER: &[u8] = b"version https://git-lfs";
const IN_LFS: &str = "the base's value is in Git LFS; bring it back with `git restore --source`";

#[derive(Debug, thiserror::Error)]
#[error("{} was not compared: it is a symbolic link", path.display())]
struct LinkedSnapshot {
    path: PathBuf,
}

impl InputError for LinkedSnapshot {}

/// A snapshot file as the base has it, or as it is now.
struct Version {
    path: PathBuf,
    has_header: bool,
    content: Content,
    expression: Option<String>,
    description: Option<String>,
    /// Its data file if it has one, and then the file itself.
    files: Vec<(PathBuf, Vec<u8>)>,
}

/// The snapshot file that a path belongs to: itself, or the header of a binary snapshot's data.
pub(super) fn snapshot_file_of(path: &Path) -> Option<PathBuf> {
    let name = paths::file_name(path);
    if is_snapshot(name) {
        return Some(path.to_owned());
    }
    let (stem, extension) = name.rsplit_once(".snap.")?;
    let is_pending = extension == "new" || extension.starts_with("new.");
    (!is_pending).then(|| path.with_file_name(format!("{stem}.snap")))
}

/// Adds the snapshot files that differ from the base's to `found`.
pub(super) fn add_file_changes(root: &Path, base: &BaseFiles, found: &mut Pending) {
    let touched: BTreeSet<_> = base.keys().filter_map(|it| snapshot_file_of(it)).collect();
    let versions: Vec<_> = touched
        .par_iter()
        .map(|path| both_versions(path, base))
        .collect();

    let mut pairing = Pairing::new();
    for version in versions {
        match version {
            Ok((Some(old), Some(new))) if old.content != new.content => {
                pairing.pairs.push((old, new));
            }
            Ok((Some(old), Some(new))) => found.same_value += usize::from(old.files != new.files),
            Ok((old, new)) => {
                pairing.old.extend(old);
                pairing.new.extend(new);
            }
            Err(error) => found.unreadable.push(error),
        }
    }
    pairing.pair_by(|it| (it.own_name(), it.digest()), in_order);
    pairing.pair_by(|it| (it.suffix(), it.digest()), in_order);
    pairing.pair_by(|it| (it.expression.clone(), it.digest()), in_order);
    pairing.pair_by(|it| (it.own_name(), it.expression.clone()), if_alone);
    pairing.pair_by(|it| (it.suffix(), it.expression.clone()), if_alone);

    for (old, new) in pairing.pairs {
        found.snapshots.push(changed(root, old, new));
    }
    for new in pairing.new {
        let restore = restore(&[], &new.files);
        found
            .snapshots
            .push(snapshot(root, new, Difference::New, restore));
    }
    for old in pairing.old {
        found.snapshots.push(deleted(root, old));
    }
}

fn both_versions(path: &Path, base: &BaseFiles) -> Result<(Option<Version>, Option<Version>)> {
    if path.is_symlink() {
        let path = path.to_owned();
        return Err(LinkedSnapshot { path }.into());
    }
    let old = Version::read(path, |path| match base.get(path) {
        Some(bytes) => Ok(bytes.clone()),
        None => files::read_if_present(path),
    })?;
    let new = Version::read(path, files::read_if_present)?;
    // Other tools, such as Jest, write `.snap` files too.
    if !old.iter().chain(&new).any(|version| version.has_header) {
        return Ok((None, None));
    }
    Ok((old, new))
}

impl Version {
    fn read(path: &Path, read: impl Fn(&Path) -> Result<Option<Vec<u8>>>) -> Result<Option<Self>> {
        let Some(bytes) = read(path)? else {
            return Ok(None);
        };
        let text = String::from_utf8_lossy(&bytes);
        let file = SnapFile::parse(&text);
        let mut version = Self {
            path: path.to_owned(),
            has_header: SnapFile::with_header(&text).is_some(),
            content: Content::Text(sides_of_header_conflict(&text).unwrap_or_else(|| file.body())),
            expression: file.field("expression"),
            description: file
                .field("description")
                .or_else(|| file.field("input_file")),
            files: Vec::new(),
        };
        if let Some(extension) = file.binary_extension()
            && let Some(data_path) = data_path(&file, path)
            && let Some(bytes) = read(&data_path)?
        {
            version.files.push((data_path, bytes.clone()));
            version.content = Content::Binary { extension, bytes };
        }
        version.files.push((path.to_owned(), bytes));
        Ok(Some(version))
    }

    /// The snapshot's name without its modules.
    fn own_name(&self) -> String {
        let name = snapshot_name(&self.path);
        name.rsplit("__").next().unwrap_or(name).to_owned()
    }

    fn suffix(&self) -> String {
        suffix_or_name(&self.path).to_owned()
    }

    fn digest(&self) -> Digest {
        match &self.content {
            Content::Text(text) => Digest::of(text),
            Content::Binary { bytes, .. } => Digest::of(bytes),
        }
    }
}

fn changed(root: &Path, old: Version, new: Version) -> Snapshot {
    let restore = restore(&old.files, &new.files);
    let mut changed = if old.path == new.path {
        snapshot(root, new, Difference::Changed, restore)
    } else {
        let from = paths::relative(&old.path, root);
        Snapshot {
            description: Some(format!("renamed from {from}")),
            ..snapshot(root, new, Difference::Renamed, restore)
        }
    };
    changed.old = Some(old.content);
    changed
}

fn deleted(root: &Path, old: Version) -> Snapshot {
    let restore = restore(&old.files, &[]);
    Snapshot {
        old: Some(old.content.clone()),
        new: Content::Text(String::new()),
        ..snapshot(root, old, Difference::Deleted, restore)
    }
}

/// The changes that put the base's files in place of today's. No header names data that is gone.
fn restore(old: &[(PathBuf, Vec<u8>)], new: &[(PathBuf, Vec<u8>)]) -> Restore {
    if old.iter().any(|(_, bytes)| bytes.starts_with(LFS_POINTER)) {
        return Restore::Impossible(IN_LFS);
    }
    let mut changes = Vec::new();
    for (path, bytes) in old {
        let now = new.iter().find(|(other, _)| other == path);
        changes.push(Change {
            path: path.clone(),
            before: now.map(|(_, bytes)| bytes.clone()),
            after: Some(match now {
                Some((_, now)) if is_snapshot(paths::file_name(path)) => ended_like(now, bytes),
                _ => bytes.clone(),
            }),
        });
    }
    for (path, bytes) in new.iter().rev() {
        if !old.iter().any(|(other, _)| other == path) {
            changes.push(Change {
                path: path.clone(),
                before: Some(bytes.clone()),
                after: None,
            });
        }
    }
    Restore::Files(changes)
}

/// Gives the base's file the line endings of today's. Git keeps LF where a checkout has CRLF.
fn ended_like(now: &[u8], base: &[u8]) -> Vec<u8> {
    match str::from_utf8(base) {
        Ok(text) if now.starts_with(b"---\r\n") && !text.contains('\r') => {
            text.replace('\n', "\r\n").into_bytes()
        }
        _ => base.to_owned(),
    }
}

/// Describes a version as a snapshot with no old value.
fn snapshot(root: &Path, version: Version, difference: Difference, restore: Restore) -> Snapshot {
    Snapshot {
        id: Id {
            pending: version.path.clone(),
            key: 0,
        },
        label: paths::relative(&version.path, root),
        name: snapshot_name(&version.path).to_owned(),
        target: version.path,
        is_inline: false,
        assertion: None,
        literal_line: None,
        expression: version.expression,
        description: version.description,
        old: None,
        new: version.content,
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
