//! Catches what snapbox and trycmd overwrite, so that the user's files are never written.
//!
//! These libraries can only fail or write in place, and snapbox's paths are compiled into the test.
//! So the test is handed a copy at the moment when it opens such a file. Both read a file before they
//! overwrite it, which tells their writes from the test's own.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::kind::is_written_for_review;
use super::new_values::NewValues;
use crate::system::files::{self, FileStamp};
use crate::system::os::{Diversion, Diverter, FileUse, real_path};
use crate::system::{Result, paths};

/// What a [`Shadow`] must know of its test.
pub(crate) struct ShadowSetup {
    /// The empty folder for the copies.
    pub(crate) folder: PathBuf,
    pub(crate) test_binary: PathBuf,
    /// The folders that hold nothing of the user's, by their real paths.
    pub(crate) free_folders: Vec<PathBuf>,
    /// A file that is newer than this may be the work of the test's first run.
    pub(crate) run_began: SystemTime,
}

/// The copies that stand in for the user's files while one test runs. All paths are real ones.
pub(crate) struct Shadow {
    setup: ShadowSetup,
    /// The files that the test has tried to read, whether or not they exist.
    read: HashSet<PathBuf>,
    /// The files that the test has written for itself.
    own: HashSet<PathBuf>,
    copies: BTreeMap<PathBuf, StandIn>,
}

/// The copy of one file.
struct StandIn {
    path: PathBuf,
    /// Whether a library wrote it. Any other copy only keeps a file from harm.
    is_snapshot: bool,
}

impl Shadow {
    pub(crate) fn new(setup: ShadowSetup) -> Self {
        Self {
            setup,
            read: HashSet::new(),
            own: HashSet::new(),
            copies: BTreeMap::new(),
        }
    }

    /// Adds folders that hold nothing of the user's.
    pub(crate) fn set_free<'a>(&mut self, folders: impl Iterator<Item = &'a PathBuf>) {
        let real = folders.map(|folder| real_path(folder, None));
        self.setup.free_folders.extend(real);
    }

    /// Reads what the libraries have written. `is_compiled` tells the sources from other files.
    pub(crate) fn new_values(
        &self,
        root: &Path,
        test: &str,
        is_compiled: impl Fn(&Path) -> bool,
    ) -> Result<NewValues> {
        let real_root = real_path(root, None);
        let mut values = NewValues::default();
        for (original, copy) in self.copies.iter().filter(|(_, it)| it.is_snapshot) {
            let before = files::read_if_present(original)?;
            let after = files::read(&copy.path)?;
            if before.as_ref() == Some(&after) {
                continue;
            }
            match original.strip_prefix(&real_root) {
                Ok(path) if is_compiled(original) => {
                    values.add_source_of_snapbox(path, before.as_deref(), after, test);
                }
                Ok(path) => values.add_file(path, before.as_deref(), after),
                Err(_) => values.outside.push(original.clone()),
            }
        }
        Ok(values)
    }

    fn is_free(&self, path: &Path) -> bool {
        let mut folders = self.setup.free_folders.iter();
        folders.any(|folder| path.starts_with(folder))
            || is_written_for_review(paths::file_name(path))
            || self.own.contains(path)
    }

    /// Whether a process is the test, and not a program that it started. A runner may come first.
    fn is_test(&self, command: &[PathBuf]) -> bool {
        let name = self.setup.test_binary.file_name();
        command.iter().any(|word| word.file_name() == name)
    }

    /// Whether a library has compared something with this file.
    fn was_compared(&self, path: &Path) -> bool {
        // trycmd makes a file for output that is not text, without looking for one.
        let is_stream = path
            .extension()
            .is_some_and(|it| it == "stdout" || it == "stderr");
        self.read.contains(path) || is_stream && self.read.contains(&path.with_extension("toml"))
    }

    fn is_older_than_run(&self, path: &Path) -> bool {
        FileStamp::of(path).is_some_and(|stamp| stamp.modified < self.setup.run_began)
    }

    /// Whether a missing folder is only being made to hold a new snapshot.
    fn is_folder_for_snapshot(&self, folder: &Path) -> bool {
        let is_inside = |file: &PathBuf| file != folder && file.starts_with(folder);
        !folder.exists() && self.read.iter().any(is_inside)
    }

    fn replace(&mut self, path: &Path, by_test: bool) -> Diversion {
        let is_snapshot = by_test && self.was_compared(path);
        let is_users = path.is_file() && self.is_older_than_run(path);
        if !is_snapshot && !is_users {
            self.own.insert(path.to_owned());
            return Diversion::None;
        }
        let copy = self.setup.folder.join(self.copies.len().to_string());
        let stand_in = StandIn {
            path: copy.clone(),
            is_snapshot,
        };
        self.copies.insert(path.to_owned(), stand_in);
        Diversion::To(copy)
    }
}

