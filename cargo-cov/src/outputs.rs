//! The plan of which outputs a report writes, and where.

use std::path::{Path, PathBuf};

use anyhow::Result;
use covsnap::coverage::Report;
use covsnap::emit::Format;

/// What an output holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    /// The report, in one of the text formats.
    Format(Format),
    /// The whole run, for `cargo cov report` to merge later.
    SavedRun,
}

/// One output that is a single file or a stream.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Output {
    pub(crate) content: Content,
    /// An output with no path goes to stdout.
    pub(crate) path: Option<PathBuf>,
}

/// Everything that a report writes.
#[derive(Debug)]
pub(crate) struct Outputs {
    pub(crate) files: Vec<Output>,
    /// The folder for the HTML report, if one is wanted.
    pub(crate) html: Option<PathBuf>,
    /// The folder that gets one file of annotated source for each source file.
    pub(crate) text_folder: Option<PathBuf>,
    /// The table is also written here when no format took `--output-path`.
    pub(crate) table_path: Option<PathBuf>,
}

impl Outputs {
    /// Returns every path that is written. Each is absolute, and its folder is resolved so that
    /// no `..` is left.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.files
            .iter()
            .filter_map(|output| output.path.as_ref())
            .chain(&self.html)
            .chain(&self.text_folder)
            .chain(&self.table_path)
            .filter_map(|path| std::path::absolute(path).ok())
            .map(|path| with_canonical_folder(&path).unwrap_or(path))
            .collect()
    }

    pub(crate) fn has(&self, format: Format) -> bool {
        let mut files = self.files.iter();
        files.any(|output| output.content == Content::Format(format))
    }

    /// Returns the content that goes to stdout. A plan has at most one such output.
    pub(crate) fn on_stdout(&self) -> Option<Content> {
        let output = self.files.iter().find(|output| output.path.is_none())?;
        Some(output.content)
    }
}

/// Resolves only the folder of a path, because the file itself may not exist yet.
fn with_canonical_folder(path: &Path) -> Option<PathBuf> {
    // Windows does not resolve links in the current folder, and its canonical paths match no others.
    if cfg!(windows) {
        return None;
    }
    let folder = path.parent()?.canonicalize().ok()?;
    Some(folder.join(path.file_name()?))
}

/// Returns the report as text in the given format.
pub(crate) fn render(format: Format, report: &Report<'_>) -> Result<String> {
    let mut bytes = Vec::new();
    format.write(report, &mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}
