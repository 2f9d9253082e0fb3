//! Describing the stack of each thread in a process tree, through `ptrace` and with no debugger.

use std::time::Duration;

use nix::sys::ptrace;
use nix::unistd::Pid;
use procfs::ProcResult;
use procfs::process::{Process, Stat};

use super::frame::{Frame, top_frame};
use super::tree::process_tree;
use super::unwind::Unwinder;

const MAX_PROCESSES: usize = 16;
const MAX_THREADS_PER_PROCESS: usize = 64;
/// How many times we ask whether a thread has stopped, and how long we sleep in between.
const STOP_ATTEMPTS: usize = 500;
const STOP_INTERVAL: Duration = Duration::from_millis(1);

/// Returns one text for each thread of a process tree: a heading, and a line for each function.
pub(crate) fn stacks(root: u32) -> Vec<String> {
    let mut stacks = Vec::new();
    for process in process_tree(root).iter().take(MAX_PROCESSES) {
        match describe_threads(process) {
            Ok(threads) => stacks.extend(threads),
            Err(error) => stacks.push(format!(
                "process {} ({}): cannot be read: {error}",
                process.pid, process.comm
            )),
        }
    }
    stacks
}

fn describe_threads(stat: &Stat) -> ProcResult<Vec<String>> {
    let process = Process::new(stat.pid)?;
    let threads: Vec<_> = process
        .tasks()?
        .filter_map(|task| task.ok()?.stat().ok())
        .take(MAX_THREADS_PER_PROCESS)
        .collect();
    let mut unwinder = Unwinder::new(&process)?;
    let mut stacks = Vec::new();
    for thread in &threads {
        stacks.push(describe_thread(thread, stat, &mut unwinder));
    }
    Ok(stacks)
}

fn describe_thread(thread: &Stat, process: &Stat, unwinder: &mut Unwinder) -> String {
    let heading = format!(
        "thread '{}' of process {} ({})",
        thread.comm, process.pid, process.comm
    );
    let functions = match read_stack(Pid::from_raw(thread.pid), unwinder) {
        Ok(functions) => functions,
        Err(error) => return format!("{heading}: its stack cannot be read: {error}"),
    };
    let mut text = heading;
    for function in functions {
        text.push_str("\n  ");
        text.push_str(&function);
    }
    text
}

/// Stops a thread, names the functions on its stack, and lets it go on.
fn read_stack(thread: Pid, unwinder: &mut Unwinder) -> nix::Result<Vec<String>> {
    ptrace::seize(thread, ptrace::Options::empty())?;
    ptrace::interrupt(thread)?;
    let functions = match top_frame_once_stopped(thread) {
        Some(top) => Ok(unwinder.functions(top)),
        None => Err(nix::Error::ETIMEDOUT),
    };
    _ = ptrace::detach(thread, None);
    functions
}

/// This polls, because `waitpid` would race with the thread that waits for the process to end.
fn top_frame_once_stopped(thread: Pid) -> Option<Frame> {
    for _ in 0..STOP_ATTEMPTS {
        if let Ok(top) = top_frame(thread) {
            return Some(top);
        }
        std::thread::sleep(STOP_INTERVAL);
    }
    None
}
