use serde_json::{Value, json};

use crate::support::Project;

#[test]
fn who_names_the_tests_of_a_line_or_says_what_to_do() {
    let project = Project::fixture("shop");
    project
        .cov("who src/discount.rs:12")
        .exits(2)
        .says("--per-test");
    project.cov("--per-test").exits(0);
    assert_eq!(
        project.cov("who src/discount.rs:12").exits(0).stdout,
        "shop::till an_amount_is_taken_off\n"
    );
    assert_eq!(
        project
            .cov("who basket.rs:19:5 --json")
            .exits(0)
            .stdout
            .matches(r#""name":"#)
            .count(),
        3
    );
    project
        .cov("who src/shipping.rs:6")
        .exits(0)
        .says("no test ran");
    project
        .cov("who src/shipping.rs:1")
        .exits(2)
        .says("the nearest is src/shipping.rs:3");
    project.append("src/discount.rs", "// later\n");
    project
        .cov("who src/discount.rs:12")
        .exits(0)
        .says("has changed since the run");
}

#[test]
fn who_follows_programs_and_macros() {
    let project = Project::fixture("awkward");
    project.cov("--per-test").exits(0);
    assert_eq!(
        project.cov("who app/src/main.rs:13").exits(0).stdout,
        "app::programs a_program_is_killed\n"
    );
    project
        .cov("who macros/src/lib.rs:5")
        .exits(0)
        .says("a proc macro ran this line");
}

#[test]
fn a_test_is_invalid_only_where_it_provably_checked_nothing() {
    let project = Project::new(
        r#"fn check_it() { assert!(true) }
           fn looks_right() {}
           #[test] fn by_helper() { check_it() }
           #[test] fn by_name() { looks_right() }
           #[test] fn by_question() -> Result<(), std::num::ParseIntError> { "1".parse::<u8>()?; Ok(()) }
           #[test] fn by_unwrap() { "1".parse::<u8>().unwrap(); }
           #[test] fn empty_loop() { for n in Vec::<u8>::new() { assert_eq!(n, 1); } }
           #[test] #[should_panic] fn panics() { Vec::<u8>::new().remove(0); }"#,
    );
    let expected = "by_helper=passed by_name=invalid by_question=passed by_unwrap=passed empty_loop=invalid panics=passed";
    project
        .cov("--require-assertion --reporter json")
        .exits(100)
        .verdicts(expected);
    project
        .cov("--require-assertion --assertion looks_right by_name")
        .exits(0);
}

#[test]
fn an_audit_finds_what_cannot_be_relied_on() {
    let project = Project::new(
        r#"pub fn first_time() -> bool {
               if std::fs::create_dir("out").is_ok() {
                   return true;
               }
               false
           }
           pub fn unchecked() {}
           #[test] fn flaky() { assert!(first_time()) }
           #[test] fn idle() { unchecked() }"#,
    );
    let audit: Value =
        serde_json::from_str(&project.cov("audit --repeat 2 --json").exits(1).stdout).unwrap();
    assert_eq!(
        audit["flaky"],
        json!([{ "binary": "demo", "name": "flaky", "passes": 1 }])
    );
    assert_eq!(
        audit["assertion_free"],
        json!([{ "binary": "demo", "name": "idle" }])
    );
    assert_eq!(audit["varying_lines"][0]["lines"], json!([3, 4, 5]));
    assert_eq!(audit["unchecked_lines"][0]["lines"], json!([7]));
    project
        .cov("audit --repeat 1")
        .exits(100)
        .says("Tests that never passed: 1\n  demo flaky");
}

#[test]
fn why_names_the_changed_lines_that_a_snapshots_test_ran() {
    let project = Project::fixture("receipts").sharing_dependencies();
    project.edit("src/lib.rs", "come again\");", "come again!\");");
    project.commit();
    project.edit("src/lib.rs", "Corner Shop", "Corner Store");
    project.snap("--why").exits(1);
    project
        .snap("diff breakfast")
        .exits(0)
        .says("why: ran changed src/lib.rs:11: format!(\"Corner Store");
    project
        .snap("diff last_line")
        .exits(0)
        .says("its test ran no changed line");
}
