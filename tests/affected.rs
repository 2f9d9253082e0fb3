//! `--affected` runs only the tests that a change can reach, and still reports the whole coverage.

use crate::support::{Project, Ran};

const SHOP_TESTS: usize = 4;
pub(crate) const SHOP_COVERAGE: &str = "(33/38 lines)";

pub(crate) fn run_affected(project: &Project) -> Ran {
    project.cov("--affected --reporter json")
}

/// Returns the shop after a first run has recorded what each test reaches.
pub(crate) fn recorded_shop() -> Project {
    let project = Project::fixture("shop");
    run_affected(&project).exits(0);
    project
}

#[test]
fn the_first_run_runs_every_test() {
    let ran = run_affected(&Project::fixture("shop"))
        .exits(0)
        .says("none has been recorded");
    assert_eq!(ran.finished().len(), SHOP_TESTS);
}

#[test]
fn without_a_change_no_test_runs_and_the_report_is_whole() {
    run_affected(&recorded_shop())
        .exits(0)
        .verdicts("")
        .says(SHOP_COVERAGE);
}

#[test]
fn a_test_that_failed_runs_again_without_a_change() {
    let project = Project::fixture("shop");
    project.edit("src/shipping.rs", "490", "491");
    run_affected(&project).exits(100);
    run_affected(&project)
        .exits(100)
        .verdicts("a_small_order_pays_for_shipping=failed")
        .says("did not pass last time");
}

#[test]
fn a_damaged_index_runs_every_test() {
    let project = recorded_shop();
    project.write("target/cov/index", "covsnap index 2\ndamaged");
    let ran = run_affected(&project).exits(0).says("running all tests");
    assert_eq!(ran.finished().len(), SHOP_TESTS);
}

#[test]
fn a_data_file_reruns_a_test_that_was_recorded_without_its_reads() {
    let project = Project::new(
        "pub fn f() {}\n#[test] fn t() { assert_eq!(std::fs::read(\"a.txt\").unwrap(), b\"1\") }\n",
    );
    project.write("a.txt", "1");
    project.cov("--per-test").exits(0);
    run_affected(&project).verdicts("");
    project.write("a.txt", "2");
    run_affected(&project).exits(100).says("a.txt changed");
}
