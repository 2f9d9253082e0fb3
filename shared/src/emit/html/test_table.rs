//! The tests that ran each line of a file, in the compact form that the page's script reads.

use std::collections::HashMap;

use serde_json::json;

use super::shown_file::ShownFile;
use crate::affected::Index;
use crate::harness::TestId;

/// The tests of each line that counts, with each test and each set of tests stored once.
#[derive(Default)]
pub(super) struct TestTable<'a> {
    tests: Vec<Reach<'a>>,
    /// Each set is a list of indexes into `tests`.
    sets: Vec<Vec<usize>>,
    lines: HashMap<u32, LineTests>,
}

/// How much of one file a test ran.
pub(super) struct Reach<'a> {
    pub(super) test: &'a TestId,
    pub(super) lines: u64,
    /// The lines that no other test ran.
    pub(super) own_lines: u64,
}

/// The tests that ran one line.
#[derive(Clone, Copy)]
pub(super) struct LineTests {
    /// The index of their set in the table.
    pub(super) set: usize,
    pub(super) count: usize,
}

impl<'a> TestTable<'a> {
    pub(super) fn new(file: &ShownFile<'_>, index: Option<&'a Index>) -> Self {
        let mut table = Self::default();
        let Some(index) = index else {
            return table;
        };
        let mut test_indexes = HashMap::new();
        let mut set_indexes = HashMap::new();
        for (line, tests) in index.line_tests(file.key, file.source) {
            if file.count(line).is_none() {
                continue;
            }
            let set = *set_indexes
                .entry(tests)
                .or_insert_with_key(|tests| table.add_set(tests, &mut test_indexes));
            table.add_line(line, set);
        }
        table
    }

    /// Stores a new set, and those of its tests that are new. Returns the index of the set.
    fn add_set(
        &mut self,
        tests: &[&'a TestId],
        test_indexes: &mut HashMap<&'a TestId, usize>,
    ) -> usize {
        let mut set = Vec::with_capacity(tests.len());
        for &test in tests {
            let unused = self.tests.len();
            let index = *test_indexes.entry(test).or_insert(unused);
            if index == unused {
                self.tests.push(Reach {
                    test,
                    lines: 0,
                    own_lines: 0,
                });
            }
            set.push(index);
        }
        self.sets.push(set);
        self.sets.len() - 1
    }

    fn add_line(&mut self, line: u32, set: usize) {
        let count = self.sets[set].len();
        for &test in &self.sets[set] {
            self.tests[test].lines += 1;
            if count == 1 {
                self.tests[test].own_lines += 1;
            }
        }
        self.lines.insert(line, LineTests { set, count });
    }

    pub(super) fn of_line(&self, line: u32) -> Option<LineTests> {
        self.lines.get(&line).copied()
    }

    /// The names and the sets as JSON, unless no line has a test.
    pub(super) fn json(&self) -> Option<String> {
        if self.sets.is_empty() {
            return None;
        }
        let names: Vec<_> = self.tests.iter().map(|it| it.test.to_string()).collect();
        Some(json!({ "names": names, "sets": self.sets }).to_string())
    }

    pub(super) fn into_reaches(self) -> Vec<Reach<'a>> {
        self.tests
    }
}
