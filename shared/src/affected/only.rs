//! Answers what only one test covers, for `cargo cov who --only`.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::index::Index;
use super::indexed_file::{DamagedHits, IndexedFile};
use crate::coverage::{Report, ReportOptions, Run, Settings, lines_run};
use crate::harness::TestId;
use crate::system::text::{one_line, shell_word};
use crate::system::{Host, InputError, Result};
use crate::workspace::Workspace;

/// An error lists at most this many of the tests that a name could mean.
const TESTS_NAMED: usize = 5;

/// The lines that one test ran, and no other.
#[non_exhaustive]
pub struct Only<'a> {
    /// The binary and the name of the test.
    pub test: (&'a str, &'a str),
    /// The files that have such lines, in order.
    pub files: Vec<OnlyInFile<'a>>,
    /// Whether the run left tests out, which may cover the same lines.
    pub is_partial: bool,
}

/// The lines of one file that only one test ran. Lines that reports leave out are not among them.
#[non_exhaustive]
pub struct OnlyInFile<'a> {
    /// The file's path in the repository.
    pub file: &'a str,
    /// The lines, in order.
    pub lines: Vec<u32>,
    /// The same lines as ranges. A line with no code does not break a range.
    pub ranges: Vec<RangeInclusive<u32>>,
    /// Whether the file has changed since the run, so that the lines may now be others.
    pub has_changed: bool,
}

#[derive(Debug, thiserror::Error)]
enum OnlyError {
    #[error("no test that was recorded is named `{name}`")]
    UnknownTest { name: String, similar: Vec<String> },
    #[error("`{name}` could be any of {} tests", tests.len())]
    AmbiguousTest { name: String, tests: Vec<String> },
    #[error("the record of what each test ran is damaged")]
    Damaged,
}

impl InputError for OnlyError {
    fn help(&self) -> Option<String> {
        Some(match self {
            Self::UnknownTest { similar, .. } if similar.is_empty() => {
                "`cargo cov who FILE` lists names; if it is new, run `cargo cov --affected`"
                    .to_owned()
            }
            Self::UnknownTest { similar: tests, .. } | Self::AmbiguousTest { tests, .. } => {
                let mut help = "give a whole name, such as".to_owned();
                for test in tests.iter().take(TESTS_NAMED) {
                    help += &format!("\n    {}", shell_word(&one_line(test)));
                }
                help
            }
            Self::Damaged => "`cargo cov --per-test` writes it afresh".to_owned(),
        })
    }
}

impl Index {
    /// Finds the lines that would be missed without one test.
    ///
    /// `test` is its name, the end of that after a `::`, or its binary and its name with a space
    /// between them.
    pub fn only(
        &self,
        workspace: &Workspace,
        settings: &Settings,
        test: &str,
        host: &dyn Host,
    ) -> Result<Only<'_>> {
        let number = self.find_test(test)?;
        let run = Run::from_bytes(&self.run).map_err(|_| OnlyError::Damaged)?;
        let options = ReportOptions::default();
        let report = Report::without_diff(&run, &workspace.repository, settings, &options, host)?;

        let mut files = Vec::new();
        for reported in &report.files {
            let Some((key, file)) = self.files.get_key_value(reported.key) else {
                continue;
            };
            let own = lines_of_only(number, file).map_err(|DamagedHits| OnlyError::Damaged)?;
            let mut lines: Vec<_> = reported.lines.iter().map(|&(line, _)| line).collect();
            lines.retain(|line| own.contains(line));
            if !lines.is_empty() {
                files.push(OnlyInFile {
                    file: key,
                    lines,
                    ranges: reported.ranges_where(|line, _| own.contains(&line)),
                    has_changed: file.has_changed(key, workspace),
                });
            }
        }
        let id = &self.tests[number as usize].id;
        Ok(Only {
            test: (&id.binary, &id.name),
            files,
            is_partial: run.partial,
        })
    }

    /// The number of the one test that a name means.
    fn find_test(&self, name: &str) -> Result<u32, OnlyError> {
        let mut found = self.tests_where(|id| id.name == name || whole_name(id) == name);
        if found.is_empty() {
            let end = format!("::{name}");
            found = self.tests_where(|id| id.name.ends_with(&end));
        }
        let name = name.to_owned();
        match found[..] {
            [only] => Ok(only),
            [] => {
                let similar = self.tests_where(|id| whole_name(id).contains(&name));
                let similar = self.whole_names(&similar);
                Err(OnlyError::UnknownTest { name, similar })
            }
            _ => {
                let tests = self.whole_names(&found);
                Err(OnlyError::AmbiguousTest { name, tests })
            }
        }
    }

    fn tests_where(&self, is_wanted: impl Fn(&TestId) -> bool) -> Vec<u32> {
        (0..)
            .zip(&self.tests)
            .filter(|(_, test)| is_wanted(&test.id))
            .map(|(number, _)| number)
            .collect()
    }

    fn whole_names(&self, numbers: &[u32]) -> Vec<String> {
        let name = |&number: &u32| whole_name(&self.tests[number as usize].id);
        numbers.iter().map(name).collect()
    }
}

/// A test as `who` prints it.
fn whole_name(id: &TestId) -> String {
    format!("{} {}", id.binary, id.name)
}

/// The lines of a file that this test ran, and neither another test nor a proc macro.
fn lines_of_only(test: u32, file: &IndexedFile) -> Result<HashSet<u32>, DamagedHits> {
    let mut lines = HashSet::new();
    file.visit_hits(|hit, body| {
        if hit.test == test {
            lines.extend(lines_run(body, &hit.counts));
        }
    })?;
    file.visit_hits(|hit, body| {
        if hit.test != test && !lines.is_empty() {
            for line in lines_run(body, &hit.counts) {
                lines.remove(&line);
            }
        }
    })?;
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::affected::testing::{file_with_hits, hit, sample_index};

    fn index_with_names(first: &str, second: &str) -> Index {
        let mut index = sample_index();
        index.tests[0].id.name = first.to_owned();
        index.tests[1].id.name = second.to_owned();
        index
    }

    #[test]
    fn a_line_that_another_test_ran_is_left_out() {
        let file = file_with_hits(&[hit(1, 0, &[1]), hit(0, 0, &[1]), hit(0, 1, &[1])]);
        assert_eq!(lines_of_only(0, &file), Ok([2].into()));
    }

    #[test]
    fn a_whole_name_comes_before_the_end_of_one() {
        let index = index_with_names("a::t", "t");
        assert_eq!(index.find_test("t").unwrap(), 1);
        assert_eq!(index.find_test("demo a::t").unwrap(), 0);
    }

    #[test]
    fn the_end_of_several_names_is_refused() {
        let error = index_with_names("a::t", "b::t").find_test("t").unwrap_err();
        assert_eq!(error.to_string(), "`t` could be any of 2 tests");
    }
}
