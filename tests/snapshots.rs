use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::Project;

/// With one edit behind three mismatches, of which one is inline.
pub(crate) fn changed_receipts() -> Project {
    let project = Project::fixture("receipts").sharing_dependencies();
    project.edit("src/lib.rs", "{:02} EUR", "{:02} GBP");
    project
}

#[test]
fn mismatches_are_shown_accepted_and_taken_back() {
    let project = changed_receipts();
    project
        .snap("")
        .exits(1)
        .says("- 0.05 EUR")
        .says("+ 0.05 GBP")
        .says("3 snapshots did not match");
    let pending = project.files();
    let listed = "src/lib.rs:36\nsrc/snapshots/receipts__tests__breakfast.snap\nsrc/snapshots/receipts__tests__one_item.snap\n";
    assert_eq!(project.snap("list").exits(0).stdout, listed);
    project
        .snap("pending-snapshots --as-json")
        .exits(0)
        .says(r#""type":"inline_snapshot""#);
    project.snap("accept nothing").exits(2);
    project.snap("accept src/lib.rs:36 '*break*'").exits(0);
    project.snap("reject").exits(0).says("one_item");
    project.snap("undo").exits(0);
    project.snap("undo").exits(0);
    assert_eq!(project.files(), pending);
    project.snap("undo").exits(2);
    project.snap("accept").exits(0);
    project.run("cargo test").exits(0);
    project
        .snap("show src/snapshots/receipts__tests__one_item.snap")
        .exits(0)
        .says("30.00 GBP")
        .omits("assertion_line");
}

#[test]
fn in_ci_no_file_changes() {
    let project = changed_receipts().env("CI", "true");
    project.write("insta.yaml", "behavior:\n  update: always\n");
    let before = project.files();
    project.snap("").exits(1).says("+ 0.05 GBP");
    assert_eq!(project.files(), before);
}

#[test]
fn what_plain_cargo_test_left_is_found_and_a_broken_file_blocks_nothing() {
    let project = changed_receipts();
    project.run("cargo test").exits(101);
    project.write("src/snapshots/other.snap.new", "no header");
    project
        .snap("accept")
        .exits(1)
        .says("other.snap.new")
        .says("Accepted 3 snapshots");
    assert_eq!(project.read("src/snapshots/other.snap.new"), "no header");
    project.run("cargo test").exits(0);
}

#[test]
fn snapshots_as_windows_saves_them_match() {
    let project = Project::fixture("receipts").sharing_dependencies();
    let path = "src/snapshots/receipts__tests__one_item.snap";
    project.write(path, project.read(path).replace('\n', "\r\n"));
    project.snap("--unreferenced reject").exits(0);
    project.edit("src/lib.rs", "3000", "3001");
    project.snap("").exits(1).says("  Corner Shop").omits("␍");
}

#[test]
fn an_undo_keeps_later_edits() {
    let project = changed_receipts();
    project.snap("update").exits(0);
    project.append("src/lib.rs", "// later\n");
    project.append("src/snapshots/receipts__tests__one_item.snap", "later\n");
    project
        .snap("undo")
        .exits(1)
        .says("one_item.snap has been edited since");
    assert!(
        project.read("src/lib.rs").contains("@\"0.05 EUR\"")
            && project.read("src/lib.rs").ends_with("// later\n")
    );
    assert!(
        project
            .read("src/snapshots/receipts__tests__one_item.snap")
            .ends_with("later\n")
    );
}

#[test]
fn line_endings_a_byte_order_mark_permissions_and_links_survive() {
    let project = Project::with_insta("mod linked;");
    let source = |literal: &str| {
        format!(
            "\u{feff}#[test]\r\nfn t() {{\r\n    insta::assert_snapshot!(\"a\\nb\", @{literal});\r\n}}\r\n"
        )
    };
    project.write("real.rs", source("\"\""));
    symlink("../real.rs", project.root.join("src/linked.rs")).unwrap();
    project.run("chmod 640 real.rs").exits(0);
    project.snap("update").exits(0);
    assert_eq!(
        project.read("real.rs"),
        source("\"\r\n    a\r\n    b\r\n    \"")
    );
    assert_eq!(
        project
            .root
            .join("real.rs")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
    assert!(project.root.join("src/linked.rs").is_symlink());
}

#[test]
fn a_binary_snapshot_shows_its_size_and_is_accepted_with_its_data() {
    let project = Project::with_insta(
        r#"#[test] fn t() { insta::assert_binary_snapshot!(".gif", b"GIF89a\0".to_vec()); }"#,
    );
    project
        .snap("update")
        .exits(0)
        .says("image/gif")
        .says("7 bytes");
    assert_eq!(project.read("src/snapshots/demo__t.snap.gif"), "GIF89a\0");
    project.run("cargo test").exits(0);
}

#[test]
fn isolation_renames_no_snapshot() {
    let project = Project::with_insta(
        "#[cfg(test)] fn check(text: &str) { insta::assert_snapshot!(text); }
         #[test] fn a() { check(\"first\") } #[test] fn b() { check(\"second\") }",
    );
    project.snap("update --isolate test").exits(0);
    assert!(
        project
            .read("src/snapshots/demo__check-2.snap")
            .ends_with("second\n")
    );
    project.run("cargo test -- --test-threads 1").exits(0);
    project
        .snap("--isolate test --unreferenced reject")
        .exits(0);
}

#[test]
fn a_failure_that_is_no_mismatch_has_its_own_exit_code() {
    let project = Project::with_insta(
        "#[test] fn t() { insta::assert_snapshot!(\"new\", @\"old\"); panic!() }",
    );
    project.snap("").exits(100).says("+ new");
    project.snap("review").exits(2).says("needs a terminal");
}

#[test]
fn forcing_rewrites_a_matching_snapshot_and_can_be_undone() {
    let project = Project::fixture("receipts").sharing_dependencies();
    let path = "src/snapshots/receipts__tests__one_item.snap";
    let current = project.read(path);
    project.edit(path, "expression: ", "expression: stale\ninfo: ");
    let stale = project.read(path);
    project.snap("--force-update-snapshots").exits(0);
    assert_eq!(project.read(path), current);
    project.snap("undo").exits(0);
    assert_eq!(project.read(path), stale);
}
