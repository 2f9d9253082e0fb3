//! Every format, written for one small report that has something to escape everywhere.

use regex::Regex;
use serde_json::{Value, json};

use super::{Format, Table, html};
use crate::coverage::testing::{body, full_report, run_with_lines, span};
use crate::coverage::{FileRun, Report, Run};

const SOURCE: &str =
    "fn sign(n: i8) -> i8 {\n    if n < 0 { -1 } else { 1 }\n}\nfn idle() {} // <b>&``` \x1b[2J\n";
const PATH: &str = "src/<a>&|_b_,\x1b\".rs";
/// This count does not fit in 32 bits.
const OFTEN: i64 = 1 << 40;

fn run() -> Run {
    let mut sign = body(
        "demo::sign",
        &[
            (span(1, 1, 2, 13), OFTEN),
            (span(2, 16, 2, 18), 0),
            (span(2, 28, 2, 29), OFTEN),
            (span(3, 1, 3, 2), OFTEN),
        ],
    );
    sign.branches.push(span(2, 8, 2, 13));
    sign.counts.extend([0, OFTEN]);
    let idle = body("demo::idle", &[(span(4, 1, 4, 13), 0)]);
    let file = FileRun {
        source: Some(SOURCE.to_owned()),
        bodies: vec![sign, idle],
        ..FileRun::default()
    };
    Run {
        files: [(PATH.to_owned(), file)].into(),
        branches: true,
        ..Run::default()
    }
}

fn report(run: &Run) -> Report<'_> {
    let mut report = full_report(run);
    report.files[0].changed = [2, 4].into();
    report.diff_base = Some("main".to_owned());
    report
}

