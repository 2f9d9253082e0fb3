//! A signal under `run` and `exec` lets the program shut down, and the run is reported.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

use crate::support::{Project, Ran, is_running, signal, signal_group, wait_until};

/// A server that counts its signals, and after the first one stays until the file `may-end` exists.
const SERVER: &str = r#"
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
static SIGNALS: AtomicU32 = AtomicU32::new(0);
extern "C" fn count(_: i32) { SIGNALS.fetch_add(1, SeqCst); }
extern "C" { fn signal(number: i32, handler: extern "C" fn(i32)) -> usize; }
fn rest() { std::thread::sleep(std::time::Duration::from_millis(5)) }
fn main() {
    for number in [1, 2, 15] { unsafe { signal(number, count) }; }
    std::fs::write("pid", std::process::id().to_string()).unwrap();
    while SIGNALS.load(SeqCst) == 0 { rest() }
    std::fs::write("stopping", "").unwrap();
    while !std::path::Path::new("may-end").exists() { rest() }
    eprintln!("goodbye after {} signal", SIGNALS.load(SeqCst));
}"#;
const STOPPING_LINE: u32 = 11;
const GOODBYE_LINE: u32 = 13;

const RUN: &str = "run --lcov";
/// The `true` keeps the shell from replacing itself with the server.
const BEHIND_A_SHELL: &str = "exec --lcov -- sh -c 'cargo run; true'";

#[derive(Clone, Copy)]
enum To {
    Process,
    Group,
}

/// A measured server that has had its first signal.
struct Stopping {
    project: Project,
    cov: Child,
}

impl Stopping {
    fn after(name: &str, to: To, args: &str) -> Self {
        let project = Project::new("");
        project.write("src/main.rs", SERVER);
        project.write("pid", "");
        let cov = project
            .command(&format!("sh -c 'exec \"$@\" 2>log' sh cargo-cov {args}"))
            .stdout(Stdio::piped())
            .process_group(0)
            .spawn()
            .unwrap();
        wait_until("the server runs", || !project.read("pid").is_empty());
        match to {
            To::Process => signal(name, cov.id()),
            To::Group => signal_group(name, cov.id()),
        }
        wait_until("the server has the signal", || project.has("stopping"));
        wait_until("the signal is passed on", || {
            project
                .read("log")
                .contains("waiting for the program to end")
        });
        Self { project, cov }
    }

    #[track_caller]
    fn check_shuts_down(self, exit_code: i32) {
        self.project.write("may-end", "");
        let ran = Ran::wait(self.cov).exits(exit_code);
        let log = self.project.read("log");
        assert!(log.contains("goodbye after 1 signal"), "{log}");
        assert_eq!(ran.count("src/main.rs", GOODBYE_LINE), Some(1), "{log}");
    }

    #[track_caller]
    fn check_second_signal_kills(self) {
        signal("TERM", self.cov.id());
        let ran = Ran::wait(self.cov).exits(143);
        assert!(!is_running(&self.project.read("pid")));
        assert_eq!(ran.count("src/main.rs", STOPPING_LINE), Some(1));
        assert!(!self.project.read("log").contains("goodbye"));
    }
}

#[test]
fn ctrl_c_reaches_a_server_once() {
    Stopping::after("INT", To::Group, RUN).check_shuts_down(130);
}

#[test]
fn a_signal_to_us_alone_is_passed_on() {
    Stopping::after("HUP", To::Process, RUN).check_shuts_down(129);
}

#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn a_signal_is_passed_on_to_a_server_behind_a_shell() {
    Stopping::after("INT", To::Process, BEHIND_A_SHELL).check_shuts_down(130);
}

#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn a_server_that_outlives_its_shell_is_waited_for() {
    Stopping::after("TERM", To::Group, BEHIND_A_SHELL).check_shuts_down(143);
}

#[test]
#[cfg_attr(
    coverage,
    ignore = "a measured wrapper would add its own profile to those of the command"
)]
fn a_second_signal_kills_the_server_and_the_run_is_still_reported() {
    Stopping::after("TERM", To::Group, BEHIND_A_SHELL).check_second_signal_kills();
}
