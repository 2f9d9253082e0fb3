//! Nothing is lost to signals, closed pipes, full disks or other runs.

use std::fs;

use proptest::prelude::*;

use crate::support::{Project, Ran, pending_receipts, seeded};

/// There are enough snapshots that a kill can land while they are being written.
const SNAPSHOTS: usize = 300;
const OLD: &str = "---\nsource: a\n---\nold\n";
const NEW: &str = "---\nsource: a\n---\nnew\n";

/// Sends a signal to a run while one of its tests hangs, and checks what the run leaves behind.
#[cfg(unix)]
#[track_caller]
fn check_signal(name: &str, flags: &str, exit_code: i32) {
    use crate::support::{is_running, signal, wait_until};

    let project = Project::new(
        r#"pub fn f() {} // runs 1
        #[test] fn a() { f() }
        #[test] fn b() {
            std::fs::write("pid", std::process::id().to_string()).unwrap();
            loop { std::thread::park() }
        }"#,
    );
    project.write("pid", "");
    let child = project.start(&format!(
        "cargo-cov {flags} --reporter junit=junit.xml --lcov=lcov.info -- --test-threads 1"
    ));
    wait_until("the test runs", || !project.read("pid").is_empty());
    signal(name, child.id());
    Ran::wait(child).exits(exit_code);

    assert!(!is_running(&project.read("pid")));
    assert!(!project.has("lcov.info"));
    let junit = project.read("junit.xml");
    assert!(junit.trim_end().ends_with("</testsuites>"));
    // The counts of the interrupted run do not leak into the next one.
    project.assert_stated_counts(&project.cov("--lcov -- --skip b").exits(0));
}

fn snapshot_path(number: usize) -> String {
    format!("src/snapshots/{number}.snap")
}

fn pending_path(number: usize) -> String {
    format!("src/snapshots/{number}.snap.new")
}

fn project_with_many_pending_snapshots() -> Project {
    let project = Project::new("");
    for number in 0..SNAPSHOTS {
        project.write(&snapshot_path(number), OLD);
        project.write(&pending_path(number), NEW);
    }
    project
}

/// Counts the snapshots that are new, and asserts that every other one is wholly old.
fn count_new_snapshots(project: &Project) -> usize {
    let mut count = 0;
    for number in 0..SNAPSHOTS {
        let text = project.read(&snapshot_path(number));
        if text == NEW {
            count += 1;
        } else {
            assert_eq!(text, OLD, "snapshot {number} is neither old nor new");
        }
    }
    count
}

fn has_open_journal_entry(project: &Project) -> bool {
    fs::read_dir(project.root.join("target/snap/journal"))
        .unwrap()
        .any(|entry| entry.unwrap().path().extension() == Some("open".as_ref()))
}

/// When a kill reached an accept.
#[derive(PartialEq)]
enum Kill {
    /// Some snapshots were new and some were still old.
    MidWrite,
    /// Every snapshot was already new.
    TooLate,
}

/// Starts an accept, and kills it as soon as it has dealt with the snapshot `watched`.
fn kill_an_accept(project: &Project, watched: usize) -> Kill {
    let pending = pending_path(watched);
    let mut child = project.start("cargo-snap accept");
    // The whole write takes milliseconds, so this loop must not sleep.
    while project.has(&pending) && child.try_wait().unwrap().is_none() {}
    child.kill().unwrap();
    child.wait().unwrap();

    match count_new_snapshots(project) {
        0 => panic!("the accept ended without accepting anything"),
        SNAPSHOTS => Kill::TooLate,
        _ => {
            assert!(has_open_journal_entry(project));
            Kill::MidWrite
        }
    }
}

/// Kills accepts at random moments. After each kill it calls `next_step`, and checks that an undo restores every file.
///
/// Only a kill in the middle of the write counts as a case. One that came too late is checked too, but then another
/// is drawn in its place, and the test fails if too many are. So it cannot pass without having hit the write.
fn check_killed_accepts(next_step: impl Fn(&Project, &Kill)) {
    let project = project_with_many_pending_snapshots();
    let before = project.files();
    let result = seeded(5).run(&(0..SNAPSHOTS), |watched| {
        let kill = kill_an_accept(&project, watched);
        next_step(&project, &kill);
        project.snap("undo").exits(0);
        prop_assert!(project.files() == before);
        prop_assume!(kill == Kill::MidWrite, "the kill came after the write");
        Ok(())
    });
    result.unwrap();
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_test_running_and_no_partial_report() {
    check_signal("INT", "--isolate binary", 130);
}

#[cfg(unix)]
#[test]
fn a_termination_leaves_no_isolated_test_running_and_no_partial_report() {
    check_signal("TERM", "--isolate test", 143);
}

#[test]
fn an_accept_that_is_killed_mid_write_can_be_undone() {
    check_killed_accepts(|_, _| {});
}

#[test]
fn an_accept_that_is_killed_mid_write_is_finished_by_the_next() {
    check_killed_accepts(|project, kill| {
        let ran = project.snap("accept").exits(0);
        if *kill == Kill::MidWrite {
            ran.says(&format!("finishing the accept of {SNAPSHOTS} snapshots"));
        }
        assert_eq!(count_new_snapshots(project), SNAPSHOTS);
        // No pending or temporary file is left beside the snapshots.
        let files = fs::read_dir(project.root.join("src/snapshots")).unwrap();
        assert_eq!(files.count(), SNAPSHOTS);
    });
}

#[test]
fn two_runs_at_once_are_both_right() {
    let project = Project::fixture("shop");
    let first = project.start("cargo-cov --lcov");
    let second = project.start("cargo-cov --lcov");
    for child in [first, second] {
        let ran = Ran::wait(child).exits(0);
        assert_eq!(ran.count("src/shipping.rs", 3), Some(1));
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_costs_no_other_output() {
    let project = Project::fixture("shop");
    let mut child = project.start("cargo-cov --text --lcov=out/lcov.info");
    drop(child.stdout.take());
    Ran::wait(child).exits(0);
    let whole = project.cov("report --lcov").exits(0).stdout;
    assert_eq!(project.read("out/lcov.info"), whole);
}

// Only Linux has `/dev/full`.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_costs_no_other_output() {
    use crate::support::MEASURED_SHOP;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("lcov.info");
    MEASURED_SHOP
        .cov(&format!(
            "report --json=/dev/full '--lcov={}'",
            path.display()
        ))
        .exits(2)
        .says("cannot write /dev/full");
    let whole = MEASURED_SHOP.cov("report --lcov").exits(0).stdout;
    assert_eq!(fs::read_to_string(path).unwrap(), whole);
}

#[test]
fn nothing_is_accepted_where_the_journal_cannot_be_written() {
    let project = pending_receipts();
    let before = project.files();
    project.write("target/snap/journal", "not a folder");
    project.snap("accept").exits(2).says("target/snap/journal");
    assert_eq!(project.files(), before);
}
