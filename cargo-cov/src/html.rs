//! Writes the HTML report into its folder.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use covsnap::coverage::{Index, Report, Run};
use covsnap::{Workspace, emit, write_file};

/// The name of a source file's page ends in a dash and this many hexadecimal digits.
const PAGE_DIGEST_LENGTH: usize = 16;

/// Writes the pages, removes those left from earlier reports, and returns the front page's path.
pub(crate) fn write_site(
    folder: &Path,
    report: &Report<'_>,
    run: &Run,
    workspace: &Workspace,
) -> Result<PathBuf> {
    // The pages name the tests that ran each line, if those were recorded for this very run.
    let index = match Index::load(workspace) {
        Ok(Some(index)) if index.is_of(run) => Some(index),
        _ => None,
    };
    let mut written = HashSet::new();
    for (name, text) in emit::html(report, index.as_ref()) {
        let path = folder.join(name);
        write_file(&path, text.as_bytes())?;
        written.insert(path);
    }
    remove_old_pages(&folder.join("files"), &written)?;
    Ok(folder.join("index.html"))
}

fn remove_old_pages(folder: &Path, current: &HashSet<PathBuf>) -> Result<()> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Ok(());
    };
    for entry in entries.flatten() {
        let path = entry.path();
        if !current.contains(&path) && is_generated_page(&path) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}

/// Tells our pages from the user's own files in the same folder.
fn is_generated_page(path: &Path) -> bool {
    let Some(stem) = path.to_str().and_then(|name| name.strip_suffix(".html")) else {
        return false;
    };
    let Some((_, digest)) = stem.rsplit_once('-') else {
        return false;
    };
    digest.len() == PAGE_DIGEST_LENGTH && digest.bytes().all(|digit| digit.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(path: &str, expected: bool) {
        assert_eq!(is_generated_page(Path::new(path)), expected);
    }

    #[test]
    fn only_a_page_that_ends_in_a_digest_is_ours() {
        check("files/lib.rs-0123456789abcdef.html", true);
        check("files/notes.html", false);
        check("files/notes-2024.html", false);
        check("files/lib.rs-0123456789abcdeg.html", false);
        check("files/lib.rs-0123456789abcdef.txt", false);
    }
}
