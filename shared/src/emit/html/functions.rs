//! The list of the functions that were never called, and of those that ran in part.

use maud::{Markup, html};

use super::layout::{checkbox, page_name};
use super::list_page::{Column, Frame, List, count_cell, filter_box, table};
use crate::emit::function_gaps::{FunctionGap, short_name};

pub(super) fn functions_page(frame: &Frame<'_>, gaps: &[FunctionGap<'_>]) -> Markup {
    let columns = [
        Column::text("Function"),
        Column::count("Untested lines").sorted(),
        Column::count("All lines").minor(),
    ];
    let report = frame.report;
    let content = html! {
        p.dim {
            @if frame.never_called > 0 {
                "No test called these functions. A closure counts with its function here, \
                 and on its own in the total of functions."
            } @else if report.totals().functions.total == 0 {
                "The run records no functions."
            } @else {
                "Every function was called."
            }
        }
        @if !gaps.is_empty() {
            div.tools {
                (filter_box("functions"))
                (checkbox("partly", html! { "Also those that ran in part" }))
            }
            (table(&columns, html! { @for gap in gaps { (row(gap)) } }))
        }
    };
    frame.page(List::Functions, content)
}

fn row(gap: &FunctionGap<'_>) -> Markup {
    let place = gap.place();
    html! {
        tr data-text={ (gap.name) " " (place) } data-partly[!gap.is_never_called] {
            td {
                a href={ "files/" (page_name(gap.file.key)) "#L" (gap.line) } title=(gap.name) {
                    (short_name(&gap.name, usize::MAX))
                }
                @if !gap.is_never_called { " " span.tag { "ran in part" } }
                " " span.place { (place) }
            }
            (count_cell(gap.lines.missed()))
            td.minor data-value=(gap.lines.total) { (gap.lines.total) }
        }
    }
}
