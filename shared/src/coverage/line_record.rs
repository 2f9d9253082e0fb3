//! Remembers which lines ran, and follows them through edits to a later report.
//!
//! Functions are matched first, and then the lines within each pair. A diff of whole files would
//! take the `}` of one function for that of another when they change places.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use super::file_report::FileReport;
use super::matching::{Matching, has_words};
use super::ratio::Ratio;
use super::report::Report;

/// After this long, the rest of a function's lines are matched by their text alone.
const DIFF_TIME_LIMIT: Duration = Duration::from_secs(1);

/// The lines of a [`Report`] and whether each ran, kept to compare a later report with.
pub struct LineRecord {
    functions: Vec<RecordedFunction>,
    pub(crate) total: Ratio,
}

struct RecordedFunction {
    /// The file's path in the repository.
    file: String,
    name: Option<String>,
    lines: Vec<Line>,
}

pub(super) struct Line {
    pub(super) number: u32,
    /// The text, without the space around it.
    pub(super) text: String,
    pub(super) ran: bool,
}

/// A line, with the path under which its file was recorded.
#[derive(Clone, Copy)]
pub(super) struct FileLine<'a> {
    pub(super) file: &'a str,
    pub(super) line: &'a Line,
}

/// The lines that differ between two records. One that only moved is not among them.
#[derive(Default)]
pub(super) struct Followed<'a> {
    pub(super) flipped: Vec<Flipped<'a>>,
    pub(super) added: Vec<FileLine<'a>>,
    pub(super) removed: Vec<FileLine<'a>>,
}

/// A line that ran in only one of two records.
pub(super) struct Flipped<'a> {
    pub(super) before: FileLine<'a>,
    pub(super) now: FileLine<'a>,
    /// Whether it is surely the same line, and not one that was written in its place.
    pub(super) is_unedited: bool,
}

/// What became of a line, if it is not as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LineChange {
    /// It was a miss, and now runs.
    Gained,
    /// It is new, and runs.
    NewAndRun,
    /// It ran, and is now a miss.
    Lost,
    /// It is new, and is a miss.
    NewAndMissed,
}

/// Today's line numbers, by what became of them and by the file's path in the repository.
pub(crate) type LineChanges<'a> = BTreeMap<(LineChange, &'a str), BTreeSet<u32>>;

impl LineRecord {
    /// Records the lines of a report.
    pub fn of(report: &Report<'_>) -> Self {
        let mut record = Self::empty();
        for file in &report.files {
            record.add_functions(file, file.key);
        }
        record
    }

    pub(super) fn empty() -> Self {
        Self {
            functions: Vec::new(),
            total: Ratio::default(),
        }
    }

    /// Records each function of a file, under the path `key`.
    pub(super) fn add_functions(&mut self, file: &FileReport<'_>, key: &str) {
        let texts = Vec::from_iter(file.source.unwrap_or_default().lines());
        for function in file.lines_by_function() {
            self.add(key, function.name, &function.lines, &texts);
        }
    }

    /// Records a file as one function. An lcov file does not say where a function ends.
    pub(super) fn add_whole_file(&mut self, file: &FileReport<'_>, key: &str) {
        let texts = Vec::from_iter(file.source.unwrap_or_default().lines());
        self.add(key, None, &file.lines, &texts);
    }

    fn add(&mut self, key: &str, name: Option<String>, counts: &[(u32, u64)], texts: &[&str]) {
        let record = |&(number, count): &(u32, u64)| {
            let text = texts.get(number.saturating_sub(1) as usize);
            Line {
                number,
                text: text.map_or("", |text| text.trim()).to_owned(),
                ran: count > 0,
            }
        };
        self.total += Ratio::of(counts.iter().map(|&(_, count)| count));
        self.functions.push(RecordedFunction {
            file: key.to_owned(),
            name,
            lines: counts.iter().map(record).collect(),
        });
    }

