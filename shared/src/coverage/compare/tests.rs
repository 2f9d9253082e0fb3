//! Comparisons of small runs. In a file's text, each word is a line: it ran if it starts with `+`,
//! did not with `-`, and has no count with `.`. A word that ends in `:` starts a function.

use super::*;
use crate::coverage::testing::{body, full_report, package_scope, settings, span};
use crate::coverage::{Caps, FileRun, Floors, Run};
use crate::system::Mute;

fn file(path: &str, words: &str) -> FileRun {
    let mut file = FileRun {
        package: path.split_once('/').map(|(package, _)| package.to_owned()),
        ..FileRun::default()
    };
    let mut source = String::new();
    for (line, word) in (1..).zip(words.split(' ')) {
        let (mark, text) = word.split_at(1);
        source += &format!("{text}\n");
        if mark == "." {
            continue;
        }
        if let Some(name) = text.strip_suffix(':') {
            let module = path.trim_end_matches(".rs");
            file.bodies.push(body(&format!("{module}::{name}"), &[]));
        }
        let function = file.bodies.last_mut().unwrap();
        function.regions.push(span(line, 1, line, 2));
        function.counts.push(i64::from(mark == "+"));
    }
    file.source = Some(source);
    file
}

fn run(files: &[(&str, &str)]) -> Run {
    let mut run = Run::default();
    for &(path, words) in files {
        let file = file(path, words);
        run.packages.extend(file.package.clone());
        run.files.insert(path.to_owned(), file);
    }
    run
}

fn compared<'a>(before: &Run, now: &'a Run, known: &Knowledge) -> Report<'a> {
    let mut report = full_report(now);
    let earlier = Earlier {
        name: "main".to_owned(),
        report: full_report(before),
    };
    report.comparison = Some(Comparison::of(&report, &earlier, known));
    report
}

/// `expected` has the lost, the gained and the new missed lines of each file, in this order.
#[track_caller]
fn check_files(before: &[(&str, &str)], now: &[(&str, &str)], expected: &[&str]) {
    let now = run(now);
    let report = compared(&run(before), &now, &Knowledge::default());
    let mut found = Vec::new();
    for (file, compared) in report.compared_files() {
        let key = file.key;
        found.extend(compared.lost.keys().map(|n| format!("lost {key}:{n}")));
        found.extend(compared.gained.iter().map(|n| format!("gained {key}:{n}")));
        found.extend(compared.new_missed.iter().map(|n| format!("new {key}:{n}")));
    }
    assert_eq!(found, expected);
}

#[track_caller]
fn check(before: &str, now: &str, expected: &[&str]) {
    check_files(&[("a", before)], &[("a", now)], expected);
}

fn differences_between(before: &Run, now: &Run) -> Vec<String> {
    let report = compared(before, now, &Knowledge::default());
    report.comparison.unwrap().differences
}

fn failures(report: &Report<'_>, caps: Caps, table_of_a: &str) -> Vec<String> {
    let settings = settings([package_scope("a", table_of_a)]);
    let failures = report.failed_gates(Floors::default(), caps, &settings, &Mute);
    failures.iter().map(ToString::to_string).collect()
}

fn strict() -> Caps {
    Caps {
        lost_lines: Some(0),
        drop: Some("0".parse().unwrap()),
        ..Caps::default()
    }
}

#[test]
fn lines_are_lost_and_gained_at_todays_places() {
    check("+f: +a -b", "+f: -a +b", &["lost a:2", "gained a:3"]);
    check("+f: +a -b", ".x +f: -a +b", &["lost a:3", "gained a:4"]);
}

#[test]
fn a_deleted_or_rewritten_line_is_not_lost() {
    check("+f: +a +b", "+f: +b", &[]);
    check("+f: +a +b", "+f: -x +b", &["new a:2"]);
}

#[test]
fn the_brace_of_new_code_is_not_that_of_deleted_code() {
    check("+f: +a +} +b", "+f: +b -x -}", &["new a:3", "new a:4"]);
    check("+f: +a +}", "+f: +x -a -}", &["lost a:3", "lost a:4"]);
}

