//! Adding up several runs, and reports from other tools.

use crate::support::{MEASURED_SHOP, Project, as_windows_saves};

/// Returns the lcov report of one run of all the shop's tests.
fn whole_run() -> String {
    MEASURED_SHOP.cov("report --lcov").exits(0).stdout
}

/// Checks that merging a file with this text fails, with the file's name and this complaint.
#[track_caller]
fn check_refused(text: &str, complaint: &str) {
    let project = Project::new("");
    project.write("in.info", text);
    project
        .cov("report in.info")
        .exits(2)
        .says("in.info")
        .says(complaint);
}

#[test]
fn partitions_add_up_to_the_whole_run() {
    let project = Project::fixture("shop");
    let whole = project.cov("--lcov").exits(0).stdout;
    let mut tests_run = 0;
    for number in 1..=3 {
        let flags = format!("--partition {number}/3 --save=out/{number}.cov --reporter json");
        tests_run += project.cov(&flags).exits(0).finished().len();
    }
    assert_eq!(tests_run, 4);
    let merged = project.cov("report out/1.cov out/2.cov out/3.cov --lcov");
    assert_eq!(merged.exits(0).stdout, whole);
}

#[test]
fn runs_without_a_report_add_up_in_place_of_the_last_reported_run() {
    let project = Project::fixture("shop");
    project.cov("--lib").exits(0);
    project.cov("--no-report --lib").exits(0).omits("coverage:");
    project.cov("--no-report --test till").exits(0);
    assert_eq!(project.cov("report --lcov").exits(0).stdout, whole_run());
}

#[test]
fn runs_of_different_sources_are_not_merged() {
    let project = Project::new("pub fn f() -> u32 { 900 }\n#[test] fn t() { f(); }");
    project.cov("--save=out/earlier.cov").exits(0);
    project.edit("src/lib.rs", "900", "901");
    project.cov("--save=out/later.cov").exits(0);
    project
        .cov("report out/earlier.cov out/later.cov")
        .exits(2)
        .says("different source text for src/lib.rs");
}

#[test]
fn lcov_from_another_tool_and_machine_adds_to_a_saved_run() {
    let records = "TN:\nSF:C:\\ci\\shop\\src\\shipping.rs\nFNL:0,11,13\nFNA:0,2,days\n\
                   DA:11,2,c2hhMQ\nDA:12,2\nDA:13,2\nend_of_record\n";
    let project = Project::fixture("shop");
    let saved = MEASURED_SHOP.root.join("out/run.cov");
    project.write("out/other.info", as_windows_saves(records));
    project
        .cov(&format!(
            "report '{}' out/other.info --lcov",
            saved.display()
        ))
        .exits(0)
        .says("FNDA:2,shop::shipping::days")
        .says("(36/38 lines)");
}

#[test]
fn a_bad_lcov_record_is_refused_at_its_line() {
    check_refused("SF:a.rs\nDA:one,1\nend_of_record\n", "in.info:2");
    check_refused("SF:a.rs\nDA:4000000000,1\nend_of_record\n", "in.info:2");
}

#[test]
fn lcov_that_is_cut_short_is_refused() {
    check_refused("SF:a.rs\nDA:1,1\n", "cut short");
}

#[test]
fn our_own_summary_is_refused() {
    let summary = MEASURED_SHOP.cov("report --lcov --summary-only").exits(0);
    check_refused(&summary.stdout, "only a summary");
}

#[test]
fn a_branch_on_a_line_without_a_count_is_kept_with_a_warning() {
    let project = Project::new("\n\n\n");
    let branches = "BRDA:2,0,0,3\nBRDA:2,0,1,1\nBRDA:2,1,0,3\nBRDA:2,1,1,0\n";
    project.write(
        "in.info",
        format!("SF:src/lib.rs\nDA:1,4\n{branches}end_of_record\n"),
    );
    project
        .cov("report in.info --lcov")
        .exits(0)
        .says("in.info has a branch (BRDA) with no line count (DA) at src/lib.rs:2")
        .says(&format!("{branches}BRF:4\nBRH:3\nDA:1,4\nDA:2,4\n"));
}

#[test]
fn an_empty_file_is_refused() {
    check_refused("", "no coverage");
}

#[test]
fn a_damaged_saved_run_is_refused() {
    check_refused("covsnap run 1\nxxxxxxxx", "damaged");
}

#[test]
fn a_saved_run_of_a_later_version_is_refused() {
    check_refused("covsnap run 99\nxxxxxxxx", "format version 99");
}

#[test]
fn a_huge_file_is_refused() {
    let project = Project::new("");
    let file = std::fs::File::create(project.root.join("in.info")).unwrap();
    file.set_len(2 << 30).unwrap();
    project
        .cov("report in.info")
        .exits(2)
        .says("larger than the limit");
}
