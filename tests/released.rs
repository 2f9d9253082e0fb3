//! What a release stored must open in every later one. The files of a released version are never changed.

use std::fs;

use crate::support::{Project, Ran, fixture};

#[cfg(target_os = "linux")]
const EFFECTS_NAME: &str = "checkout.orders__an_order_is_placed.effects";
const DONE_ENTRY: &str = "target/snap/journal/000000000001.done";
const OPEN_ENTRY: &str = "target/snap/journal/000000000001.open";

/// Reads a text file of version 1.
fn released_text(name: &str) -> String {
    fs::read_to_string(fixture("released/1").join(name)).unwrap()
}

/// Returns the journal entry of version 1 that accepted the four snapshots of `released/1/accepted`.
fn released_journal_entry() -> Vec<u8> {
    fs::read(fixture("released/1/accept.journal")).unwrap()
}

fn report_released_run(format: &str) -> Ran {
    let saved = fixture("released/1/shop.cov");
    Project::new("")
        .cov(&format!("report '{}' {format}", saved.display()))
        .exits(0)
}

#[cfg(target_os = "linux")]
fn checkout_with_effects(text: &str) -> Project {
    let project = Project::fixture("checkout").sharing_dependencies();
    project.write(&format!("tests/snapshots/{EFFECTS_NAME}"), text);
    project
}

#[test]
fn a_saved_run_of_version_1_gives_its_counts() {
    assert_eq!(
        report_released_run("--lcov").stdout,
        released_text("shop.info")
    );
}

#[test]
fn a_saved_run_of_version_1_gives_its_sources() {
    report_released_run("--text").says("     6|       0|        return home + 900;");
}

/// The shop, with what the first release left in its state folder after `--per-test --no-report`.
fn shop_with_released_state() -> Project {
    let project = Project::fixture("shop");
    for name in ["last-run", "unreported", "index"] {
        let bytes = fs::read(fixture("released/1/state").join(name)).unwrap();
        project.write(&format!("target/cov/{name}"), bytes);
    }
    project
}

#[test]
fn the_last_run_of_version_1_can_be_reported() {
    let ran = shop_with_released_state().cov("report --lcov").exits(0);
    assert_eq!(ran.count("src/shipping.rs", 6), Some(0));
}

#[test]
fn an_unreported_run_of_version_1_is_added_to() {
    let alone = shop_with_released_state().cov("report --lcov").exits(0);
    let project = shop_with_released_state();
    project.cov("--no-report").exits(0);
    let sum = project.cov("report --lcov").exits(0);
    let once = alone.count("src/shipping.rs", 4).unwrap();
    assert!(once > 0);
    assert_eq!(sum.count("src/shipping.rs", 4), Some(2 * once));
}

#[test]
fn an_index_of_version_1_says_who_ran_a_line() {
    shop_with_released_state()
        .cov("who src/shipping.rs:4")
        .exits(0)
        .says("a_small_order_pays_for_shipping");
}

#[test]
fn an_index_of_version_2_says_who_ran_a_line_and_spares_no_test() {
    let project = Project::fixture("shop");
    let index = fs::read(fixture("released/2/index")).unwrap();
    project.write("target/cov/index", index);
    let who = project.cov("who src/shipping.rs:4").exits(0);
    who.says("a_small_order_pays_for_shipping");
    let ran = project.cov("--affected").exits(0);
    ran.says("4 tests: the version of covsnap changed");
}

#[test]
fn a_saved_run_of_version_2_gives_its_counts() {
    let saved = fixture("released/2/shop.cov");
    let ran = Project::new("").cov(&format!("report '{}' --lcov", saved.display()));
    assert_eq!(ran.exits(0).count("src/shipping.rs", 6), Some(0));
}

#[test]
fn a_journal_of_version_1_can_be_undone() {
    let project = Project::fixture("released/1/accepted");
    project.write(DONE_ENTRY, released_journal_entry());
    project
        .snap("undo")
        .exits(0)
        .says("undid the accept of 4 snapshots");
    assert!(project.read("src/lib.rs").contains("@\"0.05 EUR\""));
    assert_eq!(project.snap("list").stdout.lines().count(), 4);
}

#[test]
fn a_journal_of_version_1_can_be_finished() {
    let project = Project::fixture("released/1/accepted");
    let accepted = project.files();
    // The undo brings back the files as they were before the accept.
    project.write(DONE_ENTRY, released_journal_entry());
    project.snap("undo").exits(0);

    project.write(OPEN_ENTRY, released_journal_entry());
    project
        .snap("accept")
        .exits(0)
        .says("finishing the accept of 4 snapshots");
    assert_eq!(project.files(), accepted);
}

#[cfg(target_os = "linux")]
#[test]
fn an_effect_snapshot_of_version_1_matches_with_either_line_ending() {
    let stored = released_text(EFFECTS_NAME);
    let project = checkout_with_effects(&stored);
    project.snap("--effects --tests").exits(0);
    project.write(
        &format!("tests/snapshots/{EFFECTS_NAME}"),
        crate::support::as_windows_saves(&stored),
    );
    project.snap("--effects --tests").exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn an_effect_snapshot_of_a_later_version_is_refused() {
    let later = released_text(EFFECTS_NAME).replace("effects_version: 1", "effects_version: 2");
    checkout_with_effects(&crate::support::as_windows_saves(&later))
        .snap("update --effects --tests")
        .exits(2)
        .says("format version 2");
}
