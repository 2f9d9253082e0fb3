//! The list of the code that was not measured, with the reasons.

use maud::{Markup, html};

use super::layout::{checkbox, page_name, sentence};
use super::list_page::{Column, Frame, List, count_cell, filter_box, table};
use super::shown_file::ShownFile;
use crate::coverage::{Gap, unmeasured_totals};
use crate::system::text::one_line;

pub(super) fn unmeasured_page(frame: &Frame<'_>, files: &[ShownFile<'_>]) -> Markup {
    let report = frame.report;
    let columns = [Column::text("Code").sorted(), Column::count("Lines")];
    let gaps = files.iter().flat_map(|file| &file.unmeasured);
    let content = html! {
        @if frame.unmeasured_lines == 0 {
            p.dim { "The run records no code that it did not measure." }
        } @else {
            p.dim {
                "This code has no counters, so it is in no total: "
                (unmeasured_totals(&report.unmeasured)) "."
            }
            div.tools {
                (filter_box("files and reasons"))
                @if let Some(base) = &report.diff_base {
                    (checkbox("changed", html! { "Only changed since " code { (base) } }))
                }
            }
            (table(&columns, html! { @for gap in gaps { (row(gap)) } }))
        }
    };
    frame.page(List::Unmeasured, content)
}

fn row(gap: &Gap<'_>) -> Markup {
    let place = gap.place();
    let reason = gap.reason.to_string();
    let first_line = gap.ranges.first().map_or(1, |range| *range.start());
    let changed_gaps = gap.file.changed_gaps();
    let has_changed = changed_gaps.iter().any(|it| it.reason == gap.reason);
    html! {
        tr data-text={ (place) " " (one_line(&reason)) } data-changed[has_changed] {
            td {
                a href={ "files/" (page_name(gap.file.key)) "#L" (first_line) } { (place) }
                @if has_changed { " " span.tag.new { "changed" } }
                div.dim { (sentence(&reason)) }
            }
            (count_cell(gap.lines as u64))
        }
    }
}
