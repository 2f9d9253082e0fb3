//! Signals, pipes, full disks and other runs.

use proptest::prelude::*;

use crate::snapshots::changed_receipts;
use crate::support::{Project, Ran, is_running, seeded, signal, wait_until};

#[test]
fn after_a_signal_no_test_is_left_and_the_reports_are_whole() {
    let project = Project::new(
        r#"pub fn f() {} // runs 1
        #[test] fn a() { f() }
        #[test] fn b() { std::fs::write("pid", std::process::id().to_string()).unwrap(); loop { std::thread::park() } }"#,
    );
    for (name, code, unit) in [("INT", 130, "binary"), ("TERM", 143, "test")] {
        project.write("pid", "");
        let child = project.start(&format!(
            "cargo-cov --isolate {unit} --reporter junit=junit.xml --lcov=lcov.info -- --test-threads 1"
        ));
        wait_until("the test runs", || !project.read("pid").is_empty());
        signal(name, child.id());
        Ran::wait(child).exits(code);
        assert!(!is_running(&project.read("pid")) && !project.has("lcov.info"));
        assert!(
            project
                .read("junit.xml")
                .trim_end()
                .ends_with("</testsuites>")
        );
    }
    project.assert_stated_counts(&project.cov("--lcov -- --skip b").exits(0));
}

#[test]
fn an_accept_that_is_killed_leaves_each_file_old_or_new_and_can_be_finished_or_undone() {
    let project = Project::new("");
    for number in 0..300 {
        project.write(
            &format!("src/snapshots/{number}.snap"),
            "---\nsource: a\n---\nold\n",
        );
        project.write(
            &format!("src/snapshots/{number}.snap.new"),
            "---\nsource: a\n---\nnew\n",
        );
    }
    let before = project.files();
    let result = seeded(10).run(&(0..300usize, any::<bool>()), |(watched, finishes)| {
        let mut child = project.start("cargo-snap accept");
        while project.has(&format!("src/snapshots/{watched}.snap.new"))
            && child.try_wait().unwrap().is_none()
        {}
        child.kill().and_then(|()| child.wait()).unwrap();
        let body = |number| {
            project
                .read(&format!("src/snapshots/{number}.snap"))
                .replace("---\nsource: a\n---\n", "")
        };
        prop_assert!(
            (0..300)
                .map(body)
                .all(|body| body == "old\n" || body == "new\n")
        );
        if finishes {
            project.snap("accept").exits(0);
            prop_assert!(
                (0..300).map(body).all(|body| body == "new\n")
                    && project.files().len() == before.len() - 300
            );
        }
        project.snap("undo").exits(0);
        prop_assert!(project.files() == before);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn two_runs_at_once_are_both_right() {
    let project = Project::fixture("shop");
    for child in [(); 2].map(|()| project.start("cargo-cov --lcov")) {
        assert_eq!(
            Ran::wait(child).exits(0).counts()[&("src/shipping.rs".to_owned(), 3)],
            1
        );
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_a_full_disk_costs_no_other_output() {
    let project = Project::fixture("shop");
    let mut child = project.start("cargo-cov --text --lcov=out/first.info");
    drop(child.stdout.take());
    Ran::wait(child).exits(0);
    project
        .cov("report --json=/dev/full --lcov=out/second.info")
        .exits(2)
        .says("cannot write /dev/full");
    assert_eq!(
        project.read("out/first.info"),
        project.read("out/second.info")
    );
}

#[test]
fn nothing_is_accepted_where_the_journal_cannot_be_written() {
    let project = changed_receipts();
    project.snap("").exits(1);
    let before = project.files();
    project.write("target/snap/journal", "not a folder");
    project.snap("accept").exits(2).says("target/snap/journal");
    assert_eq!(project.files(), before);
}
