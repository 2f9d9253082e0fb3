//! Comments on small reports whose comparisons are written out.

use super::page::{COMMENT_BYTES, write};
use crate::coverage::testing::{full_report, run_with_lines};
use crate::coverage::{Comparison, FileComparison, LostLine, Ratio, Report, Run};

fn run(files: &[(&str, &[u64])]) -> Run {
    let mut run = run_with_lines(files);
    for file in run.files.values_mut() {
        let lines = file.imported.lines.keys().map(|n| format!("line_{n}();\n"));
        file.source = Some(lines.collect());
    }
    run
}

/// A report in which every line ran in the baseline.
fn losing_its_misses(run: &Run) -> Report<'_> {
    let mut report = full_report(run);
    let mut comparison = Comparison::default();
    comparison.name = "main".to_owned();
    for file in &report.files {
        let total = file.totals().lines.total;
        let covered = total;
        comparison.before += Ratio { covered, total };
        let missed = file.lines.iter().filter(|&&(_, count)| count == 0);
        let lost = missed.map(|&(line, _)| (line, LostLine::default()));
        let compared = FileComparison {
            before: Some(Ratio { covered, total }),
            lost: lost.collect(),
            ..FileComparison::default()
        };
        if !compared.lost.is_empty() {
            comparison.files.insert(file.key.to_owned(), compared);
        }
    }
    report.comparison = Some(comparison);
    report
}

fn comment(report: &Report<'_>) -> String {
    let mut bytes = Vec::new();
    write(report, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[test]
fn the_verdict_comes_first_and_an_untouched_file_never() {
    let run = run(&[("a.rs", &[1, 0, 0, 1]), ("steady.rs", &[1])]);
    let text = comment(&losing_its_misses(&run));
    assert!(text.starts_with("## ⚠️ Coverage: 2 lines lost\n"), "{text}");
    assert!(text.contains("down 40.00 points from 100"), "{text}");
    assert!(text.contains("| a.rs | 50.00% (2/4) | -50.00 | 2 | 0 |"));
    assert!(!text.contains("steady.rs"), "{text}");
}

#[test]
fn failed_tests_are_no_success() {
    let run = run(&[("a.rs", &[1])]);
    let mut report = losing_its_misses(&run);
    assert!(comment(&report).starts_with("## ✅"));
    report.judgement.tests_failed = true;
    assert!(comment(&report).starts_with("## ❌ Coverage: tests failed\n"));
}

#[test]
fn a_link_leads_to_the_host_unless_the_file_is_not_committed() {
    let run = run(&[("a (1).rs", &[1, 0, 0]), ("b.rs", &[0])]);
    let mut report = losing_its_misses(&run);
    report.links.base = Some("https://example.com/blob/1a/".to_owned());
    report.links.uncommitted.insert("b.rs".to_owned());
    let text = comment(&report);
    let hosted = r"[a \(1\).rs:2-3](https://example.com/blob/1a/a%20%281%29.rs#L2-L3)";
    assert!(text.contains(hosted), "{text}");
    assert!(text.contains("[b.rs:1](b.rs#L1)\n\n```rust\n    1 | line_1();\n```"));
}

#[test]
fn a_huge_change_fits_and_accounts_for_all_that_it_cuts() {
    let paths = Vec::from_iter((0..2000).map(|n| format!("src/file_{n}.rs")));
    let files = Vec::from_iter(paths.iter().map(|path| (path.as_str(), &[0, 0][..])));
    let run = run(&files);
    let text = comment(&losing_its_misses(&run));
    assert!(text.len() <= COMMENT_BYTES);

    let lines_cut = 4000 - text.matches(" | line_").count();
    let files_cut = 2000 - text.matches("| src/file_").count();
    assert!(text.contains(&format!(": {lines_cut} more lost lines.")));
    assert!(text.contains(&format!(": {files_cut} more files.")));
    assert!(lines_cut < 4000 && files_cut < 2000);
}

#[test]
fn a_long_place_is_quoted_in_part() {
    let run = run(&[("a.rs", &[0; 25])]);
    let text = comment(&losing_its_misses(&run));
    assert!(text.contains("20 | line_20();\n      … 5 more lines cut\n"));
}
