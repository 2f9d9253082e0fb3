//! Running snapshot tests with `cargo snap`.

use crate::support::{Project, changed_receipts, installed, receipts, wait_until};

const ONE_ITEM: &str = "src/snapshots/receipts__tests__one_item.snap";

/// Returns `receipts` with one snapshot whose text matches and whose header is out of date.
fn receipts_with_a_stale_header() -> Project {
    let project = receipts();
    project.edit(ONE_ITEM, "expression: ", "expression: stale\ninfo: ");
    project
}

#[test]
fn mismatches_are_shown_as_diffs_and_counted() {
    changed_receipts()
        .snap("")
        .exits(1)
        .says("- 0.05 EUR")
        .says("+ 0.05 GBP")
        .says("3 snapshots did not match");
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
fn the_line_endings_of_windows_are_no_difference() {
    let project = receipts();
    project.write(ONE_ITEM, project.read(ONE_ITEM).replace('\n', "\r\n"));
    project.snap("--unreferenced reject").exits(0);
    project.edit("src/lib.rs", "3000", "3001");
    project.snap("").exits(1).says("  Corner Shop").omits("␍");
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
    let second = project.read("src/snapshots/demo__check-2.snap");
    assert!(second.ends_with("second\n"));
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
}

#[test]
fn forcing_rewrites_a_matching_snapshot_and_can_be_undone() {
    let current = receipts().read(ONE_ITEM);
    let project = receipts_with_a_stale_header();
    let stale = project.read(ONE_ITEM);
    project.snap("--force-update-snapshots").exits(0);
    assert_eq!(project.read(ONE_ITEM), current);
    project.snap("undo").exits(0);
    assert_eq!(project.read(ONE_ITEM), stale);
}

#[test]
fn a_stale_header_is_a_mismatch_only_where_a_full_match_is_required() {
    let project = receipts_with_a_stale_header();
    project.snap("--lib").exits(0);
    project
        .snap("--lib --require-full-match")
        .exits(1)
        .says("1 snapshot did not match");
    assert_eq!(project.snap("list").stdout, format!("{ONE_ITEM}\n"));
}

#[test]
fn accept_unseen_takes_a_new_snapshot_and_leaves_a_changed_one_pending() {
    let project = receipts();
    let stored = project.read(ONE_ITEM);
    project.edit("src/lib.rs", "3000", "3001");
    project.append(
        "src/lib.rs",
        "#[test] fn unseen() { insta::assert_snapshot!(price(1)); }",
    );

    project
        .snap("--lib --accept-unseen")
        .exits(1)
        .says("1 snapshot did not match");
    let unseen = project.read("src/snapshots/receipts__unseen.snap");
    assert!(unseen.ends_with("0.01 EUR\n"));
    assert_eq!(project.read(ONE_ITEM), stored);
    assert_eq!(project.snap("list").stdout, format!("{ONE_ITEM}\n"));
}

#[test]
fn glob_filters_choose_the_inputs_that_are_checked() {
    let project = Project::fixture("words").sharing_dependencies();
    project.edit("src/lib.rs", "to_uppercase", "to_lowercase");
    project
        .snap("--glob-filter 'inputs/a*' --glob-filter '*cherry.txt'")
        .exits(1);
    assert_eq!(
        project.snap("list").stdout,
        "src/snapshots/words__every_input@apple.txt.snap\n\
         src/snapshots/words__every_input@cherry.txt.snap\n"
    );
}

#[test]
fn a_snapshot_that_a_glob_filter_leaves_out_is_not_pruned() {
    let project = Project::fixture("words").sharing_dependencies();
    let before = project.files();
    project
        .snap("prune --glob-filter 'inputs/a*'")
        .exits(0)
        .says("not all tests were run");
    assert_eq!(project.files(), before);
}

#[test]
fn a_forced_update_that_is_killed_can_be_undone() {
    let project = Project::with_insta(
        r#"#[test] fn t() {
               insta::assert_snapshot!("changed", 1);
               insta::assert_snapshot!("added", 2);
               insta::assert_snapshot!(3, @"0");
               std::fs::write("out", "").unwrap();
               while std::fs::exists("out").unwrap() { std::thread::yield_now() }
           }"#,
    );
    project.write(
        "src/snapshots/demo__changed.snap",
        "---\nsource: src/lib.rs\n---\n0\n",
    );
    let before = project.files();
    let mut run = project.start("cargo-snap snap --lib --force-update-snapshots");
    wait_until("insta has written", || project.has("out"));
    run.kill().unwrap();
    run.wait().unwrap();
    project.remove("out");
    assert_ne!(project.files(), before);

    project
        .snap("undo")
        .exits(0)
        .says("undid the forced update");
    assert_eq!(project.files(), before);
}

