//! The formats of a coverage report, and where they are written.

use std::fs;

use serde_json::Value;

use crate::support::{MEASURED_SHOP, Project};

const FORMATS: [&str; 8] = [
    "lcov",
    "json",
    "text",
    "cobertura",
    "codecov",
    "markdown",
    "badge",
    "html",
];

#[test]
fn all_formats_of_one_run_agree() {
    let project = Project::fixture("shop");
    let flags = FORMATS.map(|format| format!("--{format}=out/{format}"));
    let ran = project.cov(&flags.join(" ")).exits(0);

    assert!(ran.stdout.ends_with("\ncoverage: 86.84% (33/38 lines)\n"));
    let json: Value = serde_json::from_str(&project.read("out/json")).unwrap();
    assert_eq!(json["data"][0]["totals"]["lines"]["covered"], 33);
    assert_eq!(project.read("out/lcov").matches("\nDA:").count(), 38);
    for (file, text) in [
        ("out/text", "     6|       0|        return home + 900;"),
        ("out/cobertura", r#"lines-covered="33" lines-valid="38""#),
        (
            "out/codecov",
            r#""src/shipping.rs":{"3":1,"4":"3/4","5":1,"6":0,"#,
        ),
        ("out/markdown", "86.84% (33/38 lines)"),
        ("out/badge", "coverage: 86%"),
        ("out/html/index.html", "33 of 38"),
    ] {
        assert!(project.read(file).contains(text), "{file}");
    }
}

#[test]
fn a_format_has_stdout_to_itself() {
    let ran = Project::fixture("shop").cov("--lcov").exits(0);
    assert!(ran.stdout.starts_with("SF:"));
    assert!(ran.stdout.ends_with("end_of_record\n"));
    assert!(ran.stderr.contains("coverage:"));
}

#[test]
fn two_formats_cannot_share_stdout() {
    Project::fixture("shop").cov("--lcov --json").exits(2);
}

#[test]
fn a_format_and_a_reporter_cannot_share_stdout() {
    Project::fixture("shop")
        .cov("--lcov --reporter tap")
        .exits(2);
}

#[test]
fn a_path_after_a_space_is_refused_with_the_right_spelling() {
    Project::fixture("shop")
        .cov("--lcov out.info")
        .exits(2)
        .says("--lcov=out.info");
}

#[test]
fn paths_can_be_absolute() {
    let ran = MEASURED_SHOP.cov("report --lcov --absolute-paths").exits(0);
    assert!(ran.stdout.starts_with("SF:/"));
}

#[test]
fn a_summary_has_totals_and_no_lines() {
    MEASURED_SHOP
        .cov("report --lcov --summary-only")
        .exits(0)
        .says("LF:")
        .omits("DA:");
}

#[test]
fn a_badge_is_json_where_its_path_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out/badge.json");
    MEASURED_SHOP
        .cov(&format!(
            "report --badge --output-path '{}'",
            path.display()
        ))
        .exits(0);
    assert!(
        fs::read_to_string(path)
            .unwrap()
            .contains(r#""message":"86%""#)
    );
}

#[test]
fn the_page_of_a_file_that_is_gone_goes_too() {
    let project = Project::fixture("shop");
    project.cov("--html").exits(0);
    project.write("target/cov/html/files/notes.html", "the user's");
    project
        .cov("report --html --ignore-filename-regex shipping")
        .exits(0);
    let pages = fs::read_dir(project.root.join("target/cov/html/files")).unwrap();
    assert_eq!(pages.count(), 3);
    assert!(project.has("target/cov/html/files/notes.html"));
}

#[test]
fn a_report_that_stays_the_same_does_not_make_cargo_build_again() {
    let project = Project::fixture("shop");
    // Cargo runs this build script again whenever any file of the package is newer.
    project.write("build.rs", "fn main() {}");
    project.cov("--lcov=lcov.info").exits(0);
    project.cov("--lcov=lcov.info").exits(0);
    project.cov("--lcov=lcov.info").exits(0).omits("Compiling");
}

#[test]
fn a_subcommand_after_an_option_is_no_test_filter() {
    let ran = MEASURED_SHOP.cov("--lcov report").exits(0);
    assert_eq!(ran.stdout.matches("\nDA:").count(), 38);
}

#[test]
fn a_path_of_a_dash_is_stdout() {
    let ran = MEASURED_SHOP.cov("report --lcov=-").exits(0);
    assert!(ran.stdout.starts_with("SF:"));
    assert!(ran.stdout.ends_with("end_of_record\n"));
    assert!(!MEASURED_SHOP.has("-"));
}

#[test]
fn a_reporter_with_a_dash_has_stdout_to_itself() {
    let project = Project::new("#[test] fn adds() {}");
    project
        .cov("--reporter json=-")
        .exits(0)
        .verdicts("adds=passed");
    let for_people = project.cov("--reporter spec=-").exits(0);
    assert!(for_people.stdout.contains("adds"));
    assert!(!project.has("-"));
}

#[test]
fn a_format_and_a_reporter_cannot_share_a_dash() {
    Project::new("")
        .cov("--lcov=- --reporter junit=-")
        .exits(2)
        .says("cannot both write to stdout");
}
