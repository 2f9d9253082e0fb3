//! The list of the files of the site.

use rayon::prelude::*;

use super::index::index_page;
use super::layout::page_name;
use super::page::file_page;
use super::test_table::TestTable;
use crate::affected::Index;
use crate::coverage::Report;

/// Renders a report as a site, and returns the path and the text of each of its files.
///
/// With a per-test index, each line also lists the tests that ran it. `index.html` comes last, so
/// that it never links to a page that is not yet written.
pub fn html(report: &Report<'_>, index: Option<&Index>) -> Vec<(String, String)> {
    let pages = report.files.par_iter().enumerate().map(|(position, file)| {
        let tests = match index {
            Some(index) => TestTable::new(&index.line_tests(file.key, file.source)),
            None => TestTable::default(),
        };
        let page = file_page(report, position, &tests);
        (format!("files/{}", page_name(file)), page.into_string())
    });
    let mut site: Vec<_> = pages.collect();
    site.push(("report.css".into(), include_str!("report.css").into()));
    site.push(("report.js".into(), include_str!("report.js").into()));
    site.push(("index.html".into(), index_page(report).into_string()));
    site
}
