//! Keeps each test's effects as a snapshot: a file with insta's kind of header, and a line for each
//! effect.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use super::observed::{Observed, Process};
use crate::build::Suite;
use crate::harness::{Event, Listing, Reporter, Test, TestId};
use crate::snapshot::{EFFECTS_SUFFIX, PendingFolder, SnapFile, pending_path_of, write_or_remove};
use crate::system::{Digest, InputError, Result, files, paths, text};
use crate::workspace::Workspace;

/// The field of the header that holds the version of the format.
const VERSION_KEY: &str = "effects_version";
const VERSION: &str = "1";

/// With the endings added, a longer name would not fit in some file systems.
const NAME_LIMIT: usize = 180;

#[derive(Debug, thiserror::Error)]
enum EffectsError {
    #[error("{} has format version {version}, and this release reads {VERSION}", path.display())]
    UnknownVersion { path: PathBuf, version: String },
}

impl InputError for EffectsError {
    fn help(&self) -> Option<String> {
        Some("update covsnap".to_owned())
    }
}

/// A reporter that passes events on, and keeps the effects of the tests that passed. The effects of
/// any other test may be cut short.
pub(super) struct EffectsRecorder<'a> {
    reporter: &'a mut dyn Reporter,
    pub(super) effects: HashMap<TestId, Vec<String>>,
}

impl<'a> EffectsRecorder<'a> {
    pub(super) fn new(reporter: &'a mut dyn Reporter) -> Self {
        Self {
            reporter,
            effects: HashMap::new(),
        }
    }
}

impl Reporter for EffectsRecorder<'_> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        if let Event::TestFinished(outcome) = event
            && let Some(effects) = &outcome.effects
            && !outcome.status.fails_run()
        {
            let test = TestId {
                binary: outcome.binary.clone(),
                name: outcome.name.clone(),
            };
            self.effects.insert(test, effects.clone());
        }
        self.reporter.report(event)
    }
}

/// The file in which the effects of a test are kept. It need not exist.
pub(super) struct EffectsFile<'a> {
    suite: &'a Suite,
    test: &'a Test,
    pub(super) path: PathBuf,
}

impl EffectsFile<'_> {
    /// Writes a pending file if `effects` are not the saved ones, and otherwise removes any.
    fn compare(&self, effects: &[String], folder: &PendingFolder) -> Result<()> {
        let saved = files::read_if_present(&self.path)?.unwrap_or_default();
        let saved = String::from_utf8_lossy(&saved);
        let old = SnapFile::parse(&saved);
        if let Some(version) = old.field(VERSION_KEY)
            && version != VERSION
        {
            let path = self.path.clone();
            return Err(EffectsError::UnknownVersion { path, version }.into());
        }

        let body = effects.join("\n");
        let differs = old.body() != body.trim_end();
        let pending = differs.then(|| format!("---\n{}---\n{body}\n", self.header()));
        write_or_remove(
            &folder.place(&pending_path_of(&self.path)),
            pending.as_deref().map(str::as_bytes),
        )
    }

    fn header(&self) -> String {
        let (source, line) = self.test.place.clone().unwrap_or_default();
        let source = paths::relative(&source, Path::new(""));

        let mut header = format!("{VERSION_KEY}: {VERSION}\n");
        header += &format!("source: {}\n", text::one_line(&source));
        if line > 0 {
            header += &format!("assertion_line: {line}\n");
        }
        header += &format!("binary: {}\n", text::one_line(&self.suite.id));
        header += &format!("test: {}\n", text::one_line(&self.test.name));
        header
    }
}

/// The effects file of each listed test.
pub(super) fn effects_files<'a>(
    workspace: &Workspace,
    listings: &'a [Listing<'_>],
) -> Vec<EffectsFile<'a>> {
    let mut files = Vec::new();
    for listing in listings {
        let suite = listing.suite;
        let mut packages = workspace.packages.iter();
        let Some(package) = packages.find(|package| package.name == suite.package) else {
            continue;
        };
        let folder = package.folder.join("tests").join("snapshots");
        for test in &listing.tests {
            let path = folder.join(file_name(&suite.id, &test.name));
            files.push(EffectsFile { suite, test, path });
        }
    }
    files
}

/// Leaves a pending file for each test whose effects are not those of its snapshot.
///
/// Each comparison is added to `observed`, as if the test had asserted on the snapshot itself.
pub(super) fn compare_effects(
    workspace: &Workspace,
    pending_folder: &PendingFolder,
    listings: &[Listing<'_>],
    effects: &HashMap<TestId, Vec<String>>,
    observed: &mut Observed,
) -> Result<()> {
    if effects.is_empty() {
        return Ok(());
    }
    for file in effects_files(workspace, listings) {
        let Some(lines) = effects.get(&TestId::new(file.suite, file.test)) else {
            continue;
        };
        file.compare(lines, pending_folder)?;
        observed.processes.push(Process {
            suite: Some(file.suite.id.clone()),
            test: Some(file.test.name.clone()),
            life: None,
            references: vec![file.path],
        });
    }
    Ok(())
}

/// The name of a test's effects file. No two tests get the same, even where case is ignored.
fn file_name(binary: &str, test: &str) -> String {
    let full_name = format!(
        "{}__{}",
        binary.replace("::", ".").replace('/', "."),
        test.replace("::", "__")
    );
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.@".contains(c);
    let name: String = full_name
        .chars()
        .map(|c| if is_plain(c) { c } else { '_' })
        .take(NAME_LIMIT)
        .collect();

    let could_clash = name != full_name || test.contains("__") || test.contains(char::is_uppercase);
    if could_clash {
        let digest = Digest::of(format!("{binary} {test}"));
        format!("{name}-{digest}{EFFECTS_SUFFIX}")
    } else {
        format!("{name}{EFFECTS_SUFFIX}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_test_has_a_readable_file_name() {
        assert_eq!(file_name("app", "a::b"), "app__a__b.effects");
        assert_eq!(file_name("app::bin/cli", "a"), "app.bin.cli__a.effects");
    }

    #[test]
    fn similar_tests_have_different_file_names() {
        #[track_caller]
        fn check(one: &str, other: &str) {
            assert!(!file_name("app", one).eq_ignore_ascii_case(&file_name("app", other)));
        }
        check("a::b", "a__b");
        check("a", "A");
        check("a b", "a_b");
        check(&"a".repeat(NAME_LIMIT), &"a".repeat(NAME_LIMIT + 1));
    }
}
