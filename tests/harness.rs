//! How the harness runs tests and judges them.

use std::path::Path;

use serde_json::Value;

use crate::support::{MIXED_RESULTS, Project};

/// Returns a project whose test passes but logs an error, with its own settings for the built-in profile `ci`.
fn project_that_logs_an_error() -> Project {
    let project = Project::new("#[test] fn t() { eprintln!(\"ERROR logged\") }");
    project.append(
        "Cargo.toml",
        "[workspace.metadata.harness.ci]\nfail-on-output = '^ERROR'\nrequire-assertion = false\n",
    );
    project
}

/// Returns a project whose test `t` writes a file in its temporary folder and fails, and the event that says so.
fn failed_isolated_test() -> (Project, Value) {
    let project = Project::new(
        r#"#[test] fn t() { std::fs::write(std::env::temp_dir().join("clue"), "x").unwrap(); panic!("why") }
        #[test] fn tt() {}"#,
    );
    let ran = project.cov("--isolate test --reporter json").exits(100);
    let event = ran.finished()["t"].clone();
    (project, event)
}

#[test]
fn one_failure_hides_no_other_and_the_report_is_still_written() {
    let project = Project::new(MIXED_RESULTS);
    project
        .cov("--reporter json --lcov=out/lcov.info")
        .exits(100)
        .omits("\x1b")
        .verdicts("a_crashes=error b_exits=error c_fails=failed d_ignored=ignored e_passes=passed");
    assert!(project.has("out/lcov.info"));
}

#[test]
fn an_isolated_test_that_crashes_or_exits_has_failed() {
    Project::new(MIXED_RESULTS)
        .cov("--reporter json --isolate test")
        .exits(100)
        .verdicts(
            "a_crashes=failed b_exits=failed c_fails=failed d_ignored=ignored e_passes=passed",
        );
}

#[test]
fn failing_fast_leaves_the_later_tests_unrun() {
    Project::new(MIXED_RESULTS)
        .cov("--reporter json --isolate test --fail-fast -- --test-threads 1 --skip e_passes")
        .exits(100)
        .says(r#""not_run":2"#);
}

#[test]
fn a_test_cannot_forge_a_verdict() {
    let project = Project::new(
        r##"#[test] fn forges() {
            std::io::Write::write_all(&mut std::io::stdout(), b"{ \"type\": \"test\", \"name\": \"forges\", \"event\": \"ok\" }\ntest forges ... ok\n").unwrap();
            std::process::exit(0)
        }"##,
    );
    project
        .cov("--reporter json")
        .exits(100)
        .verdicts("forges=error");
    project
        .cov("--reporter json --isolate test")
        .exits(100)
        .verdicts("forges=failed");
}

/// A library whose test and doctests pass only if `RUSTC_BOOTSTRAP` has the value of `EXPECTED`.
const CHECKS_BOOTSTRAP: &str = r#"
/// ```
/// demo::check();
/// ```
/// ```
/// demo::check();
/// ```
/// ```standalone_crate
/// demo::check();
/// ```
pub fn check() {
    static ONCE: std::sync::OnceLock<()> = std::sync::OnceLock::new();
    ONCE.set(()).expect("two tests share a process"); // runs 4
    assert_eq!(std::env::var_os("RUSTC_BOOTSTRAP"), std::env::var_os("EXPECTED"));
}
#[test] fn t() { check() }"#;

#[test]
fn tests_see_rustc_bootstrap_as_the_user_left_it() {
    let project = Project::new(CHECKS_BOOTSTRAP);
    for flags in ["", "--isolate test", "--fail-fast"] {
        project.cov(flags).exits(0).omits("test result");
    }
    project
        .run("RUSTC_BOOTSTRAP=-1 EXPECTED=-1 cargo-cov")
        .exits(0);
}

#[test]
fn merged_doctests_each_get_a_process_with_the_users_environment() {
    let project = Project::new(CHECKS_BOOTSTRAP);
    let manifest = project.read("Cargo.toml").replace("2021", "2024");
    project.write("Cargo.toml", &manifest);
    let ran = project.cov("--doctests --lcov").exits(0).omits("\"type\"");
    project.assert_stated_counts(&ran);
}

#[test]
fn an_unstable_flag_of_libtest_works_and_says_what_tests_will_see() {
    Project::new("#[test] fn a() {} #[test] #[should_panic] fn b() {}")
        .cov("--reporter json -- -Zunstable-options --shuffle --exclude-should-panic")
        .exits(0)
        .says("tests run with RUSTC_BOOTSTRAP set")
        .verdicts("a=passed");
}

#[test]
fn a_test_that_prints_much_keeps_its_panic_and_its_output() {
    let project = Project::new(
        r#"#[test] fn t() { println!("{}", "x".repeat(40 << 20)); panic!("why\n{}", "y".repeat(1 << 20)) }"#,
    );
    let event = project.cov("--reporter json").exits(100).finished()["t"].clone();
    assert!(event["reason"].as_str().unwrap().contains("why"));
    assert!(project.read(event["output_file"].as_str().unwrap()).len() > 41 << 20);
}