    /// Finds the lines that are not as they were. An edited line is still the same line here.
    pub(crate) fn changes_since<'a>(&'a self, earlier: &'a Self) -> LineChanges<'a> {
        let followed = self.follow(earlier);
        let mut changes = LineChanges::new();
        let mut note = |FileLine { file, line }, if_run, if_missed| {
            let change = if line.ran { if_run } else { if_missed };
            let lines = changes.entry((change, file)).or_default();
            lines.insert(line.number);
        };
        for flipped in followed.flipped {
            note(flipped.now, LineChange::Gained, LineChange::Lost);
        }
        for added in followed.added {
            note(added, LineChange::NewAndRun, LineChange::NewAndMissed);
        }
        changes
    }

    /// Finds out what each line of an earlier record has become in this one.
    pub(super) fn follow<'a>(&'a self, earlier: &'a Self) -> Followed<'a> {
        let mut functions = Matching::new(&earlier.functions, &self.functions);
        functions.pair_by(|function| (&function.file, &function.name, function.texts()));
        functions.pair_by(|function| (&function.file, &function.name));
        functions.pair_by(|function| (&function.file, function.short_name()));
        functions.pair_by(|function| (&function.file, function.texts()));
        functions.pair_by(RecordedFunction::texts);
        functions.pair_by_likeness(RecordedFunction::texts);

        let mut followed = Followed::default();
        for (old, new) in functions.pairs {
            followed.add_pair(old, new);
        }
        for old in functions.old {
            let lines = old.lines.iter();
            followed.removed.extend(lines.map(|line| old.locate(line)));
        }
        for new in functions.new {
            let lines = new.lines.iter();
            followed.added.extend(lines.map(|line| new.locate(line)));
        }
        followed.drop_moved_lines();
        followed
    }
}

impl<'a> Followed<'a> {
    /// Adds the differences between two versions of a function.
    fn add_pair(&mut self, old: &'a RecordedFunction, new: &'a RecordedFunction) {
        let lines = match_lines(old, new);
        for (before, now) in lines.pairs {
            if before.ran == now.ran {
                continue;
            }
            // One `}` looks like another, so it is known by what it follows.
            let is_known = has_words(&now.text) || old.words_above(before) == new.words_above(now);
            self.flipped.push(Flipped {
                before: old.locate(before),
                now: new.locate(now),
                is_unedited: before.text == now.text && is_known,
            });
        }
        let removed = lines.old.into_iter().map(|line| old.locate(line));
        self.removed.extend(removed);
        let added = lines.new.into_iter().map(|line| new.locate(line));
        self.added.extend(added);
    }

    /// What left one function and came to another has moved.
    fn drop_moved_lines(&mut self) {
        let mut lines = Matching::new(&self.removed, &self.added);
        lines.pair_by(|located| located.line.state());
        let removed = lines.old.into_iter().copied().collect();
        let added = lines.new.into_iter().copied().collect();
        self.removed = removed;
        self.added = added;
    }
}

impl RecordedFunction {
    fn texts(&self) -> Vec<&str> {
        self.lines.iter().map(|line| line.text.as_str()).collect()
    }

    fn locate<'a>(&'a self, line: &'a Line) -> FileLine<'a> {
        let file = &self.file;
        FileLine { file, line }
    }

    /// The types and the last word of the name. Its modules change when a file is renamed.
    fn short_name(&self) -> Vec<&str> {
        let name = self.name.as_deref().unwrap_or_default();
        let (path, last) = name.rsplit_once("::").unwrap_or(("", name));
        let words = path.split([':', '<', '>', ' ']);
        let types = words.filter(|word| word.starts_with(char::is_uppercase));
        types.chain([last]).collect()
    }

    /// What a diff compares of each line. Punctuation goes with the words above it.
    fn diff_keys(&self) -> Vec<(&str, bool, &str)> {
        let mut keys = Vec::new();
        let mut words = "";
        for line in &self.lines {
            if has_words(&line.text) {
                words = &line.text;
            }
            keys.push((line.text.as_str(), line.ran, words));
        }
        keys
    }

