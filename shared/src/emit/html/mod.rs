//! A site that works from `file://`: an index, a page for each file, one style sheet and one script.

mod index;
mod page;

use maud::{DOCTYPE, Markup, html};
use rayon::prelude::*;

use super::Grade;
use crate::affected::Index;
use crate::coverage::{FileReport, Ratio, Report, Totals};
use crate::system::Digest;

/// Each file's path in the site, and its text. The index comes last, so that it never links to a page not yet written.
pub fn html(report: &Report<'_>, index: Option<&Index>) -> Vec<(String, String)> {
    let tests = |file: &FileReport<'_>| {
        index
            .map(|index| index.line_tests(file.key, file.source))
            .unwrap_or_default()
    };
    let pages = report.files.par_iter().enumerate();
    let mut site: Vec<_> = pages
        .map(|(at, file)| {
            (
                format!("files/{}", page_name(file)),
                page::page(report, at, &tests(file)).0,
            )
        })
        .collect();
    site.push((
        "report.css".to_owned(),
        include_str!("report.css").to_owned(),
    ));
    site.push(("report.js".to_owned(), include_str!("report.js").to_owned()));
    site.push(("index.html".to_owned(), index::index(report).0));
    site
}

/// The same from run to run, so that links last, and safe in any file system and URL.
fn page_name(file: &FileReport<'_>) -> String {
    let name = file
        .key
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .chars()
        .take(60);
    let plain: String = name
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    format!("{plain}-{}.html", Digest::of(file.key))
}

/// `root` leads from the page to the top of the site.
fn frame(title: &str, root: &str, body: &Markup) -> Markup {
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

fn theme_button() -> Markup {
    html! { button #theme type="button" title="Light or dark (t)" aria-label="Switch between light and dark" { "◐" } }
}

/// The measures that a report has, with their titles.
fn measures(report: &Report<'_>, totals: Totals) -> Vec<(&'static str, Ratio)> {
    let mut all = vec![
        ("Lines", totals.lines),
        ("Functions", totals.functions),
        ("Regions", totals.regions),
    ];
    all.extend(report.run.branches.then_some(("Branches", totals.branches)));
    all.extend(
        report
            .diff_base
            .as_ref()
            .map(|_| ("Changed lines", totals.changed)),
    );
    all
}

fn bar(share: Ratio) -> Markup {
    let grade = if share.total == 0 {
        "empty"
    } else {
        ["poor", "fair", "good"][Grade::of(share) as usize]
    };
    html! { span class={ "bar " (grade) } aria-hidden="true" { span style={ "width:" (share.hundredths() / 100) "%" } {} } }
}
