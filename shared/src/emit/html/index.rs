//! The first page: the totals, and the tree of files.

use maud::{Markup, html};

use super::layout::{Figure, bar, document, figures, theme_button};
use super::tree::tree_rows;
use crate::coverage::Report;
use crate::emit::numbers::total_percent;
use crate::system::text::counted;

/// The heading counts the packages when there are more than this many to name.
const NAMED_PACKAGES: usize = 3;

pub(super) fn index_page(report: &Report<'_>) -> Markup {
    let totals = report.totals();
    let figures = figures(report, totals);
    let body = html! {
        main.index {
            header {
                h1 { "Coverage " span.dim { (packages(report)) } }
                (theme_button())
            }
            @for caveat in report.caveats() { p.caveat { b { "Note: " } (caveat) } }
            section.cards {
                @for figure in &figures { (card(report, figure)) }
            }
            (filters(report))
            table #tree {
                thead { (column_titles(&figures)) }
                tbody { (tree_rows(report)) }
            }
            p #nothing .dim hidden[!report.files.is_empty()] {
                @if report.files.is_empty() { "There was nothing to measure." } @else { "No file matches." }
            }
        }
    };
    document(
        &format!("Coverage {}", total_percent(totals.lines)),
        "",
        &body,
    )
}

/// Names or counts the packages that were measured.
fn packages(report: &Report<'_>) -> String {
    let names: Vec<_> = report.packages.iter().map(String::as_str).collect();
    if names.len() > NAMED_PACKAGES {
        counted(names.len(), "package")
    } else {
        names.join(", ")
    }
}

fn card(report: &Report<'_>, &Figure { title, ratio }: &Figure) -> Markup {
    html! {
        div.card {
            h2 { (title) }
            strong { (ratio.or_dash()) }
            (bar(report, ratio))
            span.dim { (ratio.covered) " of " (ratio.total) ", " (ratio.missed()) " missed" }
        }
    }
}

fn filters(report: &Report<'_>) -> Markup {
    html! {
        nav.tools {
            input #filter type="search" placeholder="Filter files  ( / )" aria-label="Filter files";
            label { input #incomplete type="checkbox"; " Only with misses" }
            @if let Some(base) = &report.diff_base {
                label { input #changed type="checkbox"; " Only changed since " code { (base) } }
            }
            label { input #flat type="checkbox"; " Flat list" }
        }
    }
}

fn column_titles(figures: &[Figure]) -> Markup {
    html! {
        tr {
            th aria-sort="ascending" { button type="button" { "File" } }
            th { button type="button" { "Missed" } }
            @for figure in figures {
                th { button type="button" { (figure.title) } }
            }
        }
    }
}
