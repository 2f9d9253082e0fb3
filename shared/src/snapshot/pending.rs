//! Reads pending files into [`Snapshot`]s.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::causes::CauseStore;
use super::context::Context;
use super::data_file::data_path;
use super::expected_file::ExpectedFile;
use super::find::Finder;
use super::inline::{Entry, InlineFile};
use super::kind::{SnapshotKind, snapshot_name};
use super::literal::normalize;
use super::model::{Content, Id, Pending, Snapshot};
use super::moves::MoveStore;
use super::snap_file::{SnapFile, sides_of_header_conflict};
use crate::system::files::FileStamp;
use crate::system::{Digest, InputError, Result, files, paths, text};

/// Git starts a line with this where a merge had a conflict.
const CONFLICT_MARKER: &str = "<<<<<<<";

/// The obstacle of a value for a whole file that would undo an edit.
const EDITED_SINCE_RUN: &str = "the file is not the one that the run saw; run the tests again";

#[derive(Debug, thiserror::Error)]
enum PendingError {
    #[error(
        "{} is not a pending snapshot: it has no header that can be read",
        text::one_line(&path.to_string_lossy())
    )]
    NoHeader { path: PathBuf },
    #[error("the data file of {} is missing", path.display())]
    MissingData { path: PathBuf },
}

impl InputError for PendingError {
    fn help(&self) -> Option<String> {
        match self {
            Self::NoHeader { .. } => Some("delete it and run the tests again".to_owned()),
            Self::MissingData { .. } => None,
        }
    }
}

/// Reads pending files of any kind, in parallel. One that cannot be read does not stop the others.
pub(crate) fn read_pending(finder: Finder<'_>, files: &[PathBuf]) -> Pending {
    let workspace = finder.workspace;
    let results: Vec<_> = newest_for_each_target(finder, files)
        .into_par_iter()
        .map(|(path, target)| read_one(&workspace.root, path, target))
        .collect();

    let mut pending = Pending::default();
    for result in results {
        match result {
            Ok(part) => {
                pending.snapshots.extend(part.snapshots);
                pending.unreadable.extend(part.unreadable);
            }
            Err(error) => pending.unreadable.push(error),
        }
    }
    CauseStore::new(workspace).fill_in(&mut pending.snapshots);
    MoveStore::new(workspace).fill_in(&mut pending.snapshots);
    pending
}

/// Pairs pending files with their targets. Where one in the source tree and one in the pending
/// folder have the same target, the newer hides the older.
fn newest_for_each_target<'a>(
    finder: Finder<'_>,
    files: &'a [PathBuf],
) -> Vec<(&'a Path, PathBuf)> {
    let time = |path: &Path| FileStamp::of(path).map(|stamp| stamp.modified);
    let mut newest: HashMap<PathBuf, &Path> = HashMap::new();
    for path in files {
        let chosen = newest
            .entry(finder.pending_folder.target_of(path))
            .or_insert(path);
        if *chosen != path && time(path) > time(chosen) {
            *chosen = path;
        }
    }
    let mut pairs: Vec<_> = newest
        .into_iter()
        .map(|(target, path)| (path, target))
        .collect();
    pairs.sort();
    pairs
}

fn read_one(root: &Path, path: &Path, target: PathBuf) -> Result<Pending> {
    let mut pending = Pending::default();
    match SnapshotKind::of_pending(path) {
        SnapshotKind::Inline => {
            let file = InlineFile::read(path, target)?;
            for entry in file.entries() {
                let snapshot = inline_snapshot(root, path, &file, &entry);
                pending.snapshots.push(snapshot);
            }
            if let Some(error) = file.complaint(path) {
                pending.unreadable.push(error);
            }
        }
        SnapshotKind::File | SnapshotKind::Effects => {
            // The file may have gone since it was found.
            if let Some(bytes) = files::read_if_present(path)? {
                pending
                    .snapshots
                    .push(match ExpectedFile::parse(path, &bytes) {
                        Some(file) => expected_snapshot(root, path, target, &file, &bytes)?,
                        None => file_snapshot(root, path, target, &bytes)?,
                    });
            }
        }
    }
    Ok(pending)
}

fn inline_snapshot(root: &Path, pending: &Path, file: &InlineFile, entry: &Entry<'_>) -> Snapshot {
    let record = entry.record;
    let name_parts: Vec<_> = record.module().into_iter().chain(record.name()).collect();
    let old = match entry.old_value.as_str() {
        "" => None,
        old => Some(Content::Text(old.to_owned())),
    };
    let new = record.new_value().unwrap_or_default();
    let new = match record.test_of_other_library() {
        Some(_) => new.to_owned(),
        None => normalize(new),
    };
    Snapshot {
        id: Id {
            pending: pending.to_owned(),
            key: record.id(),
        },
        target: file.source_path.clone(),
        label: format!(
            "{}:{}",
            paths::relative(&file.source_path, root),
            entry.line
        ),
        name: name_parts.join("__"),
        is_inline: true,
        assertion: Some((file.source_path.clone(), entry.line)),
        literal_line: Some(entry.literal_line),
        expression: record.metadata("expression").map(str::to_owned),
        description: record.metadata("description").map(str::to_owned),
        context: Context::of_record(root, record),
        old,
        new: Content::Text(new),
        obstacle: entry.obstacle.clone(),
        moved_from: None,
        changed_lines: None,
        target_digest: None,
        committed: None,
    }
}

