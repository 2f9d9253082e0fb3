//! Child processes on Windows. Each is started in a job of its own, which stands in for a process
//! group and is found by the child's id.

use std::collections::BTreeMap;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED};

use super::job::{Job, Leftovers, Memory};
use crate::system::os::Exit;

/// How long killed processes are waited for. Until they are gone, their files cannot be removed.
const KILL_PATIENCE: Duration = Duration::from_secs(2);
const POLL_INTERVAL: Duration = Duration::from_millis(2);

/// The jobs that may still have processes, by the id of the first.
static JOBS: Mutex<BTreeMap<u32, Job>> = Mutex::new(BTreeMap::new());

fn jobs() -> MutexGuard<'static, BTreeMap<u32, Job>> {
    JOBS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts a command that gets Ctrl-C as we do. A daemon that it starts may outlive us.
pub(crate) fn spawn(command: &mut Command) -> io::Result<Child> {
    spawn_in_job(command, 0, Leftovers::RunOn)
}

/// Does nothing, since [`spawn_leader`] makes the group.
pub(crate) fn lead_own_group(_: &mut Command) {}

/// Starts a command whose processes get no Ctrl-C, and end with [`kill_group`] or with us.
pub(crate) fn spawn_leader(mut command: Command) -> io::Result<Child> {
    spawn_in_job(&mut command, CREATE_NEW_PROCESS_GROUP, Leftovers::Die)
}

fn spawn_in_job(command: &mut Command, flags: u32, leftovers: Leftovers) -> io::Result<Child> {
    // It must start nothing before it is in the job.
    let mut child = command.creation_flags(flags | CREATE_SUSPENDED).spawn()?;
    match Job::around(&child, leftovers) {
        Ok(job) => {
            jobs().insert(child.id(), job);
            Ok(child)
        }
        Err(error) => {
            _ = child.kill();
            Err(error)
        }
    }
}

/// Kills what a child has left behind, and waits until that is gone.
pub(crate) fn kill_group(leader: u32) {
    let Some(job) = jobs().remove(&leader) else {
        return;
    };
    job.kill();
    let began = Instant::now();
    while !job.processes().is_empty() && began.elapsed() < KILL_PATIENCE {
        thread::sleep(POLL_INTERVAL);
    }
}

/// Kills a child and all its descendants.
pub(crate) fn kill_tree(root: u32) {
    if let Some(job) = jobs().get(&root) {
        job.kill();
    }
}

fn processes_of(root: u32) -> Vec<u32> {
    jobs().get(&root).map(Job::processes).unwrap_or_default()
}

/// Whether a child or any of its descendants is running.
pub(crate) fn is_running(root: u32) -> bool {
    !processes_of(root).is_empty()
}

/// The resident memory of a child and all its descendants, in bytes.
pub(crate) fn tree_memory(root: u32) -> u64 {
    let processes = processes_of(root).into_iter();
    processes.map(|pid| Memory::of_id(pid).now).sum()
}

/// Does nothing, since Ctrl-C reaches every process of a console.
pub(crate) fn send_signal(_pid: u32, _signal: i32) {}

/// Waits until the child has ended.
pub(crate) fn wait(mut child: Child) -> io::Result<Exit> {
    let status = child.wait()?;
    if processes_of(child.id())
        .iter()
        .all(|&pid| pid == child.id())
    {
        jobs().remove(&child.id());
    }
    Ok(Exit {
        status,
        peak_memory: Some(Memory::of(&child).peak).filter(|&peak| peak > 0),
    })
}

/// Whether a process chose its own end. One that crashed has a negative code from the system.
pub(crate) fn ended_itself(status: ExitStatus) -> bool {
    status.code().is_some_and(|code| code >= 0)
}

/// Returns zero, since a child's peak does not start at ours.
pub(crate) fn own_peak_memory() -> u64 {
    0
}
