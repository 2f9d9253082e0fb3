//! The page of one file: its figures and buttons, around the listing of its source.

use maud::{Markup, html};

use super::layout::{Figure, bar, caveats, checkbox, document, figures, page_name, theme_button};
use super::listing::listing;
use super::shown_file::ShownFile;
use super::test_list::TEST_PAGE;
use super::test_table::TestTable;
use crate::coverage::Report;
use crate::emit::numbers::total_lines;
use crate::system::text::{counted, one_line};

/// The notice about code that was not measured links to at most this many places.
const LINKED_PLACES: usize = 12;

/// The files that `[` and `]` lead to.
#[derive(Default)]
pub(super) struct Neighbours<'a> {
    before: Neighbour<'a>,
    after: Neighbour<'a>,
}

/// The nearest files on one side, by their paths in the repository.
#[derive(Clone, Copy, Default)]
struct Neighbour<'a> {
    any: Option<&'a str>,
    with_changes: Option<&'a str>,
}

impl<'a> Neighbours<'a> {
    pub(super) fn of_each(files: &[ShownFile<'a>]) -> Vec<Self> {
        let mut all: Vec<_> = files.iter().map(|_| Self::default()).collect();
        let mut nearest = Neighbour::default();
        for (file, neighbours) in files.iter().zip(&mut all) {
            neighbours.before = nearest;
            nearest.pass(file);
        }
        nearest = Neighbour::default();
        for (file, neighbours) in files.iter().zip(&mut all).rev() {
            neighbours.after = nearest;
            nearest.pass(file);
        }
        all
    }
}

impl<'a> Neighbour<'a> {
    fn pass(&mut self, file: &ShownFile<'a>) {
        self.any = Some(file.key);
        if file.has_changes() {
            self.with_changes = Some(file.key);
        }
    }

    fn link(self, id: &str, title: &str, sign: &str) -> Markup {
        html! {
            @if let Some(key) = self.any {
                a.button id=(id)
                    href=(page_name(key))
                    data-changed=[self.with_changes.map(page_name)]
                    title=(title)
                    aria-label=(title)
                { (sign) }
            }
        }
    }
}

pub(super) fn file_page(
    report: &Report<'_>,
    file: &ShownFile<'_>,
    neighbours: &Neighbours<'_>,
    tests: &TestTable<'_>,
) -> Markup {
    let path = one_line(file.path);
    let body = html! {
        header #top {
            nav.trail {
                a #up href="../index.html" title="All files (u)" { "Coverage" }
                span.dim { " / " }
                h1 { (path) }
            }
            @if file.counts.is_some() { (file_figures(report, file)) }
            nav.tools.files {
                (neighbours.before.link("before", "Previous file ([)", "‹"))
                (neighbours.after.link("after", "Next file (])", "›"))
                (theme_button())
            }
            (view_tools(report, file))
        }
        (caveats(report))
        @if file.source.is_none() {
            p.notice { "The source of this file is not in this checkout." }
        }
        (baseline_notice(report, file))
        (unmeasured_notice(file))
        main #source data-tests=[tests.json()] { (listing(file, tests)) }
        (legend(report))
    };
    let title = match file.counts {
        Some(_) => format!("{path} {}", file.totals().lines.or_dash()),
        None => format!("{path} not measured"),
    };
    document(&title, "../", &body)
}

fn file_figures(report: &Report<'_>, file: &ShownFile<'_>) -> Markup {
    html! {
        div.figures {
            @for Figure { title, ratio, .. } in figures(report, file.totals()) {
                span title={ (ratio.covered) " of " (ratio.total) } {
                    span.dim { (title) " " }
                    b { (ratio.or_dash()) }
                    (bar(report, ratio))
                }
            }
        }
    }
}

/// The controls that choose which lines are shown, and that move between them.
fn view_tools(report: &Report<'_>, file: &ShownFile<'_>) -> Markup {
    html! {
        div.tools.view {
            div #test-view .tools hidden {
                span {
                    "Lines of "
                    a #test-name href={ "../" (TEST_PAGE) } title="All files that it ran" {}
                }
                (checkbox("ran", html! { "Only those" }))
                a #all-tests { "Show all tests" }
            }
            @if file.has_changes() {
                (checkbox("changed", html! { "Only changes " kbd { "c" } }))
            } @else if let Some(base) = &report.diff_base {
                span.dim { "No line changed since " code { (base) } }
            }
            div #steps .tools {
                span #position .dim aria-live="polite" {}
                button #previous .button type="button" aria-label="Previous place" {
                    "↑ " kbd { "p" }
                }
                button #next .button type="button" { "↓ Next " kbd { "n" } }
            }
        }
    }
}

fn baseline_notice(report: &Report<'_>, file: &ShownFile<'_>) -> Markup {
    let (Some(comparison), Some(compared)) = (&report.comparison, file.compared) else {
        return html! {};
    };
    let lost = compared.surely_lost().count();
    html! {
        p.notice {
            "Against " code { (one_line(&comparison.name)) } ": "
            @if let Some(before) = compared.before {
                @if compared.is_unfollowed {
                    "its lines could not be followed"
                } @else {
                    (counted(lost, "line")) " lost, " (compared.gained.len()) " gained"
                }
                ". It had " (total_lines(before)) "."
            } @else {
                "this file is new."
            }
        }
    }
}

fn unmeasured_notice(file: &ShownFile<'_>) -> Markup {
    let ranges = file.unmeasured.iter().flat_map(|gap| &gap.ranges);
    let mut starts: Vec<_> = ranges.map(|range| *range.start()).collect();
    starts.sort_unstable();
    html! {
        @if !starts.is_empty() {
            p.notice {
                "Not measured, and in no total: " (counted(file.unmeasured_lines(), "line"))
                " of code, from line "
                @for (place, line) in starts.iter().take(LINKED_PLACES).enumerate() {
                    @if place > 0 { ", " }
                    a href={ "#L" (line) } { (line) }
                }
                @if starts.len() > LINKED_PLACES { " and " (starts.len() - LINKED_PLACES) " more" }
                "."
            }
        }
    }
}

fn legend(report: &Report<'_>) -> Markup {
    html! {
        footer.dim {
            p {
                "✗ did not run · ◐ ran in part · ? not measured · "
                @if report.diff_base.is_some() { "▌changed · " }
                @if report.comparison.is_some() { "▼ lost · ▲ gained · ≈ known to vary · " }
                "a number links to its line"
                span.narrow-only { " · a count opens the tests that ran it" }
            }
            p.keys {
                kbd { "n" } " " kbd { "p" } " next and previous place · "
                kbd { "↓" } " " kbd { "↑" } " line by line from there · "
                kbd { "[" } " " kbd { "]" } " other files · "
                kbd { "u" } " all files · "
                kbd { "t" } " light or dark"
            }
        }
    }
}
