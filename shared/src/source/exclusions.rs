//! The parts of a file that do not count.

use std::ops::Range;

use super::attributes::Meaning;
use super::nodes::MacroCall;
use super::{Kind, Source};
use crate::source::Span;

/// Byte ranges, in order and apart.
#[derive(Default)]
pub(super) struct Ranges(Vec<Range<usize>>);

impl Ranges {
    pub(super) fn new(mut ranges: Vec<Range<usize>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            kept.end = if joins {
                kept.end.max(next.end)
            } else {
                kept.end
            };
            joins
        });
        Self(ranges)
    }

    pub(super) fn contains(&self, offset: usize) -> bool {
        self.0
            .get(self.0.partition_point(|range| range.end <= offset))
            .is_some_and(|range| range.start <= offset)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Unbalanced {
    pub(crate) line: u32,
    pub(crate) problem: &'static str,
}

#[derive(Default)]
pub(crate) struct Exclusions {
    spans: Vec<Span>,
    /// By line number.
    lines: Vec<bool>,
}

impl Exclusions {
    /// Calls of `macros` are left out too.
    pub(crate) fn find(source: &Source<'_>, macros: &[String]) -> Result<Self, Unbalanced> {
        let Markers {
            mut nodes,
            lines: marked,
        } = markers(source)?;
        nodes.extend(attributed(source, |_| true));
        let is_wanted = |call: &MacroCall<'_>| {
            call.name == "mock" || macros.iter().any(|name| names_macro(name, call.name))
        };
        nodes.extend(
            source
                .macro_calls()
                .filter(is_wanted)
                .map(|call| around_call(source, call)),
        );
        if nodes.is_empty() && marked.is_empty() {
            return Ok(Self::default());
        }

        let marked = Ranges::new(marked);
        let ranges = Ranges::new([nodes, marked.0.clone()].concat());
        let mut lines = vec![false; source.lines.count() as usize + 1];
        let mut set = |bytes: &Range<usize>, excluded: bool| {
            let [first, last] = [bytes.start, bytes.end.saturating_sub(1).max(bytes.start)]
                .map(|at| source.lines.line(at) as usize);
            lines[first..=last].fill(excluded);
        };
        ranges.0.iter().for_each(|range| set(range, true));
        // A line stays if it has code of its own besides.
        for range in &ranges.0 {
            let line_of = |offset| source.lines.bytes(source.lines.line(offset));
            let mut earlier = (0..source.token_from(range.start))
                .rev()
                .take_while(|&index| source.range(index).end > line_of(range.start).start);
            let mut later = (source.token_from(range.end)..source.len())
                .take_while(|&index| source.range(index).start < line_of(range.end).end);
            let is_code = |&index: &usize| {
                !matches!(source.at(index), "," | ";")
                    && !matches!(source.kind(index), Some(Kind::Doc))
            };
            let own = [earlier.find(is_code), later.find(is_code)]
                .into_iter()
                .flatten();
            own.map(|index| source.range(index))
                .filter(|token| !ranges.contains(token.start))
                .for_each(|token| set(&token, false));
        }
        marked.0.iter().for_each(|range| set(range, true));
        Ok(Self {
            spans: ranges
                .0
                .into_iter()
                .map(|range| source.lines.span(range))
                .collect(),
            lines,
        })
    }

    pub(crate) fn has_line(&self, line: u32) -> bool {
        self.lines.get(line as usize) == Some(&true)
    }

    pub(crate) fn has_span(&self, span: Span) -> bool {
        let candidate = self.spans.get(
            self.spans
                .partition_point(|excluded| excluded.end <= span.start),
        );
        candidate.is_some_and(|excluded| excluded.contains(span))
            || span.lines().all(|line| self.has_line(line))
    }
}

/// A user may write `todo!` or `log::trace` as well as the bare name.
pub(super) fn names_macro(setting: &str, name: &str) -> bool {
    setting.trim_end_matches('!').rsplit("::").next() == Some(name)
}

