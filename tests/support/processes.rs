//! Finds programs, signals processes and waits for them.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

/// The deadline only keeps a fault from hanging the run, so it is generous.
const DEADLINE: Duration = Duration::from_secs(120);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Waits until `holds` returns true. `what` names the condition if it never does.
#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < DEADLINE, "it never came true that {what}");
        thread::sleep(POLL_INTERVAL);
    }
}

/// Returns the first of these programs that is on the `PATH`.
///
/// Without any, the caller should skip its test. Under CI no test may be skipped, so this panics there.
#[expect(
    clippy::print_stderr,
    reason = "libtest has no other way to say that a test did not run"
)]
pub(crate) fn installed(programs: &[&'static str]) -> Option<&'static str> {
    let path = env::var_os("PATH").unwrap_or_default();
    for &program in programs {
        if env::split_paths(&path).any(|folder| folder.join(program).is_file()) {
            return Some(program);
        }
    }
    let wanted = programs[0];
    assert!(env::var_os("CI").is_none(), "{wanted} is not installed");
    eprintln!("skipped: {wanted} is not installed");
    None
}

/// Sends a signal, such as `INT`, to a process.
pub(crate) fn signal(name: &str, pid: u32) {
    let status = Command::new("sh")
        .args(["-c", &format!("kill -{name} {pid}")])
        .status()
        .unwrap();
    assert!(status.success());
}

/// Tells whether a process is alive. A zombie is not: it has ended, and only waits for its parent to notice.
pub(crate) fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}
