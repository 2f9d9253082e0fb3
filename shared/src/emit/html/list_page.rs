//! What the lists share: the heading and tabs around them, and a table that sorts and filters.

use maud::{Markup, html};

use super::layout::{caveats, document, theme_button};
use crate::coverage::Report;
use crate::emit::numbers::total_percent;
use crate::system::text::counted;

/// The heading counts the packages when there are more than this many to name.
const NAMED_PACKAGES: usize = 3;

/// The pages that have a tab.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum List {
    Files,
    Baseline,
    Functions,
    Unmeasured,
    Tests,
}

impl List {
    pub(super) fn page(self) -> &'static str {
        match self {
            Self::Files => "index.html",
            Self::Baseline => "lost-and-gained.html",
            Self::Functions => "never-called.html",
            Self::Unmeasured => "not-measured.html",
            Self::Tests => "per-test.html",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Files => "Files",
            Self::Baseline => "Lost and gained",
            Self::Functions => "Never called",
            Self::Unmeasured => "Not measured",
            Self::Tests => "Tests",
        }
    }
}

/// What surrounds each list, with the figure for each tab.
pub(super) struct Frame<'a> {
    pub(super) report: &'a Report<'a>,
    pub(super) files: usize,
    pub(super) never_called: usize,
    pub(super) unmeasured_lines: usize,
    pub(super) tests: usize,
}

impl Frame<'_> {
    pub(super) fn page(&self, list: List, content: Markup) -> Markup {
        let body = html! {
            main.list {
                header {
                    h1 { "Coverage " span.dim { (self.packages()) } }
                    (theme_button())
                }
                (self.tabs(list))
                (caveats(self.report))
                (content)
            }
        };
        let total = format!("Coverage {}", total_percent(self.report.totals().lines));
        let title = match list {
            List::Files => total,
            _ => format!("{} · {total}", list.title()),
        };
        document(&title, "", &body)
    }

    /// Names or counts the packages that were measured.
    fn packages(&self) -> String {
        let packages = &self.report.packages;
        if packages.len() > NAMED_PACKAGES {
            return counted(packages.len(), "package");
        }
        let names: Vec<_> = packages.iter().map(String::as_str).collect();
        names.join(", ")
    }

    fn tabs(&self, current: List) -> Markup {
        let tab = |list: List, figure: String| {
            html! {
                a href=(list.page()) aria-current=[(list == current).then_some("page")] {
                    (list.title()) " " span.dim { (figure) }
                }
            }
        };
        html! {
            nav.tabs {
                (tab(List::Files, self.files.to_string()))
                @if let Some(comparison) = &self.report.comparison {
                    @let lost = comparison.lost_lines();
                    (tab(List::Baseline, format!("−{lost} +{}", comparison.gained_lines())))
                }
                (tab(List::Functions, self.never_called.to_string()))
                @if self.unmeasured_lines > 0 {
                    (tab(List::Unmeasured, counted(self.unmeasured_lines, "line")))
                }
                @if self.tests > 0 { (tab(List::Tests, self.tests.to_string())) }
            }
        }
    }
}

/// A column of a table. Its cells sort by their `data-value`, or else by their text.
pub(super) struct Column {
    title: &'static str,
    is_text: bool,
    /// The order after the first click, which puts the worst on top.
    first_order: &'static str,
    /// The rows are written in that order.
    is_sorted: bool,
    /// A narrow table leaves it out. Its cells must have the class `minor` too.
    is_minor: bool,
}

impl Column {
    pub(super) fn rate(title: &'static str) -> Self {
        Self {
            title,
            is_text: false,
            first_order: "ascending",
            is_sorted: false,
            is_minor: false,
        }
    }

    pub(super) fn count(title: &'static str) -> Self {
        Self {
            first_order: "descending",
            ..Self::rate(title)
        }
    }

    pub(super) fn text(title: &'static str) -> Self {
        Self {
            is_text: true,
            ..Self::rate(title)
        }
    }

    pub(super) fn sorted(mut self) -> Self {
        self.is_sorted = true;
        self
    }

    pub(super) fn minor(mut self) -> Self {
        self.is_minor = true;
        self
    }
}

/// The filter looks for its words in each row's `data-text`.
pub(super) fn table(columns: &[Column], rows: Markup) -> Markup {
    html! {
        table #rows {
            thead {
                tr {
                    @for column in columns {
                        th.text[column.is_text].minor[column.is_minor]
                            data-first=(column.first_order)
                            aria-sort=[column.is_sorted.then_some(column.first_order)]
                        {
                            button type="button" { (column.title) }
                        }
                    }
                }
            }
            tbody { (rows) }
        }
        p #nothing .dim hidden { "Nothing matches." }
        button #more .button type="button" hidden {}
    }
}

pub(super) fn filter_box(things: &str) -> Markup {
    html! {
        input #filter
            type="search"
            autocomplete="off"
            autocapitalize="off"
            spellcheck="false"
            placeholder={ "Filter " (things) "  ( / )" }
            aria-label={ "Filter " (things) };
    }
}

pub(super) fn count_cell(count: u64) -> Markup {
    html! { td data-value=(count) .dim[count == 0] { (count) } }
}
