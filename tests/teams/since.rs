//! What `--since` finds in a branch, and what rejecting it restores.

use serde_json::Value;

use crate::support::{Project, as_windows_saves, branch_off, branch_with_one_change, stored};

const BINARY_HEADER: &str = "---\nsource: src/lib.rs\nextension: bin\nsnapshot_kind: binary\n---\n";

/// Lists each change as `DIFFERENCE OLD>NEW`.
fn changes(project: &Project) -> Vec<String> {
    let listed = project.snap("list --since main --json").exits(0).stdout;
    let mut changes = Vec::new();
    for line in listed.lines() {
        let change: Value = serde_json::from_str(line).unwrap();
        let [difference, old, new] = ["difference", "old_snapshot", "new_snapshot"]
            .map(|key| change[key].as_str().unwrap_or_default());
        changes.push(format!("{difference} {old}>{new}"));
    }
    changes.sort();
    changes
}

#[track_caller]
fn check_inline(before: &str, after: &str, expected: &[&str]) {
    let project = Project::new(before);
    branch_off(&project);
    project.write("src/lib.rs", after);
    assert_eq!(changes(&project), expected);
}

#[test]
fn like_changes_are_shown_once_and_a_new_header_is_only_counted() {
    let ran = branch_with_one_change()
        .snap("diff --since main")
        .exits(0)
        .says("4 snapshots changed in 1 way since main")
        .says("also src/snapshots/c.snap")
        .says("Not shown: 1 snapshot with the same value")
        .omits("header.snap");
    assert_eq!(ran.stdout.matches("+ hue").count(), 1);
}

#[test]
fn what_the_base_did_after_the_branch_left_it_is_not_shown() {
    let project = branch_with_one_change();
    project.commit();
    project.run("git checkout -q main").exits(0);
    project.write("src/snapshots/later.snap", stored("later"));
    project.commit();
    project.run("git checkout -q change").exits(0);
    project.snap("diff --since main").exits(0).omits("later");
}

#[test]
fn an_unknown_base_is_refused() {
    branch_with_one_change()
        .snap("diff --since nowhere")
        .exits(2)
        .says("`nowhere`: no such revision");
}

#[test]
fn every_kind_of_change_to_a_file_is_restored_and_that_can_be_undone() {
    let project = Project::new("");
    for name in ["changed", "deleted", "renamed"] {
        project.write(&format!("tests/{name}.snap"), stored(name));
    }
    project.write("tests/data.snap", BINARY_HEADER);
    project.write("tests/data.snap.bin", [0, 255]);
    branch_off(&project);
    let base = project.files();

    project.write("tests/changed.snap", stored("other"));
    project.remove("tests/deleted.snap");
    project
        .run("git mv tests/renamed.snap 'tests/к о.snap'")
        .exits(0);
    project.write("tests/added.snap", stored("added"));
    project.write("tests/data.snap.bin", [1, 255]);
    let branch = project.files();
    let found = changes(&project);
    assert!(found[0].starts_with("changed binary"), "{found:?}");
    let texts = [
        "changed changed>other",
        "deleted deleted>",
        "new >added",
        "renamed renamed>renamed",
    ];
    assert_eq!(found[1..], texts);

    project.snap("reject --since main").exits(0);
    assert_eq!(project.files(), base);
    project.snap("undo").exits(0);
    assert_eq!(project.files(), branch);
}

#[test]
fn pending_files_and_those_of_other_tools_are_no_changes() {
    let project = Project::new("");
    branch_off(&project);
    project.write("tests/a.snap.new", stored("pending"));
    project.write("web/a.test.js.snap", "// Jest Snapshot v1\n");
    project
        .snap("diff --since main")
        .says("No snapshot changed");
}

#[test]
fn an_assertion_among_its_twins_is_told_by_the_values_that_stayed() {
    check_inline(
        r#"fn t() { m!(x, @"1"); m!(x, @"2"); }"#,
        r#"fn t() { m!(x, @"0"); m!(x, @"1"); m!(x, @"2"); }"#,
        &["new >0"],
    );
}

