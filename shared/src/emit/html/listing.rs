//! The source of one file, with its colours, its counts and its misses.

use std::ops::Range;

use maud::{Markup, PreEscaped, Render, html};

use super::test_table::TestTable;
use crate::coverage::FileReport;
use crate::emit::numbers::{FIRST_ABBREVIATED_COUNT, short_count};
use crate::emit::uncounted;
use crate::source::{Source, highlight};
use crate::system::text::{counted, printable};

/// The browser lays out only the blocks of lines that are in view, which keeps a long file smooth.
const LINES_PER_BLOCK: usize = 100;

/// The bytes of a token, and the CSS class that colours it.
type Colour = (Range<usize>, &'static str);

/// Renders every line of a file. Without its source, those are the lines that have a count.
pub(super) fn listing(file: &FileReport<'_>, tests: &TestTable) -> Markup {
    let source = file.tokens();
    let missed = file
        .missed_spans()
        .map(|span| source.lines.offset(span.start)..source.lines.offset(span.end));
    let listing = Listing {
        file,
        source: &source,
        colours: highlight(&source),
        missed: missed.collect(),
        tests,
    };
    let numbers: Vec<u32> = match file.source {
        Some(text) => (1..=text.lines().count() as u32).collect(),
        None => file.lines.iter().map(|&(line, _)| line).collect(),
    };
    html! {
        @for block in numbers.chunks(LINES_PER_BLOCK) {
            div.block style={ "--lines:" (block.len()) } {
                @for &number in block { (listing.line(number)) }
            }
        }
    }
}

struct Listing<'a> {
    file: &'a FileReport<'a>,
    source: &'a Source<'a>,
    /// The coloured tokens, in order.
    colours: Vec<Colour>,
    /// The bytes that did not run, in order.
    missed: Vec<Range<usize>>,
    tests: &'a TestTable,
}

impl Listing<'_> {
    fn line(&self, number: u32) -> Markup {
        let bytes = self.bytes_of(number);
        let count = self.file.count(number);
        let arms = self.file.branch_arms_on(number);
        let mcdc = self.file.mcdc_where(|it| it.span.start.line == number);
        // Only a line that ran has its missed parts marked.
        let missed = match count {
            Some(1..) => overlapping(&self.missed, &bytes, |range| range),
            _ => &[],
        };
        let class = match count {
            None => "l",
            Some(0) => "l miss",
            Some(_) if arms.missed() + mcdc.missed() > 0 || !missed.is_empty() => "l part",
            Some(_) => "l hit",
        };
        let has_changed = self.file.changed.contains(&number);
        let exact_count = count.filter(|&count| count >= FIRST_ABBREVIATED_COUNT);
        let tests = match count {
            Some(_) => self.tests.of_line(number),
            None => None,
        };
        html! {
            div id={ "L" (number) } class={ (class) @if has_changed { " new" } } {
                a href={ "#L" (number) } { (number) }
                i title=[exact_count] {
                    @if let Some(count) = count { (short_count(count)) }
                    @else if self.file.is_uncounted(number) { (uncounted::MARK) }
                }
                code {
                    (self.code(&bytes, missed))
                    @if arms.missed() > 0 {
                        small { (arms.covered) " of " (arms.total) " branches" }
                    }
                    @if mcdc.missed() > 0 {
                        small { "MC/DC: " (mcdc.covered) " of " (mcdc.total) " conditions" }
                    }
                }
                @if let Some(tests) = tests {
                    button type="button" data-set=(tests.set) { (counted(tests.count, "test")) }
                }
            }
        }
    }

    /// The bytes of a line, without its line feed.
    fn bytes_of(&self, line: u32) -> Range<usize> {
        let mut bytes = self.source.lines.bytes(line);
        if self.source.text[bytes.clone()].ends_with('\n') {
            bytes.end -= 1;
        }
        bytes
    }

    /// Renders the text of a line in pieces, each of which has one colour and is missed or not.
    fn code(&self, line: &Range<usize>, missed: &[Range<usize>]) -> Markup {
        let colours = overlapping(&self.colours, line, |(range, _)| range);
        let mut markup = String::new();
        for ends in self.cuts(line, colours, missed).windows(2) {
            let piece = ends[0]..ends[1];
            let colour = overlapping(colours, &piece, |(range, _)| range).first();
            let class = colour.map(|&(_, class)| class);
            let is_missed = !overlapping(missed, &piece, |range| range).is_empty();
            let text = printable(&self.source.text[piece]);
            if is_missed {
                html!(mark class=[class] { (text) }).render_to(&mut markup);
            } else if let Some(class) = class {
                html!(span class=(class) { (text) }).render_to(&mut markup);
            } else {
                text.render_to(&mut markup);
            }
        }
        PreEscaped(markup)
    }

    /// The offsets in a line where a piece starts or ends, in order.
    fn cuts(&self, line: &Range<usize>, colours: &[Colour], missed: &[Range<usize>]) -> Vec<usize> {
        let coloured = colours.iter().map(|(range, _)| range);
        let mut cuts: Vec<_> = coloured
            .chain(missed)
            .chain([line])
            .flat_map(|range| [range.start, range.end])
            .map(|at| at.clamp(line.start, line.end))
            .map(|at| self.source.text.floor_char_boundary(at))
            .collect();
        cuts.sort_unstable();
        cuts.dedup();
        cuts
    }
}

/// The items that have a byte in common with `bytes`. The items must be in order.
fn overlapping<'a, T>(
    items: &'a [T],
    bytes: &Range<usize>,
    range_of: impl Fn(&T) -> &Range<usize>,
) -> &'a [T] {
    let before = items.partition_point(|item| range_of(item).end <= bytes.start);
    let rest = &items[before..];
    let within = rest.partition_point(|item| range_of(item).start < bytes.end);
    &rest[..within]
}
