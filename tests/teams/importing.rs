//! Saving a run's mismatches, and making them pending in another checkout.

use std::fs;

use crate::support::{Project, as_windows_saves, fixture, receipts, stored};

const IMPORT: &str = "import-run out/run.snaps";
const BREAKFAST: &str = "src/snapshots/receipts__tests__breakfast.snap";

/// Returns the file of version 1 that has the three mismatches of `receipts` in GBP.
fn released_run() -> Vec<u8> {
    fs::read(fixture("released/1/receipts.snaps")).unwrap()
}

fn receipts_with(run: &[u8]) -> Project {
    let project = receipts();
    project.write("out/run.snaps", run);
    project
}

/// Puts another path of the same length in place of [`BREAKFAST`], and mends the checksum.
fn run_with_path(start: &str, end: &str) -> Vec<u8> {
    let padding = "x".repeat(BREAKFAST.len() - start.len() - end.len());
    let path = format!("{start}{padding}{end}");
    let mut run = released_run();
    let mut windows = run.windows(path.len());
    let at = windows.position(|it| it == BREAKFAST.as_bytes()).unwrap();
    run[at..at + path.len()].copy_from_slice(path.as_bytes());

    let checksum_at = run.iter().position(|&byte| byte == b'\n').unwrap() + 1;
    let checksum = crc32fast::hash(&run[checksum_at + 4..]);
    run[checksum_at..checksum_at + 4].copy_from_slice(&checksum.to_le_bytes());
    run
}

#[track_caller]
fn check_refused(project: &Project, reason: &str) {
    project
        .snap(IMPORT)
        .exits(2)
        .says("cannot import out/run.snaps")
        .says(reason);
    assert_eq!(project.snap("list").stdout, "");
}

#[test]
fn what_a_check_saved_can_be_accepted_in_another_checkout() {
    let library = r#"#[test] fn t() {
        insta::assert_snapshot!("text", "a");
        insta::assert_binary_snapshot!("data.bin", vec![0, 255]);
        insta::assert_snapshot!(1 + 1, @"3");
    }"#;
    let ci = Project::with_insta(library);
    ci.snap("--check --lib --save=out/run.snaps").exits(1);
    assert_eq!(ci.snap("list").stdout, "");

    let home = Project::new(library);
    home.write("out/run.snaps", &ci.files()["out/run.snaps"]);
    home.snap(IMPORT).exits(0).omits("warning");
    home.snap("accept").exits(0);
    assert!(home.read("src/lib.rs").contains("@\"2\""));
    assert!(
        home.read("src/snapshots/demo__text.snap")
            .ends_with("---\na\n")
    );
    assert_eq!(home.files()["src/snapshots/demo__data.snap.bin"], [0, 255]);
}

#[test]
fn an_import_of_version_1_can_be_repeated_and_undone() {
    let project = receipts_with(&released_run());
    let before = project.files();
    project.snap(IMPORT).exits(0).omits("warning");
    project.snap("undo").says("the import of 3 snapshots");
    assert_eq!(project.files(), before);
    project.snap(IMPORT).exits(0);
    project.snap(IMPORT).exits(0);
    assert_eq!(project.snap("list").stdout.lines().count(), 3);
}

#[test]
fn values_of_snapbox_and_trycmd_are_imported_on_any_system() {
    let project = Project::fixture("greeter");
    let run = fs::read(fixture("released/1/greeter.snaps")).unwrap();
    project.write("out/run.snaps", run);
    project.snap(IMPORT).exits(0).says("5 snapshots");
    project.snap("accept").exits(0);
    assert!(project.read("README.md").contains("\nHi, Flo!\n...\n"));
    assert!(project.read("tests/greetings.rs").contains("Hi, Ada!"));
    assert_eq!(
        project.read("tests/bob.txt"),
        "Hi, Bob!\nFrom process [..].\n"
    );
}

#[test]
fn other_line_endings_and_moved_lines_do_no_harm() {
    let project = receipts_with(&released_run());
    project.edit("src/lib.rs", "pub fn price", "\n\n\n\n\npub fn price");
    for path in ["src/lib.rs", BREAKFAST] {
        project.write(path, as_windows_saves(&project.read(path)));
    }
    project.snap(IMPORT).exits(0).omits("warning");
    project.snap("accept").exits(0);
    assert!(project.read("src/lib.rs").contains("@\"0.05 GBP\""));
}

#[test]
fn those_made_against_another_old_value_are_named() {
    let project = receipts_with(&released_run());
    project.write(BREAKFAST, stored("edited"));
    project.edit("src/lib.rs", "0.05 EUR", "edited");
    project
        .snap(IMPORT)
        .exits(0)
        .says("breakfast.snap was made against another old value")
        .says("src/lib.rs:36 was made against another old value")
        .omits("one_item.snap was");
}

#[test]
fn values_that_were_accepted_already_are_only_counted() {
    let project = receipts_with(&released_run());
    project.snap(IMPORT).exits(0);
    project.snap("accept").exits(0);
    project
        .snap(IMPORT)
        .says("3 snapshots had the run's value already");
    assert_eq!(project.snap("list").stdout, "");
}

#[test]
fn a_path_outside_the_workspace_is_refused() {
    for start in ["../", "src/../../"] {
        let project = receipts_with(&run_with_path(start, ".snap"));
        check_refused(&project, "is outside the workspace");
    }
}

#[test]
fn what_is_no_snapshot_is_refused() {
    for (start, end) in [("src/", ".toml"), ("src/", ".rs"), (".git/", ".snap")] {
        check_refused(&receipts_with(&run_with_path(start, end)), "is no snapshot");
    }
}

// Making a link needs a privilege on Windows.
#[cfg(unix)]
#[test]
fn a_link_out_of_the_workspace_is_not_followed() {
    let project = receipts_with(&run_with_path("link/", ".snap"));
    let outside = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(outside.path(), project.root.join("link")).unwrap();
    check_refused(&project, "through a link");
}

#[test]
fn a_damaged_file_or_a_later_version_is_refused() {
    check_refused(
        &receipts_with(&released_run()[..100]),
        "damaged or cut short",
    );
    check_refused(
        &receipts_with(b"covsnap file of mismatches 2\n"),
        "format version 2",
    );
}
