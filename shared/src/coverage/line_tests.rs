//! The tests that ran each line, as far as a saved run needs them to explain a lost line.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The most tests that are kept and named for one line.
const NAMED_TESTS: usize = 3;

/// A few of the tests that ran each line. A test is named by its binary and its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LineTests {
    /// Every test of the run.
    pub(crate) all: BTreeSet<String>,
    /// The key is the file's path in the repository. In a sum, a line may be in several groups.
    files: BTreeMap<String, BTreeSet<Group>>,
}

/// Lines that the same tests ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
struct Group {
    lines: Vec<u32>,
    tests: Vec<String>,
    /// Whether more tests ran them than are named.
    more: bool,
}

impl LineTests {
    pub(crate) fn add_file<T: Ord + ToString>(&mut self, key: &str, lines: BTreeMap<u32, Vec<T>>) {
        let mut by_tests: BTreeMap<(Vec<T>, bool), Vec<u32>> = BTreeMap::new();
        for (line, mut tests) in lines {
            let more = tests.len() > NAMED_TESTS;
            tests.sort_unstable();
            tests.truncate(NAMED_TESTS);
            by_tests.entry((tests, more)).or_default().push(line);
        }
        for ((tests, more), lines) in by_tests {
            let tests = tests.iter().map(T::to_string).collect();
            let groups = self.files.entry(key.to_owned()).or_default();
            groups.insert(Group { lines, tests, more });
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.all.extend(other.all);
        for (key, groups) in other.files {
            self.files.entry(key).or_default().extend(groups);
        }
    }

    /// Names the tests that ran a line, and marks those that today's tests lack, if it has any.
    pub(super) fn describe(
        &self,
        key: &str,
        line: u32,
        today: &BTreeSet<String>,
    ) -> Option<String> {
        let mut tests = BTreeSet::new();
        let mut more = false;
        for group in self.files.get(key)? {
            if group.lines.binary_search(&line).is_ok() {
                tests.extend(&group.tests);
                more |= group.more;
            }
        }
        let mut names = Vec::new();
        for &test in tests.iter().take(NAMED_TESTS) {
            if today.is_empty() || today.contains(test) {
                names.push(format!("`{test}`"));
            } else {
                names.push(format!("`{test}` (not in this run)"));
            }
        }
        let mut text = names.join(", ");
        if more || tests.len() > NAMED_TESTS {
            text += " and others";
        }
        (!names.is_empty()).then_some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line_one_run_by(tests: &[&str]) -> LineTests {
        let mut recorded = LineTests::default();
        recorded.add_file("a.rs", [(1, tests.to_vec())].into());
        recorded
    }

    #[test]
    fn a_test_is_marked_as_missing_only_if_todays_are_known() {
        let recorded = line_one_run_by(&["a", "b"]);
        let describe = |today| recorded.describe("a.rs", 1, &today).unwrap();
        assert_eq!(describe([].into()), "`a`, `b`");
        assert_eq!(
            describe(["a".to_owned()].into()),
            "`a`, `b` (not in this run)"
        );
    }

    #[test]
    fn a_sum_names_the_first_few_tests_of_all_its_parts() {
        let mut sum = line_one_run_by(&["d", "b"]);
        sum.add(line_one_run_by(&["c", "a"]));
        let described = sum.describe("a.rs", 1, &[].into());
        assert_eq!(described.unwrap(), "`a`, `b`, `c` and others");
        assert_eq!(sum.describe("a.rs", 2, &[].into()), None);
    }
}
