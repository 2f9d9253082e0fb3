//! The list of the lines that were lost and gained, and what the index says of the baseline.

use std::ops::RangeInclusive;

use maud::{Markup, html};

use super::layout::{page_name, sentence};
use super::list_page::{Column, Frame, List, count_cell, filter_box, table};
use super::shown_file::{LostRun, ShownFile};
use crate::coverage::{Comparison, Report};
use crate::emit::baseline::{movement, tally};
use crate::emit::numbers::line_range;
use crate::system::text::one_line;

/// Lines of one file that were all lost or all gained.
struct Stretch<'a> {
    file: &'a ShownFile<'a>,
    lines: RangeInclusive<u32>,
    /// This is also the class of its tag.
    word: &'static str,
    tests: Option<&'a str>,
}

pub(super) fn baseline_page(frame: &Frame<'_>, files: &[ShownFile<'_>]) -> Markup {
    let Some(comparison) = &frame.report.comparison else {
        let content = html! {
            p.dim { "This run was compared with no other. " code { "--baseline" } " does that." }
        };
        return frame.page(List::Baseline, content);
    };
    let stretches = lost_and_then_gained(files);
    let columns = [Column::text("Place"), Column::count("Lines")];
    let content = html! {
        (verdict(frame.report, comparison))
        p.dim {
            "A lost line ran in the baseline, is still there, and did not run now. \
             A gained line is the reverse."
        }
        @if !stretches.is_empty() {
            div.tools { (filter_box("files and tests")) }
            (table(&columns, html! { @for stretch in &stretches { (row(stretch)) } }))
        }
        @if !comparison.gone.is_empty() {
            p { "Only the baseline has these files:" }
            ul.gone {
                @for (key, lines) in &comparison.gone {
                    li { (one_line(key)) " " span.dim { (lines.fraction()) " lines" } }
                }
            }
        }
    };
    frame.page(List::Baseline, content)
}

/// Says how the total has moved, and how the two runs were not made alike.
pub(super) fn verdict(report: &Report<'_>, comparison: &Comparison) -> Markup {
    html! {
        p #verdict {
            "Against " code { (one_line(&comparison.name)) } ": "
            b { (tally(comparison)) } ", " (movement(comparison, report.totals().lines)) "."
        }
        @for difference in &comparison.differences {
            p.caveat { b { "Note: " } (sentence(difference)) }
        }
    }
}

fn lost_and_then_gained<'a>(files: &'a [ShownFile<'a>]) -> Vec<Stretch<'a>> {
    let mut stretches = Vec::new();
    for file in files {
        for LostRun { lines, loss } in file.lost_runs() {
            stretches.push(Stretch {
                file,
                lines,
                word: if loss.varies { "varies" } else { "lost" },
                tests: loss.tests.as_deref(),
            });
        }
    }
    for file in files {
        for lines in file.gained_ranges() {
            stretches.push(Stretch {
                file,
                lines,
                word: "gained",
                tests: None,
            });
        }
    }
    stretches
}

fn row(stretch: &Stretch<'_>) -> Markup {
    let Stretch {
        file, lines, word, ..
    } = stretch;
    let place = format!("{}:{}", one_line(file.path), line_range(lines));
    let tests = one_line(stretch.tests.unwrap_or_default());
    let first = *lines.start();
    let mut texts = file.source.unwrap_or_default().lines();
    let text = texts.nth(first.saturating_sub(1) as usize);
    let counted_lines = lines.clone().filter(|&line| file.count(line).is_some());
    html! {
        tr data-text={ (place) " " (word) " " (tests) } {
            td {
                a href={ "files/" (page_name(file.key)) "#L" (first) } { (place) }
                " " span class={ "tag " (word) } { (word) }
                @if let Some(text) = text { div { code { (one_line(text.trim())) } } }
                @if !tests.is_empty() { div.dim { "was run by " (sentence(&tests)) } }
            }
            (count_cell(counted_lines.count() as u64))
        }
    }
}