#[test]
fn tests_do_not_take_our_harness_for_nextest() {
    let test = r#"#[test] fn t() { assert!(std::env::var_os("NEXTEST_RUN_ID").is_none()); }"#;
    Project::new(test).snap("--lib").exits(0);
}

#[test]
fn a_retry_drops_only_its_own_inline_records() {
    let project = Project::with_insta(
        r#"fn meet(mine: &str, other: &str) {
               std::fs::create_dir_all(mine).unwrap();
               while !std::fs::exists(other).unwrap() { std::thread::yield_now() }
           }
           #[cfg(test)] fn one(value: bool) { insta::assert_snapshot!(value, @"true"); }
           #[cfg(test)] fn two() { insta::assert_snapshot!("steady", @""); }
           #[test] fn flaky() {
               let is_retry = std::fs::exists("out/a").unwrap();
               meet("out/a", "out/b");
               one(is_retry);
               meet("out/c", "out/d");
               assert!(is_retry);
           }
           #[test] fn steady() { meet("out/b", "out/a"); two(); meet("out/d", "out/c"); }"#,
    );
    project
        .snap("--lib --retries 1 -- --test-threads 2")
        .exits(1);
    assert_eq!(project.snap("list").stdout, "src/lib.rs:6\n");
}

#[test]
fn a_failing_doctest_fails_a_run_in_which_nextest_has_no_test() {
    if installed(&["cargo-nextest"]).is_none() {
        return;
    }
    let project = Project::new("/// ```\n/// panic!();\n/// ```\npub fn f() {}");
    project.snap("--test-runner nextest").exits(100);
}

#[test]
fn a_test_that_fails_only_when_run_again_for_a_shared_name_fails_the_run() {
    let project = Project::with_insta(
        r#"#[cfg(test)] fn check() {
               static ONCE: std::sync::OnceLock<()> = std::sync::OnceLock::new();
               ONCE.set(()).unwrap();
               insta::assert_snapshot!("same");
           }
           #[test] fn a() { check() }
           #[test] fn b() { check() }"#,
    );
    let ran = project.snap("update --lib --isolate test").exits(100);
    ran.says("demo b failed when it was run again");
}

#[test]
fn a_doctest_that_fails_after_its_mismatch_fails_the_run() {
    let project = Project::with_insta(
        "/// ```\n/// insta::assert_snapshot!(\"one\", 1);\n/// panic!();\n/// ```\npub fn f() {}",
    );
    let ran = project.snap("update --doc").exits(100);
    ran.says("failed when it was run again past its snapshot mismatches");
}

#[cfg(unix)]
#[test]
fn a_forced_update_through_a_linked_folder_can_be_undone() {
    let project = Project::with_insta("#[test] fn t() { insta::assert_snapshot!(1); }");
    project.write("golden/demo__t.snap", "---\nsource: src/lib.rs\n---\n0\n");
    std::os::unix::fs::symlink("../golden", project.root.join("src/snapshots")).unwrap();
    project.snap("--lib --force-update-snapshots").exits(0);
    assert!(project.read("golden/demo__t.snap").ends_with("\n1\n"));
    project.snap("undo").exits(0);
    assert!(project.read("golden/demo__t.snap").ends_with("\n0\n"));
}

#[test]
fn a_check_keeps_a_pending_file_that_was_in_an_ignored_folder() {
    let project = Project::with_insta("#[test] fn t() { insta::assert_snapshot!(1); }");
    project.append(".gitignore", "snapshots/\n");
    project.run("cargo test --lib").exits(101);
    project.snap("--lib --check").exits(1);
    assert!(project.has("src/snapshots/demo__t.snap.new"));
}
