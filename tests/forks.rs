//! A fork makes derived counts wrong, so the place is named.

use std::sync::LazyLock;

use crate::support::{Project, Ran};

const LIBRARY: &str = r#"mod sys;
pub fn through_a_function() {
    sys::finish(sys::split());
}
macro_rules! forked { () => { unsafe { sys::renamed() } } }
pub fn through_a_macro() {
    let pid = forked!();
    sys::finish(pid);
}
pub fn harmless(wanted: bool) {
    if wanted {
        sys::split();
        unsafe { sys::renamed() };
    }
    Input.fork();
    std::process::Command::new("true").status().unwrap();
}
struct Input;
impl Input { fn fork(&self) {} }
"#;

const SYSTEM: &str = r#"pub use self::fork as renamed;
unsafe extern "C" { pub fn fork() -> i32; fn waitpid(pid: i32, status: *mut i32, flags: i32) -> i32; }
pub fn split() -> i32 {
    unsafe { fork() }
}
pub fn finish(pid: i32) {
    if pid == 0 { std::process::exit(0) }
    unsafe { waitpid(pid, &mut 0, 0) };
}
"#;

/// A run in which the process forks, and one in which it does not.
struct Runs {
    forking: Ran,
    harmless: Ran,
}

static RUNS: LazyLock<Runs> = LazyLock::new(|| {
    let project = Project::new(LIBRARY);
    project.write("src/sys.rs", SYSTEM);
    project.write(
        "tests/t.rs",
        "#[test] fn splits() { demo::through_a_function(); demo::through_a_macro() }
        #[test] fn harmless() { demo::harmless(false) }",
    );
    Runs {
        forking: project.cov("--isolate test").exits(0),
        harmless: project.cov("test harmless").exits(0),
    }
});

#[test]
fn the_line_of_a_fork_is_named() {
    let ran = RUNS.forking.clone();
    ran.says("src/sys.rs:4: the process forked there");
}

#[test]
fn the_calls_that_led_to_a_fork_are_named() {
    let ran = RUNS.forking.clone();
    ran.says("src/lib.rs:3, src/lib.rs:7: the process forked in a call there");
}

#[test]
fn a_command_a_method_and_a_fork_that_did_not_run_cause_no_warning() {
    RUNS.harmless.clone().omits("warning");
}
