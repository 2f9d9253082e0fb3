//! The parts that the index and the pages of files have in common.

use maud::{DOCTYPE, Markup, html};

use crate::coverage::{FileReport, Ratio, Report, Totals};
use crate::emit::grade::Grade;
use crate::system::Digest;

/// The most characters of a file's name that the name of its page keeps.
const NAME_LIMIT: usize = 60;

/// The file name of a source file's page.
///
/// It is the same from run to run, so that links last, and is safe in any file system and URL.
pub(super) fn page_name(file: &FileReport<'_>) -> String {
    let name = file.key.rsplit('/').next().unwrap_or_default();
    let plain: String = name
        .chars()
        .take(NAME_LIMIT)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    format!("{plain}-{}.html", Digest::of(file.key))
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

/// One of the totals, with the title that it is shown under.
pub(super) struct Figure {
    pub(super) title: &'static str,
    pub(super) ratio: Ratio,
}

/// The totals that this report has figures for. Lines come first.
pub(super) fn figures(report: &Report<'_>, totals: Totals) -> Vec<Figure> {
    let figure = |title, ratio| Figure { title, ratio };
    let mut figures = vec![
        figure("Lines", totals.lines),
        figure("Functions", totals.functions),
        figure("Regions", totals.regions),
    ];
    if report.run.branches {
        figures.push(figure("Branches", totals.branches));
    }
    if report.diff_base.is_some() {
        figures.push(figure("Changed lines", totals.changed));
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
