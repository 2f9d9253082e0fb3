//! The file that holds the mismatches of a run. Any change to these types needs a new version.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::super::data_file::data_path_in;
use super::super::kind::is_expected_file;
use super::super::model::{Content, Pending, Snapshot};
use super::super::pending::content_of;
use super::super::records::Records;
use super::super::snap_file::SnapFile;
use crate::system::{Digest, Result, Stored, files, paths};

/// Every mismatch of one run.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct SavedMismatches {
    pub(super) targets: Vec<SavedTarget>,
    /// The mismatches that have no value here, each as its place and the reason.
    pub(crate) left_out: Vec<String>,
}

impl Stored for SavedMismatches {
    const KIND: &str = "file of mismatches";
    const VERSION: u32 = 1;
}

/// The mismatches of one snapshot file or one source file.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedTarget {
    /// Its path from the workspace's root, with forward slashes.
    pub(super) path: String,
    /// What the run compared with: the [`value_digest`] of a snapshot file, or the digest of a
    /// source with LF for CRLF. A pending file of another library says so itself.
    pub(super) compared_with: Option<Digest>,
    /// The pending file, as insta writes it.
    #[serde(with = "serde_bytes")]
    pub(super) pending: Vec<u8>,
    /// The data of a binary snapshot.
    #[serde(with = "serde_bytes")]
    pub(super) data: Option<Vec<u8>>,
}

impl SavedMismatches {
    /// Reads the pending files of a run's mismatches, before any is accepted or removed.
    pub(crate) fn read(root: &Path, pending: &Pending) -> Result<Self> {
        let mut by_file: BTreeMap<&Path, Vec<&Snapshot>> = BTreeMap::new();
        for snapshot in &pending.snapshots {
            let group = by_file.entry(&snapshot.id.pending).or_default();
            group.push(snapshot);
        }

        let mut saved = Self::default();
        for error in &pending.unreadable {
            saved.left_out.push(error.to_string());
        }
        for (pending_path, snapshots) in by_file {
            let target = paths::normalize(&snapshots[0].target);
            let path = paths::relative(&target, root);
            if !target.starts_with(root) {
                let reason = format!("{path}: it is outside the workspace");
                saved.left_out.push(reason);
                continue;
            }
            let bytes = files::read(pending_path)?;
            saved.targets.push(if snapshots[0].is_inline {
                SavedTarget {
                    path,
                    compared_with: source_digest(&target),
                    pending: records_of(&snapshots, &bytes),
                    data: None,
                }
            } else if is_expected_file(paths::file_name(pending_path)) {
                SavedTarget {
                    path,
                    compared_with: None,
                    pending: bytes,
                    data: None,
                }
            } else {
                let data_path = data_path_in(&bytes, pending_path);
                SavedTarget {
                    path,
                    compared_with: value_digest(&target)?,
                    data: data_path.as_deref().map(files::read).transpose()?,
                    pending: bytes,
                }
            });
        }
        Ok(saved)
    }
}

/// Keeps the records on the lines of these snapshots, and drops those of earlier runs.
fn records_of(snapshots: &[&Snapshot], pending: &[u8]) -> Vec<u8> {
    let assertions = snapshots.iter().filter_map(|it| it.assertion.as_ref());
    let lines: HashSet<_> = assertions.map(|(_, line)| *line).collect();
    let mut file = Records::parse(pending);
    file.records.retain(|record| lines.contains(&record.line));
    file.broken.clear();
    file.to_bytes().unwrap_or_default()
}

/// The digest of a source file, which is the same on every system.
pub(super) fn source_digest(path: &Path) -> Option<Digest> {
    files::read_source(path).ok().map(Digest::of)
}

/// The digest of a snapshot file's value, whatever its header and its line endings.
pub(super) fn value_digest(path: &Path) -> Result<Option<Digest>> {
    let Some(bytes) = files::read_if_present(path)? else {
        return Ok(None);
    };
    let text = String::from_utf8_lossy(&bytes);
    let content = content_of(&SnapFile::parse(&text), path)?;
    Ok(content.map(|content| match content {
        Content::Text(text) => Digest::of(text),
        Content::Binary { bytes, .. } => Digest::of(bytes),
    }))
}
