//! Explains the whole difference between two texts as replacements, each at its place.

use std::collections::HashSet;
use std::ops::Range;
use std::time::{Duration, Instant};

use super::align::{LineChange, align};
use super::lines::{Row, rows};
use super::replacement::{Place, Replacement};
use super::words;

/// Larger texts are not compared, so that the review opens without waiting for them.
const SIZE_LIMIT: usize = 256 << 10;

/// A comparison that takes longer is given up. A rougher result would depend on the machine's load.
const TIME_LIMIT: Duration = Duration::from_secs(1);

/// The replacements that turn one text into another. Nothing else differs between the two.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The old text, with a line feed added so that every line has one.
    old: String,
    /// The edits, in the order of the text.
    edits: Vec<Edit>,
}

/// One use of a replacement.
#[derive(Clone, Debug)]
struct Edit {
    bytes: Range<usize>,
    /// What those bytes of the old text become.
    text: String,
    replacement: Replacement,
}

impl Comparison {
    /// Compares two texts. It gives `None` if either is over 256 KiB, or if that takes a second.
    pub fn between(old: &str, new: &str) -> Option<Self> {
        if old.len().max(new.len()) > SIZE_LIMIT {
            return None;
        }
        let deadline = Instant::now() + TIME_LIMIT;
        let old_lines = Lines::of(old);
        let new_lines = Lines::of(new);
        let changes = align(&old_lines.lines, &new_lines.lines, deadline);
        let mut finder = EditFinder {
            moved: moved_lines(&old_lines.lines, &new_lines.lines, &changes),
            old: old_lines,
            new: new_lines,
            deadline,
            edits: Vec::new(),
        };
        for change in changes {
            match change {
                LineChange::Edited { old, new } => finder.edit_line(old, new),
                LineChange::Replaced { old, new } => finder.replace_lines(old, new),
            }
        }
        (Instant::now() < deadline).then(|| Self {
            old: format!("{old}\n"),
            edits: finder.edits,
        })
    }

    /// Lists the replacements in the order of the text, each as often as it is used.
    pub fn replacements(&self) -> impl Iterator<Item = &Replacement> {
        self.edits.iter().map(|edit| &edit.replacement)
    }

    /// Returns the old text with some of the replacements made. With all, that is the new text.
    pub fn apply(&self, is_made: impl Fn(&Replacement) -> bool) -> String {
        self.with_edits(self.edits.iter().filter(|edit| is_made(&edit.replacement)))
    }

    /// Shows some of the replacements as a difference. The others are made on both of its sides.
    pub fn rows(&self, context: usize, is_shown: impl Fn(&Replacement) -> bool) -> Vec<Row> {
        let before = self.apply(|replacement| !is_shown(replacement));
        rows(&before, &self.apply(|_| true), context)
    }

    /// Shows the first line in which a replacement is used, with the line before it and after it.
    pub fn example(&self, replacement: &Replacement) -> Vec<Row> {
        let is_use = |edit: &Edit| edit.replacement == *replacement;
        let Some(first) = self.edits.iter().find(|edit| is_use(edit)) else {
            return Vec::new();
        };
        let start = first.bytes.start;
        let line_end = start + self.old[start..].find('\n').unwrap_or(0);
        let is_shown = |edit: &Edit| is_use(edit) && edit.bytes.start <= line_end;
        let before = self.with_edits(self.edits.iter().filter(|edit| !is_shown(edit)));
        rows(&before, &self.apply(|_| true), 1)
    }

    fn with_edits<'a>(&self, edits: impl Iterator<Item = &'a Edit>) -> String {
        let mut text = String::new();
        let mut done = 0;
        for edit in edits {
            text += &self.old[done..edit.bytes.start];
            text += &edit.text;
            done = edit.bytes.end;
        }
        text += &self.old[done..];
        text.pop();
        text
    }
}

/// A text cut into lines.
struct Lines<'a> {
    lines: Vec<&'a str>,
    /// The byte at which each line starts, and then the end of the last line feed.
    starts: Vec<usize>,
    /// For each line, how many lines with less indentation enclose it.
    depths: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        let lines: Vec<_> = text.split('\n').collect();
        let mut starts = vec![0];
        let mut depths = Vec::new();
        let mut enclosing: Vec<usize> = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            starts.push(starts[index] + line.len() + 1);
            if line.trim().is_empty() {
                depths.push(0);
                continue;
            }
            let width = indentation(line).len();
            enclosing.truncate(enclosing.partition_point(|&outer| outer < width));
            depths.push(enclosing.len());
            enclosing.push(width);
        }
        Self {
            lines,
            starts,
            depths,
        }
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Finds the lines that are removed in one place and added in another, without their indentation.
fn moved_lines<'a>(old: &[&'a str], new: &[&'a str], changes: &[LineChange]) -> HashSet<&'a str> {
    let mut removed = HashSet::new();
    let mut added = HashSet::new();
    for change in changes {
        if let LineChange::Replaced { old: from, new: to } = change {
            removed.extend(old[from.clone()].iter().map(|line| line.trim()));
            added.extend(new[to.clone()].iter().map(|line| line.trim()));
        }
    }
    &removed & &added
}

/// Turns changed lines into edits.
struct EditFinder<'a> {
    old: Lines<'a>,
    new: Lines<'a>,
    moved: HashSet<&'a str>,
    deadline: Instant,
    edits: Vec<Edit>,
}

