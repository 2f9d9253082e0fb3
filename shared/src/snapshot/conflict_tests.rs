//! Reads from the source which tests give the value of a snapshot that is in conflict.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::slice;

use super::calls::{Call, Name};
use super::conflicts::conflicted_places;
use super::find::Finder;
use super::gates::Built;
use super::kind::{SnapshotKind, snapshot_name};
use super::macros::Macros;
use super::makes::possible_names;
use super::outline::Outline;
use super::snap_file::SnapFile;
use crate::system::{files, limits, paths};

/// A snapshot with conflict markers, and where it is asserted.
pub(crate) struct Conflict {
    /// The snapshot as the user would type it.
    pub(crate) label: String,
    /// The name of its file without the ending, unless it is inline.
    pub(crate) name: Option<String>,
    /// The file of its assertion, if that is known.
    pub(crate) source: Option<PathBuf>,
    /// The test functions of that file that hold the assertion. It is empty if other code may.
    pub(crate) functions: BTreeSet<String>,
}

/// Lists the snapshots of the selected packages that hold conflict markers.
pub(crate) fn find_conflicts(finder: Finder<'_>) -> Vec<Conflict> {
    let root = &finder.workspace.root;
    let mut conflicts = Vec::new();
    // The snapshots of one source mostly follow each other, so the last one read is kept.
    let mut last_read: Option<Outline> = None;
    for (path, line) in conflicted_places(finder) {
        let mut conflict = Conflict {
            label: paths::relative(&path, root),
            name: None,
            source: Some(path.clone()),
            functions: BTreeSet::new(),
        };
        match line {
            Some(line) => conflict.label += &format!(":{line}"),
            None => {
                conflict.name = Some(snapshot_name(&path).to_owned());
                conflict.source = source_in_header(&path, root);
            }
        }
        if last_read.as_ref().map(|it| &it.path) != conflict.source.as_ref() {
            last_read = conflict.source.as_deref().and_then(read_outline);
        }
        if let Some(outline) = &last_read {
            let calls = match line {
                Some(line) => calls_on_line(outline, line),
                None => calls_that_name(outline, snapshot_name(&path)),
            };
            conflict.functions = tests_around(outline, &calls).unwrap_or_default();
        }
        conflicts.push(conflict);
    }
    conflicts
}

fn source_in_header(snapshot: &Path, root: &Path) -> Option<PathBuf> {
    if SnapshotKind::of_file(snapshot) != SnapshotKind::File {
        return None;
    }
    let saved = files::read_text(snapshot, limits::SIZE_LIMIT).ok()?;
    let source = SnapFile::with_header(&saved)?.field("source")?;
    Some(paths::normalize(&root.join(source)))
}

fn read_outline(path: &Path) -> Option<Outline> {
    let text = files::read_source(path).ok()?;
    Some(Outline::parse(&text, path.to_owned(), Built::Yes))
}

fn calls_on_line(outline: &Outline, line: u32) -> Vec<&Call> {
    outline.calls.iter().filter(|it| it.line == line).collect()
}

/// The calls that give a snapshot file its name. There are none if no call is known to.
fn calls_that_name<'a>(outline: &'a Outline, stem: &str) -> Vec<&'a Call> {
    let macros = Macros::of(slice::from_ref(outline));
    let wanted = possible_names(stem);
    let mut known = Vec::new();
    let mut computed = Vec::new();
    for call in &outline.calls {
        for name in macros.names_at(call) {
            match name {
                Name::Known(name) if wanted.contains(&name.as_str()) => known.push(call),
                Name::Computed => computed.push(call),
                _ => {}
            }
        }
    }
    // An assertion under a condition may leave its name to one that computes it.
    if !known.is_empty() && !known.iter().any(|call| call.place.is_direct) {
        known.extend(computed);
    }
    known
}

/// The names of the functions around some calls, if all of them are tests.
fn tests_around(outline: &Outline, calls: &[&Call]) -> Option<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for call in calls {
        let routine = &outline.flow.routines[call.place.routine?];
        if !routine.is_test || call.defining_macro.is_some() {
            return None;
        }
        names.insert(routine.name.clone());
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, stem: &str, expected: &[&str]) {
        let outline = Outline::parse(text, "src/lib.rs".into(), Built::Yes);
        let found = tests_around(&outline, &calls_that_name(&outline, stem));
        assert_eq!(Vec::from_iter(found.unwrap_or_default()), expected);
    }

    #[test]
    fn a_test_is_found_by_its_own_name_or_by_one_that_it_gives() {
        let text = r#"#[test] fn test_a() { assert_snapshot!(1); }
            #[test] fn b() { assert_snapshot!("c", 1); }"#;
        check(text, "app__a-2@x", &["test_a"]);
        check(text, "app__c", &["b"]);
        check(text, "app__b", &[]);
    }

    #[test]
    fn a_helper_or_a_computed_name_may_belong_to_any_test() {
        check("fn a() { assert_snapshot!(1); }", "app__a", &[]);
        check("#[test] fn a() { assert_snapshot!(n, 1); }", "app__a", &[]);
    }
}
