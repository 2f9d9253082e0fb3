//! Remembers which lines ran, and finds what a later report has gained and lost.
//!
//! Functions are matched first, and then the lines within each pair. A diff of whole files would
//! take the `}` of one function for that of another when they change places.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::Hash;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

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

struct Line {
    number: u32,
    /// The text, without the space around it.
    text: String,
    ran: bool,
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
        let mut functions = Vec::new();
        for file in &report.files {
            let texts: Vec<_> = file.source.unwrap_or_default().lines().collect();
            let record = |&(number, count): &(u32, u64)| {
                let text = texts.get(number.saturating_sub(1) as usize);
                Line {
                    number,
                    text: text.map_or("", |text| text.trim()).to_owned(),
                    ran: count > 0,
                }
            };
            for function in file.lines_by_function() {
                functions.push(RecordedFunction {
                    file: file.key.to_owned(),
                    lines: function.lines.iter().map(record).collect(),
                    name: function.name,
                });
            }
        }
        Self {
            functions,
            total: report.totals().lines,
        }
    }

    /// Finds the lines that are not as they were. One that only moved is not among them.
    pub(crate) fn changes_since<'a>(&'a self, earlier: &'a Self) -> LineChanges<'a> {
        let mut functions = Matching::new(&earlier.functions, &self.functions);
        functions.pair_by(|function| (&function.file, &function.name, function.texts()));
        functions.pair_by(|function| (&function.file, &function.name));
        functions.pair_by(RecordedFunction::texts);
        functions.pair_by(|function| (&function.file, function.texts().first().copied()));

        let mut changes = LineChanges::new();
        let mut note = |change, file, line: &Line| {
            let lines = changes.entry((change, file)).or_default();
            lines.insert(line.number);
        };
        let mut removed: Vec<&Line> = Vec::new();
        let mut added: Vec<(&str, &Line)> = Vec::new();
        for (old, new) in functions.pairs {
            let file = new.file.as_str();
            let lines = match_lines(old, new);
            for (before, now) in lines.pairs {
                match (before.ran, now.ran) {
                    (false, true) => note(LineChange::Gained, file, now),
                    (true, false) => note(LineChange::Lost, file, now),
                    _ => {}
                }
            }
            removed.extend(lines.old);
            added.extend(lines.new.into_iter().map(|line| (file, line)));
        }
        for old in functions.old {
            removed.extend(&old.lines);
        }
        for new in functions.new {
            added.extend(new.lines.iter().map(|line| (new.file.as_str(), line)));
        }

        // What left one function and came to another has moved.
        let mut moved: HashMap<_, usize> = HashMap::new();
        for line in removed {
            *moved.entry(line.state()).or_default() += 1;
        }
        for (file, line) in added {
            match moved.get_mut(&line.state()) {
                Some(left @ 1..) => *left -= 1,
                _ if line.ran => note(LineChange::NewAndRun, file, line),
                _ => note(LineChange::NewAndMissed, file, line),
            }
        }
        changes
    }
}

impl RecordedFunction {
    fn texts(&self) -> Vec<&str> {
        self.lines.iter().map(|line| line.text.as_str()).collect()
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
    let before: Vec<_> = old.lines.iter().map(Line::state).collect();
    let now: Vec<_> = new.lines.iter().map(Line::state).collect();
    let deadline = Some(Instant::now() + DIFF_TIME_LIMIT);
    let mut lines = Matching::new(&[], &[]);
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &before, &now, deadline) {
        if step.tag() != DiffTag::Equal {
            lines.old.extend(&old.lines[step.old_range()]);
            lines.new.extend(&new.lines[step.new_range()]);
        }
    }
    lines.pair_by(Line::state);
    lines.pair_by(|line| &line.text);
    // As many lines came as went, so they were edited where they stand.
    if lines.old.len() == lines.new.len() {
        lines.pair_in_order();
    }
    lines
}

/// Old and new things that are being paired up.
struct Matching<'a, T> {
    pairs: Vec<(&'a T, &'a T)>,
    /// The old things that have no partner yet.
    old: Vec<&'a T>,
    /// The new things that have no partner yet.
    new: Vec<&'a T>,
}

impl<'a, T> Matching<'a, T> {
    fn new(old: &'a [T], new: &'a [T]) -> Self {
        Self {
            pairs: Vec::new(),
            old: old.iter().collect(),
            new: new.iter().collect(),
        }
    }

    /// Pairs things that have the same key. Several with one key are paired in order.
    fn pair_by<K: Eq + Hash>(&mut self, key: impl Fn(&'a T) -> K) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (place, &old) in self.old.iter().enumerate() {
            waiting.entry(key(old)).or_default().push_back(place);
        }
        let mut left: Vec<_> = self.old.drain(..).map(Some).collect();
        for new in std::mem::take(&mut self.new) {
            let place = waiting.get_mut(&key(new)).and_then(VecDeque::pop_front);
            match place.and_then(|place| left[place].take()) {
                Some(old) => self.pairs.push((old, new)),
                None => self.new.push(new),
            }
        }
        self.old.extend(left.into_iter().flatten());
    }

    fn pair_in_order(&mut self) {
        self.pair_by(|_| ());
    }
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
