//! Each test's effects as a snapshot: a file with insta's kind of header, and a line for each effect.

use std::collections::HashMap;
use std::path::PathBuf;

use super::TestRun;
use super::insta_check::{Process, Seen};
use crate::build::Suite;
use crate::harness::{Event, Listing, Reporter, Test, TestId};
use crate::snapshot::find::EFFECTS_SUFFIX;
use crate::snapshot::journal::put;
use crate::snapshot::snap_file::SnapFile;
use crate::system::{Digest, Error, Result, files, paths, text};

const VERSION_KEY: &str = "effects_version";
const VERSION: &str = "1";
/// With the endings, a longer name would not fit in some file systems.
const NAME_LIMIT: usize = 180;

/// Passes events on, and keeps the effects of the tests that passed. Those of any other may be cut short.
pub(super) struct Recorder<'a> {
    pub(super) reporter: &'a mut dyn Reporter,
    pub(super) effects: HashMap<TestId, Vec<String>>,
}

impl Reporter for Recorder<'_> {
    fn report(&mut self, event: &Event<'_>) -> std::io::Result<()> {
        if let Event::TestFinished(outcome) = event
            && let Some(effects) = outcome
                .effects
                .as_ref()
                .filter(|_| !outcome.status.fails_run())
        {
            self.effects.insert(
                TestId {
                    binary: outcome.binary.clone(),
                    name: outcome.name.clone(),
                },
                effects.clone(),
            );
        }
        self.reporter.report(event)
    }
}

impl TestRun<'_> {
    /// Each test, with the file that its effects are kept in.
    pub(super) fn effect_files<'l>(
        &self,
        listings: &'l [Listing<'_>],
    ) -> impl Iterator<Item = (&'l Suite, &'l Test, PathBuf)> {
        let tests = listings
            .iter()
            .flat_map(|listing| listing.tests.iter().map(|test| (listing.suite, test)));
        tests.filter_map(|(suite, test)| {
            let package = self
                .snapshots
                .workspace
                .packages
                .iter()
                .find(|package| package.name == suite.package)?;
            Some((
                suite,
                test,
                package
                    .folder
                    .join("tests")
                    .join("snapshots")
                    .join(file_name(&suite.id, &test.name)),
            ))
        })
    }

    /// Leaves a pending file for each test whose effects are not those of its snapshot.
    pub(super) fn compare_effects(
        &self,
        listings: &[Listing<'_>],
        effects: &HashMap<TestId, Vec<String>>,
        seen: &mut Seen,
    ) -> Result<()> {
        for (suite, test, path) in self
            .effect_files(listings)
            .take_while(|_| !effects.is_empty())
        {
            let Some(lines) = effects.get(&TestId::new(suite, test)) else {
                continue;
            };
            let (saved, body) = (
                files::read_if_present(&path)?.unwrap_or_default(),
                lines.join("\n"),
            );
            let saved = String::from_utf8_lossy(&saved);
            let old = SnapFile::parse(&saved);
            if let Some(version) = old.field(VERSION_KEY).filter(|version| version != VERSION) {
                let message = format!(
                    "{} has format version {version}, and this release reads {VERSION}",
                    path.display()
                );
                return Err(Error::with_help(message, "update covsnap"));
            }
            let pending = (old.body() != body.trim_end())
                .then(|| format!("---\n{}---\n{body}\n", header(suite, test)));
            put(
                &paths::with_suffix(&path, ".new"),
                pending.as_deref().map(str::as_bytes),
            )?;
            let (suite, test) = (Some(suite.id.clone()), Some(test.name.clone()));
            seen.processes.push(Process {
                suite,
                test,
                run_id: String::new(),
                references: vec![path],
            });
        }
        Ok(())
    }
}

fn header(suite: &Suite, test: &Test) -> String {
    let (source, line) = test.place.clone().unwrap_or_default();
    let source = paths::relative(&source, &PathBuf::new());
    let line = if line > 0 {
        format!("assertion_line: {line}\n")
    } else {
        String::new()
    };
    let [source, binary, name] =
        [&source, &suite.id, &test.name].map(|value| text::one_line(value));
    format!("{VERSION_KEY}: {VERSION}\nsource: {source}\n{line}binary: {binary}\ntest: {name}\n")
}

/// No two tests have the same, even where the file system ignores case.
fn file_name(binary: &str, test: &str) -> String {
    let whole = format!(
        "{}__{}",
        binary.replace("::", ".").replace('/', "."),
        test.replace("::", "__")
    );
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.@".contains(c);
    let name: String = whole
        .chars()
        .map(|c| if is_plain(c) { c } else { '_' })
        .take(NAME_LIMIT)
        .collect();
    if name == whole && !test.contains("__") && !test.contains(char::is_uppercase) {
        format!("{name}{EFFECTS_SUFFIX}")
    } else {
        format!(
            "{name}-{}{EFFECTS_SUFFIX}",
            Digest::of(format!("{binary} {test}"))
        )
    }
}
