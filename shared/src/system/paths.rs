//! Work on paths that asks nothing of the file system.

use std::ffi::OsString;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// Resolves `.` and `..` without following links.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => {
                plain.pop();
            }
            Component::ParentDir if plain.has_root() => {}
            _ => plain.push(part),
        }
    }
    plain
}

/// The part of a path below `root`, with forward slashes. A path outside `root` stays whole.
pub(crate) fn relative(path: &Path, root: &Path) -> String {
    let below = path.strip_prefix(root).unwrap_or(path);
    below.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The last part of a path. It is empty if there is none, or if it is not UTF-8.
pub(crate) fn file_name(path: &Path) -> &str {
    path.file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
}

/// Appends to a path's last part, as from `a.snap` to `a.snap.new`.
pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(path);
    name.push(suffix);
    name.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(path: &str, expected: &str) {
        assert_eq!(normalize(Path::new(path)), Path::new(expected));
    }

    #[test]
    fn dots_are_resolved() {
        check("/a/./b/../c", "/a/c");
    }

    #[test]
    fn only_a_relative_path_can_lead_above_its_start() {
        check("a/../../b", "../b");
        check("/../b", "/b");
    }

    #[test]
    fn a_path_outside_the_root_stays_whole() {
        assert_eq!(relative(Path::new("/a/b/c"), Path::new("/a")), "b/c");
        assert_eq!(relative(Path::new("/ab/c"), Path::new("/a")), "/ab/c");
    }
}