/// The bytes of what has an attribute with a wanted meaning.
pub(super) fn attributed(
    source: &Source<'_>,
    wanted: impl Fn(Meaning) -> bool,
) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for attribute in source.attributes() {
        let is_covered = ranges
            .last()
            .is_some_and(|last| last.contains(&source.range(attribute.pound).start));
        let Some(meaning) = source
            .meaning(attribute)
            .filter(|&meaning| !is_covered && wanted(meaning))
        else {
            continue;
        };
        ranges.push(match source.parent(attribute.pound) {
            _ if meaning == Meaning::Generates => {
                source.bytes(attribute.pound, source.partner(attribute.open))
            }
            None if attribute.is_inner() => 0..source.text.len(),
            Some(open) if attribute.is_inner() => {
                source.bytes(source.header_start(open), source.partner(open))
            }
            _ => source.bytes(
                source.attributes_start(attribute.pound),
                source.node_end(attribute.pound),
            ),
        });
    }
    ranges
}

/// A call, with the block and the match arm that hold nothing else.
fn around_call(source: &Source<'_>, call: MacroCall<'_>) -> Range<usize> {
    let (mut first, mut last) = (call.first, call.close);
    last += usize::from(source.at(last + 1) == ";");
    if source.before(first, 1) == "{" && source.at(last + 1) == "}" {
        (first, last) = (first - 1, last + 1);
    }
    let is_whole_arm = source.has_operator(first.wrapping_sub(2), "=>")
        && !matches!(source.at(last + 1), "." | "?");
    let arm = is_whole_arm
        .then(|| source.unguarded_arm_start(first - 2))
        .flatten();
    source.bytes(arm.unwrap_or(first), last)
}

#[derive(Default)]
pub(super) struct Markers {
    pub(super) nodes: Vec<Range<usize>>,
    /// Whole lines.
    lines: Vec<Range<usize>>,
}

pub(super) fn markers(source: &Source<'_>) -> Result<Markers, Unbalanced> {
    let (mut found, mut open) = (Markers::default(), None);
    for comment in &source.comments {
        let Some(marker) = marker(&source.text[comment.clone()]) else {
            continue;
        };
        let line = source.lines.line(comment.start);
        let bytes = source.lines.bytes(line);
        let unbalanced = |problem| Err(Unbalanced { line, problem });
        let next = source.token_from(comment.end);
        match marker {
            "cov:ignore" if source.text[bytes.start..comment.start].trim().is_empty() => {
                found.nodes.extend(
                    (!source.ends_group(next)).then(|| source.bytes(next, source.node_end(next))),
                );
            }
            "cov:ignore" | "LCOV_EXCL_LINE" => found.lines.push(bytes),
            "cov:ignore-file" => found.lines.push(0..source.text.len()),
            "cov:ignore-start" | "LCOV_EXCL_START" => {
                if let Some((line, _)) = open.replace((line, bytes.start)) {
                    return Err(Unbalanced {
                        line,
                        problem: "this range is not closed before the next opens",
                    });
                }
            }
            "cov:ignore-end" | "LCOV_EXCL_STOP" => match open.take() {
                Some((_, start)) => found.lines.push(start..bytes.end),
                None => return unbalanced("this closes a range that was never opened"),
            },
            _ => {}
        }
    }
    open.map_or(Ok(found), |(line, _)| {
        Err(Unbalanced {
            line,
            problem: "this range is never closed",
        })
    })
}

/// A marker is the first word of its comment, so that prose about markers is not one. A reason may follow it.
fn marker(comment: &str) -> Option<&str> {
    let mut remarks = comment
        .get(2..)?
        .split("//")
        .filter_map(|remark| remark.split_whitespace().next());
    remarks
        .find(|word| word.starts_with("cov:") || word.starts_with("LCOV_"))
        .map(|word| word.trim_end_matches([':', ',', '.', '*', '/']))
}
