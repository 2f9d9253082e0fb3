//! Listing, accepting and rejecting pending snapshots, and undoing those decisions.

use crate::support::{Project, changed_receipts, pending_receipts};

const ONE_ITEM: &str = "src/snapshots/receipts__tests__one_item.snap";

#[test]
fn pending_snapshots_are_listed_by_their_place() {
    assert_eq!(
        pending_receipts().snap("list").exits(0).stdout,
        "src/lib.rs:36\n\
         src/snapshots/receipts__tests__breakfast.snap\n\
         src/snapshots/receipts__tests__one_item.snap\n"
    );
}

#[test]
fn pending_snapshots_are_listed_in_the_json_of_cargo_insta() {
    pending_receipts()
        .snap("pending-snapshots --as-json")
        .exits(0)
        .says(r#""type":"inline_snapshot""#);
}

#[test]
fn a_pattern_that_matches_no_snapshot_is_an_error() {
    pending_receipts().snap("accept nothing").exits(2);
}

#[test]
fn a_line_and_a_glob_choose_what_is_accepted() {
    let project = pending_receipts();
    project.snap("accept src/lib.rs:36 '*break*'").exits(0);
    assert_eq!(project.snap("list").stdout, format!("{ONE_ITEM}\n"));
}

#[test]
fn accepted_snapshots_make_the_tests_pass() {
    let project = pending_receipts();
    project.snap("accept").exits(0);
    project.run("cargo test").exits(0);
}

#[test]
fn an_accepted_snapshot_is_shown_without_the_line_of_its_assertion() {
    let project = pending_receipts();
    project.snap("accept").exits(0);
    project
        .snap(&format!("show {ONE_ITEM}"))
        .exits(0)
        .says("30.00 GBP")
        .omits("assertion_line");
}

#[test]
fn what_plain_cargo_test_left_is_accepted() {
    let project = changed_receipts();
    project.run("cargo test").exits(101);
    project.snap("accept").exits(0).says("Accepted 3 snapshots");
    project.run("cargo test").exits(0);
}

#[test]
fn a_broken_pending_file_is_named_and_blocks_no_other() {
    let project = pending_receipts();
    project.write("src/snapshots/other.snap.new", "no header");
    project
        .snap("accept")
        .exits(1)
        .says("other.snap.new")
        .says("Accepted 3 snapshots");
    assert_eq!(project.read("src/snapshots/other.snap.new"), "no header");
}

#[test]
fn a_review_needs_a_terminal() {
    pending_receipts()
        .snap("review")
        .exits(2)
        .says("needs a terminal");
}

#[test]
fn without_a_terminal_a_review_prints_the_snapshot_that_is_named() {
    pending_receipts()
        .snap("review --snapshot '*'")
        .exits(0)
        .says("+ 0.05 GBP");
}

#[test]
fn a_review_of_nothing_needs_no_terminal() {
    Project::new("")
        .snap("review")
        .exits(0)
        .says("nothing is pending");
}

#[test]
fn each_undo_takes_back_one_decision_until_none_is_left() {
    let project = pending_receipts();
    let pending = project.files();
    project.snap("accept src/lib.rs:36 '*break*'").exits(0);
    let accepted = project.files();
    project.snap("reject").exits(0).says("one_item");

    project.snap("undo").exits(0);
    assert_eq!(project.files(), accepted);
    project.snap("undo").exits(0);
    assert_eq!(project.files(), pending);
    project.snap("undo").exits(2);
}

#[test]
fn what_was_undone_can_be_accepted_again() {
    let project = pending_receipts();
    project.snap("accept").exits(0);
    let accepted = project.files();
    project.snap("undo").exits(0);
    project.snap("accept").exits(0);
    assert_eq!(project.files(), accepted);
}

#[test]
fn an_undo_keeps_later_edits() {
    let project = changed_receipts();
    project.snap("update").exits(0);
    project.append("src/lib.rs", "// later\n");
    project.append(ONE_ITEM, "later\n");

    project
        .snap("undo")
        .exits(1)
        .says("one_item.snap has been edited since");
    let source = project.read("src/lib.rs");
    assert!(source.contains("@\"0.05 EUR\""));
    assert!(source.ends_with("// later\n"));
    assert!(project.read(ONE_ITEM).ends_with("later\n"));
}

/// Returns a project with two accepts, of which the second has been edited and could not be undone.
fn project_with_a_blocked_undo() -> Project {
    let project = Project::new("");
    for name in ["a", "b"] {
        project.write(&format!("src/{name}.snap"), "---\n---\nold\n");
        project.write(&format!("src/{name}.snap.new"), "---\n---\nnew\n");
        project.snap("accept").exits(0);
    }
    project.write("src/b.snap", "typed");
    project.snap("undo").exits(1).says("target/snap/kept/1");
    project
}

#[test]
fn undo_goes_on_past_an_edited_file_and_loses_nothing() {
    let project = project_with_a_blocked_undo();
    project.snap("undo").exits(0);
    assert_eq!(project.read("src/a.snap"), "---\n---\nold\n");
    assert_eq!(project.read("src/b.snap"), "typed");
    assert_eq!(
        project.read("target/snap/kept/1/src/b.snap"),
        "---\n---\nold\n"
    );
}

#[test]
fn undo_tries_again_once_the_edit_is_taken_back() {
    let project = project_with_a_blocked_undo();
    project.write("src/b.snap", "---\n---\nnew\n");
    project.snap("undo").exits(0);
    assert_eq!(project.read("src/a.snap"), "---\n---\nnew\n");
    assert_eq!(project.read("src/b.snap"), "---\n---\nold\n");
}

#[test]
fn snapshots_of_every_kind_are_decided_from_the_pending_folder() {
    let project = Project::with_insta(
        r#"#[test] fn file() { insta::assert_snapshot!(1); }
           #[test] fn inline() { insta::assert_snapshot!(2, @"0"); }
           #[test] fn binary() { insta::assert_binary_snapshot!(".bin", vec![3]); }"#,
    )
    .env("INSTA_PENDING_DIR", "target/pending");
    let before = project.files();
    project.snap("--lib").exits(1).says("3 snapshots");
    assert_eq!(project.files(), before);

    project.snap("reject").exits(0);
    assert_eq!(project.snap("list").stdout, "");
    project.snap("undo").exits(0);
    project.snap("accept").exits(0);
    assert!(project.has("src/snapshots/demo__file.snap"));
    assert_eq!(project.read("src/snapshots/demo__binary.snap.bin"), "\u{3}");
    assert!(project.read("src/lib.rs").contains("@\"2\""));

    project.snap("undo").exits(0);
    assert_eq!(project.files(), before);
    assert_eq!(project.snap("list").stdout.lines().count(), 3);
}
