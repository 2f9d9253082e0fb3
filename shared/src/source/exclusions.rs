//! Gathers the parts of a file that coverage leaves out, by attribute, by marker and by macro.

use std::ops::{Range, RangeInclusive};

use super::attributes::excluded_by_attributes;
use super::braces::closing_lines;
use super::excluded::{Cause, Excluded, Excluder, bytes_of};
use super::macros::{MacroCall, is_listed};
use super::markers::{Markers, Unbalanced};
use super::ranges::Ranges;
use super::span::Span;
use super::tokens::{Kind, Source};

/// The parts of one file that do not count.
#[derive(Default)]
pub(crate) struct Exclusions {
    /// These are sorted and do not overlap.
    spans: Vec<Span>,
    /// Whether each line is left out, indexed by its number.
    lines: Vec<bool>,
}

impl Exclusions {
    /// Finds a file's exclusions. Calls of `mock!` and of the user's `macros` are among them.
    pub(crate) fn find(source: &Source<'_>, macros: &[String]) -> Result<Self, Unbalanced> {
        let markers = Markers::find(source)?;
        let marked_lines = Ranges::new(bytes_of(&markers.lines));
        let mut excluded = bytes_of(&markers.nodes);
        excluded.extend(bytes_of(&excluded_by_syntax(source, macros)));
        excluded.extend(marked_lines.iter());
        if excluded.is_empty() {
            return Ok(Self::default());
        }
        let excluded = Ranges::new(excluded);
        Ok(Self {
            spans: excluded
                .iter()
                .map(|bytes| source.lines.span(bytes))
                .collect(),
            lines: excluded_lines(source, &excluded, &marked_lines),
        })
    }

    /// Also leaves out the lines that hold only closing brackets.
    pub(crate) fn add_closing_lines(&mut self, source: &Source<'_>) {
        self.lines.resize(source.lines.count() as usize + 1, false);
        for line in closing_lines(source) {
            self.lines[line as usize] = true;
        }
    }

    /// Says what makes [`Self::find`] leave out a line. Of several causes, this is the outermost.
    pub(crate) fn cause(source: &Source<'_>, macros: &[String], line: u32) -> Option<Cause> {
        if !Self::find(source, macros).ok()?.has_line(line) {
            return None;
        }
        let markers = Markers::find(source).ok()?;
        let mut parts = excluded_by_syntax(source, macros);
        parts.extend(markers.nodes);
        parts.extend(markers.lines);
        let part = parts
            .into_iter()
            .filter(|part| line_numbers(source, part.bytes.clone()).contains(&(line as usize)))
            .min_by_key(|part| part.bytes.start)?;
        let words: Vec<_> = source.text[part.at.clone()].split_whitespace().collect();
        Some(Cause {
            by: part.by,
            text: words.join(" "),
            line: source.lines.line(part.at.start),
        })
    }

    /// Whether a whole line is left out.
    pub(crate) fn has_line(&self, line: u32) -> bool {
        self.lines.get(line as usize) == Some(&true)
    }

    /// Whether a span lies within one exclusion, or only on lines that are left out.
    pub(crate) fn has_span(&self, span: Span) -> bool {
        let candidate = self
            .spans
            .partition_point(|excluded| excluded.end <= span.start);
        let is_within = self
            .spans
            .get(candidate)
            .is_some_and(|excluded| excluded.contains(span));
        is_within || span.lines().all(|line| self.has_line(line))
    }
}

/// Finds what attributes and the calls of macros leave out.
fn excluded_by_syntax(source: &Source<'_>, macros: &[String]) -> Vec<Excluded> {
    if source.is_c {
        return Vec::new();
    }
    let mut parts = excluded_by_attributes(source);
    for call in source.macro_calls() {
        if call.name == "mock" || is_listed(macros, call.name) {
            parts.push(Excluded {
                bytes: call_with_surroundings(source, call),
                by: Excluder::Macro,
                at: source.bytes(call.first, call.open - 1),
            });
        }
    }
    parts
}

/// Returns the bytes of a call, with the block and the match arm that hold nothing else.
fn call_with_surroundings(source: &Source<'_>, call: MacroCall<'_>) -> Range<usize> {
    let mut first = call.first;
    let mut last = call.close;
    if source.at(last + 1) == ";" {
        last += 1;
    }
    if source.before(first, 1) == "{" && source.at(last + 1) == "}" {
        first -= 1;
        last += 1;
    }
    let arrow = first.wrapping_sub(2);
    let is_whole_arm =
        source.has_operator(arrow, "=>") && !matches!(source.at(last + 1), "." | "?");
    if is_whole_arm && let Some(arm_start) = source.unguarded_arm_start(arrow) {
        first = arm_start;
    }
    source.bytes(first, last)
}

/// Works out which lines are left out, indexed by their numbers.
fn excluded_lines(source: &Source<'_>, excluded: &Ranges, marked_lines: &Ranges) -> Vec<bool> {
    let mut is_excluded = vec![false; source.lines.count() as usize + 1];
    for bytes in excluded.iter() {
        is_excluded[line_numbers(source, bytes)].fill(true);
    }
    // A line still counts if it has other code beside what is excluded.
    for bytes in excluded.iter() {
        let before = code_before(source, bytes.start);
        let after = code_after(source, bytes.end);
        for token in before.into_iter().chain(after) {
            let code = source.range(token);
            if !excluded.contains(code.start) {
                is_excluded[line_numbers(source, code)].fill(false);
            }
        }
    }
    // A line that a marker names is left out whatever else it has.
    for bytes in marked_lines.iter() {
        is_excluded[line_numbers(source, bytes)].fill(true);
    }
    is_excluded
}

