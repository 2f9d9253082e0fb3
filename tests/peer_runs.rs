//! What the flags that come from cargo-llvm-cov do to a run and to its report.

use std::sync::LazyLock;

use crate::support::{MEASURED_SHOP, Project};

/// Returns a workspace in which the test of `a` calls `b::f` once, and that of `b` calls it again.
fn two_members() -> Project {
    let project = Project::new("");
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['a', 'b']\nresolver = '2'\n",
    );
    let manifest = |name| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    project.write(
        "a/Cargo.toml",
        manifest("a") + "[dependencies]\nb.path = '../b'\n",
    );
    project.write(
        "a/src/lib.rs",
        "pub fn f() { b::f() }\n#[test] fn t() { f() }",
    );
    project.write(
        "b/Cargo.toml",
        manifest("b") + "[package.metadata.cov]\nfail-under.lines = 100\n",
    );
    project.write(
        "b/src/lib.rs",
        "pub fn f() {}\npub fn missed() {}\n#[test] fn t() { f() }",
    );
    project
}

/// [`two_members`] after a run without the tests of `b`, whose gate fails. Tests may only report from it.
static WITHOUT_TESTS_OF_B: LazyLock<Project> = LazyLock::new(|| {
    let project = two_members().shared_between_tests();
    project.cov("--workspace --exclude-from-test b").exits(1);
    project
});

#[test]
fn a_member_that_is_excluded_from_the_tests_is_still_reported() {
    let ran = WITHOUT_TESTS_OF_B.cov("report --lcov");
    assert_eq!(ran.count("b/src/lib.rs", 1), Some(1));
}

#[test]
fn a_member_that_is_left_out_of_a_report_takes_its_gate_along() {
    for flags in [
        "report -p a",
        "report --exclude-from-report b",
        "--no-run --workspace --exclude b",
    ] {
        let ran = WITHOUT_TESTS_OF_B.cov(&format!("{flags} --lcov")).exits(0);
        assert_eq!(ran.count("a/src/lib.rs", 1), Some(1));
        assert_eq!(ran.count("b/src/lib.rs", 1), None);
    }
}

#[test]
fn a_report_of_an_unknown_member_is_refused() {
    WITHOUT_TESTS_OF_B
        .cov("report -p c")
        .exits(2)
        .says("no such package");
}

#[test]
fn no_clean_adds_to_the_last_run_until_the_source_changes() {
    let project = Project::new("pub fn f() {}\n#[test] fn t() { f() }\n");
    let calls = |flags: &str| {
        project
            .cov(&format!("{flags} --lcov"))
            .exits(0)
            .count("src/lib.rs", 1)
    };
    project.cov("--no-report").exits(0);
    assert_eq!(calls("--no-clean"), Some(2));
    assert_eq!(calls("--no-clean"), Some(3));

    project.append("src/lib.rs", "pub fn later() {}");
    let ran = project
        .cov("--no-clean --lcov")
        .exits(0)
        .says("src/lib.rs has changed since");
    assert_eq!(ran.count("src/lib.rs", 1), Some(1));
}

#[test]
fn cleaning_only_the_counts_keeps_the_build() {
    let project = Project::new("pub fn f() {} // runs 1\n#[test] fn t() { f() }");
    project.cov("--no-report").exits(0);
    project.cov("clean --profraw-only").exits(0);
    project.cov("--no-report").exits(0).omits("Compiling");
    project.assert_stated_counts(&project.cov("report --lcov").exits(0));
}

#[test]
fn ignore_run_fail_forgives_a_test_and_not_a_gate() {
    let project = Project::new("pub fn missed() {}\n#[test] fn t() { panic!() }");
    project
        .cov("--ignore-run-fail")
        .exits(0)
        .says("the run failed");
    project
        .cov("--ignore-run-fail --fail-under-lines 1")
        .exits(1);
}

#[test]
fn code_can_tell_that_it_is_measured() {
    let library = r#"#[test] fn t() {
        assert_eq!(env!("CARGO_LLVM_COV"), "1");
        assert_eq!(std::env::var("CARGO_LLVM_COV").unwrap(), "1");
    }"#;
    Project::new(library)
        .env("CARGO_LLVM_COV", "0")
        .cov("")
        .exits(0);
}

#[test]
fn skip_functions_leaves_only_the_lines() {
    let report = |flags| {
        MEASURED_SHOP
            .cov(&format!("report out/run.cov {flags}"))
            .exits(0)
    };
    report("--lcov --skip-functions").says("DA:").omits("FN");
    report("--json --skip-functions")
        .says("segments")
        .omits("filenames");
}

#[test]
fn text_with_a_folder_is_a_file_for_each_source_file() {
    let project = &MEASURED_SHOP;
    project
        .cov("report out/run.cov --text --output-dir out/pages")
        .exits(0);
    assert!(project.read("out/pages/text/index.txt").contains("33/38"));
    let page = project.read("out/pages/text/coverage/src/basket.rs.txt");
    assert!(page.starts_with("src/basket.rs:\n     1|"));
}

#[test]
fn watermarks_move_the_colours_of_the_html() {
    let project = &MEASURED_SHOP;
    let poor_bars = |watermarks: &str| {
        let flags = format!("--html=out/marks --coverage-watermark {watermarks}");
        project.cov(&format!("report out/run.cov {flags}")).exits(0);
        project
            .read("out/marks/index.html")
            .matches("bar poor")
            .count()
    };
    assert_eq!(poor_bars("1,0"), 0);
    assert!(poor_bars("100,99") > 0);
}

#[test]
fn arguments_come_from_a_file() {
    let project = &MEASURED_SHOP;
    project.write(
        "out/arguments",
        "\u{feff}report\r\nout/run.cov\r\n--lcov\r\n",
    );
    project
        .cov("@out/arguments --ignore-filename-regex @none")
        .exits(0)
        .says("SF:src/basket.rs");
    project.cov("@out/missing").exits(2).says("out/missing");
}

#[test]
fn a_report_may_ask_for_build_scripts_where_there_are_none() {
    MEASURED_SHOP
        .cov("report out/run.cov --include-build-script")
        .exits(0);
}

#[test]
fn code_for_the_host_is_measured_on_request() {
    let project = Project::new("pub fn f() {} // runs 1\n#[test] fn t() { f() }");
    project.assert_stated_counts(&project.cov("--coverage-host-only --lcov").exits(0));
}
