//! Snapshots after a merge or a rename, and those that would differ on another machine.

use crate::support::{Project, receipts};

const ONE_ITEM: &str = "src/snapshots/receipts__tests__one_item.snap";
const RENAMED: &str = "src/snapshots/receipts__tests__renamed.snap";

fn conflict(ours: &str, theirs: &str) -> String {
    format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> topic\n")
}

fn stored(body: &str) -> String {
    format!("---\nsource: src/lib.rs\nexpression: value\n---\n{body}\n")
}

#[test]
fn resolving_runs_and_accepts_only_what_is_in_conflict() {
    let project = Project::with_insta(
        r#"#[test] fn merged() { insta::assert_snapshot!("b"); insta::assert_snapshot!("other", "c"); }
        #[test] fn merged_too() { panic!("unrelated"); }"#,
    );
    let merged = "src/snapshots/demo__merged.snap";
    project.write(merged, stored(&conflict("a", "b")));
    let plain = project.snap("--check").exits(100);
    plain.says("--resolve").says("the test gives their side");

    project
        .snap("--resolve --accept")
        .exits(1)
        .omits("unrelated");
    assert!(project.read(merged).ends_with("---\nb\n"));
    assert!(!project.has("src/snapshots/demo__other.snap"));
}

#[test]
fn a_conflict_that_starts_in_the_header_is_settled() {
    let project = Project::with_insta(r#"#[test] fn merged() { insta::assert_snapshot!("b"); }"#);
    let merged = "src/snapshots/demo__merged.snap";
    let sides = conflict("expression: x\n---\na", "expression: y\n---\nb");
    project.write(merged, format!("---\nsource: src/lib.rs\n{sides}"));
    let ran = project.snap("--resolve --accept").exits(0);
    ran.says("the test gives their side");
    assert!(project.read(merged).ends_with("\"\n---\nb\n"));
}

#[test]
fn a_conflict_in_a_helper_runs_every_test_that_could_call_it() {
    let project = Project::with_insta(
        r#"#[cfg(test)] fn helper() { insta::assert_snapshot!("b"); }
        #[test] fn caller() { helper(); }"#,
    );
    let merged = "src/snapshots/demo__helper.snap";
    project.write(merged, stored(&conflict("a", "b")));
    let ran = project.snap("--resolve --accept").exits(0);
    ran.says("running all tests");
    assert!(project.read(merged).ends_with("---\nb\n"));
}

#[test]
fn a_conflict_around_an_assertion_is_settled_and_comes_back_in_one_undo() {
    let line = |value: &str| format!("    insta::assert_snapshot!(1 + 2, @\"{value}\");");
    let source = |lines: String| format!("#[test]\nfn sum() {{\n{lines}}}\n");
    let conflicted = source(conflict(&line("1"), &line("2")));
    let project = Project::with_insta(&conflicted);
    project.snap("").exits(101).says("--resolve");

    project.snap("--resolve --accept").exits(0);
    assert_eq!(project.read("src/lib.rs"), source(line("3") + "\n"));
    project.snap("undo").exits(0);
    assert_eq!(project.read("src/lib.rs"), conflicted);
}

#[test]
fn a_conflict_in_code_is_left_to_the_user() {
    let project = Project::new(&conflict("fn a() {}", "fn b() {}"));
    let before = project.files();
    let ran = project.snap("--resolve").exits(2);
    ran.says("src/lib.rs has a merge conflict in its code");
    assert_eq!(project.files(), before);
}

#[test]
fn a_test_that_fails_beside_a_conflict_names_the_flag() {
    let project = Project::new("#[test] fn a() { panic!(); }");
    project.write("src/snapshots/demo__a.snap", stored(&conflict("a", "b")));
    let ran = project.snap("--lib").exits(100);
    ran.says("demo__a.snap holds a merge conflict; `cargo snap --resolve`");
}

#[test]
fn a_conflict_that_no_test_reaches_is_named() {
    let project = Project::new("");
    project.write("src/snapshots/demo__a.snap", stored(&conflict("a", "b")));
    let ran = project.snap("--resolve").exits(1);
    ran.says("demo__a.snap: it has a merge conflict");
}

#[test]
fn accepting_moves_the_snapshot_of_a_renamed_test() {
    let project = receipts();
    project.edit("src/lib.rs", "fn one_item", "fn renamed");
    let ran = project.snap("--unreferenced warn").exits(1);
    ran.says(&format!("moved from: {ONE_ITEM}")).omits("unused");

    project.snap("accept").exits(0);
    assert!(project.has(RENAMED) && !project.has(ONE_ITEM));
    project.snap("undo").exits(0);
    assert!(!project.has(RENAMED) && project.has(ONE_ITEM));
}

#[test]
fn many_renames_under_a_filter_get_a_line_each_and_are_counted() {
    let project = Project::with_insta(
        "#[test] fn after() { for n in 1..=6 { insta::assert_snapshot!(n); } }",
    );
    for (counter, value) in ["", "-2", "-3", "-4", "-5", "-6"].iter().zip(1..) {
        let path = format!("src/snapshots/demo__before{counter}.snap");
        project.write(&path, stored(&value.to_string()));
    }
    project
        .snap("after")
        .exits(1)
        .says("demo__after-2.snap (moved from src/snapshots/demo__before-2.snap)")
        .says("6  renamed, with the same value")
        .omits("change of their own");
}

#[test]
fn a_renamed_module_is_found_under_a_cfg_and_beside_an_ignored_test() {
    let project = Project::with_insta(
        r#"#[cfg(all(test, not(target_os = "redox")))]
        mod after { #[test] fn t() { insta::assert_snapshot!("a"); } }
        #[test] #[ignore] fn slow() {}"#,
    );
    project.write("src/snapshots/demo__before__t.snap", stored("a"));
    project.snap("update").exits(0);
    assert!(project.has("src/snapshots/demo__after__t.snap"));
    assert!(!project.has("src/snapshots/demo__before__t.snap"));
}

#[test]
fn the_snapshot_of_an_ignored_test_is_not_taken_for_a_renamed_one() {
    let project = Project::with_insta(
        r#"#[test] #[ignore] fn old() { insta::assert_snapshot!("a"); }
        #[test] fn copy() { insta::assert_snapshot!("a"); }"#,
    );
    project.write("src/snapshots/demo__old.snap", stored("a"));
    project.snap("update").exits(0);
    assert!(project.has("src/snapshots/demo__old.snap"));
}

#[test]
fn an_audit_names_what_varies_and_what_matches_only_here() {
    let project = Project::with_insta(
        r#"#[test] fn varies() { insta::assert_snapshot!(std::process::id()); }
        #[test] fn local() { insta::assert_snapshot!(env!("CARGO_MANIFEST_DIR")); }
        #[test] fn wrong() { insta::assert_snapshot!("always", @"never"); }"#,
    );
    let root = project.root.to_str().unwrap();
    project.write("src/snapshots/demo__local.snap", stored(root));
    let before = project.files();
    project
        .snap("--audit --repeat 2")
        .exits(1)
        .says("demo__varies.snap varies between runs")
        .says(r#"(r"\d+", "[number]")"#)
        .says("demo__local.snap holds the workspace's path")
        .says("2 of 3 snapshots");
    assert_eq!(project.files(), before);
}