fn line_numbers(source: &Source<'_>, bytes: Range<usize>) -> RangeInclusive<usize> {
    let last_byte = bytes.end.saturating_sub(1).max(bytes.start);
    source.lines.line(bytes.start) as usize..=source.lines.line(last_byte) as usize
}

/// Finds the nearest token of code before a byte, on the same line.
fn code_before(source: &Source<'_>, offset: usize) -> Option<usize> {
    let line = source.lines.bytes(source.lines.line(offset));
    (0..source.token_from(offset))
        .rev()
        .take_while(|&token| source.range(token).end > line.start)
        .find(|&token| is_code(source, token))
}

/// Finds the nearest token of code from a byte on, on the same line.
fn code_after(source: &Source<'_>, offset: usize) -> Option<usize> {
    let line = source.lines.bytes(source.lines.line(offset));
    (source.token_from(offset)..source.len())
        .take_while(|&token| source.range(token).start < line.end)
        .find(|&token| is_code(source, token))
}

/// Whether a token is more than a separator or a doc comment.
fn is_code(source: &Source<'_>, token: usize) -> bool {
    !matches!(source.at(token), "," | ";") && source.kind(token) != Some(Kind::Doc)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exclusions(source: &Source<'_>) -> Exclusions {
        Exclusions::find(source, &["todo!".to_owned()]).unwrap()
    }

    /// `expected` has the numbers of the lines that are left out when `todo!` is excluded.
    #[track_caller]
    fn check(lines: &[&str], expected: &[u32]) {
        let text = lines.join("\n");
        let source = Source::parse(&text);
        let exclusions = exclusions(&source);
        let found: Vec<_> = (1..=source.lines.count())
            .filter(|&line| exclusions.has_line(line))
            .collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn a_test_module_is_left_out_whole() {
        let lines = ["fn a() {}", "#[cfg(test)]", "mod b {", "}", "fn c() {}"];
        check(&lines, &[2, 3, 4]);
    }

    #[test]
    fn a_marker_on_its_own_line_leaves_out_the_next_node() {
        check(&["// cov:ignore", "if a {", "}", "b();"], &[2, 3]);
        check(&["{", "// cov:ignore", "}", "b();"], &[]);
    }

    #[test]
    fn a_marker_after_code_leaves_out_only_that_line() {
        check(&["if a { // cov:ignore", "b();", "}"], &[1]);
    }

    #[test]
    fn a_range_includes_the_lines_of_its_markers() {
        let lines = [
            "a;",
            "b; // cov:ignore-start",
            "c;",
            "// LCOV_EXCL_STOP",
            "d;",
        ];
        check(&lines, &[2, 3, 4]);
    }

    #[test]
    fn a_marker_can_leave_out_the_file() {
        check(&["a;", "// cov:ignore-file", "b;"], &[1, 2, 3]);
    }

    #[test]
    fn a_marker_in_a_string_or_a_doc_comment_does_nothing() {
        check(&["/// cov:ignore", "f(\"// cov:ignore\");"], &[]);
    }

    #[test]
    fn mocks_and_listed_macros_are_left_out() {
        check(&["mock! {", "}", "std::todo!();", "panic!();"], &[1, 2, 3]);
    }

    #[test]
    fn an_arm_that_only_calls_a_listed_macro_is_left_out() {
        let lines = ["match a {", "A => todo!(),", "B => {", "todo!();", "}", "}"];
        check(&lines, &[2, 3, 4, 5]);
    }

    #[test]
    fn an_arm_with_a_guard_or_with_more_code_still_counts() {
        let lines = ["match a {", "A if b => todo!(),", "B => todo!().c(),", "}"];
        check(&lines, &[]);
    }

    #[test]
    fn a_line_with_other_code_counts_without_its_excluded_span() {
        let source = Source::parse("a(); todo!();");
        let exclusions = exclusions(&source);
        assert!(!exclusions.has_line(1));
        assert!(!exclusions.has_span(source.lines.span(0..3)));
        assert!(exclusions.has_span(source.lines.span(5..12)));
    }

    #[test]
    fn a_byte_order_mark_is_no_code_before_a_marker() {
        check(&["\u{feff}// cov:ignore", "fn a() {", "}"], &[2, 3]);
    }

    #[track_caller]
    fn check_cause(text: &str, asked: u32, by: Excluder, quoted: &str, line: u32) {
        let cause = Exclusions::cause(&Source::parse(text), &["todo".to_owned()], asked);
        let text = quoted.to_owned();
        assert_eq!(cause, Some(Cause { by, text, line }));
    }

    #[test]
    fn the_cause_is_the_outermost_attribute() {
        let text = "#[cfg(test)]\nmod a {\n#[test] fn b() {\ntodo!() }}";
        check_cause(text, 4, Excluder::TestAttribute, "#[cfg(test)]", 1);
    }

    #[test]
    fn the_cause_of_a_range_is_its_opening_marker() {
        let text = "a;\n// cov:ignore-start\nb;\n// cov:ignore-end";
        check_cause(text, 3, Excluder::Marker, "// cov:ignore-start", 2);
    }

    #[test]
    fn the_cause_of_a_call_is_the_name_of_its_macro() {
        check_cause("std::todo!(\n);", 2, Excluder::Macro, "std::todo!", 1);
    }
}
