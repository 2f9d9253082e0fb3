//! Code that is left out of the report.

use std::sync::LazyLock;

use crate::support::{Project, Ran};

/// A library that uses every kind of exclusion.
const LIBRARY: &str = r#"
#[derive(Clone, PartialEq)] // not counted
pub struct Point(u8);
pub fn kind(n: u8) -> &'static str {
    let text = "// cov:ignore-start"; // runs 1
    // cov:ignore
    if n == 9 {
        return "nine"; // not counted
    }
    match n {
        0 => text, // runs 1
        1 => "one", // LCOV_EXCL_LINE // not counted
        // cov:ignore-start
        2 => "two", // not counted
        // cov:ignore-end
        3 => todo!(), // runs 0
        _ => unreachable!(), // not counted
    }
}
#[cfg_attr(any(), coverage(off))]
pub fn off() {
    println!(); // not counted
}
#[cfg(any(test, unix, windows))]
pub fn also_shipped() {
    println!(); // runs 0
}
#[cfg(all(test, not(miri)))]
mod checks;
pub mod marked;
"#;

/// [`LIBRARY`] after one run. Tests may only report from it.
static MEASURED: LazyLock<Project> = LazyLock::new(|| {
    let project = project_with_exclusions().shared_between_tests();
    project.cov("").exits(0);
    project
});

/// The `mocks` fixture, and its one run.
struct Mocks {
    project: Project,
    ran: Ran,
}

static MOCKS: LazyLock<Mocks> = LazyLock::new(|| {
    let project = Project::fixture("mocks").shared_between_tests();
    let ran = project.cov("--require-assertion --reporter json");
    Mocks { project, ran }
});

fn project_with_exclusions() -> Project {
    let project = Project::new(LIBRARY);
    project.write(
        "src/checks.rs",
        "fn helper() {\n    crate::kind(0); // not counted\n}\n#[test] fn t() { helper() }",
    );
    project.write(
        "src/marked.rs",
        "// cov:ignore-file\npub fn f() {} // not counted\n",
    );
    project
}

#[test]
fn what_is_left_out_is_found_from_the_syntax() {
    let project = project_with_exclusions();
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
}

#[test]
fn a_raw_report_leaves_out_no_file() {
    MEASURED
        .cov("report --raw")
        .exits(0)
        .says("src/checks.rs")
        .says("src/marked.rs");
}

#[test]
fn files_can_be_left_out_by_a_regex() {
    MEASURED
        .cov("report --ignore-filename-regex 'src/l.b'")
        .exits(0)
        .says("(0/0 lines)");
}

#[test]
fn configured_macros_replace_the_default_ones_without_a_new_run() {
    const TODO_LINE: u32 = 16;
    const UNREACHABLE_LINE: u32 = 17;
    let project = project_with_exclusions();
    project.cov("").exits(0);
    project.append(
        "Cargo.toml",
        "[workspace.metadata.cov]\nexclude-macros = ['todo']\n",
    );
    let report = project.cov("report --lcov").exits(0);
    assert_eq!(report.count("src/lib.rs", TODO_LINE), None);
    assert_eq!(report.count("src/lib.rs", UNREACHABLE_LINE), Some(0));
}

#[test]
fn a_range_that_is_never_closed_is_an_error_at_its_line() {
    Project::new("pub fn f() {}\n// cov:ignore-start\n")
        .cov("")
        .exits(2)
        .says("src/lib.rs:2");
}

#[test]
fn mocks_are_not_counted() {
    MOCKS
        .project
        .assert_stated_counts(&MOCKS.project.cov("report --lcov").exits(0));
}

#[test]
fn the_expectation_of_a_mock_is_an_assertion() {
    MOCKS.ran.clone().exits(100).verdicts(
        "tests::a_function_mock=passed \
         tests::a_method_mock_is_the_only_check=passed \
         tests::a_module_mock=passed \
         tests::a_stub_checks_nothing=invalid \
         tests::two_hours_pass_at_once=passed",
    );
}
