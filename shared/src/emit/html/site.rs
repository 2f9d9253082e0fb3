//! The list of the files of the site.

use rayon::prelude::*;

use super::baseline::baseline_page;
use super::functions::functions_page;
use super::index::index_page;
use super::layout::page_name;
use super::list_page::{Frame, List};
use super::page::{Neighbours, file_page};
use super::shown_file::ShownFile;
use super::test_list::{TEST_PAGE, TestList};
use super::test_table::{Reach, TestTable};
use super::unmeasured::unmeasured_page;
use crate::affected::Index;
use crate::coverage::Report;
use crate::emit::function_gaps::largest_first;

const STYLE: &str = concat!(
    include_str!("../palette.css"),
    include_str!("assets/common.css"),
    include_str!("assets/lists.css"),
    include_str!("assets/source.css"),
);

const SCRIPT: &str = concat!(
    include_str!("assets/common.js"),
    include_str!("assets/table.js"),
    include_str!("assets/test.js"),
    include_str!("assets/cursor.js"),
    include_str!("assets/folds.js"),
    include_str!("assets/places.js"),
    include_str!("assets/source.js"),
    include_str!("assets/start.js"),
);

/// Renders a report as a site, and returns the path and the text of each of its files.
///
/// With a per-test index, each line also lists the tests that ran it, and each test its lines.
/// `index.html` comes last, so that it never links to a page that is not yet written.
pub fn html(report: &Report<'_>, index: Option<&Index>) -> Vec<(String, String)> {
    let files = ShownFile::all(report);
    let (mut site, reaches): (Vec<_>, Vec<Vec<Reach<'_>>>) = files
        .par_iter()
        .zip(Neighbours::of_each(&files))
        .map(|(file, neighbours)| {
            let tests = TestTable::new(file, index);
            let page = file_page(report, file, &neighbours, &tests);
            let path = format!("files/{}", page_name(file.key));
            ((path, page.into_string()), tests.into_reaches())
        })
        .unzip();
    site.push(("report.css".into(), STYLE.into()));
    site.push(("report.js".into(), SCRIPT.into()));

    let gaps = largest_first(report);
    let tests = TestList::new(index, &files, reaches);
    let frame = Frame {
        report,
        files: files.len(),
        never_called: gaps.iter().filter(|gap| gap.is_never_called).count(),
        tests: tests.len(),
        unmeasured_lines: files.iter().map(ShownFile::unmeasured_lines).sum(),
    };
    // A list with nothing in it is written too, so that none is left from an earlier report.
    let lists = [
        (List::Baseline.page(), baseline_page(&frame, &files)),
        (List::Functions.page(), functions_page(&frame, &gaps)),
        (List::Unmeasured.page(), unmeasured_page(&frame, &files)),
        (TEST_PAGE, tests.page_of_one(&frame)),
        (List::Tests.page(), tests.page_of_all(&frame)),
        (List::Files.page(), index_page(&frame, &files)),
    ];
    for (path, page) in lists {
        site.push((path.to_owned(), page.into_string()));
    }
    site
}
