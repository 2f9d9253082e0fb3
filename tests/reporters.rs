//! All reporters tell the same run.

use std::sync::LazyLock;

use crate::support::{MIXED_RESULTS, Project, Ran};

/// What four reporters wrote about one run of [`MIXED_RESULTS`].
struct Reports {
    /// The output of the command, which holds the spec and TAP reports.
    ran: Ran,
    dots: String,
    junit: String,
}

static REPORTS: LazyLock<Reports> = LazyLock::new(|| {
    let project = Project::new(MIXED_RESULTS);
    let ran = project.cov(
        "--isolate test --reporter spec --reporter dot=out/dots --reporter tap \
         --reporter junit=out/junit.xml",
    );
    Reports {
        ran: ran.exits(100),
        dots: project.read("out/dots"),
        junit: project.read("out/junit.xml"),
    }
});

fn tap_lines_starting_with(start: &str) -> usize {
    REPORTS
        .ran
        .stdout
        .lines()
        .filter(|line| line.starts_with(start))
        .count()
}

#[test]
fn spec_names_a_test_that_passed_and_shows_why_one_failed() {
    REPORTS.ran.clone().says("✓ e_passes").says("left: 2");
}

#[test]
fn tap_has_one_point_for_each_test_whatever_the_tests_print() {
    assert_eq!(tap_lines_starting_with("TAP version 14"), 1);
    assert_eq!(tap_lines_starting_with("ok "), 2);
    assert_eq!(tap_lines_starting_with("not ok "), 3);
    assert_eq!(tap_lines_starting_with("1..5"), 1);
}

#[test]
fn junit_counts_the_tests_and_the_failures() {
    let junit = &REPORTS.junit;
    assert!(junit.contains(r#"tests="5""#), "{junit}");
    assert!(junit.contains(r#"failures="3""#), "{junit}");
}

#[test]
fn junit_holds_no_character_that_xml_forbids() {
    let junit = &REPORTS.junit;
    assert!(!junit.contains(['\0', '\x1b']), "{junit}");
}

#[test]
fn dots_come_with_the_totals() {
    assert!(
        REPORTS
            .dots
            .contains("5 tests: 1 passed, 3 failed, 1 ignored")
    );
}