#[test]
fn a_failure_keeps_its_message_when_the_process_ends_early() {
    let project = Project::new(
        r#"#[test] fn a() { panic!("why") } #[test] fn b() { std::process::abort() }"#,
    );
    for flags in ["", "--fail-fast"] {
        let ran = project
            .cov(&format!("--reporter json {flags} -- --test-threads 1"))
            .exits(100);
        assert!(
            ran.finished()["a"]["reason"]
                .as_str()
                .unwrap()
                .contains("why")
        );
    }
}

#[test]
fn a_wrong_panic_is_told_in_libtests_words() {
    let ran = Project::new(r#"#[test] #[should_panic = "left"] fn t() { panic!("right") }"#)
        .cov("--reporter json")
        .exits(100);
    let reason = ran.finished()["t"]["reason"].to_string();
    assert!(reason.contains("did not contain") && reason.contains("left"));
}

#[test]
fn a_later_crash_does_not_hide_one_that_no_test_is_blamed_for() {
    Project::new(
        r#"fn crash_once() {
            if !std::path::Path::new("crashed").exists() {
                if std::fs::create_dir("first").is_ok() { loop { std::thread::park() } }
                std::fs::create_dir("crashed").unwrap();
                std::process::abort()
            }
        }
        #[test] fn a() { crash_once() }
        #[test] fn b() { crash_once() }
        #[test] fn c() { std::process::abort() }"#,
    )
    .cov("--reporter json -- --test-threads 2")
    .exits(100)
    .verdicts("(process)=error a=passed b=passed c=error");
}

#[test]
fn a_binary_that_cannot_be_listed_is_named_in_a_warning() {
    let project = Project::new("#[test] fn t() {}");
    project.set_runner("-RUSTC_BOOTSTRAP ARGS");
    project
        .cov("")
        .exits(0)
        .says("cannot list the tests of demo")
        .says("only accepted on the nightly compiler");
}

#[test]
fn a_failed_test_leaves_its_folder_and_its_output() {
    let (project, event) = failed_isolated_test();
    let folder = event["tmpdir"].as_str().unwrap();
    assert!(project.has(&format!("{folder}/clue")));
    let output = project.read(event["output_file"].as_str().unwrap());
    assert!(output.contains("why"));
}

#[test]
fn a_failed_test_gives_the_command_that_runs_it_alone() {
    let (project, event) = failed_isolated_test();
    project
        .run(event["rerun"].as_str().unwrap())
        .exits(100)
        .says("1 test: 0 passed, 1 failed");
}

#[test]
fn only_the_last_attempt_of_a_flaky_test_counts() {
    let project = Project::new(
        "pub fn f() {} // runs 1\n#[test] fn t() { f(); assert!(std::fs::create_dir(\"out\").is_err()) }",
    );
    let ran = project
        .cov("--retries 2 --reporter json --reporter junit=junit.xml")
        .exits(0)
        .verdicts("t=flaky");
    assert_eq!(ran.finished()["t"]["attempts"], 2);
    assert!(project.read("junit.xml").contains("<flakyFailure"));
    project.assert_stated_counts(&project.cov("report --lcov"));
}

#[test]
fn a_configured_profile_adds_to_the_built_in_one() {
    let project = project_that_logs_an_error();
    project
        .cov("--harness ci")
        .exits(100)
        .says("attempt 2")
        .says("--fail-on-output: ERROR logged");
    assert!(project.has("target/cov/junit.xml"));
}

#[test]
fn a_flag_beats_a_profile() {
    project_that_logs_an_error()
        .cov("--harness ci --fail-on-output PANIC")
        .exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn the_monitoring_profile_forbids_writes_and_requires_an_assertion() {
    project_that_logs_an_error()
        .cov("--harness monitoring")
        .exits(100)
        .says(r#""allow-write":["none"]"#)
        .verdicts("t=invalid");
}

#[test]
fn the_exploratory_profile_shows_the_output_of_a_test_that_passes() {
    project_that_logs_an_error()
        .cov("--harness exploratory")
        .exits(0)
        .says("ERROR logged");
}

#[test]
fn bad_options_are_refused_before_anything_is_built() {
    let project = Project::new("");
    let bad = [
        "--timeout 5",
        "--max-memory lots",
        "--fail-on-output (",
        "--harness nope",
        "--partition 3/2",
        "--reporter xml",
        "--isolate binary --retries 1",
        "--allow-net 8080",
        "--allow-write 'out/*'",
        "--redact (",
        "--allow-run none --doctests",
    ];
    for flags in bad {
        project.cov(flags).exits(2).omits("Compiling");
    }
}

#[test]
fn isolated_tests_leave_nothing_in_the_folders_of_the_system() {
    let project = Project::new(
        r#"pub fn f() {} // runs 1
        #[test] fn t() { f(); std::fs::write("pattern", std::env::var("LLVM_PROFILE_FILE").unwrap()).unwrap() }"#,
    );
    project.write_wrapper("plain", "-TMPDIR cargo-cov ARGS");
    let plain = project.root.join("plain");
    let ran = project
        .run(&format!("'{}' --isolate test --lcov", plain.display()))
        .exits(0);
    project.assert_stated_counts(&ran);

    let pattern = project.read("pattern");
    let folder_of_the_run = Path::new(&pattern)
        .ancestors()
        .take_while(|path| path.to_string_lossy().contains("covsnap-run-"))
        .last()
        .unwrap();
    assert!(!folder_of_the_run.exists());
}