#[test]
fn values_that_change_places_have_changed() {
    check_inline(
        r#"fn t() { m!(x, @"1"); m!(x, @"2"); }"#,
        r#"fn t() { m!(x, @"2"); m!(x, @"1"); }"#,
        &["changed 1>2", "changed 2>1"],
    );
}

#[test]
fn modules_that_change_places_have_not() {
    check_inline(
        r#"mod a { fn t() { m!(x, @"1"); } } mod b { fn t() { m!(x, @"2"); } }"#,
        r#"mod b { fn t() { m!(x, @"2"); } } mod a { fn t() { m!(x, @r"1"); } }"#,
        &[],
    );
}

#[test]
fn an_inline_snapshot_follows_its_renamed_test() {
    check_inline(
        r#"fn a() { m!(x, @"1"); } fn b() { m!(y, @"2"); }"#,
        r#"fn c() { m!(x, @"1"); }"#,
        &["deleted 2>", "renamed 1>1"],
    );
}

#[test]
fn a_changed_value_follows_the_other_assertions_of_its_renamed_test() {
    check_inline(
        r#"fn a() { m!(x, @"1"); m!(y, @"2"); }"#,
        r#"fn b() { m!(x, @"1"); m!(y, @"3"); }"#,
        &["renamed 1>1", "renamed 2>3"],
    );
}

#[test]
fn a_source_that_does_not_parse_is_named_and_not_taken_for_deletions() {
    let project = branch_with_one_change();
    project.write("src/lib.rs", "/* fn inline() { check!(x, @\"a\"); }");
    project
        .snap("diff --since main")
        .says("does not parse")
        .omits("deleted");
}

#[test]
fn conflicts_in_a_branch_name_the_flag_that_settles_them() {
    let conflict = |ours: &str, theirs: &str| {
        format!("<<<<<<< HEAD\n{ours}\n=======\n{theirs}\n>>>>>>> topic\n")
    };
    let project = branch_with_one_change();
    project.write("src/snapshots/c.snap", stored(&conflict("a", "b")));
    project.write("src/lib.rs", conflict(r#"m!(x, @"a");"#, r#"m!(x, @"b");"#));
    project
        .snap("diff --since main")
        .says("Merge conflicts in 1 snapshot: `cargo snap --resolve`")
        .says("lib.rs were not compared: it has a merge conflict; `cargo snap --resolve`");
}

#[test]
fn rejecting_a_literal_keeps_the_other_edits_and_the_line_endings() {
    let source = |code: &str, value: &str| {
        format!("fn t() {{\n    m!({code}, @r\"\n    {value}\n    b\n    \");\n}}\n")
    };
    let project = Project::new(&source("x", "old"));
    branch_off(&project);
    project.write("src/lib.rs", as_windows_saves(&source("y", "new")));
    assert_eq!(changes(&project), ["changed old\nb>new\nb"]);
    project.snap("reject --since main src/lib.rs:2").exits(0);
    assert_eq!(
        project.read("src/lib.rs"),
        as_windows_saves(&source("y", "old"))
    );
}

#[test]
fn rejecting_a_file_keeps_the_line_endings_of_the_checkout() {
    let project = Project::new("");
    project.write("tests/a.snap", stored("old"));
    branch_off(&project);
    project.write("tests/a.snap", stored("new").replace('\n', "\r\n"));
    project.snap("reject --since main").exits(0);
    let restored = stored("old").replace('\n', "\r\n");
    assert_eq!(project.read("tests/a.snap"), restored);
}

#[test]
fn a_deleted_assertion_cannot_be_restored() {
    let project = branch_with_one_change();
    project.write("src/lib.rs", "");
    project
        .snap("reject --since main src/lib.rs")
        .exits(1)
        .says("was left as it is: its assertion is gone");
}
