//! Why a file or a line counts or does not, and what is said when nothing does.

use std::sync::LazyLock;

use crate::support::{Project, Ran, fixture};

const LIBRARY: &str = r#"pub fn clamp(mut level: u32, cap: Option<u32>) -> u32 {
    if let Some(cap) = cap {
        if level > cap {
            level = cap;
        }
    }
    level
}

#[cfg(test)]
fn helper() {}
#[cfg(test)]
mod checks;
#[cfg(any())]
mod never;
"#;

/// [`LIBRARY`] after one run. Tests may only report from it.
static MEASURED: LazyLock<Project> = LazyLock::new(|| {
    let project = Project::new(LIBRARY).shared_between_tests();
    project.write("src/checks.rs", "#[test] fn t() { super::helper() }");
    project.write("src/never.rs", "pub fn f() {}");
    project.write(
        "tests/outer.rs",
        "#[path = \"../src/lib.rs\"] mod lib;\n#[test] fn t() { lib::clamp(9, Some(5)); }",
    );
    project.cov("--save=run.cov --lcov=run.info").exits(0);
    project
});

fn report(args: &str) -> Ran {
    MEASURED.cov(&format!("report {args}")).exits(0)
}

#[test]
fn a_line_that_ran_has_its_count_its_function_and_its_binaries() {
    let ran = report("--explain src/lib.rs:4")
        .says("src/lib.rs:4 counts, and is covered: it ran 1 time, in ")
        .says("::clamp\n")
        .says("outer-");
    assert!(ran.stdout.lines().last().unwrap().starts_with("coverage: "));
}

#[test]
fn a_line_that_does_not_count_has_its_reason() {
    report("--explain src/lib.rs:11 --explain src/lib.rs:9 --explain src/lib.rs:99")
        .says(":11 does not count: it is test code, by `#[cfg(test)]` on line 10")
        .says(":9 does not count: there is no code on it")
        .says(":99 does not count: the file has only 15 lines");
}

#[test]
fn a_saved_run_has_the_rule_of_each_file() {
    report("run.cov --explain src/checks.rs --explain tests/outer.rs:2")
        .says("src/checks.rs is left out: declared as a module for tests only")
        .says("tests/outer.rs is left out: in a package's `tests` folder");
}

#[test]
fn a_file_that_was_never_compiled_is_said_to_be() {
    report("--explain src/never.rs").says("never compiled into any measured binary");
}

#[test]
fn an_lcov_file_gives_counts_and_claims_nothing_else() {
    report("run.info --explain src/lib.rs:4 --explain src/never.rs")
        .says("it ran 1 time")
        .says("do not record binaries")
        .omits("never compiled");
}

#[test]
fn a_saved_run_is_explained_without_its_checkout() {
    let saved = fixture("released/1/shop.cov");
    Project::new("")
        .cov(&format!(
            "report '{}' --explain src/shipping.rs:6",
            saved.display()
        ))
        .exits(0)
        .says("is a miss: it ran 0 times, in shop::shipping::cost");
}

#[test]
fn a_file_that_is_nowhere_cannot_be_explained() {
    MEASURED
        .cov("report --explain src/typo.rs")
        .exits(2)
        .says("no such file");
}

#[test]
fn nothing_to_measure_names_the_rule_and_has_no_percentage() {
    let ran = report("run.info --ignore-filename-regex . --markdown --html=empty")
        .says("src/lib.rs: matched by --ignore-filename-regex `.`")
        .omits("%");
    assert!(
        ran.stderr
            .ends_with("coverage: nothing to measure (0/0 lines)\n")
    );
    assert!(!MEASURED.read("empty/index.html").contains("0.00%"));
}

#[test]
fn a_lone_brace_is_a_miss_unless_braces_are_ignored() {
    assert_eq!(report("--lcov").count("src/lib.rs", 6), Some(0));
    report("--ignore-braces --fail-under-lines 100 --explain src/lib.rs:6")
        .says("coverage: 100.00% (5/5 lines)")
        .says("it holds only closing brackets");
}

/// The report of the measured run in a project with this `cov` table.
fn report_with_table(table: &str) -> Ran {
    let project = Project::new("");
    project.append(
        "Cargo.toml",
        &format!("[workspace.metadata.cov]\n{table}\n"),
    );
    project.write("src/lib.rs", LIBRARY);
    project.write("run.info", MEASURED.read("run.info"));
    project.cov("report run.info").exits(0)
}

#[test]
fn a_key_ignores_braces_too() {
    report_with_table("ignore-braces = true").says("(5/5 lines)");
}

#[test]
fn an_exclude_that_leaves_nothing_is_named() {
    report_with_table("exclude = ['src/']").says("`src/` in the `exclude` key of Cargo.toml");
}

#[test]
fn a_file_that_no_rule_explains_is_a_warning_until_it_is_excluded() {
    let project = Project::new("");
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['app']\nresolver = '2'\n",
    );
    project.write(
        "app/Cargo.toml",
        "[package]\nname = 'app'\nedition = '2021'\n",
    );
    project.write(
        "app/src/lib.rs",
        r#"include!(concat!("../../", "loose.rs"));"#,
    );
    project.write("loose.rs", "pub fn f() {}");
    let warning = "loose.rs is not counted: it was compiled, but in no member's folder";
    project.cov("").exits(0).says(warning);
    project
        .cov("report --ignore-filename-regex loose")
        .exits(0)
        .omits(warning);
}

#[test]
fn a_source_that_is_gone_is_a_warning() {
    let project = Project::new(
        r#"include!(concat!("gone", ".rs"));
        #[test] fn t() { std::fs::remove_file("src/gone.rs").unwrap() }"#,
    );
    project.write("src/gone.rs", "pub fn f() {}");
    project
        .cov("")
        .exits(0)
        .says("src/gone.rs is not counted: it was compiled from source that cannot be found");
}