    /// The nearest line above that is more than punctuation.
    fn words_above(&self, line: &Line) -> Option<&str> {
        let place = self.lines.partition_point(|it| it.number < line.number);
        let mut above = self.lines[..place].iter().rev();
        let found = above.find(|it| has_words(&it.text))?;
        Some(&found.text)
    }
}

impl Line {
    fn state(&self) -> (&str, bool) {
        (&self.text, self.ran)
    }
}

/// Follows the lines of one function through an edit.
fn match_lines<'a>(old: &'a RecordedFunction, new: &'a RecordedFunction) -> Matching<'a, Line> {
    if old.texts() == new.texts() {
        let mut lines = Matching::new(&old.lines, &new.lines);
        lines.pair_in_order();
        return lines;
    }
    let before = old.diff_keys();
    let now = new.diff_keys();
    let deadline = Some(Instant::now() + DIFF_TIME_LIMIT);
    let mut lines = Matching::new(&[], &[]);
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &now, deadline) {
        if step.tag() != DiffTag::Equal {
            lines.old.extend(&old.lines[step.old_range()]);
            lines.new.extend(&new.lines[step.new_range()]);
        }
    }
    // Of several lines with one text, those that follow the same words belong together.
    let old_key = |line: &'a Line| (&line.text, old.words_above(line));
    let new_key = |line: &'a Line| (&line.text, new.words_above(line));
    lines.pair_by_keys(|it| (old_key(it), it.ran), |it| (new_key(it), it.ran));
    lines.pair_by_keys(old_key, new_key);
    lines.pair_by(Line::state);
    lines.pair_by(|line| &line.text);
    // As many lines came as went, so they were edited where they stand.
    if lines.old.len() == lines.new.len() {
        lines.pair_in_order();
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::LineChange::{Gained, Lost, NewAndMissed, NewAndRun};
    use super::*;

    /// Each word is a line, which ran if it starts with `+`. A word with a colon starts a function.
    fn record(words: &str) -> LineRecord {
        let mut functions: Vec<RecordedFunction> = Vec::new();
        for (number, word) in (1..).zip(words.split(' ')) {
            let text = word[1..].to_owned();
            if word.ends_with(':') {
                functions.push(RecordedFunction {
                    file: "a.rs".to_owned(),
                    name: Some(text.clone()),
                    lines: Vec::new(),
                });
            }
            let ran = word.starts_with('+');
            let lines = &mut functions.last_mut().unwrap().lines;
            lines.push(Line { number, text, ran });
        }
        let total = Ratio::default();
        LineRecord { functions, total }
    }

    #[track_caller]
    fn check(before: &str, now: &str, expected: &[(LineChange, u32)]) {
        let before = record(before);
        let mut found = Vec::new();
        for ((change, _), lines) in record(now).changes_since(&before) {
            found.extend(lines.into_iter().map(|line| (change, line)));
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn equal_lines_of_an_unchanged_function_are_told_apart() {
        check("+f: +} -}", "+f: -} +}", &[(Gained, 3), (Lost, 2)]);
    }

    #[test]
    fn functions_that_change_places_change_nothing() {
        check("+f: +a +} -g: -a -}", "-g: -a -} +f: +a +}", &[]);
    }

    #[test]
    fn lines_that_move_within_a_function_or_out_of_it_change_nothing() {
        check("+f: +a +} -b -}", "+f: -b -} +a +}", &[]);
        check("+f: +a -b", "+f: +g: +a -b", &[(NewAndRun, 2)]);
    }

    #[test]
    fn a_line_is_lost_at_its_new_place() {
        check("+f: +a", "+f: +return -a", &[(NewAndRun, 2), (Lost, 3)]);
    }

    #[test]
    fn an_edited_line_is_still_the_same_line() {
        check("+f: +a -b", "+f: +x +y", &[(Gained, 3)]);
    }

    #[test]
    fn new_code_that_does_not_run_is_no_loss() {
        check("+f: +}", "-g: +f: +}", &[(NewAndMissed, 1)]);
    }
}