/// The snapshot in a pending file that holds `bytes`.
fn file_snapshot(root: &Path, pending: &Path, target: PathBuf, bytes: &[u8]) -> Result<Snapshot> {
    let new_file = parse_pending(pending, bytes)?;
    let old_bytes = files::read_if_present(&target)?;
    let old_text = old_bytes.as_deref().map(String::from_utf8_lossy);
    let old_file = old_text.as_deref().map(SnapFile::parse);

    let mut old = match &old_file {
        Some(old_file) => content_of(old_file, &target)?,
        None => None,
    };
    if let Some(sides) = old_text.as_deref().and_then(sides_of_header_conflict) {
        old = Some(Content::Text(sides));
    }
    let mut new = content_of(&new_file, pending)?;
    let context = Context::of_file(root, old_file.as_ref().filter(|_| old != new), &new_file);
    if let Some(old_file) = &old_file
        && old == new
    {
        // Only the headers differ, so the headers are what the user needs to see.
        old = Some(Content::Text(old_file.lasting_header()));
        new = Some(Content::Text(new_file.lasting_header()));
    }
    let Some(new) = new else {
        let path = pending.to_owned();
        return Err(PendingError::MissingData { path }.into());
    };

    let data = match &new {
        Content::Binary { bytes, .. } => Some(bytes.as_slice()),
        Content::Text(_) => None,
    };
    Ok(Snapshot {
        id: Id::of_file(pending.to_owned(), bytes, data),
        label: paths::relative(&target, root),
        name: snapshot_name(&target).to_owned(),
        target,
        is_inline: false,
        assertion: assertion_of(&new_file, root),
        literal_line: None,
        expression: new_file.field("expression"),
        description: new_file
            .field("description")
            .or_else(|| new_file.field("input_file")),
        context,
        old,
        new,
        obstacle: None,
        moved_from: None,
        changed_lines: None,
        target_digest: old_bytes.map(Digest::of),
        committed: None,
    })
}

/// The snapshot in a pending file of another library than insta. Its target has no header.
fn expected_snapshot(
    root: &Path,
    pending: &Path,
    target: PathBuf,
    file: &ExpectedFile<'_>,
    bytes: &[u8],
) -> Result<Snapshot> {
    let old_bytes = files::read_if_present(&target)?;
    let content = |bytes: &[u8]| match str::from_utf8(bytes) {
        Ok(text) => Content::Text(text.to_owned()),
        Err(_) => Content::Binary {
            extension: target
                .extension()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            bytes: bytes.to_owned(),
        },
    };
    let new = content(file.value);
    let mut old = old_bytes.as_deref().map(content);
    // The libraries ignore the line endings of the old value, unless they write such endings too,
    // or those are all that differs.
    if let (Some(Content::Text(old)), Content::Text(new)) = (&mut old, &new)
        && !new.contains("\r\n")
        && !file.is_in(old_bytes.as_deref())
    {
        *old = old.replace("\r\n", "\n");
    }
    let is_outdated = file.would_undo_edit(old_bytes.as_deref());
    Ok(Snapshot {
        id: Id::of_file(pending.to_owned(), bytes, None),
        label: paths::relative(&target, root),
        name: paths::file_name(&target).to_owned(),
        target,
        is_inline: false,
        assertion: None,
        literal_line: None,
        expression: None,
        description: Some(file.test.to_owned()),
        context: Context::default(),
        old,
        new,
        obstacle: is_outdated.then(|| EDITED_SINCE_RUN.to_owned()),
        moved_from: None,
        changed_lines: None,
        target_digest: old_bytes.map(Digest::of),
        committed: None,
    })
}

/// The file and the line of the assertion that a header names.
fn assertion_of(file: &SnapFile<'_>, root: &Path) -> Option<(PathBuf, u32)> {
    let source = paths::normalize(&root.join(file.field("source")?));
    let line = file.field("assertion_line")?.parse().ok()?;
    Some((source, line))
}

/// The value of a snapshot file, or `None` for a binary snapshot whose data is missing.
pub(super) fn content_of(file: &SnapFile<'_>, path: &Path) -> Result<Option<Content>> {
    if let Some(extension) = file.binary_extension()
        && let Some(data) = data_path(file, path)
    {
        let bytes = files::read_if_present(&data)?;
        return Ok(bytes.map(|bytes| Content::Binary { extension, bytes }));
    }
    Ok(Some(Content::Text(file.body())))
}

/// Parses a `.new` file, which must be UTF-8 and have a header with no merge conflict in it.
pub(super) fn parse_pending<'a>(path: &Path, bytes: &'a [u8]) -> Result<SnapFile<'a>> {
    if let Ok(text) = str::from_utf8(bytes)
        && let Some(file) = SnapFile::with_header(text)
        && !has_conflict(file.header)
    {
        return Ok(file);
    }
    let path = path.to_owned();
    Err(PendingError::NoHeader { path }.into())
}

fn has_conflict(text: &str) -> bool {
    text.lines().any(|line| line.starts_with(CONFLICT_MARKER))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pending_file_needs_a_sound_header() {
        #[track_caller]
        fn check(bytes: &[u8], is_sound: bool) {
            let parsed = parse_pending(Path::new("a.snap.new"), bytes);
            assert_eq!(parsed.is_ok(), is_sound);
        }
        check(b"---\nsource: a.rs\n---\nvalue\n", true);
        check(b"---\nsource: a.rs\n---\n<<<<<<< ours\n", true);
        check(b"---\n<<<<<<< ours\n---\nvalue\n", false);
        check(b"---\nsource: a.rs\n---\n\xff\n", false);
        check(b"value\n", false);
    }
}
