//! What awaits a decision.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Snapshots;
use super::find::{EFFECTS_SUFFIX, target_of};
use super::inline::{Entry, InlineFile};
use super::literal::normalize;
use super::snap_file::SnapFile;
use crate::system::paths::{self, file_name, with_suffix};
use crate::system::{Digest, Error, Result, files, text};

/// Names a pending snapshot for as long as its new value stays the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Id {
    pub(super) pending: PathBuf,
    pub(super) key: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Text(String),
    Binary { extension: String, bytes: Vec<u8> },
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Snapshot {
    pub id: Id,
    /// The file that accepting changes.
    pub target: PathBuf,
    /// The target as the user would type it, with the line for an inline snapshot.
    pub label: String,
    pub name: String,
    pub is_inline: bool,
    /// The file and the line of the assertion.
    pub assertion: Option<(PathBuf, u32)>,
    /// For an inline snapshot, the line of its literal, which is how cargo-insta names it.
    pub literal_line: Option<u32>,
    pub expression: Option<String>,
    pub description: Option<String>,
    /// `None` for a snapshot that is new.
    pub old: Option<Content>,
    pub new: Content,
    /// Why it cannot be accepted.
    pub obstacle: Option<String>,
    /// The changed lines that its test ran, where the run looked for them.
    pub(super) changed_lines: Option<Vec<String>>,
    /// What the target held when this was read, so that a later edit is not overwritten unseen.
    pub(super) target_digest: Option<Digest>,
}

#[derive(Default)]
#[non_exhaustive]
pub struct Pending {
    pub snapshots: Vec<Snapshot>,
    /// Pending files that could not be read, wholly or in part.
    pub unreadable: Vec<Error>,
}

impl Content {
    /// In bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Binary { bytes, .. } => bytes.len(),
        }
    }
}

