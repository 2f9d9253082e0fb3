//! Decides which recorded tests the changes since their run can affect, and why.
//!
//! In doubt, a test is affected. A test keeps the first reason that it is given.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rayon::prelude::*;

use super::body_matching::NewBodies;
use super::built_code::BuiltCode;
use super::code_changes::CodeChanges;
use super::file_reads::FileRead;
use super::hidden_dependencies::suspects;
use super::index::{Index, IndexedTest};
use super::indexed_file::IndexedFile;
use super::state::{Project, Setting, State, differing_keys, is_own_rust};
use crate::coverage::{Body, Run};
use crate::harness::{Listing, Status, TestId};
use crate::profiles::Bodies;
use crate::source::Span;
use crate::system::paths;
use crate::workspace::Workspace;

const DAMAGED: &str = "the index is damaged";

/// The id of every listed test.
pub(crate) fn test_ids<'a>(listings: &'a [Listing<'_>]) -> impl Iterator<Item = TestId> + 'a {
    listings.iter().flat_map(|listing| {
        let tests = listing.tests.iter();
        tests.map(|test| TestId::new(listing.suite, test))
    })
}

/// What the changes since an index was made mean for its tests.
pub(crate) struct Impact {
    pub(super) index: Index,
    pub(super) reasons: Reasons,
    /// The binaries that are not the very same files as before.
    rebuilt: Vec<String>,
    /// No source file or binary has changed.
    is_unchanged: bool,
}

/// For each recorded test that must run, why it must.
pub(super) struct Reasons(pub(super) Vec<Option<String>>);

impl Impact {
    /// Compares an index with the settings and the files as they are now.
    ///
    /// The code is left to [`Self::follow_code`], since reading it is needless if nothing changed.
    pub(crate) fn assess(index: Index, now: &Project, repository: &Path) -> Self {
        let mut reasons = Reasons(vec![None; index.tests.len()]);
        if let Some(key) = changed_setting(&index.state, &now.state) {
            reasons.mark_all(&format!("{key} changed"));
        }
        reasons.mark_each(&index, |test| {
            let has_passed = matches!(test.status, Status::Passed | Status::Ignored);
            (!has_passed).then(|| "did not pass last time".to_owned())
        });
        reasons.mark_each(&index, |test| Some(test.doubt?.reason().to_owned()));

        let variables = changed_variables(&index.state, &now.state);
        reasons.mark_each(&index, |test| {
            let name = variables.get(test.id.binary.as_str())?;
            Some(format!("{} changed", Setting::Variable(name).key()))
        });

        let changes = changed_reads(&index, &now.state, repository);
        reasons.mark_each(&index, |test| {
            let mut reads = test.known_reads().iter();
            reads.find_map(|&read| changes[read as usize].clone())
        });
        if index.has_unobserved_tests() {
            let guessed = guess_reads(&index, now);
            let tests = index.tests.iter().zip(&mut reasons.0);
            for ((test, marked), guess) in tests.zip(guessed.0) {
                if test.reads.is_none() && marked.is_none() {
                    *marked = guess;
                }
            }
        }

        let rebuilt = differing_keys(&index.state.binaries, &now.state.binaries, |it| it.identity);
        let rebuilt: Vec<String> = rebuilt.into_iter().map(str::to_owned).collect();
        Self {
            is_unchanged: rebuilt.is_empty() && index.state.sources == now.state.sources,
            index,
            reasons,
            rebuilt,
        }
    }

    /// Marks the tests that entered an edited file, for a verdict that depends on the text.
    pub(crate) fn follow_texts(&mut self, now: &Project) {
        for key in changed_sources(&self.index, now) {
            if let Some(file) = self.index.files.get(key) {
                let reason = |_: &Body| format!("{key} changed, and assertions are required");
                self.reasons.mark_entering(file, |_, _| true, reason);
            }
        }
    }

    /// Marks the tests that ran code which has changed, or whose counts cannot be carried over.
    pub(crate) fn follow_code(
        &mut self,
        built: &BuiltCode,
        bodies: &Bodies,
        now: &Project,
        workspace: &Workspace,
    ) {
        let index = &self.index;
        let functions = built.functions.with_bodies(bodies);
        let ids = functions.iter().map(|&(id, _)| id).collect();
        let changes = CodeChanges::new(index, &self.rebuilt, &built.programs, &built.links, &ids);
        self.reasons
            .mark_each(index, |test| changes.reason_for(test));

        let new = NewBodies {
            bodies,
            functions: &functions,
            texts: &now.texts,
            workspace,
        };
        for file in new.match_files(index) {
            self.reasons.mark_entering(
                file.old,
                |number, _| file.new_ids[number].is_none(),
                |body| format!("{} changed, in {}", body.name, file.key),
            );
        }
        // Nothing says whose the counts were that cannot be read.
        let files = index.files.par_iter();
        if files.any(|(_, file)| file.visit_hits(|_, _| {}).is_err()) {
            self.reasons.mark_all(DAMAGED);
        }
    }

    /// The recorded run, if nothing has changed and these are exactly its tests.
    pub(crate) fn unchanged_run(&self, listings: &[Listing<'_>]) -> Option<Run> {
        if !self.is_unchanged || self.reasons.0.iter().any(Option::is_some) {
            return None;
        }
        let listed: BTreeSet<TestId> = test_ids(listings).collect();
        let recorded: BTreeSet<&TestId> = self.index.tests.iter().map(|test| &test.id).collect();
        if !listed.iter().eq(recorded) {
            return None;
        }
        Run::from_bytes(&self.index.run).ok()
    }
}

impl Reasons {
    fn mark_all(&mut self, reason: &str) {
        for marked in &mut self.0 {
            marked.get_or_insert_with(|| reason.to_owned());
        }
    }

    fn mark_each(&mut self, index: &Index, reason: impl Fn(&IndexedTest) -> Option<String> + Sync) {
        let tests = index.tests.par_iter().zip(&mut self.0);
        tests.for_each(|(test, marked)| {
            if marked.is_none() {
                *marked = reason(test);
            }
        });
    }

    /// Marks the tests that entered a wanted body. `is_wanted` also gets the body's number.
    fn mark_entering(
        &mut self,
        file: &IndexedFile,
        is_wanted: impl Fn(usize, &Body) -> bool,
        reason: impl Fn(&Body) -> String,
    ) {
        let bodies = file.bodies.iter().enumerate();
        let wanted: Vec<bool> = bodies.map(|(at, body)| is_wanted(at, body)).collect();
        if !wanted.contains(&true) {
            return;
        }
        let visited = file.visit_hits(|hit, body| {
            if wanted[hit.body as usize]
                && let Some(unmarked @ None) = self.0.get_mut(hit.test as usize)
            {
                *unmarked = Some(reason(body));
            }
        });
        if visited.is_err() {
            self.mark_all(DAMAGED);
        }
    }
}

/// The first setting or file of cargo's that has changed. Any test may depend on it.
fn changed_setting(then: &State, now: &State) -> Option<String> {
    let mut keys = differing_keys(&then.settings, &now.settings, |&it| it);
    keys.extend(differing_keys(&then.cargo_files, &now.cargo_files, |it| {
        it.digest
    }));
    // Another release may have other settings altogether.
    let version = Setting::CovsnapVersion.key();
    if keys.contains(&version.as_str()) {
        return Some(version);
    }
    keys.first().map(|&key| key.to_owned())
}

/// For each suite, the first variable that cargo now sets in another way.
fn changed_variables<'a>(then: &'a State, now: &'a State) -> BTreeMap<&'a str, &'a str> {
    let mut changed = BTreeMap::new();
    for (suite, old) in &then.suite_variables {
        if let Some(new) = now.suite_variables.get(suite)
            && let Some(&name) = differing_keys(old, new, |&it| it).first()
        {
            changed.insert(suite.as_str(), name);
        }
    }
    changed
}

/// For each read of the index, the words that say how it has changed, if it has.
fn changed_reads(index: &Index, now: &State, repository: &Path) -> Vec<Option<String>> {
    // Cargo leaves a binary's old file as it is, when it gives the new one another name.
    let mut replaced = BTreeMap::new();
    for (key, old) in &index.state.binaries {
        let new = now.binaries.get(key);
        if new.is_none_or(|new| new.file_name != old.file_name) {
            replaced.insert(old.file_name.as_str(), key);
        }
    }
    let change = |read: &FileRead| match replaced.get(paths::file_name(read.key.as_ref())) {
        Some(binary) => Some(format!("{binary} was rebuilt, and its file is read")),
        None => read.change(repository),
    };
    index.reads.par_iter().map(change).collect()
}

/// The reasons that the tests would have to run if none of their reads were known.
fn guess_reads(index: &Index, now: &Project) -> Reasons {
    let mut reasons = Reasons(vec![None; index.tests.len()]);
    // A file leaves or joins the data when it begins or ceases to be a module.
    let is_module = |key: &str| {
        let was_module = index.files.contains_key(key) && !index.state.data.contains_key(key);
        was_module || now.texts.contains_key(key)
    };
    let changed = differing_keys(&index.state.data, &now.state.data, |it| {
        (it.digest, it.rights)
    });
    let mut changed = changed.into_iter();
    if let Some(key) = changed.find(|key| !is_module(key) && !now.state.is_output(key)) {
        reasons.mark_all(&format!(
            "{key} changed, and the test's reads were not observed"
        ));
        return reasons;
    }
    for suspect in suspects(index, &changed_sources(index, now)) {
        let is_suspect = |_, body: &Body| overlaps(body, &suspect.spans);
        reasons.mark_entering(suspect.file, is_suspect, |_| suspect.reason.to_owned());
    }
    reasons
}

/// The source files that were edited or removed, and then those that were added.
fn changed_sources<'a>(index: &'a Index, now: &'a Project) -> Vec<&'a str> {
    let mut changed = Vec::new();
    for (key, file) in &index.files {
        if is_own_rust(key) && now.texts.get(key) != Some(&file.source) {
            changed.push(key.as_str());
        }
    }
    let new_keys = now.texts.keys().map(String::as_str);
    changed.extend(new_keys.filter(|&key| !index.files.contains_key(key)));
    changed
}

fn overlaps(body: &Body, spans: &[Span]) -> bool {
    body.regions.iter().any(|region| {
        spans
            .iter()
            .any(|span| region.start < span.end && span.start < region.end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affected::file_reads::{Seen, View};
    use crate::affected::index::Doubt;
    use crate::affected::state::{BuiltBinary, DataFile, SourceTexts};
    use crate::affected::testing::{PATH, SOURCE, empty_state, file_with_hits, hit, sample_index};
    use crate::system::Digest;
    use crate::system::files::FileStamp;

    fn unchanged() -> Project {
        Project {
            texts: SourceTexts::from([(PATH.to_owned(), SOURCE.to_owned())]),
            state: empty_state(),
        }
    }

    fn assess(index: Index, now: &Project) -> Impact {
        Impact::assess(index, now, Path::new(env!("CARGO_MANIFEST_DIR")))
    }

    /// Checks the reason that each of the two tests has to run.
    #[track_caller]
    fn check(impact: &Impact, expected: [Option<&str>; 2]) {
        let reasons: Vec<_> = impact.reasons.0.iter().map(Option::as_deref).collect();
        assert_eq!(reasons, expected);
    }

    #[test]
    fn no_test_runs_when_nothing_has_changed() {
        check(&assess(sample_index(), &unchanged()), [None, None]);
    }

    #[test]
    fn a_changed_setting_affects_every_test() {
        let mut now = unchanged();
        let key = Setting::Variable("LANG").key();
        now.state.settings.insert(key, Digest::of("C"));
        let reason = Some("the variable LANG changed");
        check(&assess(sample_index(), &now), [reason; 2]);
    }

    #[test]
    fn a_variable_that_cargo_sets_affects_the_tests_of_its_suite() {
        let versions = |own| {
            let variables = |value| [("VERSION".to_owned(), Digest::of(value))].into();
            let suites = [("demo", variables(own)), ("other", variables("1"))];
            suites
                .map(|(id, variables)| (id.to_owned(), variables))
                .into()
        };
        let mut index = sample_index();
        index.tests[1].id.binary = "other".to_owned();
        index.state.suite_variables = versions("1");
        let mut now = unchanged();
        now.state.suite_variables = versions("2");
        let reason = Some("the variable VERSION changed");
        check(&assess(index, &now), [reason, None]);
    }

    #[test]
    fn a_binary_under_a_new_name_affects_a_test_that_read_the_old_file() {
        let named = |file_name: &str| {
            let binary = BuiltBinary {
                identity: Digest::of(""),
                file_name: file_name.to_owned(),
            };
            [("demo".to_owned(), binary)].into()
        };
        let mut index = sample_index();
        index.state.binaries = named("demo-1");
        index.reads.push(FileRead {
            key: "deps/demo-1".to_owned(),
            view: View::Contents,
            seen: Seen::Nothing,
        });
        index.tests[1].reads = Some(vec![0]);
        let mut now = unchanged();
        now.state.binaries = named("demo-2");
        let reason = Some("demo was rebuilt, and its file is read");
        check(&assess(index, &now), [None, reason]);
    }

    #[test]
    fn a_changed_file_affects_the_tests_that_used_it() {
        let mut index = sample_index();
        index.reads.push(FileRead {
            key: "src".to_owned(),
            view: View::Outside,
            seen: Seen::Nothing,
        });
        index.tests[1].reads = Some(vec![0]);
        check(&assess(index, &unchanged()), [None, Some("src was added")]);
    }

    #[test]
    fn any_file_affects_a_test_whose_reads_were_not_observed() {
        let mut index = sample_index();
        index.tests[0].reads = None;
        let mut now = unchanged();
        let file = DataFile {
            stamp: FileStamp::of(Path::new(env!("CARGO_MANIFEST_DIR"))).unwrap(),
            digest: Digest::of("new"),
            rights: 0,
        };
        now.state.data.insert("a.txt".to_owned(), file);
        let reason = Some("a.txt changed, and the test's reads were not observed");
        check(&assess(index, &now), [reason, None]);
    }

    #[test]
    fn a_test_that_failed_or_is_in_doubt_runs_again() {
        let mut index = sample_index();
        index.tests[0].status = Status::Failed;
        index.tests[1].doubt = Some(Doubt::StartsBuildTool);
        let reasons = ["did not pass last time", "starts cargo or rustc"];
        check(&assess(index, &unchanged()), reasons.map(Some));
    }

    #[test]
    fn damaged_hits_in_an_edited_file_affect_every_test() {
        let mut index = sample_index();
        let file = file_with_hits(&[hit(0, 9, &[1])]);
        index.files.insert(PATH.to_owned(), file);
        let mut now = unchanged();
        now.texts.insert(PATH.to_owned(), String::new());
        let mut impact = assess(index, &now);
        impact.follow_texts(&now);
        check(&impact, [Some(DAMAGED); 2]);
    }
}
