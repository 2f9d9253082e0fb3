//! A job object, which holds a process and everything that it starts.

#![expect(unsafe_code, reason = "std has no job objects")]

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::Child;
use std::ptr;

use windows_sys::Win32::Foundation::{FALSE, HANDLE, NTSTATUS};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_QUERY_LIMITED_INFORMATION};

// Std does not give a child's first thread, which the documented way to resume it needs.
windows_link::link!("ntdll.dll" "system" fn NtResumeProcess(process: HANDLE) -> NTSTATUS);

/// The exit code of a process that we kill. A shell gives the same for `SIGKILL`.
const KILLED: u32 = 137;

/// At most this many of a job's processes are listed.
const MAX_LISTED: usize = 1024;

/// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for the ids.
#[repr(C)]
struct ProcessList {
    assigned: u32,
    listed: u32,
    ids: [usize; MAX_LISTED],
}

/// What happens to a job's processes when we let go of it, or are killed.
#[derive(Clone, Copy)]
pub(super) enum Leftovers {
    Die,
    RunOn,
}

pub(super) struct Job {
    handle: OwnedHandle,
    /// While this is open, no other process can get the first one's id.
    _first_process: OwnedHandle,
}

impl Job {
    /// Puts a child that was created suspended in a new job, and lets it run.
    pub(super) fn around(child: &Child, leftovers: Leftovers) -> io::Result<Self> {
        // SAFETY: both arguments may be null, and a handle that comes back is ours alone.
        let handle = unsafe { owned(CreateJobObjectW(ptr::null(), ptr::null())) }?;
        let job = Self {
            handle,
            _first_process: child.as_handle().try_clone_to_owned()?,
        };
        job.set_limits(match leftovers {
            Leftovers::Die => JOB_OBJECT_LIMIT_BREAKAWAY_OK | JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
            Leftovers::RunOn => JOB_OBJECT_LIMIT_BREAKAWAY_OK,
        })?;
        // SAFETY: both handles are open.
        check(unsafe { AssignProcessToJobObject(job.raw(), child.as_raw_handle()) })?;
        // SAFETY: the handle is open.
        let status = unsafe { NtResumeProcess(child.as_raw_handle()) };
        if status < 0 {
            let message = format!("it could not be resumed (status {status:#x})");
            return Err(io::Error::other(message));
        }
        Ok(job)
    }

    fn raw(&self) -> HANDLE {
        self.handle.as_raw_handle()
    }

    fn set_limits(&self, flags: JOB_OBJECT_LIMIT) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        let class = JobObjectExtendedLimitInformation;
        let size = size_of_val(&limits) as u32;
        // SAFETY: the pointer and the size are those of a value of the type that the class names.
        check(unsafe {
            SetInformationJobObject(self.raw(), class, (&raw const limits).cast(), size)
        })
    }

    /// Starts to end all of its processes.
    pub(super) fn kill(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.raw(), KILLED) };
    }

    /// The ids of its processes that have not ended.
    pub(super) fn processes(&self) -> Vec<u32> {
        let mut list = ProcessList {
            assigned: 0,
            listed: 0,
            ids: [0; MAX_LISTED],
        };
        let class = JobObjectBasicProcessIdList;
        let size = size_of_val(&list) as u32;
        let pointer = (&raw mut list).cast();
        // SAFETY: the pointer and the size are those of a value laid out as the class requires. If
        // the call fails, the list is empty or holds as many ids as fit.
        unsafe { QueryInformationJobObject(self.raw(), class, pointer, size, ptr::null_mut()) };
        let ids = list.ids.iter().take(list.listed as usize);
        ids.map(|&id| id as u32).collect()
    }
}

/// The resident memory of a process, in bytes.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) now: u64,
    pub(super) peak: u64,
}

impl Memory {
    /// A process that is gone has none.
    pub(super) fn of_id(pid: u32) -> Self {
        // SAFETY: any id may be asked for, and a handle that comes back is ours alone.
        let process = unsafe { owned(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, pid)) };
        process
            .map(|process| Self::of(&process))
            .unwrap_or_default()
    }

    pub(super) fn of(process: &impl AsRawHandle) -> Self {
        let mut counters = PROCESS_MEMORY_COUNTERS::default();
        let size = size_of_val(&counters) as u32;
        // SAFETY: the handle is open, and the pointer and the size are those of `counters`.
        unsafe { K32GetProcessMemoryInfo(process.as_raw_handle(), &mut counters, size) };
        Self {
            now: counters.WorkingSetSize as u64,
            peak: counters.PeakWorkingSetSize as u64,
        }
    }
}

/// Takes over the result of a call that gives a handle, or null if it fails.
///
/// # Safety
///
/// Nothing else may close the handle.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and the caller gives it up.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

fn check(result: i32) -> io::Result<()> {
    if result == FALSE {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