impl Snapshots<'_> {
    /// Writes nothing. It is of the whole workspace, or only of the selected packages.
    pub fn pending(&self, only_selected: bool) -> Pending {
        let mut files = Vec::from_iter(self.pending_files());
        files.retain(|path| {
            !only_selected
                || self
                    .package_of(path)
                    .is_some_and(|package| package.selected)
        });
        self.read_pending(&files)
    }

    /// Reads again the files that these snapshots came from.
    pub fn reread<'s>(&self, snapshots: impl IntoIterator<Item = &'s Snapshot>) -> Pending {
        let files: std::collections::BTreeSet<_> = snapshots
            .into_iter()
            .map(|snapshot| snapshot.id.pending.clone())
            .collect();
        self.read_pending(&Vec::from_iter(files))
    }

    pub(super) fn read_pending(&self, files: &[PathBuf]) -> Pending {
        let read = files.par_iter().map(|path| match target_of(path) {
            (_, true) => InlineFile::read(path).map(|file| {
                (
                    file.entries()
                        .iter()
                        .map(|entry| self.inline_snapshot(path, &file, entry))
                        .collect(),
                    file.complaint(path),
                )
            }),
            (target, false) => self
                .file_snapshot(path, target)
                .map(|snapshot| (Vec::from_iter(snapshot), None)),
        });
        let mut pending = Pending::default();
        for result in read.collect::<Vec<_>>() {
            let (snapshots, complaint) = result.unwrap_or_else(|error| (Vec::new(), Some(error)));
            pending.snapshots.extend(snapshots);
            pending.unreadable.extend(complaint);
        }
        self.recall_causes(&mut pending.snapshots);
        pending
    }

    fn inline_snapshot(&self, pending: &Path, file: &InlineFile, entry: &Entry<'_>) -> Snapshot {
        let record = entry.record;
        Snapshot {
            id: Id {
                pending: pending.to_owned(),
                key: record.id(),
            },
            label: format!("{}:{}", self.shown(&file.source_path), entry.line),
            name: record
                .module()
                .into_iter()
                .chain(record.name())
                .collect::<Vec<_>>()
                .join("__"),
            is_inline: true,
            literal_line: Some(entry.literal_line),
            assertion: Some((file.source_path.clone(), entry.line)),
            expression: record.metadata("expression").map(str::to_owned),
            description: record.metadata("description").map(str::to_owned),
            old: Some(record.old_value())
                .filter(|old| !old.is_empty())
                .map(|old| Content::Text(old.to_owned())),
            new: Content::Text(normalize(record.new_value().unwrap_or_default())),
            obstacle: entry.obstacle.clone(),
            target: file.source_path.clone(),
            changed_lines: None,
            target_digest: None,
        }
    }

    /// `None` if it has gone meanwhile.
    fn file_snapshot(&self, pending: &Path, target: PathBuf) -> Result<Option<Snapshot>> {
        let Some(bytes) = files::read_if_present(pending)? else {
            return Ok(None);
        };
        let new = parse_pending(pending, &bytes)?;
        let old_bytes = files::read_if_present(&target)?;
        let old_text = old_bytes.as_deref().map(String::from_utf8_lossy);
        let old_file = old_text.as_deref().map(SnapFile::parse);
        let (mut old, mut content) = (
            old_file
                .as_ref()
                .map(|old| content_of(old, &target))
                .transpose()?
                .flatten(),
            content_of(&new, pending)?,
        );
        if let Some(old_file) = old_file.filter(|_| old == content) {
            // Only the headers differ, so those are what there is to see.
            (old, content) = (
                Some(Content::Text(old_file.lasting_header())),
                Some(Content::Text(new.lasting_header())),
            );
        }
        let content = content.ok_or_else(|| {
            Error::input(format!("the data file of {} is missing", pending.display()))
        })?;
        let line = new
            .field("assertion_line")
            .and_then(|line| line.parse().ok());
        let name = file_name(&target);
        Ok(Some(Snapshot {
            id: Id {
                pending: pending.to_owned(),
                key: key_of(&bytes, &content),
            },
            label: self.shown(&target),
            name: name
                .strip_suffix(".snap")
                .or_else(|| name.strip_suffix(EFFECTS_SUFFIX))
                .unwrap_or(name)
                .to_owned(),
            is_inline: false,
            literal_line: None,
            assertion: new
                .field("source")
                .map(|source| paths::normalize(&self.workspace.root.join(source)))
                .zip(line),
            expression: new.field("expression"),
            description: new.field("description").or_else(|| new.field("input_file")),
            old,
            new: content,
            obstacle: None,
            changed_lines: None,
            target_digest: old_bytes.map(Digest::of),
            target,
        }))
    }
}

fn key_of(pending: &[u8], content: &Content) -> u64 {
    match content {
        Content::Binary { bytes, .. } => Digest::of(pending).short() ^ Digest::of(bytes).short(),
        Content::Text(_) => Digest::of(pending).short(),
    }
}

pub(super) fn parse_pending<'a>(path: &Path, bytes: &'a [u8]) -> Result<SnapFile<'a>> {
    let is_sound =
        |file: &SnapFile<'_>| !file.header.lines().any(|line| line.starts_with("<<<<<<<"));
    str::from_utf8(bytes)
        .ok()
        .and_then(SnapFile::with_header)
        .filter(is_sound)
        .ok_or_else(|| {
            let message = format!(
                "{} is not a pending snapshot: it has no header that can be read",
                text::one_line(&path.to_string_lossy())
            );
            Error::with_help(message, "delete it and run the tests again")
        })
}

/// Where the data of a binary snapshot is, given the path of its header.
pub(super) fn data_path(file: &SnapFile<'_>, path: &Path) -> Option<PathBuf> {
    file.binary_extension()
        .map(|extension| with_suffix(path, &format!(".{extension}")))
}

/// `None` for a binary snapshot whose data is missing.
fn content_of(file: &SnapFile<'_>, path: &Path) -> Result<Option<Content>> {
    let Some((extension, data)) = file.binary_extension().zip(data_path(file, path)) else {
        return Ok(Some(Content::Text(file.body())));
    };
    Ok(files::read_if_present(&data)?.map(|bytes| Content::Binary { extension, bytes }))
}
