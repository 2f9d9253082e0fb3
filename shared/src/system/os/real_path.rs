//! Resolving links and `..` in a path that need not exist.

use std::path::{Component, Path, PathBuf};

use crate::system::paths;

/// How many links are followed in one path. The kernel gives up at the same count.
const MAX_LINKS: u32 = 40;

/// Returns where an absolute path leads, whether or not its end exists.
///
/// If `process` is given, `/proc/self` means that process and not ours.
pub(crate) fn real_path(path: &Path, process: Option<u32>) -> PathBuf {
    let mut links_left = MAX_LINKS;
    let mut resolved = PathBuf::new();
    let mut unresolved = path.to_owned();
    loop {
        let mut parts = unresolved.components();
        let Some(part) = parts.next() else {
            return resolved;
        };
        let mut rest = parts.as_path().to_owned();
        match (part, process) {
            (Component::CurDir, _) => {}
            (Component::Prefix(_) | Component::RootDir, _) => resolved.push(paths::plain(part)),
            (Component::ParentDir, _) => {
                resolved.pop();
            }
            (Component::Normal(name), Some(process))
                if resolved == Path::new("/proc") && (name == "self" || name == "thread-self") =>
            {
                resolved.push(process.to_string());
            }
            _ => {
                resolved.push(part);
                if links_left > 0
                    && let Ok(target) = resolved.read_link()
                {
                    links_left -= 1;
                    resolved.pop();
                    rest = target.join(rest);
                }
            }
        }
        unresolved = rest;
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    /// Both paths are relative to a folder that holds `a/b` and three links.
    #[track_caller]
    fn check(path: &str, expected: &str) {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(top.join("a/b")).unwrap();
        symlink("a/b", top.join("down")).unwrap();
        symlink("../missing", top.join("a/dangling")).unwrap();
        symlink("loop", top.join("loop")).unwrap();
        assert_eq!(real_path(&top.join(path), None), top.join(expected));
    }

    #[test]
    fn dots_are_resolved() {
        check("./a/b/../../y", "y");
    }

    #[test]
    fn a_link_is_followed_before_the_dots_after_it() {
        check("down/../x", "a/x");
    }

    #[test]
    fn a_link_to_a_missing_file_is_followed() {
        check("a/dangling", "missing");
    }

    #[test]
    fn a_loop_of_links_ends() {
        check("loop", "loop");
    }

    #[test]
    fn proc_self_means_the_given_process() {
        assert_eq!(
            real_path(Path::new("/proc/self/x"), Some(u32::MAX)),
            Path::new("/proc/4294967295/x")
        );
    }
}
