//! Limits on a test's time, memory, output and steps, and on the processes that it leaves behind.

use crate::support::Project;

const SPINNING: &str = "fn spin(n: u64) { for i in 0..n { std::hint::black_box(i); } }
#[test] fn endless() { spin(u64::MAX) }
#[test] fn short() { spin(1000) }";

#[test]
fn a_timeout_shows_where_each_thread_is() {
    let project = Project::new(
        "fn stuck() {
            loop { std::thread::park() }
        }
        #[test] fn t() {
            std::thread::spawn(stuck).join().unwrap()
        }",
    );
    let ran = project
        .cov("--timeout 2s --reporter json")
        .exits(100)
        .verdicts("t=aborted")
        .says("the limit is 2s");
    if cfg!(target_os = "linux") {
        ran.says("src/lib.rs:2").says("src/lib.rs:5");
    } else {
        ran.says("stacks can be read on Linux only");
    }
}

#[test]
fn memory_is_limited() {
    let project = Project::new(
        "#[test] fn hungry() {
            let _held = std::hint::black_box(vec![1u8; 400 << 20]);
            loop { std::thread::park() }
        }
        #[test] fn modest() {}",
    );
    project
        .cov("--max-memory 200MiB --reporter json")
        .exits(100)
        .verdicts("hungry=aborted modest=passed")
        .says("the limit is 200.0 MiB");
}

#[test]
fn output_is_limited() {
    let project = Project::new(
        r#"#[test] fn loud() { loop { println!("{:1000}", "") } }
        #[test] fn modest() {}"#,
    );
    project
        .cov("--max-output 1MiB --reporter json")
        .exits(100)
        .verdicts("loud=aborted modest=passed")
        .says("the limit is 1.0 MiB");
}

#[test]
fn steps_are_limited() {
    Project::new(SPINNING)
        .cov("--max-steps 5000 --reporter json")
        .exits(100)
        .verdicts("endless=aborted short=passed");
}

#[test]
fn a_budget_of_steps_is_exact_under_both_commands() {
    let project = Project::new(SPINNING);
    let ran = project
        .cov("short --max-steps 5000 --reporter json")
        .exits(0);
    let steps = ran.finished()["short"]["steps"].as_u64().unwrap();
    project.snap(&format!("short --max-steps {steps}")).exits(0);
    project
        .snap(&format!("short --max-steps {}", steps - 1))
        .exits(100);
}

// Only Linux lets us adopt a child that has left its process group.
#[cfg(target_os = "linux")]
#[test]
fn a_leaked_child_neither_holds_the_run_nor_outlives_it() {
    let project = Project::new(
        r#"use std::os::unix::process::CommandExt;
        #[test] fn t() {
            let child = std::process::Command::new("sleep").arg("9999").process_group(0).spawn();
            std::fs::write("child", child.unwrap().id().to_string()).unwrap();
        }"#,
    );
    for unit in ["test", "binary"] {
        project.cov(&format!("--isolate {unit}")).exits(0);
        assert!(!crate::support::is_running(&project.read("child")));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_daemon_that_has_ended_is_gone_while_its_test_still_runs() {
    let project = Project::new(
        r#"#[test] fn t() {
            for start in ["sleep 0.1", "setsid sleep 0.1"] {
                let shell = std::process::Command::new("sh").args(["-c", &format!("{start} & printf $!")]).output();
                let entry = format!("/proc/{}", String::from_utf8(shell.unwrap().stdout).unwrap());
                while std::fs::metadata(&entry).is_ok() { std::thread::sleep(std::time::Duration::from_millis(10)) }
            }
        }"#,
    );
    project
        .cov("--timeout 60s --reporter json")
        .exits(0)
        .verdicts("t=passed");
}
