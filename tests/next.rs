//! What to test next: `--next`, `--show`, and the table's subtotals.

use std::sync::LazyLock;

use crate::support::Project;

const GAPS: &str = "pub fn tested() {}
pub fn small() {}
pub fn large(numbers: &[u8]) -> Vec<u8> {
    let double = |n: &u8| {
        let twice = n * 2;
        twice + 1
    };
    numbers.iter().map(double).collect()
}
pub fn sign(n: i8, strict: bool) -> i8 {
    if strict && n < 0 { -1 } else { 1 }
}
#[test] fn t() { tested(); large(&[]); sign(1, true); }
";

/// [`GAPS`] after a run with `--branch`. Tests may only report from it.
static MEASURED: LazyLock<Project> = LazyLock::new(|| {
    let project = Project::new(GAPS);
    project.cov("--branch").exits(0);
    project.shared_between_tests()
});

/// The lines of a text, each with single spaces between its words.
fn rows(text: &str) -> Vec<String> {
    let row = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    text.lines().map(row).collect()
}

#[test]
fn next_ranks_functions_with_their_closures_above_the_total() {
    let ran = MEASURED.cov("report --next").exits(0);
    assert_eq!(
        rows(&ran.stdout),
        [
            "Untested lines Place Function",
            "3 of 7 src/lib.rs:3 demo::large",
            "1 never called src/lib.rs:2 demo::small",
            "",
            "coverage: 66.67% (8/12 lines)",
        ]
    );
}

#[test]
fn next_counts_the_functions_that_it_does_not_list() {
    MEASURED
        .cov("report --next=1")
        .exits(0)
        .omits("small")
        .says("and 1 line in 1 more function; --next=2 lists all");
}

#[test]
fn show_quotes_each_condition_that_went_only_one_way() {
    MEASURED
        .cov("report --show lib.rs")
        .exits(0)
        .says("`strict` was never false")
        .says("`n < 0` was never true");
}

#[test]
fn show_marks_the_part_of_a_line_that_did_not_run() {
    Project::new(GAPS).cov("--show src/lib.rs").exits(0).says(
        "11     1 │     if strict && n < 0 { -1 } else { 1 }\n         \
         │                          ^^ did not run\n",
    );
}

#[test]
fn show_refuses_an_unknown_file_and_still_gives_the_total() {
    MEASURED
        .cov("report --show other.rs")
        .exits(2)
        .says("cannot show other.rs")
        .says("coverage: 66.67%");
}

#[test]
fn a_table_that_cuts_off_missed_lines_points_to_next() {
    let project = Project::new(&"//\n".repeat(200));
    let mut lcov = "SF:src/lib.rs\n".to_owned();
    for line in 1..=200 {
        lcov += &format!("DA:{line},{}\n", line % 2);
    }
    project.write("other.info", lcov + "end_of_record\n");
    project.cov("report other.info").exits(0).says("--next");
    MEASURED.cov("report").exits(0).omits("--next");
}
