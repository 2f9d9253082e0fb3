//! Decides which recorded tests the changes since their run can affect, and why.
//!
//! In doubt, a test is affected. A test keeps the first reason that it is given.

use std::collections::{BTreeMap, BTreeSet};

use super::hidden_dependencies::HiddenDependencies;
use super::index::{Index, IndexedTest};
use super::indexed_file::{COMPILER, IndexedFile};
use super::state::{Project, SourceTexts, differing_keys, is_left_by_build_script, is_own_rust};
use crate::coverage::{Body, Run};
use crate::harness::{Listing, Status, TestId};
use crate::source::{Edit, Source, Span};

/// The two versions of a file whose text has changed.
pub(crate) struct EditedFile<'a> {
    old: Source<'a>,
    new: Source<'a>,
}

/// The edited files, by their paths in the repository.
pub(crate) type EditedFiles<'a> = BTreeMap<&'a str, EditedFile<'a>>;

/// Parses both versions of each file that is in the index and now has another text.
pub(crate) fn parse_edited<'a>(index: &'a Index, texts: &SourceTexts<'a>) -> EditedFiles<'a> {
    let mut edited = EditedFiles::new();
    for (key, file) in &index.files {
        if let Some(&text) = texts.get(key)
            && text != file.source
        {
            let old = Source::parse(&file.source);
            let new = Source::parse(text);
            edited.insert(key, EditedFile { old, new });
        }
    }
    edited
}

/// The id of every listed test.
pub(crate) fn test_ids<'a>(listings: &'a [Listing<'_>]) -> impl Iterator<Item = TestId> + 'a {
    listings.iter().flat_map(|listing| {
        let tests = listing.tests.iter();
        tests.map(|test| TestId::new(listing.suite, test))
    })
}

/// What the changes since an index was made mean for its tests.
pub(crate) struct Impact<'a> {
    pub(super) index: &'a Index,
    /// For each recorded test that must run, why it must, in words that follow "because".
    pub(super) reasons: Vec<Option<String>>,
    /// The files in which only the insides of functions, or positions, changed.
    pub(super) edits: BTreeMap<&'a str, Edit<'a>>,
    /// No file, setting or binary has changed.
    is_unchanged: bool,
}

impl<'a> Impact<'a> {
    /// Compares an index with the project as it is now. `edited` comes from [`parse_edited`].
    pub(crate) fn assess(index: &'a Index, now: &Project<'_>, edited: &'a EditedFiles<'a>) -> Self {
        let mut impact = Self {
            index,
            reasons: vec![None; index.tests.len()],
            edits: edits_within_bodies(edited),
            is_unchanged: false,
        };
        if let Some(key) = changed_setting_or_data(index, now) {
            impact.mark_all(&format!("{key} changed"));
            return impact;
        }
        impact.follow_code_changes(now, edited);
        impact.mark_where("they did not pass last time", |test| {
            !matches!(test.status, Status::Passed | Status::Ignored)
        });
        impact.mark_where("not all that they run can be recorded", |test| {
            test.is_opaque
        });
        impact
    }

