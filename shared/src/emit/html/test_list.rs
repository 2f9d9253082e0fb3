//! The list of the tests, and the page that shows which files one of them ran.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde::Serialize;

use super::layout::page_name;
use super::list_page::{Column, Frame, List, count_cell, filter_box, table};
use super::shown_file::ShownFile;
use super::test_table::Reach;
use crate::affected::Index;
use crate::harness::TestId;
use crate::system::text::one_line;

/// One page serves all tests. Its script takes the test's name from the address.
pub(super) const TEST_PAGE: &str = "one-test.html";

/// What each test ran.
pub(super) struct TestList<'a> {
    files: &'a [ShownFile<'a>],
    tests: BTreeMap<&'a TestId, Vec<FileReach>>,
}

/// How much a test ran of the file at this position. The script reads it as three numbers.
#[derive(Clone, Copy, Serialize)]
#[serde(into = "[u64; 3]")]
struct FileReach {
    file: usize,
    lines: u64,
    own_lines: u64,
}

impl From<FileReach> for [u64; 3] {
    fn from(reach: FileReach) -> Self {
        [reach.file as u64, reach.lines, reach.own_lines]
    }
}

/// What the script makes the page of one test from.
#[derive(Serialize)]
struct Data<'a> {
    /// The path of each file, and the name of its page.
    files: Vec<[String; 2]>,
    tests: Vec<(String, &'a [FileReach])>,
}

impl<'a> TestList<'a> {
    /// `reaches` has an entry for each of `files`.
    pub(super) fn new(
        index: Option<&'a Index>,
        files: &'a [ShownFile<'a>],
        reaches: Vec<Vec<Reach<'a>>>,
    ) -> Self {
        let ids = index.into_iter().flat_map(Index::test_ids);
        let mut tests: BTreeMap<_, _> = ids.map(|id| (id, Vec::new())).collect();
        for (file, of_file) in reaches.into_iter().enumerate() {
            for reach in of_file {
                tests.entry(reach.test).or_default().push(FileReach {
                    file,
                    lines: reach.lines,
                    own_lines: reach.own_lines,
                });
            }
        }
        Self { files, tests }
    }

    pub(super) fn len(&self) -> usize {
        self.tests.len()
    }

    pub(super) fn page_of_all(&self, frame: &Frame<'_>) -> Markup {
        if self.tests.is_empty() {
            return no_record(frame);
        }
        let columns = [
            Column::text("Test").sorted(),
            Column::count("Files").minor(),
            Column::count("Lines"),
            Column::count("Alone"),
        ];
        let rows = html! { @for (test, files) in &self.tests { (row(test, files)) } };
        let content = html! {
            p.dim { "Choose a test to see the lines that it ran. " (ALONE) }
            div.tools { (filter_box("tests")) }
            (table(&columns, rows))
        };
        frame.page(List::Tests, content)
    }

    pub(super) fn page_of_one(&self, frame: &Frame<'_>) -> Markup {
        if self.tests.is_empty() {
            return no_record(frame);
        }
        let columns = [
            Column::text("File"),
            Column::count("Lines").sorted(),
            Column::count("Alone"),
        ];
        let content = html! {
            h2 #test data-all=(self.json()) {}
            p.dim {
                noscript { "This page needs JavaScript. " }
                span #summary {} " " (ALONE)
            }
            div.tools { (filter_box("files")) }
            (table(&columns, html! {}))
        };
        frame.page(List::Tests, content)
    }

    fn json(&self) -> String {
        let mut data = Data {
            files: Vec::new(),
            tests: Vec::new(),
        };
        for file in self.files {
            let path = one_line(file.path).into_owned();
            data.files.push([path, page_name(file.key)]);
        }
        for (test, files) in &self.tests {
            data.tests.push((test.to_string(), files));
        }
        // Strings and numbers always make JSON.
        serde_json::to_string(&data).unwrap_or_default()
    }
}

const ALONE: &str = "“Alone” counts the lines that no other test ran.";

fn no_record(frame: &Frame<'_>) -> Markup {
    let content = html! {
        p.dim { "This run does not say what each test ran. One with " code { "--per-test" } " does." }
    };
    frame.page(List::Tests, content)
}

fn row(test: &TestId, files: &[FileReach]) -> Markup {
    let name = test.to_string();
    html! {
        tr data-text=(name) {
            td {
                a href={ (TEST_PAGE) "?test=" (query_value(&name)) } {
                    span.dim { (one_line(&test.binary)) } " " (one_line(&test.name))
                }
            }
            td.minor data-value=(files.len()) { (files.len()) }
            (count_cell(files.iter().map(|file| file.lines).sum()))
            (count_cell(files.iter().map(|file| file.own_lines).sum()))
        }
    }
}

/// Escapes text for the query of an address.
fn query_value(text: &str) -> String {
    let mut value = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"_-.:/".contains(&byte) {
            value.push(byte as char);
        } else {
            value += &format!("%{byte:02X}");
        }
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_end_its_part_of_the_address() {
        assert_eq!(query_value("a::b c&d#é+"), "a::b%20c%26d%23%C3%A9%2B");
    }
}
