//! Finds the words that changed between two lines.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffTag};

use super::visible::{abridged, visible, visible_with_blanks};

/// Lines are compared word for word only if that gives at most this many distinct replacements.
const WORD_FOR_WORD_LIMIT: usize = 2;

/// A line in the form of [`Line::pieces`](super::Line::pieces). The flag marks what changed.
pub(super) type Pieces = Vec<(bool, String)>;

/// The bytes of an old line, and the bytes of the new line that replace them.
pub(super) struct ReplacedBytes {
    pub(super) old: Range<usize>,
    pub(super) new: Range<usize>,
}

/// Removed and added lines, with their changed words marked.
pub(super) struct MarkedLines {
    pub(super) old: Vec<Pieces>,
    pub(super) new: Vec<Pieces>,
}

/// The characters that operators such as `<=` and `..` are made of.
const OPERATOR_CHARACTERS: &str = "!%&*+-./:<=>?^|~";

/// A run of characters of one of these kinds is one word.
#[derive(PartialEq)]
enum Run {
    Name,
    Operator,
    Spaces,
}

impl Run {
    fn of(c: char) -> Option<Self> {
        if c.is_alphanumeric() || c == '_' {
            Some(Self::Name)
        } else if OPERATOR_CHARACTERS.contains(c) {
            Some(Self::Operator)
        } else {
            (c == ' ').then_some(Self::Spaces)
        }
    }
}

/// A line cut into words. A word is a [`Run`], or any one other character.
struct Words<'a> {
    words: Vec<&'a str>,
    /// The byte at which each word starts, and then the length of the line.
    starts: Vec<usize>,
}

impl<'a> Words<'a> {
    fn of(line: &'a str) -> Self {
        let mut words = Vec::new();
        let mut starts = vec![0];
        let mut rest = line;
        while let Some(first) = rest.chars().next() {
            let length = match Run::of(first) {
                None => first.len_utf8(),
                run => rest.find(|c| Run::of(c) != run).unwrap_or(rest.len()),
            };
            words.push(&rest[..length]);
            rest = &rest[length..];
            starts.push(line.len() - rest.len());
        }
        Self { words, starts }
    }

    /// Converts a range of words to a range of bytes.
    fn bytes(&self, words: Range<usize>) -> Range<usize> {
        self.starts[words.start]..self.starts[words.end]
    }
}

/// Finds the parts of two lines that replace each other, in order.
fn replacements(old: &str, new: &str, deadline: Instant) -> Vec<ReplacedBytes> {
    let old = Words::of(old);
    let new = Words::of(new);
    if let Some(found) = word_for_word(&old, &new) {
        return found;
    }
    similar::capture_diff_slices_deadline(Algorithm::Myers, &old.words, &new.words, Some(deadline))
        .iter()
        .filter(|op| op.tag() != DiffTag::Equal)
        .map(|op| ReplacedBytes {
            old: old.bytes(op.old_range()),
            new: new.bytes(op.new_range()),
        })
        .collect()
}

/// Like [`replacements`], but a reworded phrase is one part, and not one for each of its words.
pub(super) fn phrases(old: &str, new: &str, deadline: Instant) -> Vec<ReplacedBytes> {
    if let Some(found) = word_for_word(&Words::of(old), &Words::of(new)) {
        return found;
    }
    let mut joined: Vec<ReplacedBytes> = Vec::new();
    for next in replacements(old, new, deadline) {
        match joined.last_mut() {
            Some(last) if old[last.old.end..next.old.start].trim().is_empty() => {
                last.old.end = next.old.end;
                last.new.end = next.new.end;
            }
            _ => joined.push(next),
        }
    }
    joined
}

/// Compares each word with the one at the same position, if that gives a simple answer.
///
/// This is how a person reads two such lines. Unlike the shortest edit, it does not slide along a
/// repeated word.
fn word_for_word(old: &Words<'_>, new: &Words<'_>) -> Option<Vec<ReplacedBytes>> {
    if old.words.len() != new.words.len() {
        return None;
    }
    let mut found = Vec::new();
    let mut distinct = HashSet::new();
    for (index, (old_word, new_word)) in old.words.iter().zip(&new.words).enumerate() {
        if old_word == new_word {
            continue;
        }
        distinct.insert((old_word, new_word));
        if distinct.len() > WORD_FOR_WORD_LIMIT {
            return None;
        }
        found.push(ReplacedBytes {
            old: old.bytes(index..index + 1),
            new: new.bytes(index..index + 1),
        });
    }
    Some(found)
}