impl EditFinder<'_> {
    fn edit_line(&mut self, old_index: usize, new_index: usize) {
        let old = self.old.lines[old_index];
        let new = self.new.lines[new_index];
        let old_indent = indentation(old);
        let new_indent = indentation(new);
        let start = self.old.starts[old_index];
        if old_indent != new_indent {
            // A line that goes into another block has not merely been indented anew.
            if self.old.depths[old_index] != self.new.depths[new_index] {
                self.replace_exact_lines(old_index..old_index + 1, new_index..new_index + 1);
                return;
            }
            let bytes = start..start + old_indent.len();
            self.push(bytes, old_indent, new_indent, Place::Indentation);
        }

        let start = start + old_indent.len();
        let old = &old[old_indent.len()..];
        let new = &new[new_indent.len()..];
        for found in words::phrases(old, new, self.deadline) {
            let bytes = start + found.old.start..start + found.old.end;
            let (old, new) = one_of_each(&old[found.old], &new[found.new]);
            let times = bytes.len().checked_div(old.len()).unwrap_or(1);
            self.edits.push(Edit {
                bytes,
                text: new.repeat(times),
                replacement: Replacement {
                    old: old.to_owned(),
                    new: new.to_owned(),
                    place: Place::Words,
                },
            });
        }
    }

    fn replace_lines(&mut self, old: Range<usize>, new: Range<usize>) {
        let Some(indent) = self.neighbours_indentation(old.clone(), new.clone()) else {
            self.replace_exact_lines(old, new);
            return;
        };
        self.edits.push(Edit {
            bytes: self.old.starts[old.start]..self.old.starts[old.end],
            text: joined(&self.new.lines[new.clone()], 0),
            replacement: Replacement {
                old: joined(&self.old.lines[old], indent),
                new: joined(&self.new.lines[new], indent),
                place: Place::Lines,
            },
        });
    }

    /// The width of the indentation that these lines share with the line before or after them.
    /// It is `None` if they have another, or if one of them has moved.
    fn neighbours_indentation(&self, old: Range<usize>, new: Range<usize>) -> Option<usize> {
        let lines = [&self.old.lines[old.clone()], &self.new.lines[new]].concat();
        let indent = indentation(lines.first()?);
        let fits = |line: &&str| line.starts_with(indent) && !self.moved.contains(line.trim());
        let neighbours = [old.start.checked_sub(1), Some(old.end)];
        let has_sibling = neighbours
            .into_iter()
            .filter_map(|index| self.old.lines.get(index?))
            .any(|line| indentation(line) == indent);
        (has_sibling && lines.iter().all(fits)).then_some(indent.len())
    }

    fn replace_exact_lines(&mut self, old: Range<usize>, new: Range<usize>) {
        let before = old.start.checked_sub(1);
        let before = before.map_or("", |index| self.old.lines[index]);
        let bytes = self.old.starts[old.start]..self.old.starts[old.end];
        let old = joined(&self.old.lines[old], 0);
        let new = joined(&self.new.lines[new], 0);
        self.push(bytes, &old, &new, Place::LinesAfter(before.to_owned()));
    }

    fn push(&mut self, bytes: Range<usize>, old: &str, new: &str, place: Place) {
        self.edits.push(Edit {
            bytes,
            text: new.to_owned(),
            replacement: Replacement {
                old: old.to_owned(),
                new: new.to_owned(),
                place,
            },
        });
    }
}

/// Joins lines without their first `indent` bytes, with a line feed after each.
fn joined(lines: &[&str], indent: usize) -> String {
    let mut text = String::new();
    for line in lines {
        text += &line[indent..];
        text.push('\n');
    }
    text
}

/// Where a rule such as `----` is redrawn as `====`, returns one character of each, so that its
/// length does not count. Shorter runs are operators: `&&` to `||` is not `&` to `|`.
fn one_of_each<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let symbol_of = |text: &'a str| {
        let first = text.chars().next()?;
        let is_drawing = !first.is_ascii() || text.len() > 2;
        let is_run = !first.is_alphanumeric() && text.chars().all(|c| c == first);
        (is_drawing && is_run).then(|| &text[..first.len_utf8()])
    };
    match (symbol_of(old), symbol_of(new)) {
        (Some(from), Some(to)) if old.chars().count() == new.chars().count() => (from, to),
        _ => (old, new),
    }
}

#[cfg(test)]
mod tests;
