//! The page of one file: its figures and buttons, around the listing of its source.

use maud::{Markup, html};

use super::layout::{Figure, bar, document, figures, page_name, theme_button};
use super::listing::listing;
use super::test_table::TestTable;
use crate::coverage::{FileReport, Report};
use crate::emit::uncounted;
use crate::system::text::one_line;

const LEGEND: &str = "✗ did not run · ◐ ran in part, with the rest underlined · ▌changed · \
                      click a number for a link to its line";

/// The page of the file at this position in the report.
pub(super) fn file_page(report: &Report<'_>, position: usize, tests: &TestTable) -> Markup {
    let file = &report.files[position];
    let path = one_line(&file.path);
    let body = html! {
        header.top {
            nav.trail {
                a #up href="../index.html" title="All files (u)" { "Coverage" }
                span.dim { " / " }
                h1 { (path) }
            }
            (file_figures(report, file))
            (tools(report, position))
        }
        @for caveat in report.caveats() { p.caveat { b { "Note: " } (caveat) } }
        @if file.source.is_none() {
            p.notice { "The source of this file is not in this checkout." }
        }
        @for note in uncounted::notes(file) { p.notice { (one_line(&note)) } }
        main #source data-tests=[tests.json()] { (listing(file, tests)) }
        footer.dim { (LEGEND) }
    };
    document(&format!("{path} {}", file.totals().lines), "../", &body)
}

fn file_figures(report: &Report<'_>, file: &FileReport<'_>) -> Markup {
    html! {
        div.figures {
            @for Figure { title, ratio } in figures(report, file.totals()) {
                span title={ (ratio.covered) " of " (ratio.total) } {
                    span.dim { (title) " " }
                    b { (ratio.or_dash()) }
                    (bar(report, ratio))
                }
            }
        }
    }
}

/// The controls that move between the misses of a file, and between files.
fn tools(report: &Report<'_>, position: usize) -> Markup {
    let previous_file = report.files[..position].last();
    let next_file = report.files.get(position + 1);
    html! {
        nav.tools {
            @if report.diff_base.is_some() {
                label title="(c)" { input #changed type="checkbox"; " Only changes" }
            }
            span #position .dim aria-live="polite" {}
            button #previous type="button" title="Previous miss (p)" { "↑ " kbd { "p" } }
            button #next type="button" title="Next miss (n)" { "↓ Next miss " kbd { "n" } }
            @if let Some(file) = previous_file {
                a #before .button href=(page_name(file)) title="Previous file ([)" { "‹" }
            }
            @if let Some(file) = next_file {
                a #after .button href=(page_name(file)) title="Next file (])" { "›" }
            }
            (theme_button())
        }
    }
}