/// The report in a format, without colours, the time and our version.
fn written(format: Format) -> String {
    let mut bytes = Vec::new();
    format.write(&report(&run()), &mut bytes).unwrap();
    let varying = Regex::new(r#"timestamp="\d+" version="[^"]*"|\x1b\[\d*m"#).unwrap();
    let text = varying.replace_all(str::from_utf8(&bytes).unwrap(), "");
    text.into_owned()
}

fn written_json(format: Format) -> Value {
    serde_json::from_str(&written(format)).unwrap()
}

/// Compares a format with the snapshot of this name.
fn check(name: &str, format: Format) {
    let text = written(format);
    assert!(!text.contains('\x1b'), "{name}");
    insta::assert_snapshot!(name, text);
}

#[test]
fn lcov_has_functions_branches_and_lines() {
    check("lcov", Format::Lcov);
}

#[test]
fn the_lcov_summary_has_only_totals() {
    let text = written(Format::LcovSummary);
    let (_, after_path) = text.split_once('\n').unwrap();
    assert_eq!(
        after_path,
        "FNF:2\nFNH:1\nBRF:2\nBRH:1\nLF:4\nLH:3\nend_of_record\n"
    );
}

#[test]
fn json_has_the_schema_of_llvm_cov() {
    check("json", Format::Json);
}

#[test]
fn the_json_summary_has_only_totals() {
    let full = &written_json(Format::Json)["data"][0];
    let file = json!({ "filename": PATH, "summary": full["files"][0]["summary"] });
    assert_eq!(
        written_json(Format::JsonSummary)["data"],
        json!([{ "files": [file], "totals": full["totals"] }])
    );
}

#[test]
fn text_marks_what_was_missed_on_a_line_that_ran() {
    check("text", Format::Text);
}

#[test]
fn cobertura_has_a_class_for_each_file() {
    check("cobertura", Format::Cobertura);
}

#[test]
fn the_timestamp_of_cobertura_is_in_milliseconds() {
    let mut bytes = Vec::new();
    Format::Cobertura
        .write(&report(&run()), &mut bytes)
        .unwrap();
    let milliseconds = Regex::new(r#" timestamp="\d{13}" "#).unwrap();
    assert!(milliseconds.is_match(str::from_utf8(&bytes).unwrap()));
}

#[test]
fn codecov_has_a_fraction_for_a_line_with_branches() {
    check("codecov", Format::Codecov);
}

#[test]
fn markdown_quotes_missed_changes_above_its_table() {
    check("markdown", Format::Markdown);
}

#[test]
fn markdown_of_no_change_has_a_row_for_every_file() {
    let mut bytes = Vec::new();
    let run = run_with_lines(&[("a.rs", &[1, 0])]);
    Format::Markdown
        .write(&full_report(&run), &mut bytes)
        .unwrap();
    assert_eq!(
        Vec::from_iter(str::from_utf8(&bytes).unwrap().lines()),
        [
            "## Coverage: 50.00% (1/2 lines)",
            "",
            "| File | Lines | Functions | Regions | Missed lines |",
            "|:--|--:|--:|--:|:--|",
            "| a.rs | 50.00% (1/2) | - | - | 2 |",
            "| **Total** | 50.00% (1/2) | - | - |  |",
        ]
    );
}

#[test]
fn the_svg_badge_shows_the_percentage_of_lines() {
    check("badge", Format::BadgeSvg);
}

#[test]
fn the_json_badge_has_the_fields_of_shields_io() {
    assert_eq!(
        written_json(Format::BadgeJson),
        json!({ "schemaVersion": 1, "label": "coverage", "message": "75%", "color": "9a6700" })
    );
}

#[test]
fn github_annotations_mark_missed_changes() {
    assert_eq!(
        written(Format::GithubAnnotations),
        "::warning file=src/<a>&|_b_%2C\x1b\".rs,line=4,endLine=4,title=Not covered\
         ::No test ran line 4.\n"
    );
}

#[test]
fn the_table_ends_with_the_line_for_logs() {
    check("table", Format::Table(Table { width: 80 }));
}

#[test]
fn html_marks_what_was_missed_on_a_line_that_ran() {
    let (_, page) = &html(&report(&run()), None)[0];
    assert!(page.contains("<mark>-</mark>"), "{page}");
}

#[test]
fn html_does_not_mark_the_indentation_where_a_missed_region_ends() {
    let regions = [(span(1, 1, 2, 5), 0), (span(2, 5, 2, 8), 1)];
    let file = FileRun {
        source: Some("a()\n    b()\n".to_owned()),
        bodies: vec![body("f", &regions)],
        ..FileRun::default()
    };
    let run = Run {
        files: [("a.rs".to_owned(), file)].into(),
        ..Run::default()
    };
    let (_, page) = &html(&full_report(&run), None)[0];
    assert!(page.contains(r#"id="L2" class="l hit""#), "{page}");
    assert!(!page.contains("<mark"), "{page}");
}

#[test]
fn source_and_names_stay_text_in_html() {
    let site = html(&report(&run()), None);
    let (_, page) = &site[0];
    assert!(page.contains("&lt;b&gt;&amp;"), "{page}");
    for (path, text) in &site {
        assert!(!path.contains('<'), "{path}");
        assert!(!text.contains("<a>") && !text.contains('\x1b'), "{text}");
    }
}

/// The rows of the table for these files, each with single spaces between its cells.
fn table_rows(files: &[(&str, &[u64])]) -> Vec<String> {
    let run = run_with_lines(files);
    let mut bytes = Vec::new();
    let table = Format::Table(Table { width: 80 });
    table.write(&full_report(&run), &mut bytes).unwrap();
    let text = String::from_utf8(strip_ansi_escapes::strip(bytes)).unwrap();
    let row = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    text.lines().map(row).collect()
}

#[test]
fn the_table_has_a_subtotal_for_each_of_several_packages() {
    let rows = table_rows(&[("a/x.rs", &[1]), ("a/y.rs", &[0]), ("b/z.rs", &[1])]);
    assert_eq!(
        rows[5..7],
        ["package a 50.00% 1/2 - -", "package b 100.00% 1/1 - -"]
    );
}

#[test]
fn a_row_with_no_room_for_its_ranges_counts_them() {
    let rows = table_rows(&[(&"x".repeat(37), &[0, 1, 0, 1, 0, 1, 0])]);
    assert!(rows[0].ends_with("Missed"), "{rows:?}");
    assert!(rows[1].ends_with("4 gaps"), "{rows:?}");
}

#[test]
fn the_table_of_one_package_has_no_subtotal() {
    let rows = table_rows(&[("a/x.rs", &[1]), ("a/y.rs", &[0])]);
    assert!(!rows.concat().contains("package"));
}
