//! `watch` runs the tests again on each save.

use std::fs::File;
use std::process::Child;
use std::thread;

use crate::support::{Project, receipts, wait_until};

/// The file that gets the output of the command. Git ignores it, so writing to it is no save.
const LOG: &str = "out/log";

const UNCOVERED: &str = "pub fn f() {}\n#[test] fn t() {}\n";
const COVERED: &str = "pub fn f() {}\n#[test] fn t() { f() }\n";

/// A running `watch` command. Dropping it interrupts the command, and checks its exit code.
struct Watch<'a> {
    project: &'a Project,
    child: Child,
}

impl<'a> Watch<'a> {
    /// Starts the command, and waits for the end of its first run.
    fn start(project: &'a Project, line: &str) -> Self {
        project.write(LOG, "");
        let log = File::options()
            .append(true)
            .open(project.root.join(LOG))
            .unwrap();
        let child = project
            .command(line)
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        let watch = Self { project, child };
        watch.wait_for("Watching");
        watch
    }

    fn wait_for(&self, text: &str) {
        self.wait_for_times(text, 1);
    }

    fn wait_for_times(&self, text: &str, times: usize) {
        wait_until(text, || {
            self.project.read(LOG).matches(text).count() >= times
        });
    }
}

impl Drop for Watch<'_> {
    #[expect(clippy::print_stderr, reason = "the log explains why the test failed")]
    fn drop(&mut self) {
        #[cfg(unix)]
        crate::support::signal("INT", self.child.id());
        // Ctrl-C would reach every process of the console.
        #[cfg(windows)]
        self.child.kill().unwrap();
        let status = self.child.wait().unwrap();
        if thread::panicking() {
            eprintln!("{}", self.project.read(LOG));
        } else if cfg!(unix) {
            assert_eq!(status.code(), Some(130));
        }
    }
}

#[test]
fn cov_keeps_a_file_current_through_a_compile_error() {
    let project = Project::new(UNCOVERED);
    let watch = Watch::start(&project, "cargo-cov watch --lcov=lcov.info");
    assert!(project.read("lcov.info").contains("DA:1,0"));

    project.edit("src/lib.rs", "t() {}", "t() { broken }");
    watch.wait_for("the build failed");
    project.write("src/lib.rs", COVERED);
    watch.wait_for("coverage: 100.00%");
    assert!(project.read("lcov.info").contains("DA:1,1"));
}

#[test]
fn cov_prints_the_table_once_and_then_what_each_save_gained_and_lost() {
    let project = Project::new("pub fn f() {}\npub fn g() {}\n#[test] fn t() { f() }\n");
    let watch = Watch::start(&project, "cargo-cov watch");
    project.write(
        "src/lib.rs",
        "#[test] fn t() { g() }\n\npub fn g() {}\npub fn f() {}\n",
    );
    watch.wait_for("gained 1 line: src/lib.rs:3\nlost 1 line: src/lib.rs:4\ncoverage: 50.00%");
    assert_eq!(project.read(LOG).matches("Missed lines").count(), 1);
}

#[test]
fn a_save_ends_a_run_that_is_stuck() {
    let project = Project::new(UNCOVERED);
    let watch = Watch::start(&project, "cargo-cov watch --lcov=lcov.info");
    let stuck = format!(
        r#"t() {{ std::fs::write("{LOG}", "now parked").unwrap(); loop {{ std::thread::park() }} }}"#
    );
    project.edit("src/lib.rs", "t() {}", &stuck);
    watch.wait_for("now parked");

    project.write("src/lib.rs", COVERED);
    watch.wait_for("coverage: 100.00%");
    assert!(project.read("lcov.info").contains("DA:1,1"));
}

#[test]
fn snap_shows_the_diff_of_each_save() {
    let project = receipts();
    let watch = Watch::start(&project, "cargo-snap watch --lib");
    project.edit("src/lib.rs", "Corner Shop", "Corner Store");
    watch.wait_for_times("+ Corner Store", 2);
}

#[test]
fn a_folder_that_was_made_again_is_still_heard() {
    let project = Project::new(UNCOVERED);
    let watch = Watch::start(&project, "cargo-cov watch");
    std::fs::remove_dir_all(project.root.join("src")).unwrap();
    project.write("src/lib.rs", COVERED);
    watch.wait_for("coverage: 100.00%");
    watch.wait_for_times("Watching", 2);

    project.append("src/lib.rs", "compile_error!(\"heard\");");
    watch.wait_for("the build failed");
}

#[test]
fn a_test_that_rewrites_a_source_file_does_not_start_runs_for_ever() {
    let project = Project::new(
        r#"pub fn f() {}
        #[test] fn t() { std::fs::write("src/made.rs", format!("// {}", std::process::id())).unwrap() }"#,
    );
    let watch = Watch::start(&project, "cargo-snap watch --lib");
    watch.wait_for("the tests seem to write src/made.rs");
}

#[test]
#[cfg(unix)]
fn a_script_that_loses_its_run_bit_starts_a_run() {
    let test = r#"#[test] fn t() { std::process::Command::new("./run.sh").status().unwrap(); }"#;
    let project = Project::new(test);
    project.write_script("run.sh", "#!/bin/sh\n");
    let watch = Watch::start(&project, "cargo-cov cov watch --lib");
    project.run("chmod -x run.sh").exits(0);
    watch.wait_for("1 failed");
}