impl Diverter for Shadow {
    fn divert(&mut self, file_use: FileUse, path: &Path, command: &[PathBuf]) -> Diversion {
        if self.is_free(path) {
            return Diversion::None;
        }
        let by_test = self.is_test(command);
        match (file_use, self.copies.get(path)) {
            (FileUse::Read | FileUse::Replace | FileUse::Write, Some(copy)) => {
                Diversion::To(copy.path.clone())
            }
            (FileUse::Replace, None) => self.replace(path, by_test),
            (FileUse::Read, None) if by_test => {
                self.read.insert(path.to_owned());
                Diversion::None
            }
            (FileUse::CreateFolder, _) if by_test && self.is_folder_for_snapshot(path) => {
                Diversion::Skip
            }
            // snapbox deletes an expected file where the test has made something of another kind.
            (FileUse::Remove, _) if by_test && self.is_older_than_run(path) => Diversion::Refuse,
            _ => Diversion::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// A workspace in which `old.txt` is from before the run.
    struct Scene {
        _folder: tempfile::TempDir,
        root: PathBuf,
        shadow: Shadow,
    }

    impl Scene {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            let root = real_path(folder.path(), None);
            std::fs::write(root.join("old.txt"), "old").unwrap();
            let shadow = Shadow::new(ShadowSetup {
                folder: root.join("target/copies"),
                test_binary: "deps/cli-1f".into(),
                free_folders: vec![root.join("target")],
                run_began: SystemTime::now() + Duration::from_secs(60),
            });
            Self {
                _folder: folder,
                root,
                shadow,
            }
        }

        fn call(&mut self, program: &str, file_use: FileUse, path: &str) -> Diversion {
            let path = self.root.join(path);
            let diversion = self.shadow.divert(file_use, &path, &[program.into()]);
            if let (FileUse::Replace, Diversion::To(copy)) = (file_use, &diversion) {
                files::write_file(copy, b"new").unwrap();
            }
            diversion
        }

        fn test(&mut self, file_use: FileUse, path: &str) -> Diversion {
            self.call("/t/deps/cli-1f", file_use, path)
        }

        fn offered(&self) -> Vec<String> {
            let values = self.shadow.new_values(&self.root, "t", |_| false).unwrap();
            let files = values.files.iter();
            files.map(|file| paths::with_slashes(&file.path)).collect()
        }
    }

    #[test]
    fn a_file_that_is_read_and_then_replaced_is_a_snapshot() {
        let mut scene = Scene::new();
        for path in ["missing.txt", "old.txt"] {
            scene.test(FileUse::Read, path);
            let written = scene.test(FileUse::Replace, path);
            assert_eq!(scene.test(FileUse::Read, path), written);
        }
        assert_eq!(scene.offered(), ["missing.txt", "old.txt"]);
    }

    #[test]
    fn a_new_stream_of_a_case_is_a_snapshot() {
        let mut scene = Scene::new();
        scene.test(FileUse::Read, "case.toml");
        scene.test(FileUse::Replace, "case.stdout");
        assert_eq!(scene.offered(), ["case.stdout"]);
    }

    #[test]
    fn a_tests_own_file_is_written_in_place() {
        let mut scene = Scene::new();
        for path in ["out.txt", "target/a.txt", "a.snap.new"] {
            for file_use in [FileUse::Replace, FileUse::Read, FileUse::Replace] {
                assert_eq!(scene.test(file_use, path), Diversion::None);
            }
        }
    }

    #[test]
    fn another_program_cannot_replace_an_old_file_and_gives_no_value() {
        let mut scene = Scene::new();
        scene.call("tool", FileUse::Read, "old.txt");
        let diversion = scene.call("tool", FileUse::Replace, "old.txt");
        assert_ne!(diversion, Diversion::None);
        assert!(scene.offered().is_empty());
    }

    #[test]
    fn the_test_cannot_remove_an_old_file() {
        assert_eq!(
            Scene::new().test(FileUse::Remove, "old.txt"),
            Diversion::Refuse
        );
    }

    #[test]
    fn only_the_folder_of_a_new_snapshot_is_not_made() {
        let mut scene = Scene::new();
        scene.test(FileUse::Read, "snapshots/a.txt");
        assert_eq!(
            scene.test(FileUse::CreateFolder, "snapshots"),
            Diversion::Skip
        );
        assert_eq!(scene.test(FileUse::CreateFolder, "work"), Diversion::None);
    }
}