    /// The recorded run, if nothing has changed and these are exactly its tests.
    pub(crate) fn unchanged_run(&self, listings: &[Listing<'_>]) -> Option<Run> {
        if !self.is_unchanged || self.reasons.iter().any(Option::is_some) {
            return None;
        }
        let listed: BTreeSet<TestId> = test_ids(listings).collect();
        let recorded: BTreeSet<&TestId> = self.index.tests.iter().map(|test| &test.id).collect();
        if !listed.iter().eq(recorded) {
            return None;
        }
        Run::from_bytes(&self.index.run).ok()
    }

    /// Marks the tests that a change to the compiler's inputs, or to the binaries, can affect.
    fn follow_code_changes(&mut self, now: &Project<'_>, edited: &EditedFiles<'_>) {
        let index = self.index;
        let rebuilt = differing_keys(&index.state.binaries, &now.state.binaries, |&it| it);
        let other_inputs = differing_keys(&index.state.compiled, &now.state.compiled, |&it| it);
        let mut changed = changed_sources(index, &now.texts, edited);
        changed.extend(&other_inputs);
        self.is_unchanged = changed.is_empty() && rebuilt.is_empty();

        let hidden = HiddenDependencies::find(index, &now.texts, &changed);
        let far_reaching_edit = self.follow_edits(&hidden);

        // Some changes cannot be traced to functions, and so affect every test of a rebuilt binary.
        let untraced = if let Some(key) = changed.iter().find(|&key| !self.edits.contains_key(key))
        {
            Some(format!("{key} changed outside a function's body"))
        } else if changed.is_empty() && !rebuilt.is_empty() {
            Some("their binary was rebuilt".to_owned())
        } else {
            far_reaching_edit
        };
        if let Some(reason) = untraced {
            let is_rebuilt = |binary: &String| rebuilt.binary_search(&binary.as_str()).is_ok();
            self.mark_where(&reason, |test| test.binaries.iter().any(is_rebuilt));
            if let Some(key) = other_inputs.iter().find(|key| is_left_by_build_script(key)) {
                self.mark_all(&format!("{key} changed"));
            }
        }

        for suspects in hidden.suspects {
            self.mark_entering(
                suspects.file,
                |body| overlaps(body, &suspects.spans),
                |_| suspects.reason.to_owned(),
            );
        }
    }

    /// Marks the tests that entered an edited function, or a moved one where positions matter.
    ///
    /// If an edit can reach further than those tests, this returns the reason.
    fn follow_edits(&mut self, hidden: &HiddenDependencies<'_>) -> Option<String> {
        // The edits are put back below. Marking needs all of `self` meanwhile.
        let edits = std::mem::take(&mut self.edits);
        let mut further = None;
        for (key, edit) in &edits {
            further = self.follow_changed_bodies(key, edit).or(further);
            if hidden.observes_position {
                further = self.follow_moved_bodies(key, edit).or(further);
            }
        }
        self.edits = edits;
        further
    }

    /// The part of [`Self::follow_edits`] for the functions of one file whose bodies changed.
    fn follow_changed_bodies(&mut self, key: &str, edit: &Edit<'_>) -> Option<String> {
        let file = &self.index.files[key];
        let ran_in_compiler = self.mark_entering(
            file,
            |body| overlaps(body, &edit.changed),
            |body| format!("{} changed, in {key}", body.name),
        );
        if ran_in_compiler {
            return Some(format!(
                "{key} changed, in a function that a proc macro runs"
            ));
        }
        let unmeasured = edit.changed.iter().find(|span| !is_measured(file, span))?;
        let line = unmeasured.start.line;
        Some(format!(
            "{key}:{line} changed, in a function that is not measured"
        ))
    }

    /// The part of [`Self::follow_edits`] for the code of one file that moved.
    fn follow_moved_bodies(&mut self, key: &str, edit: &Edit<'_>) -> Option<String> {
        let reason = format!("code in {key} moved, and the workspace looks at line numbers");
        let has_moved = |&span: &Span| edit.moved(span) != Some(span);
        let ran_in_compiler = self.mark_entering(
            &self.index.files[key],
            |body| body.regions.iter().any(has_moved),
            |_| reason.clone(),
        );
        (ran_in_compiler || edit.moves_constants()).then_some(reason)
    }

    pub(super) fn mark_all(&mut self, reason: &str) {
        self.mark_where(reason, |_| true);
    }

    fn mark_where(&mut self, reason: &str, is_affected: impl Fn(&IndexedTest) -> bool) {
        for (test, marked) in self.index.tests.iter().zip(&mut self.reasons) {
            if marked.is_none() && is_affected(test) {
                *marked = Some(reason.to_owned());
            }
        }
    }

    /// Marks the tests that entered a wanted body, and returns whether a proc macro entered one.
    pub(super) fn mark_entering(
        &mut self,
        file: &IndexedFile,
        is_wanted: impl Fn(&Body) -> bool,
        reason: impl Fn(&Body) -> String,
    ) -> bool {
        let wanted: Vec<bool> = file.bodies.iter().map(is_wanted).collect();
        if !wanted.contains(&true) {
            return false;
        }
        let mut ran_in_compiler = false;
        let visited = file.visit_hits(|hit, body| {
            if !wanted[hit.body as usize] {
                return;
            }
            if hit.test == COMPILER {
                ran_in_compiler = true;
            } else if let Some(unmarked @ None) = self.reasons.get_mut(hit.test as usize) {
                *unmarked = Some(reason(body));
            }
        });
        if visited.is_err() {
            self.mark_all("the index is damaged");
        }
        ran_in_compiler
    }
}

/// The edits that changed nothing outside the bodies of functions.
fn edits_within_bodies<'a>(edited: &'a EditedFiles<'a>) -> BTreeMap<&'a str, Edit<'a>> {
    edited
        .iter()
        .filter_map(|(&key, file)| Some((key, Edit::between(&file.old, &file.new)?)))
        .collect()
}

/// The first setting or data file that has changed. Any test may depend on it.
fn changed_setting_or_data<'a>(index: &'a Index, now: &'a Project<'_>) -> Option<&'a str> {
    let then = &index.state;
    if let Some(key) = differing_keys(&then.settings, &now.state.settings, |&it| it).first() {
        return Some(key);
    }
    // A file leaves or joins the data when the compiler begins or ceases to read it.
    let is_compiled = |key: &str| {
        then.compiled.contains_key(key)
            || now.state.compiled.contains_key(key)
            || (index.files.contains_key(key) && is_own_rust(key))
            || now.texts.contains_key(key)
    };
    differing_keys(&then.data, &now.state.data, |file| file.digest)
        .into_iter()
        .find(|key| !is_compiled(key) && !now.state.is_output(key))
}

