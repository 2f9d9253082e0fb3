use std::process::Stdio;

use crate::support::{Project, signal, wait_until};

/// Calls `steps` with a way to wait for the nth time that the command says something.
fn watch(project: &Project, line: &str, steps: impl FnOnce(&dyn Fn(&str, usize))) {
    project.write("out/log", "");
    let log = std::fs::File::options()
        .append(true)
        .open(project.root.join("out/log"))
        .unwrap();
    let mut child = project
        .command(line)
        .stdout(Stdio::from(log.try_clone().unwrap()))
        .stderr(log)
        .spawn()
        .unwrap();
    let said = |text: &str, times: usize| {
        wait_until(text, || {
            project.read("out/log").matches(text).count() >= times
        })
    };
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| steps(&said)));
    signal("INT", child.id());
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(result.is_ok(), "{}", project.read("out/log"));
}

#[test]
fn cov_keeps_a_file_current_through_a_compile_error_and_a_stale_run() {
    let project = Project::new("pub fn f() {}\n#[test] fn t() {}\n");
    watch(&project, "cargo-cov watch --lcov=lcov.info", |said| {
        said("Watching", 1);
        assert!(project.read("lcov.info").contains("DA:1,0"));
        project.edit("src/lib.rs", "t() {}", "t() { broken }");
        said("the build failed", 1);
        project.edit(
            "src/lib.rs",
            "broken",
            "std::fs::write(\"out/log\", \"stuck\").unwrap(); loop { std::thread::park() }",
        );
        said("stuck", 1);
        project.write("src/lib.rs", "pub fn f() {}\n#[test] fn t() { f() }\n");
        said("coverage: 100.00%", 1);
        assert!(project.read("lcov.info").contains("DA:1,1"));
    });
}

#[test]
fn snap_shows_the_diff_of_each_save() {
    let project = Project::fixture("receipts").sharing_dependencies();
    watch(&project, "cargo-snap watch --lib", |said| {
        said("Watching", 1);
        project.edit("src/lib.rs", "Corner Shop", "Corner Store");
        said("+ Corner Store", 2);
    });
}
