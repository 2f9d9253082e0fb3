//! Work on paths that asks nothing of the file system.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf, Prefix};

/// Resolves `.` and `..` without following links.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => {
                resolved.pop();
            }
            Component::ParentDir if resolved.has_root() => {}
            _ => resolved.push(plain(part)),
        }
    }
    resolved
}

/// A part of a path, with a Windows drive or share in one spelling: no `\\?\`, and a capital letter.
pub(crate) fn plain(part: Component<'_>) -> Cow<'_, OsStr> {
    let Component::Prefix(prefix) = part else {
        return part.as_os_str().into();
    };
    let spelled = match prefix.kind() {
        Prefix::Disk(letter) | Prefix::VerbatimDisk(letter) => {
            format!("{}:", char::from(letter).to_ascii_uppercase())
        }
        Prefix::VerbatimUNC(server, share) => {
            format!(r"\\{}\{}", server.display(), share.display())
        }
        _ => return part.as_os_str().into(),
    };
    OsString::from(spelled).into()
}

/// A path as reports spell it on every system.
pub(crate) fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// The part of a path below `root`, with forward slashes. A path outside `root` stays whole.
pub(crate) fn relative(path: &Path, root: &Path) -> String {
    with_slashes(path.strip_prefix(root).unwrap_or(path))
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
    #[cfg(windows)]
    fn a_drive_or_a_share_has_one_spelling() {
        let spelled = |path| with_slashes(&normalize(Path::new(path)));
        assert_eq!(spelled(r"c:\a/b"), "C:/a/b");
        assert_eq!(spelled(r"\\?\C:\a\b"), "C:/a/b");
        assert_eq!(spelled(r"\\?\UNC\host\share\a"), "//host/share/a");
    }

    #[test]
    fn a_path_outside_the_root_stays_whole() {
        assert_eq!(relative(Path::new("/a/b/c"), Path::new("/a")), "b/c");
        assert_eq!(relative(Path::new("/ab/c"), Path::new("/a")), "/ab/c");
    }
}
