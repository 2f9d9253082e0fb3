//! Which lines changed since a revision.
//!
//! Git is asked only which files changed and what they held. The lines are compared here, so that
//! no setting of `git diff`, and no line ending, can change the answer.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use super::git;
use crate::system::Result;

/// After this long, the rest of a file counts as replaced.
const DIFF_TIMEOUT: Duration = Duration::from_secs(10);

/// A line that replaces more lines than this counts as new.
const FORMER_LINES_LIMIT: usize = 8;

/// Files with these extensions can be large, and nobody measures them.
const DATA_EXTENSIONS: [&str; 14] = [
    "png", "jpg", "jpeg", "gif", "pdf", "zip", "gz", "xz", "bin", "wasm", "csv", "json", "snap",
    "lock",
];

/// The commits, edits and untracked files since the merge base with a revision.
#[derive(Default)]
pub(crate) struct Changes {
    /// What each changed file held, by its path in the repository.
    before: HashMap<String, Before>,
    deleted: DeletedFiles,
    /// The paths of all the files that were added, edited or deleted.
    paths: HashSet<String>,
}

enum Before {
    /// The file is new, or was moved from somewhere else.
    Absent,
    Text(String),
}

impl Changes {
    pub(crate) fn since(repository: &Path, base: &str) -> Result<Self> {
        let commit = git::merge_base(repository, base)?;
        let changed_files = git::changed_files(repository, &commit)?;
        let mut changes = Self::default();
        for path in git::untracked_files(repository)? {
            changes.paths.insert(path.clone());
            changes.before.insert(path, Before::Absent);
        }

        let mut old_paths = Vec::new();
        let mut old_blobs = Vec::new();
        for file in &changed_files {
            changes.paths.insert(file.path.clone());
            let Some(blob) = &file.old_blob else {
                changes.before.insert(file.path.clone(), Before::Absent);
                continue;
            };
            if may_be_source(&file.path) {
                old_paths.push(&file.path);
                old_blobs.push(blob.as_str());
            }
        }

        let old_texts = git::read_blobs(repository, &old_blobs)?;
        for (path, text) in old_paths.into_iter().zip(old_texts) {
            if repository.join(path).exists() {
                changes.before.insert(path.clone(), Before::Text(text));
            } else {
                changes.deleted.add(text);
            }
        }
        Ok(changes)
    }

    /// Whether the file with this path in the repository was added, edited or deleted.
    pub(crate) fn includes(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    /// The lines of a file's present text that were added or changed.
    pub(crate) fn lines(&self, path: &str, now: &str) -> BTreeSet<u32> {
        self.replaced(path, now).into_iter().flatten().collect()
    }

    /// Like [`lines`](Self::lines), and also the line on each side of a deletion.
    pub(crate) fn lines_near(&self, path: &str, now: &str) -> BTreeSet<u32> {
        let mut lines = BTreeSet::new();
        for range in self.replaced(path, now) {
            if range.is_empty() {
                lines.extend([range.start - 1, range.start]);
            } else {
                lines.extend(range);
            }
        }
        lines
    }

    /// What each changed line was before. Where lines were also added or removed, each has all the
    /// lines that were replaced along with it.
    pub(crate) fn former_lines(&self, path: &str, now: &str) -> HashMap<u32, String> {
        let mut former = HashMap::new();
        for (old, range) in self.replacements(path, now) {
            for (offset, line) in range.clone().enumerate() {
                if old.len() == range.len() {
                    former.insert(line, old[offset].to_owned());
                } else if old.len() <= FORMER_LINES_LIMIT {
                    former.insert(line, old.join("\n"));
                }
            }
        }
        former
    }

    /// The ranges of present lines that replace others, counted from 1. A deletion is an empty one.
    fn replaced(&self, path: &str, now: &str) -> Vec<Range<u32>> {
        let replacements = self.replacements(path, now).into_iter();
        replacements.map(|(_, range)| range).collect()
    }

    /// Like [`replaced`](Self::replaced), with the old lines before each range.
    fn replacements(&self, path: &str, now: &str) -> Vec<(Vec<&str>, Range<u32>)> {
        let before = match self.before.get(path) {
            None => return Vec::new(),
            Some(Before::Text(text)) => text,
            Some(Before::Absent) => self.deleted.original_of(now).unwrap_or_default(),
        };
        let old_lines: Vec<&str> = before.lines().collect();
        let new_lines: Vec<&str> = now.lines().collect();
        let diff = TextDiff::configure()
            .timeout(DIFF_TIMEOUT)
            .diff_slices(&old_lines, &new_lines);

        let mut ranges = Vec::new();
        for operation in diff.ops() {
            if operation.tag() != DiffTag::Equal {
                let Range { start, end } = operation.new_range();
                let old = old_lines[operation.old_range()].to_vec();
                ranges.push((old, start as u32 + 1..end as u32 + 1));
            }
        }
        ranges
    }
}

/// What the deleted files held. A new file may be one of them, moved.
#[derive(Default)]
struct DeletedFiles {
    texts: Vec<String>,
    /// For each line, the indices of the texts that have it.
    by_line: HashMap<String, Vec<usize>>,
}

impl DeletedFiles {
    fn add(&mut self, text: String) {
        for line in distinct_lines(&text) {
            let holders = self.by_line.entry(line.to_owned()).or_default();
            holders.push(self.texts.len());
        }
        self.texts.push(text);
    }

