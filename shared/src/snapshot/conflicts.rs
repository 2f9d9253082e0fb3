//! Finds the snapshots that a merge left in conflict, and makes their sources compile.
//!
//! A conflict on the line of an inline assertion puts markers in the code. Moving them into the
//! literal keeps both sides and lets the test run, and its value is then an ordinary mismatch.

use std::path::PathBuf;

use super::assertions::Assertion;
use super::conflict_markers::{Hunk, Side, has_conflict, hunks, join_sides, take_side};
use super::expect_literal::{all_assertions, code_around, value_of};
use super::find::Finder;
use super::journal::{EntryId, Journal};
use super::literal::{normalize, render};
use super::model::{Content, Snapshot};
use super::step::{Change, Step};
use crate::source::Source;
use crate::system::{InputError, Result, files, limits, paths};

#[derive(Debug, thiserror::Error)]
#[error("{path} has a merge conflict in its code, and not only in snapshots")]
struct ConflictInCode {
    path: String,
}

impl InputError for ConflictInCode {
    fn help(&self) -> Option<String> {
        Some("settle the conflicts in the code by hand, and run this again".to_owned())
    }
}

/// What a source file needs before it can be compiled.
#[derive(Debug, PartialEq)]
enum Folded {
    Nothing,
    /// This text, in which all markers are inside literals.
    Text(String),
    /// The sides differ in more than the values of snapshots.
    NeedsTheUser,
}

impl Snapshot {
    /// Whether the old value holds the markers of a merge conflict, and the new one does not.
    pub fn settles_conflict(&self) -> bool {
        self.old.as_ref().is_some_and(is_marked) && !is_marked(&self.new)
    }

    /// Whether a branch's value holds the markers of a merge conflict, and the base's does not.
    pub(crate) fn brings_conflict(&self) -> bool {
        self.is_committed() && is_marked(&self.new) && !self.old.as_ref().is_some_and(is_marked)
    }

    /// Says which side of a merge conflict the new value is, or how to settle one that it holds.
    pub(super) fn conflict_note(&self) -> Option<&'static str> {
        if self.brings_conflict() {
            return Some("`cargo snap --resolve` settles it");
        }
        if !self.settles_conflict() {
            return None;
        }
        if matches!(self.new, Content::Binary { .. }) {
            return Some("the sides differ in their headers");
        }
        let old = self.old.as_ref()?.text();
        let new = bare(&self.new.text());
        let is_side = |side| bare(&take_side(&old, &hunks(&old), side)) == new;
        Some(match (is_side(Side::Ours), is_side(Side::Theirs)) {
            (true, true) => "the test gives the value of both sides",
            (true, false) => "the test gives our side",
            (false, true) => "the test gives their side",
            (false, false) => "the test gives neither side",
        })
    }
}

fn is_marked(value: &Content) -> bool {
    matches!(value, Content::Text(text) if has_conflict(text))
}

/// Whether a source has conflict markers outside its strings and comments.
pub(super) fn has_conflict_in_code(source: &Source<'_>) -> bool {
    has_conflict(source.text) && hunks(source.text).iter().any(|it| is_in_code(source, it))
}

/// A value without the layout of its literal.
fn bare(value: &str) -> String {
    normalize(value.trim_start_matches('\n'))
}

/// Moves the markers around inline assertions into their literals, as one entry of the journal.
pub(crate) fn fold_conflicts(finder: Finder<'_>, journal: &Journal<'_>) -> Result<Option<EntryId>> {
    let mut steps = Vec::new();
    for (path, text) in with_markers(finder, finder.source_files()) {
        match fold(&text) {
            Folded::Nothing => {}
            Folded::Text(folded) => steps.push(Step::new(vec![Change {
                path,
                before: Some(text.into_bytes()),
                after: Some(folded.into_bytes()),
            }])),
            Folded::NeedsTheUser => {
                let path = paths::relative(&path, &finder.workspace.root);
                return Err(ConflictInCode { path }.into());
            }
        }
    }
    let applied = journal.apply("move of conflict markers into literals".to_owned(), steps)?;
    for result in applied.results {
        result?;
    }
    Ok(applied.entry)
}

