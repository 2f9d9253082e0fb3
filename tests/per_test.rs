//! Coverage for each test, and what rests on it: `who`, `--require-assertion` and `--why`.

use std::sync::LazyLock;

use crate::support::{Project, receipts};

/// The `shop` fixture after a run with `--per-test`. Tests may only ask it questions.
static SHOP: LazyLock<Project> = LazyLock::new(|| measured_per_test("shop").shared_between_tests());

/// The `awkward` fixture after a run with `--per-test`. Tests may only ask it questions.
static AWKWARD: LazyLock<Project> =
    LazyLock::new(|| measured_per_test("awkward").shared_between_tests());

/// The `receipts` fixture after a run with `--why`. One mismatch was committed, and the others come from an edit.
static EXPLAINED_RECEIPTS: LazyLock<Project> = LazyLock::new(|| {
    let project = receipts();
    project.edit("src/lib.rs", "come again\");", "come again!\");");
    project.commit();
    project.edit("src/lib.rs", "Corner Shop", "Corner Store");
    project.snap("--why").exits(1);
    project.shared_between_tests()
});

const WAYS_TO_CHECK: &str = r#"
fn check_it() { assert!(true) }
fn looks_right() {}
#[test] fn by_helper() { check_it() }
#[test] fn by_name() { looks_right() }
#[test] fn by_question() -> Result<(), std::num::ParseIntError> { "1".parse::<u8>()?; Ok(()) }
#[test] fn by_unwrap() { "1".parse::<u8>().unwrap(); }
#[test] fn empty_loop() { for n in Vec::<u8>::new() { assert_eq!(n, 1); } }
#[test] #[should_panic] fn panics() { Vec::<u8>::new().remove(0); }
"#;

const THREE_DOCTESTS: &str = "/// ```
/// demo::merged();
/// ```
pub fn merged() {}
/// ```standalone_crate
/// fn main() { demo::own_main() }
/// ```
pub fn own_main() {}
/// ```standalone_crate
/// demo::alone();
/// ```
pub fn alone() {}
";

fn measured_per_test(fixture: &str) -> Project {
    let project = Project::fixture(fixture);
    project.cov("--per-test").exits(0);
    project
}

#[test]
fn who_asks_for_a_run_per_test_where_there_was_none() {
    Project::fixture("shop")
        .cov("who src/discount.rs:12")
        .exits(2)
        .says("--per-test");
}

#[test]
fn who_names_the_tests_of_a_line() {
    let ran = SHOP.cov("who src/discount.rs:12").exits(0);
    assert_eq!(ran.stdout, "shop::till an_amount_is_taken_off\n");
}

#[test]
fn who_takes_the_end_of_a_path_with_a_column_and_answers_in_json() {
    let ran = SHOP.cov("who basket.rs:19:5 --json").exits(0);
    assert_eq!(ran.stdout.matches(r#""name":"#).count(), 3);
}

#[test]
fn who_names_the_tests_of_a_range_or_a_file() {
    let range = SHOP.cov("who src/discount.rs:12-13").exits(0);
    assert!(range.stdout.contains("an_amount_is_taken_off"));
    let file = SHOP.cov("who discount.rs").exits(0);
    assert!(file.stdout.lines().count() > 1);
    assert!(range.stdout.lines().all(|test| file.stdout.contains(test)));
}

#[test]
fn who_lists_what_only_one_test_covers_but_not_its_own_code() {
    let project = Project::new(
        "pub fn both() {}\npub fn one() {\n}\n\
         #[test] fn a() { both(); one() }\n#[test] fn b() { both() }\n",
    );
    project.cov("--per-test").exits(0);
    assert_eq!(
        project.cov("who --only a").exits(0).stdout,
        "src/lib.rs:2-3\n"
    );
    assert_eq!(
        project.cov("who --only a --json").exits(0).stdout,
        "{\"file\":\"src/lib.rs\",\"lines\":[2,3]}\n"
    );
    assert_eq!(project.cov("who --only b").exits(0).stdout, "");
}

#[test]
fn who_suggests_names_for_a_test_that_it_does_not_know() {
    SHOP.cov("who --only an_amount")
        .exits(2)
        .says("shop::till an_amount_is_taken_off");
}

#[test]
fn who_names_each_doctest_whether_merged_or_not() {
    let project = Project::new(THREE_DOCTESTS);
    project.edit("Cargo.toml", "2021", "2024");
    project
        .cov("--per-test --doctests")
        .exits(0)
        .says("(3/3 lines)");
    for (line, name) in [
        (4, "merged (line 1)"),
        (8, "own_main (line 5)"),
        (12, "alone (line 9)"),
    ] {
        let ran = project.cov(&format!("who lib.rs:{line}")).exits(0);
        assert_eq!(ran.stdout, format!("demo::doctests src/lib.rs - {name}\n"));
    }
}

#[test]
fn who_says_when_no_test_ran_a_line() {
    SHOP.cov("who src/shipping.rs:6")
        .exits(0)
        .says("no test ran");
}

#[test]
fn who_points_from_a_line_without_code_to_the_nearest_one() {
    SHOP.cov("who src/shipping.rs:1")
        .exits(2)
        .says("the nearest is src/shipping.rs:3");
}

#[test]
fn who_warns_of_a_file_that_has_changed_since_the_run() {
    let project = measured_per_test("shop");
    project.append("src/discount.rs", "// later\n");
    project
        .cov("who src/discount.rs:12")
        .exits(0)
        .says("has changed since the run");
}

#[test]
fn who_follows_a_test_into_the_program_that_it_starts() {
    let ran = AWKWARD.cov("who app/src/main.rs:13").exits(0);
    assert_eq!(ran.stdout, "app::programs a_program_is_killed\n");
}

#[test]
fn who_says_when_a_proc_macro_ran_a_line() {
    AWKWARD
        .cov("who macros/src/lib.rs:5")
        .exits(0)
        .says("a proc macro ran this line");
}

#[test]
fn a_test_is_invalid_only_where_it_provably_checked_nothing() {
    Project::new(WAYS_TO_CHECK)
        .cov("--require-assertion --reporter json")
        .exits(100)
        .verdicts(
            "by_helper=passed by_name=invalid by_question=passed by_unwrap=passed \
         empty_loop=invalid panics=passed",
        );
}

#[test]
fn a_function_can_be_declared_an_assertion() {
    Project::new(WAYS_TO_CHECK)
        .cov("--require-assertion --assertion looks_right by_name")
        .exits(0);
}

#[test]
fn why_names_the_changed_lines_that_the_test_of_a_snapshot_ran() {
    EXPLAINED_RECEIPTS
        .snap("diff breakfast")
        .exits(0)
        .says("why: ran changed src/lib.rs:11: format!(\"Corner Store");
}

#[test]
fn why_says_when_the_test_of_a_snapshot_ran_no_changed_line() {
    EXPLAINED_RECEIPTS
        .snap("diff last_line")
        .exits(0)
        .says("its test ran no changed line");
}