    /// The text that a new file was moved from. As for git, at least half of it must be the same.
    fn original_of(&self, now: &str) -> Option<&str> {
        let lines = distinct_lines(now);
        let mut shared_lines = vec![0; self.texts.len()];
        for &line in &lines {
            for &index in self.by_line.get(line).into_iter().flatten() {
                shared_lines[index] += 1;
            }
        }
        let candidates = self.texts.iter().zip(shared_lines);
        let (closest, shared) = candidates.max_by_key(|&(_, shared)| shared)?;
        let size = lines.len().max(distinct_lines(closest).len());
        (2 * shared >= size).then_some(closest)
    }
}

/// Lines of punctuation alone say nothing about where a text came from.
fn distinct_lines(text: &str) -> HashSet<&str> {
    text.lines()
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect()
}

fn may_be_source(path: &str) -> bool {
    path.rsplit_once('.')
        .is_none_or(|(_, extension)| !DATA_EXTENSIONS.contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changes(before: Before) -> Changes {
        Changes {
            before: HashMap::from([("a.rs".to_owned(), before)]),
            ..Changes::default()
        }
    }

    fn check_edit(old: &str, new: &str, expected: &[u32]) {
        let lines = changes(Before::Text(old.to_owned())).lines("a.rs", new);
        assert_eq!(Vec::from_iter(lines), expected);
    }

    fn check_move(deleted: &str, new: &str, expected: &[u32]) {
        let mut changes = changes(Before::Absent);
        changes.deleted.add(deleted.to_owned());
        assert_eq!(Vec::from_iter(changes.lines("a.rs", new)), expected);
    }

    #[test]
    fn added_and_edited_lines_are_changed_and_deleted_ones_are_not() {
        check_edit("a\nb\nc\n", "a\nB\nc\nd\n", &[2, 4]);
        check_edit("a\nb\nc\n", "a\nc\n", &[]);
    }

    #[test]
    fn another_line_ending_is_no_change() {
        check_edit("a\r\nb\r\n", "a\nb\n", &[]);
    }

    #[test]
    fn the_lines_on_both_sides_of_a_deletion_are_near_it() {
        let changes = changes(Before::Text("a\nb\nc\n".to_owned()));
        assert_eq!(Vec::from_iter(changes.lines_near("a.rs", "a\nc\n")), [1, 2]);
    }

    #[test]
    fn a_file_was_moved_only_if_half_of_it_is_the_same() {
        check_move("a\nb\nc\n", "a\nb\nd\n", &[3]);
        check_move("a\nb\nc\n", "a\nd\ne\n", &[1, 2, 3]);
    }
}
