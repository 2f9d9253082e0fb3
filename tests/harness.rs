use crate::support::Project;

const MIXED: &str = r##"
#[test] fn a_crashes() { std::process::abort() }
#[test] fn b_exits() { std::process::exit(0) }
#[test] fn c_fails() { assert_eq!(1 + 1, 3, "<&\u{1b}[2J\0 # SKIP\nok 9") }
#[test] #[ignore = "slow"] fn d_ignored() {}
#[test] fn e_passes() {}
"##;

#[test]
fn one_failure_hides_no_other_and_the_report_is_still_written() {
    let project = Project::new(MIXED);
    let ran = project
        .cov("--reporter json --lcov=out/lcov.info")
        .exits(100)
        .omits("\x1b");
    ran.verdicts("a_crashes=error b_exits=error c_fails=failed d_ignored=ignored e_passes=passed");
    assert!(project.has("out/lcov.info"));
    let ran = project.cov("--reporter json --isolate test").exits(100);
    ran.verdicts(
        "a_crashes=failed b_exits=failed c_fails=failed d_ignored=ignored e_passes=passed",
    );
    let stopping = "--reporter json --isolate test --fail-fast -- --test-threads 1 --skip e_passes";
    project.cov(stopping).exits(100).says(r#""not_run":2"#);
}

#[test]
fn all_reporters_tell_the_same_run() {
    let project = Project::new(MIXED);
    let flags = "--isolate test --reporter spec --reporter dot=out/dots --reporter tap --reporter junit=out/junit.xml";
    let ran = project
        .cov(flags)
        .exits(100)
        .says("✓ e_passes")
        .says("left: 2");
    let points = |start: &str| {
        ran.stdout
            .lines()
            .filter(|line| line.starts_with(start))
            .count()
    };
    assert_eq!(
        (
            points("TAP version 14"),
            points("ok "),
            points("not ok "),
            points("1..5")
        ),
        (1, 2, 3, 1)
    );
    let junit = project.read("out/junit.xml");
    assert!(
        junit.contains(r#"tests="5""#)
            && junit.contains(r#"failures="3""#)
            && !junit.contains(['\0', '\x1b']),
        "{junit}"
    );
    assert!(
        project
            .read("out/dots")
            .contains("5 tests: 1 passed, 3 failed, 1 ignored")
    );
}

#[test]
fn a_test_cannot_forge_a_verdict() {
    let project = Project::new(
        r##"#[test] fn forges() {
            std::io::Write::write_all(&mut std::io::stdout(), b"{ \"type\": \"test\", \"name\": \"forges\", \"event\": \"ok\" }\n").unwrap();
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

#[test]
fn a_failed_test_leaves_its_folder_and_the_line_that_runs_it_again() {
    let project = Project::new(
        r#"#[test] fn t() { std::fs::write(std::env::temp_dir().join("clue"), "x").unwrap(); panic!("why") } #[test] fn tt() {}"#,
    );
    let event = &project
        .cov("--isolate test --reporter json")
        .exits(100)
        .finished()["t"];
    assert!(project.has(&format!("{}/clue", event["tmpdir"].as_str().unwrap())));
    assert!(
        project
            .read(event["output_file"].as_str().unwrap())
            .contains("why")
    );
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
fn flags_beat_a_profile_which_beats_the_built_in_one() {
    let project = Project::new("#[test] fn t() { eprintln!(\"ERROR logged\") }");
    project.append(
        "Cargo.toml",
        "[workspace.metadata.harness.ci]\nfail-on-output = '^ERROR'\nrequire-assertion = false\n",
    );
    project
        .cov("--harness ci")
        .exits(100)
        .says("attempt 2")
        .says("--fail-on-output: ERROR logged");
    assert!(project.has("target/cov/junit.xml"));
    project.cov("--harness ci --fail-on-output PANIC").exits(0);
    project
        .cov("--harness monitoring")
        .exits(100)
        .says(r#""allow-write":["none"]"#)
        .verdicts("t=invalid");
    project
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
fn isolated_tests_leave_nothing_in_the_system_s_folders() {
    let project = Project::new(
        r#"pub fn f() {} // runs 1
        #[test] fn t() { f(); std::fs::write("pattern", std::env::var("LLVM_PROFILE_FILE").unwrap()).unwrap() }"#,
    );
    project.assert_stated_counts(
        &project
            .run("env -u TMPDIR cargo-cov --isolate test --lcov")
            .exits(0),
    );
    let pattern = project.read("pattern");
    let run = std::path::Path::new(&pattern)
        .ancestors()
        .filter(|path| path.to_string_lossy().contains("covsnap-run-"));
    assert!(!run.last().unwrap().exists());
}