/// The sources that do not compile only because of conflicts in inline snapshots.
pub(crate) fn foldable_sources(finder: Finder<'_>) -> Vec<PathBuf> {
    let mut sources = with_markers(finder, finder.source_files());
    sources.retain(|(_, text)| matches!(fold(text), Folded::Text(_)));
    sources.into_iter().map(|(path, _)| path).collect()
}

/// The snapshot files with conflict markers, and each source with the line of such a literal.
pub(crate) fn conflicted_places(finder: Finder<'_>) -> Vec<(PathBuf, Option<u32>)> {
    let mut places = Vec::new();
    for (path, _) in with_markers(finder, finder.snapshot_files()) {
        places.push((path, None));
    }
    for (path, text) in with_markers(finder, finder.source_files()) {
        for assertion in all_assertions(&Source::parse(&text)) {
            if has_conflict(&text[assertion.literal]) {
                places.push((path.clone(), Some(*assertion.lines.start())));
            }
        }
    }
    places
}

/// Reads those of the files that have a conflict, unless their package is not selected.
fn with_markers(
    finder: Finder<'_>,
    paths: impl IntoIterator<Item = PathBuf>,
) -> Vec<(PathBuf, String)> {
    let mut found = Vec::new();
    for path in paths {
        if finder.package_of(&path).is_none_or(|it| it.selected)
            && let Ok(text) = files::read_text(&path, limits::SOURCE_LIMIT)
            && has_conflict(&text)
        {
            found.push((path, text));
        }
    }
    found
}

fn fold(text: &str) -> Folded {
    let marked = Source::parse(text);
    let mut in_code = hunks(text);
    in_code.retain(|hunk| is_in_code(&marked, hunk));
    if in_code.is_empty() {
        return Folded::Nothing;
    }
    let our_text = take_side(text, &in_code, Side::Ours);
    let their_text = take_side(text, &in_code, Side::Theirs);
    let (ours, theirs) = (Source::parse(&our_text), Source::parse(&their_text));
    let (our_assertions, their_assertions) = (all_assertions(&ours), all_assertions(&theirs));
    if code_around(&ours, &our_assertions) != code_around(&theirs, &their_assertions) {
        return Folded::NeedsTheUser;
    }

    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut pairs: Vec<(&Assertion<'_>, _)> =
        our_assertions.iter().zip(&their_assertions).collect();
    pairs.sort_by_key(|(our, _)| our.literal.start);
    let mut folded = our_text.clone();
    for (our, their) in pairs.into_iter().rev() {
        let (our_value, their_value) = (value_of(&ours, our), value_of(&theirs, their));
        if our_value != their_value {
            let (our_value, their_value) = (our_value.trim_end(), their_value.trim_end());
            let both = join_sides(our_value, their_value);
            // With no indentation, git still sees the markers.
            folded.replace_range(our.literal.clone(), &render(&both, "", line_ending));
        }
    }
    Folded::Text(folded)
}

/// Whether a conflict reaches outside one string or comment.
fn is_in_code(source: &Source<'_>, hunk: &Hunk) -> bool {
    let token = source.range(source.token_from(hunk.whole.start));
    token.start < hunk.whole.end && token.end < hunk.whole.end
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conflict(ours: &str, theirs: &str) -> String {
        format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> topic\n")
    }

    #[test]
    fn both_sides_of_an_assertion_go_into_its_literal() {
        let expected = "m!(x, @\"\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n\");\n";
        let text = conflict(r#"m!(x, @"a");"#, r#"m!(x, @r"b");"#);
        assert_eq!(fold(&text), Folded::Text(expected.to_owned()));
    }

    #[test]
    fn a_conflict_within_a_literal_or_a_comment_compiles_as_it_is() {
        let inside = conflict("a", "b");
        assert_eq!(fold(&format!("m!(x, @\"\n{inside}\");")), Folded::Nothing);
        assert_eq!(
            fold(&format!("/*\n{inside}*/ fn f() {{}}")),
            Folded::Nothing
        );
    }

    #[test]
    fn no_side_is_chosen_for_code_or_for_a_comment() {
        for theirs in [r#"m!(y, @"b");"#, r#"m!(x, @"b"); // Why."#, ""] {
            let text = conflict(r#"m!(x, @"a");"#, theirs);
            assert_eq!(fold(&text), Folded::NeedsTheUser);
        }
    }
}
