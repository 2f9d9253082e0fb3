//! Says what was missed on the lines that ran only in part, for `--show` and the HTML report.

use std::collections::BTreeMap;

use super::text::shown;
use crate::coverage::{BranchCounts, FileReport};
use crate::source::{Position, Span};

/// A quote is cut off after this many characters.
const LONGEST_QUOTE: usize = 120;

/// What a part of a line never did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Miss {
    NeverEvaluated,
    NeverTrue,
    NeverFalse,
    /// With MC/DC, no two evaluations showed that the condition matters.
    NeverDecisive,
    UnwrittenElse,
    NoEarlyReturn,
    NotRun,
}

impl Miss {
    fn of_condition(counts: BranchCounts) -> Option<Self> {
        match (counts.when_true, counts.when_false) {
            (0, 0) => Some(Self::NeverEvaluated),
            (0, _) => Some(Self::NeverTrue),
            (_, 0) => Some(Self::NeverFalse),
            _ => None,
        }
    }

    pub(super) fn is_of_condition(self) -> bool {
        matches!(
            self,
            Self::NeverEvaluated | Self::NeverTrue | Self::NeverFalse | Self::NeverDecisive
        )
    }

    /// Completes a sentence that starts with the code.
    pub(super) fn words(self) -> &'static str {
        match self {
            Self::NeverEvaluated => "was never evaluated",
            Self::NeverTrue => "was never true",
            Self::NeverFalse => "was never false",
            Self::NeverDecisive => "never changed the outcome on its own",
            Self::UnwrittenElse => "did not run; for an `if`, this is its unwritten `else`",
            Self::NoEarlyReturn => "never returned early",
            Self::NotRun => "did not run",
        }
    }
}

/// A part of a line that was missed.
pub(super) struct Note {
    pub(super) span: Span,
    /// The code, on one line. It is empty if the source is not known.
    pub(super) quote: String,
    pub(super) miss: Miss,
}

/// The notes of one file.
pub(super) struct LineNotes<'a> {
    file: &'a FileReport<'a>,
    /// Each note is under the line on which it starts.
    by_line: BTreeMap<u32, Vec<Note>>,
}

impl<'a> LineNotes<'a> {
    pub(super) fn new(file: &'a FileReport<'a>) -> Self {
        let texts: Vec<_> = file.source.unwrap_or_default().lines().collect();
        let mut by_line: BTreeMap<u32, Vec<Note>> = BTreeMap::new();
        for (span, counts) in conditions(file) {
            if let Some(miss) = Miss::of_condition(counts) {
                let quote = quote(span, &texts);
                let of_line = by_line.entry(span.start.line).or_default();
                of_line.push(Note { span, quote, miss });
            }
        }
        for condition in file.decisions().flat_map(|decision| &decision.conditions) {
            let span = condition.span;
            let of_line = by_line.entry(span.start.line).or_default();
            if !condition.is_independent && of_line.iter().all(|note| note.span != span) {
                let quote = quote(span, &texts);
                let miss = Miss::NeverDecisive;
                of_line.push(Note { span, quote, miss });
            }
        }
        for span in missed_parts(file) {
            let of_line = by_line.entry(span.start.line).or_default();
            if of_line.iter().any(|note| note.span.contains(span)) {
                continue;
            }
            let code = part_on_line(span, span.start.line, &texts).trim();
            let miss = match code {
                // The lines of the block say it themselves.
                "" | "{" => continue,
                "}" => Miss::UnwrittenElse,
                "?" => Miss::NoEarlyReturn,
                _ => Miss::NotRun,
            };
            let quote = shortened(code);
            of_line.push(Note { span, quote, miss });
        }
        // Nothing more can be said of a line that did not run, or that does not count.
        by_line.retain(|&line, _| file.count(line).is_some_and(|count| count > 0));
        for of_line in by_line.values_mut() {
            of_line.sort_by_key(|note| note.span);
        }
        Self { file, by_line }
    }

    /// The notes that start on a line, from left to right.
    pub(super) fn on(&self, line: u32) -> &[Note] {
        self.by_line.get(&line).map_or(&[], Vec::as_slice)
    }

    /// Counts the branches of a line that ran, if some were missed and no note says which.
    ///
    /// An lcov file counts branches, and does not say where they are.
    pub(super) fn unplaced_branches(&self, line: u32) -> Option<String> {
        let arms = self.file.branch_arms_on(line);
        let is_said = self.on(line).iter().any(|note| note.miss.is_of_condition());
        if arms.missed() == 0 || is_said || self.file.count(line)? == 0 {
            return None;
        }
        Some(format!("{} of {} branches taken", arms.covered, arms.total))
    }
}

/// How often each condition came out each way, in all the functions that have it.
fn conditions(file: &FileReport<'_>) -> BTreeMap<Span, BranchCounts> {
    let mut conditions: BTreeMap<Span, BranchCounts> = BTreeMap::new();
    for function in &file.functions {
        for (&span, &counts) in &function.branches {
            conditions.entry(span).or_default().add(counts);
        }
    }
    conditions
}

/// The spans that did not run. Those of one line are joined unless something between them ran.
fn missed_parts(file: &FileReport<'_>) -> Vec<Span> {
    let mut parts: Vec<Span> = Vec::new();
    let mut may_join = false;
    for (segment, next) in file.segments.iter().zip(file.segments.iter().skip(1)) {
        match segment.count {
            _ if segment.is_gap => {}
            None => {}
            Some(1..) => may_join = false,
            Some(0) => {
                match parts.last_mut() {
                    Some(part) if may_join && part.start.line == segment.at.line => {
                        part.end = next.at;
                    }
                    _ => parts.push(Span {
                        start: segment.at,
                        end: next.at,
                    }),
                }
                may_join = true;
            }
        }
    }
    parts
}

/// The text of a span, on one line.
fn quote(span: Span, texts: &[&str]) -> String {
    let lines = span.lines().take(LONGEST_QUOTE);
    let parts: Vec<_> = lines
        .map(|line| part_on_line(span, line, texts).trim())
        .collect();
    shortened(&parts.join(" "))
}

fn shortened(code: &str) -> String {
    let whole = shown(code);
    match whole.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{}…", &whole[..end]),
        None => whole,
    }
}

fn part_on_line<'a>(span: Span, line: u32, texts: &[&'a str]) -> &'a str {
    let text = texts.get(line.saturating_sub(1) as usize);
    let text = text.copied().unwrap_or_default();
    &text[offset(span.start, line, text)..offset(span.end, line, text)]
}

/// The byte of a line's text that is nearest to a position.
pub(super) fn offset(position: Position, line: u32, text: &str) -> usize {
    if position.line < line {
        0
    } else if position.line > line {
        text.len()
    } else {
        text.floor_char_boundary(position.column.saturating_sub(1) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::span;

    #[test]
    fn a_condition_of_several_lines_is_quoted_on_one() {
        let texts = ["if a", "    > b {"];
        assert_eq!(quote(span(1, 4, 2, 8), &texts), "a > b");
    }

    #[test]
    fn a_span_that_does_not_fit_the_text_is_kept_within_it() {
        assert_eq!(quote(span(1, 2, 2, 99), &["éa"]).trim(), "éa");
    }
}