/// The source files that were edited or removed, and then those that were added.
fn changed_sources<'a>(
    index: &'a Index,
    texts: &'a SourceTexts<'_>,
    edited: &EditedFiles<'_>,
) -> Vec<&'a str> {
    let old_keys = index.files.keys().map(String::as_str);
    let new_keys = texts.keys().map(String::as_str);
    old_keys
        .filter(|&key| edited.contains_key(key) || (is_own_rust(key) && !texts.contains_key(key)))
        .chain(new_keys.filter(|&key| !index.files.contains_key(key)))
        .collect()
}

/// Whether the function at `span` has a body with counters.
fn is_measured(file: &IndexedFile, span: &Span) -> bool {
    let mut bodies = file.bodies.iter();
    bodies.any(|body| span.contains(body.regions[0]))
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
    use crate::affected::state::{BUILD_SCRIPT_INSTRUCTIONS, Setting};
    use crate::affected::testing::{
        BINARY, PATH, SOURCE, empty_state, file_with_hits, hit, sample_index,
    };
    use crate::system::Digest;

    fn unchanged() -> Project<'static> {
        Project {
            texts: SourceTexts::from([(PATH.to_owned(), SOURCE)]),
            state: empty_state(),
        }
    }

    /// The project after its binary was built again from this text.
    fn rebuilt_from(text: &str) -> Project<'_> {
        let mut project: Project<'_> = unchanged();
        project.texts.insert(PATH.to_owned(), text);
        let binaries = &mut project.state.binaries;
        binaries.insert(BINARY.to_owned(), Digest::of("new"));
        project
    }

    /// Checks the reason that each of the two tests has to run.
    fn check(index: &Index, now: &Project<'_>, expected: [Option<&str>; 2]) {
        let edited = parse_edited(index, &now.texts);
        let impact = Impact::assess(index, now, &edited);
        let reasons: Vec<_> = impact.reasons.iter().map(Option::as_deref).collect();
        assert_eq!(reasons, expected);
    }

    #[test]
    fn no_test_runs_when_nothing_has_changed() {
        check(&sample_index(), &unchanged(), [None, None]);
    }

    #[test]
    fn an_edit_in_a_function_affects_only_the_tests_that_entered_it() {
        let text = SOURCE.replace('2', "3");
        let reason = Some("second changed, in src/lib.rs");
        check(&sample_index(), &rebuilt_from(&text), [None, reason]);
    }

    #[test]
    fn moving_code_affects_no_test() {
        let text = format!("// A comment.\n{SOURCE}");
        check(&sample_index(), &rebuilt_from(&text), [None, None]);
    }

    #[test]
    fn a_new_item_affects_every_test_of_the_rebuilt_binary() {
        let text = format!("{SOURCE}struct New;");
        let reason = Some("src/lib.rs changed outside a function's body");
        check(&sample_index(), &rebuilt_from(&text), [reason; 2]);
    }

    #[test]
    fn a_rebuild_with_no_known_cause_affects_the_tests_of_that_binary() {
        let mut index = sample_index();
        index.tests[1].binaries = vec!["target/other".to_owned()];
        let reason = Some("their binary was rebuilt");
        check(&index, &rebuilt_from(SOURCE), [reason, None]);
    }

    #[test]
    fn an_edit_in_a_function_that_a_proc_macro_ran_affects_every_rebuilt_test() {
        let mut index = sample_index();
        let file = file_with_hits(&[hit(COMPILER, 1, &[1])]);
        index.files.insert(PATH.to_owned(), file);
        let reason = Some("src/lib.rs changed, in a function that a proc macro runs");
        check(
            &index,
            &rebuilt_from(&SOURCE.replace('2', "3")),
            [reason; 2],
        );
    }

    #[test]
    fn a_changed_setting_affects_every_test() {
        let mut now = unchanged();
        let key = Setting::Variable("LANG").key();
        now.state.settings.insert(key, Digest::of("C"));
        check(
            &sample_index(),
            &now,
            [Some("the variable LANG changed"); 2],
        );
    }

    #[test]
    fn new_instructions_from_a_build_script_affect_tests_that_were_not_rebuilt() {
        let mut now = unchanged();
        let key = BUILD_SCRIPT_INSTRUCTIONS.to_owned();
        now.state.compiled.insert(key, Digest::of("new"));
        let reason = Some("what a build script tells cargo changed");
        check(&sample_index(), &now, [reason; 2]);
    }

    #[test]
    fn a_test_that_failed_runs_again() {
        let mut index = sample_index();
        index.tests[0].status = Status::Failed;
        let reason = Some("they did not pass last time");
        check(&index, &unchanged(), [reason, None]);
    }

    #[test]
    fn an_opaque_test_always_runs() {
        let mut index = sample_index();
        index.tests[1].is_opaque = true;
        let reason = Some("not all that they run can be recorded");
        check(&index, &unchanged(), [None, reason]);
    }

    #[test]
    fn damaged_hits_in_an_edited_file_affect_every_test() {
        let mut index = sample_index();
        let file = file_with_hits(&[hit(0, 9, &[1])]);
        index.files.insert(PATH.to_owned(), file);
        let reason = Some("the index is damaged");
        check(
            &index,
            &rebuilt_from(&SOURCE.replace('2', "3")),
            [reason; 2],
        );
    }
}
