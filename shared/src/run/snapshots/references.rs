//! Reads insta's list of the snapshot files that a process referred to.

use std::path::{Path, PathBuf};

use crate::system::{files, limits, paths};

const ENDING: &str = ".snap";

pub(super) fn read_references(file: &Path) -> Vec<PathBuf> {
    let text = files::read_text(file, limits::SIZE_LIMIT).unwrap_or_default();
    text.lines()
        .flat_map(paths_on)
        .map(on_this_system)
        .collect()
}

/// Threads write a path and its line feed apart, so two paths can share a line.
fn paths_on(line: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    for (position, _) in line.match_indices(ENDING) {
        let end = position + ENDING.len();
        if starts_at_a_root(&line[end..]) {
            found.push(&line[start..end]);
            start = end;
        }
    }
    if start < line.len() {
        found.push(&line[start..]);
    }
    found
}

fn starts_at_a_root(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [b'/', ..] | [b'\\', b'\\', ..] | [_, b':', b'\\' | b'/', ..]
    )
}

/// A test that runs under Wine joins our root to its own paths, which have backslashes.
fn on_this_system(text: &str) -> PathBuf {
    if text.contains('\\') && !cfg!(windows) && !Path::new(text).exists() {
        return paths::normalize(Path::new(&text.replace('\\', "/")));
    }
    paths::normalize(Path::new(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_references_may_share_a_line() {
        for pair in [
            ["/a.snap", "/b.snap"],
            [r"C:\a.snap", r"C:\b.snap"],
            [r"\\host\share\a.snap", r"\\?\C:\my.snaps\b.snap"],
        ] {
            assert_eq!(paths_on(&pair.concat()), pair);
        }
        assert!(paths_on("").is_empty());
    }

    #[test]
    fn a_reference_from_a_windows_program_names_our_file() {
        let found = on_this_system(r"/app\src\snapshots\a.snap");
        assert_eq!(found, Path::new("/app/src/snapshots/a.snap"));
    }
}
