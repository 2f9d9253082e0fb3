//! The tests that ran each line of a file, in the compact form that the page's script reads.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::harness::TestId;

/// The tests of each line, with each name and each set of names stored once.
#[derive(Default, Serialize)]
pub(super) struct TestTable {
    names: Vec<String>,
    /// Each set is a list of indexes into `names`.
    sets: Vec<Vec<usize>>,
    #[serde(skip)]
    lines: HashMap<u32, LineTests>,
}

/// The tests that ran one line.
#[derive(Clone, Copy)]
pub(super) struct LineTests {
    /// The index of their set in the table.
    pub(super) set: usize,
    pub(super) count: usize,
}

impl TestTable {
    pub(super) fn new(tests_by_line: &BTreeMap<u32, Vec<&TestId>>) -> Self {
        let mut table = Self::default();
        let mut name_indexes = HashMap::new();
        let mut set_indexes = HashMap::new();
        for (&line, tests) in tests_by_line {
            let set = *set_indexes
                .entry(tests)
                .or_insert_with(|| table.add_set(tests, &mut name_indexes));
            let count = tests.len();
            table.lines.insert(line, LineTests { set, count });
        }
        table
    }

    /// Stores a new set, and those of its names that are new. Returns the index of the set.
    fn add_set<'a>(
        &mut self,
        tests: &[&'a TestId],
        name_indexes: &mut HashMap<&'a TestId, usize>,
    ) -> usize {
        let mut set = Vec::with_capacity(tests.len());
        for &test in tests {
            let unused = self.names.len();
            let index = *name_indexes.entry(test).or_insert(unused);
            if index == unused {
                self.names.push(test.to_string());
            }
            set.push(index);
        }
        self.sets.push(set);
        self.sets.len() - 1
    }

    pub(super) fn of_line(&self, line: u32) -> Option<LineTests> {
        self.lines.get(&line).copied()
    }

    /// The names and the sets as JSON, unless no line has a test.
    pub(super) fn json(&self) -> Option<String> {
        if self.sets.is_empty() {
            return None;
        }
        serde_json::to_string(self).ok()
    }
}
