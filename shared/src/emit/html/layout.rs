//! The parts that all pages have in common.

use maud::{DOCTYPE, Markup, html};

use crate::coverage::{Ratio, Report, Totals};
use crate::emit::grade::Grade;
use crate::system::Digest;
use crate::system::text::one_line;

/// The most characters of a file's name that the name of its page keeps.
const NAME_LIMIT: usize = 60;

/// The file name of a source file's page.
///
/// It is the same from run to run, so that links last, and is safe in any file system and URL.
pub(super) fn page_name(key: &str) -> String {
    let name = key.rsplit('/').next().unwrap_or_default();
    let plain: String = name
        .chars()
        .take(NAME_LIMIT)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    format!("{plain}-{}.html", Digest::of(key))
}

/// Wraps a body in a whole document. `root` leads from the page to the top of the site.
pub(super) fn document(title: &str, root: &str, body: &Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href="data:,";
                link rel="stylesheet" href={ (root) "report.css" };
                script src={ (root) "report.js" } {}
            }
            body { (body) }
        }
    }
}

pub(super) fn theme_button() -> Markup {
    html! {
        button #theme
            type="button"
            title="Light or dark (t)"
            aria-label="Switch between light and dark"
        { "◐" }
    }
}

/// What a reader must know before trusting the figures.
pub(super) fn caveats(report: &Report<'_>) -> Markup {
    html! {
        @for caveat in report.caveats() { p.caveat { b { "Note: " } (caveat) } }
    }
}

/// Shows one of our sentences, with what it has in backticks as code.
pub(super) fn sentence(text: &str) -> Markup {
    html! {
        @for (place, part) in one_line(text).split('`').enumerate() {
            @if place % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// A checkbox whose state the script keeps in the page's address, under `id`.
pub(super) fn checkbox(id: &str, label: Markup) -> Markup {
    html! {
        // Left to itself, a browser would bring back an older state after Back.
        label { input id=(id) type="checkbox" autocomplete="off"; " " (label) }
    }
}

/// One of the totals, with the title that it is shown under.
pub(super) struct Figure {
    pub(super) title: &'static str,
    pub(super) ratio: Ratio,
    /// A narrow table leaves it out.
    pub(super) is_minor: bool,
}

/// The totals that this report has figures for. Lines come first.
pub(super) fn figures(report: &Report<'_>, totals: Totals) -> Vec<Figure> {
    let major = |title, ratio| Figure {
        title,
        ratio,
        is_minor: false,
    };
    let minor = |title, ratio| Figure {
        title,
        ratio,
        is_minor: true,
    };
    let mut figures = vec![
        major("Lines", totals.lines),
        minor("Functions", totals.functions),
        minor("Regions", totals.regions),
    ];
    if report.run.branches {
        figures.push(minor("Branches", totals.branches));
    }
    if report.diff_base.is_some() {
        figures.push(major("Changed lines", totals.changed));
    }
    figures
}

/// A bar that is filled as far as the ratio goes, in the colour of its grade.
pub(super) fn bar(report: &Report<'_>, ratio: Ratio) -> Markup {
    let grade = match Grade::between(ratio, report.watermarks) {
        Grade::Empty => "empty",
        Grade::Poor => "poor",
        Grade::Fair => "fair",
        Grade::Good => "good",
    };
    html! {
        span class={ "bar " (grade) } aria-hidden="true" {
            span style={ "width:" (ratio.whole_percent()) "%" } {}
        }
    }
}
