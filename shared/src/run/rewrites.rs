//! Tells the source files that tests write from those that the user saves during a run.
//!
//! The system does not say who wrote a file. But a test writes at the same point of every run, and a
//! person does not.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A file is the tests' own once it has been written at the same point of so many runs in a row.
const RUNS_IN_A_ROW: u32 = 3;

/// Two points are the same if they differ by no more than this, and a fifth.
const JITTER: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
struct Write {
    /// How long after the start of its run it came.
    point: Duration,
    runs_in_a_row: u32,
}

/// The first write to each file, in this run and in the one before.
#[derive(Default)]
pub(super) struct Rewrites {
    previous: HashMap<PathBuf, Write>,
    current: HashMap<PathBuf, Write>,
}

impl Rewrites {
    pub(super) fn begin_run(&mut self) {
        self.previous = std::mem::take(&mut self.current);
    }

    /// Notes a write during the run, and returns whether it is taken for a test's.
    pub(super) fn is_by_tests(&mut self, path: &Path, point: Duration) -> bool {
        let runs_before = match self.previous.get(path) {
            Some(last) if last.runs_in_a_row >= RUNS_IN_A_ROW => RUNS_IN_A_ROW,
            Some(last) if last.point.abs_diff(point) <= JITTER + point / 5 => last.runs_in_a_row,
            _ => 0,
        };
        let write = self.current.entry(path.to_owned()).or_insert(Write {
            point,
            runs_in_a_row: runs_before + 1,
        });
        write.runs_in_a_row >= RUNS_IN_A_ROW
    }

    /// A write between runs shows that the user is at work on the file.
    pub(super) fn forget(&mut self, path: &Path) {
        self.current.remove(path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each number is the second at which the file was written in one run.
    fn check(seconds: &[u64], expected: &[bool]) {
        let mut rewrites = Rewrites::default();
        let mut found = Vec::new();
        for &second in seconds {
            rewrites.begin_run();
            found.push(rewrites.is_by_tests(Path::new("a.rs"), Duration::from_secs(second)));
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn a_file_written_at_the_same_point_of_each_run_is_the_tests_own() {
        check(&[10, 11, 10, 30], &[false, false, true, true]);
    }

    #[test]
    fn a_file_saved_at_other_points_of_each_run_is_the_users() {
        check(&[10, 3, 20, 8], &[false; 4]);
    }
}
