//! Finds programs, and waits for what they do.

use std::env::consts::EXE_SUFFIX;
use std::time::{Duration, Instant};
use std::{env, thread};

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
        let name = format!("{program}{EXE_SUFFIX}");
        if env::split_paths(&path).any(|folder| folder.join(&name).is_file()) {
            return Some(program);
        }
    }
    let wanted = programs[0];
    assert!(env::var_os("CI").is_none(), "{wanted} is not installed");
    eprintln!("skipped: {wanted} is not installed");
    None
}
