//! Reads the comments that keep code out of coverage, such as `// cov:ignore`.

use std::ops::Range;

use super::excluded::{Excluded, Excluder};
use super::tokens::Source;
use crate::system::text::without_bom;

/// A marker that opens or closes a range and lacks its counterpart.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unbalanced {
    /// The line of the marker.
    pub(crate) line: u32,
    /// What is wrong, in words for the user.
    pub(crate) problem: &'static str,
}

/// What a comment asks to have left out.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Marker {
    /// On a line of its own, it marks the next node. After code, it marks that line.
    NodeOrLine,
    Line,
    File,
    RangeStart,
    RangeEnd,
    /// It marks a test that need not assert anything, and leaves nothing out.
    CompileOnly,
}

impl Marker {
    /// A marker is the first word of its comment, or of a further `//` in it, so that prose about
    /// markers is not one. A reason may follow it.
    fn parse(comment: &str) -> Option<Self> {
        let after_opening = comment.get("//".len()..)?;
        let word = after_opening
            .split("//")
            .filter_map(|remark| remark.split_whitespace().next())
            .find(|word| word.starts_with("cov:") || word.starts_with("LCOV_"))?;
        match word.trim_end_matches([':', ',', '.', '*', '/']) {
            "cov:ignore" => Some(Self::NodeOrLine),
            "LCOV_EXCL_LINE" => Some(Self::Line),
            "cov:ignore-file" => Some(Self::File),
            "cov:ignore-start" | "LCOV_EXCL_START" => Some(Self::RangeStart),
            "cov:ignore-end" | "LCOV_EXCL_STOP" => Some(Self::RangeEnd),
            "cov:compile-only" => Some(Self::CompileOnly),
            _ => None,
        }
    }
}

/// The bytes that the markers of a file leave out.
#[derive(Default)]
pub(super) struct Markers {
    /// Items, statements and other nodes, which may share a line with code that counts.
    pub(super) nodes: Vec<Excluded>,
    /// Whole lines.
    pub(super) lines: Vec<Excluded>,
}

impl Markers {
    pub(super) fn find(source: &Source<'_>) -> Result<Self, Unbalanced> {
        let mut found = Self::default();
        let mut range_start: Option<&Range<usize>> = None;
        for comment in &source.comments {
            let Some(marker) = Marker::parse(&source.text[comment.clone()]) else {
                continue;
            };
            let line = source.lines.line(comment.start);
            let line_bytes = source.lines.bytes(line);
            let before_comment = without_bom(&source.text[line_bytes.start..comment.start]);
            match marker {
                Marker::NodeOrLine if before_comment.trim().is_empty() => {
                    let next = source.token_from(comment.end);
                    if !source.ends_group(next) {
                        let last = if source.is_c {
                            source.c_statement_end(next)
                        } else {
                            source.node_end(next)
                        };
                        let node = source.bytes(next, last);
                        found.nodes.push(marked(node, comment));
                    }
                }
                Marker::NodeOrLine | Marker::Line => found.lines.push(marked(line_bytes, comment)),
                Marker::File => found.lines.push(marked(0..source.text.len(), comment)),
                Marker::CompileOnly => {}
                Marker::RangeStart => {
                    if let Some(opening) = range_start {
                        let line = source.lines.line(opening.start);
                        let problem = "this range is not closed before the next opens";
                        return Err(Unbalanced { line, problem });
                    }
                    range_start = Some(comment);
                }
                Marker::RangeEnd => {
                    let Some(opening) = range_start.take() else {
                        let problem = "this closes a range that was never opened";
                        return Err(Unbalanced { line, problem });
                    };
                    let first_line = source.lines.line(opening.start);
                    let start = source.lines.bytes(first_line).start;
                    found.lines.push(marked(start..line_bytes.end, opening));
                }
            }
        }
        if let Some(opening) = range_start {
            let line = source.lines.line(opening.start);
            let problem = "this range is never closed";
            return Err(Unbalanced { line, problem });
        }
        Ok(found)
    }
}

/// Whether a `// cov:compile-only` is above the test with these first and last tokens, or on one
/// of its lines.
pub(super) fn is_compile_only(source: &Source<'_>, first: usize, last: usize) -> bool {
    let mut start = 0;
    if let Some(previous) = first.checked_sub(1) {
        // A comment on the last line of the item before belongs to that item.
        let end_of_line = source.lines.bytes(source.line(previous)).end;
        start = end_of_line.min(source.range(first).start);
    }
    let end = source.lines.bytes(source.line(last)).end;
    let earlier = source.comments.partition_point(|it| it.start < start);
    source.comments[earlier..]
        .iter()
        .take_while(|comment| comment.start < end)
        .any(|comment| Marker::parse(&source.text[comment.clone()]) == Some(Marker::CompileOnly))
}

fn marked(bytes: Range<usize>, comment: &Range<usize>) -> Excluded {
    Excluded {
        bytes,
        by: Excluder::Marker,
        at: comment.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(comment: &str, expected: Option<Marker>) {
        assert_eq!(Marker::parse(comment), expected);
    }

    #[track_caller]
    fn check_unbalanced(text: &str, line: u32, problem: &'static str) {
        let error = Markers::find(&Source::parse(text)).err();
        assert_eq!(error, Some(Unbalanced { line, problem }));
    }

    #[test]
    fn a_reason_may_follow_a_marker() {
        check("// cov:ignore: it cannot fail", Some(Marker::NodeOrLine));
        check("/*LCOV_EXCL_LINE*/", Some(Marker::Line));
    }

    #[test]
    fn a_marker_may_follow_another_comment() {
        check("// Why. // cov:ignore-file", Some(Marker::File));
    }

    #[test]
    fn prose_and_unknown_words_are_not_markers() {
        check("// Write cov:ignore here.", None);
        check("// cov:ignored", None);
    }

    #[test]
    fn a_range_must_be_closed() {
        check_unbalanced("\n// cov:ignore-start\n", 2, "this range is never closed");
    }

    #[test]
    fn a_range_must_be_opened() {
        let problem = "this closes a range that was never opened";
        check_unbalanced("\n// LCOV_EXCL_STOP\n", 2, problem);
    }

    #[test]
    fn ranges_do_not_nest() {
        let problem = "this range is not closed before the next opens";
        check_unbalanced("// cov:ignore-start\n// LCOV_EXCL_START\n", 1, problem);
    }
}
