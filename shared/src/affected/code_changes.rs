//! Compares the programs that a test ran with those that have been built since.

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use super::file_reads::FileRead;
use super::index::{Index, IndexedTest};
use crate::llvm::{Fingerprint, ProgramCode};
use crate::profiles::FunctionId;
use crate::system::Digest;

/// How a part of a program differs from what it was.
#[derive(Clone, Copy, Default)]
struct Change {
    is_changed: bool,
    /// Its panics would report other lines or columns.
    is_moved: bool,
    sees_positions: bool,
}

impl Change {
    fn between(old: Fingerprint, new: Option<Fingerprint>) -> Self {
        Self {
            is_changed: new.is_none_or(|new| new.code != old.code),
            is_moved: new.is_none_or(|new| new.positions != old.positions),
            sees_positions: old.sees_positions,
        }
    }
}

/// A program that has fingerprints in both builds.
struct Compared<'a> {
    old: &'a ProgramCode,
    new: &'a ProgramCode,
    /// It links other published libraries than before, or links them in another way.
    has_other_links: bool,
    /// The change of each of the index's functions.
    functions: Vec<Change>,
}

/// The differences between the index's build and the present one.
pub(super) struct CodeChanges<'a> {
    index: &'a Index,
    /// The binaries that are not the very same files as before.
    rebuilt: &'a [String],
    compared: HashMap<&'a str, Compared<'a>>,
    /// For each of the index's functions, whether it is gone or its counters mean something else.
    is_gone: Vec<bool>,
    /// The name and the file of each function's body.
    places: HashMap<FunctionId, (&'a str, &'a str)>,
}

impl<'a> CodeChanges<'a> {
    pub(super) fn new(
        index: &'a Index,
        rebuilt: &'a [String],
        programs: &'a BTreeMap<String, ProgramCode>,
        links: &BTreeMap<String, Digest>,
        functions: &HashSet<FunctionId>,
    ) -> Self {
        let compared = index.programs.par_iter().filter_map(|(key, old)| {
            let new = programs.get(key)?;
            // A function that a program lacks is inlined there, or was entered in another program.
            let change_of = |id: &FunctionId| match old.functions.get(&id.name) {
                Some(&print) => Change::between(print, new.functions.get(&id.name).copied()),
                None => Change::default(),
            };
            let compared = Compared {
                old,
                new,
                has_other_links: index.links.get(key) != links.get(key),
                functions: index.functions.iter().map(change_of).collect(),
            };
            Some((key.as_str(), compared))
        });

        let mut places = HashMap::new();
        for (key, file) in &index.files {
            for &(id, body) in &file.functions {
                let name = file.bodies[body as usize].name.as_str();
                places.insert(id, (name, key.as_str()));
            }
        }
        let is_gone = index.functions.iter().map(|id| !functions.contains(id));
        Self {
            index,
            rebuilt,
            compared: compared.collect(),
            is_gone: is_gone.collect(),
            places,
        }
    }

    /// Why a test must run again, if its code gives a reason.
    pub(super) fn reason_for(&self, test: &IndexedTest) -> Option<String> {
        if !test.binaries.iter().any(|it| self.rebuilt.contains(it)) {
            return None;
        }
        let mut reads = test
            .known_reads()
            .iter()
            .map(|&it| &self.index.reads[it as usize]);
        let mut sees_positions = reads.any(FileRead::names_a_position);
        let mut is_moved = false;
        let mut note = |change: Change| {
            sees_positions |= change.sees_positions;
            is_moved |= change.is_moved;
            change.is_changed
        };

        for (number, binary) in test.binaries.iter().enumerate() {
            let Some(program) = self.compared.get(binary.as_str()) else {
                if self.rebuilt.contains(binary) {
                    return Some(format!("{binary} was rebuilt, and has no fingerprints"));
                }
                continue;
            };
            if program.has_other_links {
                return Some(format!("the libraries that {binary} links changed"));
            }
            for &function in &test.functions {
                let function = function as usize;
                if note(program.functions[function]) || self.is_gone[function] {
                    return Some(self.describe(self.index.functions[function]));
                }
            }
            let Compared { old, new, .. } = program;
            let (old_entry, new_entry) = if number == 0 && !test.may_start_itself {
                (old.test(&test.id.name), new.test(&test.id.name))
            } else {
                (old.all_tests, new.all_tests)
            };
            if note(Change::between(old_entry, Some(new_entry))) {
                return Some("the test's attributes, or code without counters, changed".to_owned());
            }
            if note(Change::between(old.start, Some(new.start))) {
                return Some(format!("what {binary} exports or starts with changed"));
            }
        }
        (sees_positions && is_moved)
            .then(|| "code moved, and line numbers are looked at".to_owned())
    }

    fn describe(&self, function: FunctionId) -> String {
        match self.places.get(&function) {
            Some((name, file)) => format!("{name} changed, in {file}"),
            None => "generated code changed".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affected::testing::{BINARY, sample_index};

    /// Checks the reasons of the two tests, after the binary was rebuilt as `edit` says.
    #[track_caller]
    fn check(index: &Index, edit: impl Fn(&mut ProgramCode), expected: [Option<&str>; 2]) {
        let mut programs = index.programs.clone();
        programs.values_mut().for_each(edit);
        let rebuilt = [BINARY.to_owned()];
        let functions = index.functions.iter().copied().collect();
        let changes = CodeChanges::new(
            index,
            &rebuilt,
            &programs,
            &sample_index().links,
            &functions,
        );
        let reasons = [0, 1].map(|test| changes.reason_for(&index.tests[test]));
        assert_eq!(reasons.each_ref().map(Option::as_deref), expected);
    }

    fn second(program: &mut ProgramCode) -> &mut Fingerprint {
        program.functions.get_mut(&1).unwrap()
    }

    #[test]
    fn a_changed_function_affects_only_the_tests_that_entered_it() {
        let reason = Some("second changed, in src/lib.rs");
        check(&sample_index(), |it| second(it).code += 1, [None, reason]);
    }

    #[test]
    fn moved_code_affects_only_a_test_that_sees_positions() {
        let mut index = sample_index();
        check(&index, |it| second(it).positions += 1, [None, None]);
        index.programs.get_mut(BINARY).unwrap().start.sees_positions = true;
        let reason = Some("code moved, and line numbers are looked at");
        check(&index, |it| second(it).positions += 1, [None, reason]);
    }

    #[test]
    fn a_new_constructor_affects_every_test_of_its_binary() {
        let reason = Some("what debug/demo exports or starts with changed");
        check(&sample_index(), |it| it.start.code += 1, [reason; 2]);
    }

    #[test]
    fn another_library_affects_every_test_of_its_binary() {
        let mut index = sample_index();
        index.links.insert(BINARY.to_owned(), Digest::of("other"));
        let reason = Some("the libraries that debug/demo links changed");
        check(&index, |_| {}, [reason; 2]);
    }

    #[test]
    fn without_fingerprints_a_rebuild_affects_the_tests_of_that_binary() {
        let mut index = sample_index();
        index.programs.clear();
        index.tests[1].binaries = vec!["debug/other".to_owned()];
        let reason = Some("debug/demo was rebuilt, and has no fingerprints");
        check(&index, |_| {}, [reason, None]);
    }
}