#[test]
fn the_brace_of_new_code_does_not_stand_in_for_a_lost_one() {
    let expected = ["lost a:4", "lost a:5"];
    check("+f: +a +} +b", "+f: +x +} -a -} +b", &expected);
    let expected = ["lost a:2", "lost a:3"];
    check("+f: +a +} +b", "+f: -a -} +b +x +}", &expected);
}

#[test]
fn a_line_is_followed_through_a_rename_and_an_edit_of_its_file() {
    let before = [("old", "+f: +a +b +g: +c")];
    let now = [("new", "+f: +x -a +b +g: +c")];
    check_files(&before, &now, &["lost new:3"]);
}

#[test]
fn a_line_is_followed_into_another_file_and_a_renamed_function() {
    let before = [("a", "+f: +x +g: +p +q +r"), ("b", "+h: +y")];
    let now = [("a", "+f: +x"), ("b", "+h: +y +k: +p -q +r")];
    check_files(&before, &now, &["lost b:5"]);
}

#[test]
fn a_file_that_is_as_it_was_is_not_listed_and_one_that_is_gone_is() {
    let now = run(&[("a", ".x +f: -a")]);
    let before = run(&[("a", "+f: -a"), ("b", "+g:")]);
    let report = compared(&before, &now, &Knowledge::default());
    let comparison = report.comparison.unwrap();
    assert!(comparison.files.is_empty());
    assert_eq!(Vec::from_iter(comparison.gone.keys()), ["b"]);
}

#[test]
fn lines_that_are_still_there_and_have_no_count_are_told_of() {
    let before = run(&[("a", "+f: +x +g: +y")]);
    for now in ["+f: +x .g: .y", "+f: +x .cfg .g: .y"] {
        let said = differences_between(&before, &run(&[("a", now)])).concat();
        assert!(said.ends_with(" 2 lines that ran in the baseline, in a"));
    }
    assert!(differences_between(&before, &run(&[("a", "+f: +x")])).is_empty());
}

#[test]
fn a_line_that_varies_is_marked_after_an_edit_and_fails_no_gate() {
    let audited = run(&[("a", "+f: +x +x")]);
    let mut known = Knowledge::default();
    let file = &full_report(&audited).files[0];
    known.varying.add_file(file, |line| line == 3);

    let before = run(&[("a", ".one +f: +x +x")]);
    let now = run(&[("a", ".one .two +f: +x -x")]);
    let report = compared(&before, &now, &known);
    assert!(report.compared_files()[0].1.lost[&5].varies);
    assert!(failures(&report, strict(), "").is_empty());

    let other_line = run(&[("a", ".one +f: -x +x")]);
    let report = compared(&before, &other_line, &known);
    assert_eq!(failures(&report, strict(), "").len(), 2);
}

#[test]
fn the_gates_of_a_package_look_only_at_its_files() {
    let before = run(&[("a/x", "+f: +a"), ("b/y", "+g: +b +c")]);
    let now = run(&[("a/x", "+f: -a"), ("b/y", "+g: -b -c")]);
    let report = compared(&before, &now, &Knowledge::default());
    let check = |table| failures(&report, Caps::default(), table);
    assert!(check("fail-lost-lines = 1\nfail-drop = 50").is_empty());
    assert_eq!(
        check("fail-lost-lines = 0\nfail-drop = 49.5"),
        [
            "fail-lost-lines of package a: 1 line lost, and at most 0 may be\n  a/x:2",
            "fail-drop of package a: the lines fell 50.00 points, \
             from 100.00% (2/2) to 50.00% (1/2), and may fall 49.5\n  a/x: 1 more missed",
        ]
    );
}

#[test]
fn without_a_baseline_its_keys_are_skipped_and_its_flags_fail() {
    let now = run(&[("a/x", "+f: -a")]);
    let report = full_report(&now);
    assert!(failures(&report, Caps::default(), "fail-lost-lines = 0").is_empty());
    assert_eq!(failures(&report, strict(), "").len(), 2);
}

#[test]
fn a_file_of_unknown_text_does_not_pass_for_having_lost_nothing() {
    let mut before = run(&[("a", "+f: -a")]);
    before.files.get_mut("a").unwrap().source = None;
    let now = run(&[("a", ".x +f: -a")]);
    let report = compared(&before, &now, &Knowledge::default());
    let said = failures(&report, strict(), "").concat();
    assert!(said.contains("the lines of 1 file cannot be followed"));
}
