//! The first page: the totals, and the tree of files.

use maud::{Markup, html};

use super::baseline::verdict;
use super::layout::{Figure, bar, checkbox, figures};
use super::list_page::{Column, Frame, List, filter_box, table};
use super::shown_file::ShownFile;
use super::tree::tree_rows;
use crate::coverage::Report;

pub(super) fn index_page(frame: &Frame<'_>, files: &[ShownFile<'_>]) -> Markup {
    let report = frame.report;
    let figures = figures(report, report.totals());
    let mut columns = vec![Column::text("File").sorted(), Column::count("Missed")];
    for figure in &figures {
        let column = Column::rate(figure.title);
        columns.push(if figure.is_minor {
            column.minor()
        } else {
            column
        });
    }
    let content = html! {
        section.cards {
            @for figure in &figures { (card(report, figure)) }
        }
        @if let Some(comparison) = &report.comparison { (verdict(report, comparison)) }
        @if files.is_empty() {
            p.dim { "There was nothing to measure." }
        } @else {
            (filters(report))
            (table(&columns, tree_rows(report, files)))
        }
    };
    frame.page(List::Files, content)
}

fn card(report: &Report<'_>, &Figure { title, ratio, .. }: &Figure) -> Markup {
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
        div.tools {
            (filter_box("files"))
            (checkbox("incomplete", html! { "Only with misses" }))
            @if report.comparison.is_some() {
                (checkbox("changed", html! { "Only changes" }))
            } @else if let Some(base) = &report.diff_base {
                (checkbox("changed", html! { "Only changed since " code { (base) } }))
            }
            (checkbox("flat", html! { "Flat list" }))
        }
    }
}
