use crate::support::Project;

#[test]
fn what_is_left_out_is_found_from_the_syntax() {
    let project = Project::new(
        r#"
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
#[cfg(any(test, unix))]
pub fn also_shipped() {
    println!(); // runs 0
}
#[cfg(all(test, unix))]
mod checks;
pub mod marked;
"#,
    );
    project.write(
        "src/checks.rs",
        "fn helper() {\n    crate::kind(0); // not counted\n}\n#[test] fn t() { helper() }",
    );
    project.write(
        "src/marked.rs",
        "// cov:ignore-file\npub fn f() {} // not counted\n",
    );
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
    project
        .cov("report --raw")
        .exits(0)
        .says("src/checks.rs")
        .says("src/marked.rs");

    project.append(
        "Cargo.toml",
        "[workspace.metadata.cov]\nexclude-macros = ['todo']\n",
    );
    let counts = project.cov("report --lcov").exits(0).counts();
    assert_eq!(
        [16, 17].map(|line| counts.contains_key(&("src/lib.rs".to_owned(), line))),
        [false, true]
    );
    project
        .cov("report --ignore-filename-regex 'src/l.b'")
        .exits(0)
        .says("(0/0 lines)");
}

#[test]
fn a_range_that_is_never_closed_is_an_error_at_its_line() {
    Project::new("pub fn f() {}\n// cov:ignore-start\n")
        .cov("")
        .exits(2)
        .says("src/lib.rs:2");
}

#[test]
fn mocks_are_not_counted_and_their_expectations_are_assertions() {
    let project = Project::fixture("mocks");
    project.cov("--require-assertion --reporter json").exits(100).verdicts(
        "tests::a_function_mock=passed tests::a_method_mock_is_the_only_check=passed tests::a_module_mock=passed \
         tests::a_stub_checks_nothing=invalid tests::two_hours_pass_at_once=passed",
    );
    project.assert_stated_counts(&project.cov("report --lcov").exits(0));
}
