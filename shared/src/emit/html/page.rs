//! One file's source, with its counts and its misses.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use maud::{Markup, Render, html};

use super::{bar, frame, measures, page_name, theme_button};
use crate::coverage::{FileReport, Report};
use crate::emit::short_count;
use crate::harness::TestId;
use crate::source::{Source, highlight};
use crate::system::text::{counted, one_line, printable};

/// The browser lays out only the blocks of lines that are in view, which keeps a long file smooth.
const BLOCK: usize = 100;

pub(super) fn page(report: &Report<'_>, at: usize, tests: &BTreeMap<u32, Vec<&TestId>>) -> Markup {
    let file = &report.files[at];
    let source = Source::parse(file.source.unwrap_or_default());
    let offsets =
        |span: crate::source::Span| source.lines.offset(span.start)..source.lines.offset(span.end);
    let lines = Lines {
        file,
        colours: highlight(&source),
        missed: file.missed_spans().map(offsets).collect(),
        tests: TestTable::new(tests),
        source: &source,
    };
    let numbers: Vec<u32> = match file.source {
        Some(text) => (1..=text.lines().count() as u32).collect(),
        None => file.lines.iter().map(|&(line, _)| line).collect(),
    };
    let link = |other: Option<usize>| {
        other
            .and_then(|other| report.files.get(other))
            .map(page_name)
    };
    let body = html! {
        header.top {
            nav.trail {
                a #up href="../index.html" title="All files (u)" { "Coverage" }
                span.dim { " / " }
                h1 { (one_line(&file.path)) }
            }
            div.figures {
                @for (title, share) in measures(report, file.totals()) {
                    span title={ (share.covered) " of " (share.total) } { span.dim { (title) " " } b { (share.or_dash()) } (bar(share)) }
                }
            }
            nav.tools {
                @if report.diff_base.is_some() { label title="(c)" { input #changed type="checkbox"; " Only changes" } }
                span #position .dim aria-live="polite" {}
                button #previous type="button" title="Previous miss (p)" { "↑ " kbd { "p" } }
                button #next type="button" title="Next miss (n)" { "↓ Next miss " kbd { "n" } }
                @if let Some(page) = link(at.checked_sub(1)) { a #before .button href=(page) title="Previous file ([)" { "‹" } }
                @if let Some(page) = link(Some(at + 1)) { a #after .button href=(page) title="Next file (])" { "›" } }
                (theme_button())
            }
        }
        @if file.source.is_none() { p.notice { "The source of this file is not in this checkout." } }
        main #source data-tests=[lines.tests.json()] {
            @for block in numbers.chunks(BLOCK) {
                div.block style={ "--lines:" (block.len()) } { @for &number in block { (lines.line(number)) } }
            }
        }
        footer.dim { "✗ did not run · ◐ ran in part, with the rest underlined · ▌changed · click a number for a link to its line" }
    };
    frame(
        &format!("{} {}", one_line(&file.path), file.totals().lines),
        "../",
        &body,
    )
}

struct Lines<'a> {
    file: &'a FileReport<'a>,
    source: &'a Source<'a>,
    colours: Vec<(Range<usize>, &'static str)>,
    missed: Vec<Range<usize>>,
    tests: TestTable,
}

impl Lines<'_> {
    fn line(&self, number: u32) -> Markup {
        let mut bytes = self.source.lines.bytes(number);
        bytes.end -= usize::from(self.source.text[bytes.clone()].ends_with('\n'));
        let (count, ways) = (self.file.count(number), self.file.branch_arms_on(number));
        let missed = if count > Some(0) {
            overlapping(&self.missed, &bytes, |range| range)
        } else {
            &[]
        };
        let state = match count {
            None => "l",
            Some(0) => "l miss",
            Some(_) if ways.missed() > 0 || !missed.is_empty() => "l part",
            Some(_) => "l hit",
        };
        html! {
            div id={ "L" (number) } class={ (state) @if self.file.changed.contains(&number) { " new" } } {
                a href={ "#L" (number) } { (number) }
                i title=[count.filter(|&count| count >= 100_000)] { (count.map(short_count).unwrap_or_default()) }
                code {
                    (self.code(&bytes, missed))
                    @if ways.missed() > 0 { small { (ways.covered) " of " (ways.total) " branches" } }
                }
                @if let Some(&(set, size)) = self.tests.lines.get(&number).filter(|_| count.is_some()) {
                    button type="button" data-set=(set) { (counted(size, "test")) }
                }
            }
        }
    }

    fn code(&self, bytes: &Range<usize>, missed: &[Range<usize>]) -> Markup {
        let text = self.source.text;
        let colours = overlapping(&self.colours, bytes, |(range, _)| range);
        let edges = colours
            .iter()
            .map(|(range, _)| range)
            .chain(missed)
            .chain([bytes])
            .flat_map(|range| [range.start, range.end]);
        let mut cuts: Vec<_> = edges
            .map(|at| text.floor_char_boundary(at.clamp(bytes.start, bytes.end)))
            .collect();
        cuts.sort_unstable();
        cuts.dedup();
        let mut markup = String::new();
        for piece in cuts.windows(2).map(|pair| pair[0]..pair[1]) {
            let class = overlapping(colours, &piece, |(range, _)| range)
                .first()
                .map(|&(_, class)| class);
            let shown = printable(&text[piece.clone()]);
            match (class, overlapping(missed, &piece, |range| range)) {
                (None, []) => shown.render_to(&mut markup),
                (Some(class), []) => html!(span class=(class) { (shown) }).render_to(&mut markup),
                (class, _) => html!(mark class=[class] { (shown) }).render_to(&mut markup),
            }
        }
        maud::PreEscaped(markup)
    }
}

/// Of items in order, those that share a byte with `bytes`.
fn overlapping<'a, T>(
    items: &'a [T],
    bytes: &Range<usize>,
    range: impl Fn(&T) -> &Range<usize>,
) -> &'a [T] {
    let from = &items[items.partition_point(|item| range(item).end <= bytes.start)..];
    &from[..from.partition_point(|item| range(item).start < bytes.end)]
}

/// The tests of each line, with each name and each set of names stored once.
#[derive(Default, serde::Serialize)]
struct TestTable {
    names: Vec<String>,
    sets: Vec<Vec<usize>>,
    /// Each line's set, and its size.
    #[serde(skip)]
    lines: HashMap<u32, (usize, usize)>,
}

impl TestTable {
    fn new(tests: &BTreeMap<u32, Vec<&TestId>>) -> Self {
        let (mut table, mut names, mut sets) = (Self::default(), HashMap::new(), HashMap::new());
        for (&line, tests) in tests {
            let set = *sets.entry(tests).or_insert_with(|| {
                let mut index_of = |name| {
                    *names.entry(name).or_insert_with(|| {
                        table.names.push(TestId::to_string(name));
                        table.names.len() - 1
                    })
                };
                table
                    .sets
                    .push(tests.iter().map(|&name| index_of(name)).collect());
                table.sets.len() - 1
            });
            table.lines.insert(line, (set, tests.len()));
        }
        table
    }

    fn json(&self) -> Option<String> {
        serde_json::to_string(self)
            .ok()
            .filter(|_| !self.sets.is_empty())
    }
}