/// Compares lines in pairs, and marks their changed words until the deadline.
pub(super) fn mark_changes(old: &[&str], new: &[&str], deadline: Instant) -> MarkedLines {
    let mut old_marks = vec![Vec::new(); old.len()];
    let mut new_marks = vec![Vec::new(); new.len()];
    for (index, (old_line, new_line)) in old.iter().zip(new).enumerate() {
        if Instant::now() >= deadline {
            break;
        }
        let found = replacements(old_line, new_line, deadline);
        if !is_worth_marking(old_line, new_line, &found) {
            continue;
        }
        for bytes in found {
            old_marks[index].push(bytes.old);
            new_marks[index].push(bytes.new);
        }
    }
    MarkedLines {
        old: cut_lines(old, &old_marks),
        new: cut_lines(new, &new_marks),
    }
}

/// Marks would only be noise on lines with little in common. They are worth showing if every
/// replacement is the same, or if at most two thirds of the shorter line were replaced.
fn is_worth_marking(old: &str, new: &str, found: &[ReplacedBytes]) -> bool {
    let texts = |bytes: &ReplacedBytes| (&old[bytes.old.clone()], &new[bytes.new.clone()]);
    let are_all_the_same = found.iter().all(|bytes| texts(bytes) == texts(&found[0]));
    let replaced: usize = found
        .iter()
        .map(|bytes| bytes.old.len().min(bytes.new.len()))
        .sum();
    are_all_the_same || 3 * replaced <= 2 * old.len().min(new.len())
}

fn cut_lines(lines: &[&str], marks: &[Vec<Range<usize>>]) -> Vec<Pieces> {
    lines
        .iter()
        .zip(marks)
        .map(|(line, marks)| cut_line(line, marks))
        .collect()
}

/// What a part of a line is, which decides how it is shown.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Changed,
    /// The part lies beside a mark. A long one is abridged, so that the mark can be found.
    Unchanged,
    /// The part is a line with no marks, any of which may have changed.
    WholeLine,
}

/// Cuts a line into pieces at the ends of its marks.
fn cut_line(line: &str, marks: &[Range<usize>]) -> Pieces {
    let mut cutter = LineCutter {
        line,
        content_end: line.trim_end().len(),
        pieces: Pieces::new(),
    };
    if marks.is_empty() {
        cutter.push(Part::WholeLine, 0..line.len());
        return cutter.pieces;
    }
    let mut done = 0;
    for mark in marks {
        cutter.push(Part::Unchanged, done..mark.start);
        cutter.push(Part::Changed, mark.clone());
        done = mark.end;
    }
    cutter.push(Part::Unchanged, done..line.len());
    cutter.pieces
}

/// Collects the pieces of one line.
struct LineCutter<'a> {
    line: &'a str,
    /// The whitespace at the end of the line starts at this byte. It is always made visible.
    content_end: usize,
    pieces: Pieces,
}

impl LineCutter<'_> {
    /// Adds a part of the line, and joins it to the last piece if both have the same mark.
    fn push(&mut self, part: Part, bytes: Range<usize>) {
        let content_end = self.content_end.clamp(bytes.start, bytes.end);
        let content = &self.line[bytes.start..content_end];
        let mut shown = match part {
            // The spaces within a changed phrase are not what changed.
            Part::Changed if content.trim().contains(' ') => visible(content),
            Part::Changed => visible_with_blanks(content),
            Part::Unchanged => abridged(content),
            Part::WholeLine => visible(content),
        };
        shown += &visible_with_blanks(&self.line[content_end..bytes.end]);

        let is_changed = part == Part::Changed;
        if let Some((was_changed, text)) = self.pieces.last_mut()
            && *was_changed == is_changed
        {
            *text += &shown;
        } else if !shown.is_empty() {
            self.pieces.push((is_changed, shown));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// `expected` is the new line, with brackets around what is marked.
    #[track_caller]
    fn check(old: &str, new: &str, expected: &str) {
        let never = Instant::now() + Duration::from_secs(3600);
        let mut shown = String::new();
        for (is_changed, text) in &mark_changes(&[old], &[new], never).new[0] {
            if *is_changed {
                shown += &format!("[{text}]");
            } else {
                shown += text;
            }
        }
        assert_eq!(shown, expected);
    }

    #[test]
    fn a_word_is_a_name_an_operator_or_one_other_character() {
        assert_eq!(Words::of("é_1::((  ").words, ["é_1", "::", "(", "(", "  "]);
    }

    #[test]
    fn whole_words_are_marked() {
        check("count: 120,", "count: 121,", "count: [121],");
        check("f(a)", "f(a, b)", "f(a[, b])");
    }

    #[test]
    fn a_mark_does_not_slide_along_a_repeated_word() {
        check("0 0 0 1", "0 0 1 1", "0 0 [1] 1");
    }

    #[test]
    fn lines_with_little_in_common_get_no_marks() {
        check("alpha beta", "gamma delta", "gamma delta");
    }

    #[test]
    fn one_repeated_replacement_is_marked_even_if_it_fills_the_line() {
        check("----", "====", "[====]");
    }

    #[test]
    fn changed_and_trailing_spaces_are_visible() {
        check("a,b", "a, b", "a,[·]b");
        check("a 1 ", "a 2 ", "a [2]·");
    }
}
