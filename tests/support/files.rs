//! Finds fixtures and reads whole folders.

use std::collections::BTreeMap;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use walkdir::WalkDir;

/// The contents of files, by their paths relative to some folder.
pub(crate) type Files = BTreeMap<String, Vec<u8>>;

/// Returns the path of a file or folder in `fixtures/`.
pub(crate) fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../fixtures")
        .join(path)
}

/// Reads every file below `top`, except those in `target` and `.git`.
pub(super) fn files_below(top: &Path) -> Files {
    let entries = WalkDir::new(top)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target" && entry.file_name() != ".git");
    let mut files = Files::new();
    for entry in entries {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            let relative = entry.path().strip_prefix(top).unwrap().to_str().unwrap();
            files.insert(
                relative.replace(MAIN_SEPARATOR, "/"),
                fs::read(entry.path()).unwrap(),
            );
        }
    }
    files
}

/// Adds a byte order mark and CRLF line endings, as editors on Windows do.
pub(crate) fn as_windows_saves(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}
