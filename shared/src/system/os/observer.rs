//! The interface through which other code observes the system calls of a process.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::call::Call;

/// Receives the calls of a process and of its descendants. The calling thread waits meanwhile.
pub(crate) trait Observer: Send {
    /// Decides whether the call may happen. `process` is the id of the process that makes it.
    fn allows(&mut self, call: Call, process: u32) -> bool;

    /// Whether the observer wants the bytes sent on this socket or, given `None`, on any socket.
    fn listens(&self, socket: Option<u64>) -> bool;

    /// Receives bytes that are sent on a socket that the observer listens to.
    fn sent(&mut self, socket: u64, bytes: &[u8]);

    /// Reports that the kernel itself copies bytes to a socket that the observer listens to.
    fn sent_unseen(&mut self, socket: u64);

    /// Reports that a call was refused because its arguments could not be read.
    fn lost_sight(&mut self, cause: &io::Error);
}

/// How a process comes to depend on a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Access {
    /// It learns whether the file is there, and of what kind and mode it is.
    Find,
    /// It learns the file's size too.
    Look,
    Read,
    /// It reads the names in a folder.
    List,
    Run,
}

/// Is told of each file that a process or its descendants are about to use. It can refuse none.
pub(crate) trait ReadObserver: Send {
    /// The path is absolute, and its links are not resolved. `thread` is the id of the caller.
    fn accessed(&mut self, access: Access, path: PathBuf, thread: u32);

    /// Reports that the process may use files that will not be told of.
    fn lost_sight(&mut self);
}

/// What a process is about to do with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileUse {
    Read,
    /// It opens the file to write all of it anew.
    Replace,
    /// It opens the file to write in any other way.
    Write,
    CreateFolder,
    /// It removes the file, or renames it, or renames another over it.
    Remove,
}

/// What becomes of a [`FileUse`].
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Diversion {
    None,
    /// This file is opened in place of the one that the process named.
    To(PathBuf),
    /// Nothing is done, and the process is told that all went well.
    Skip,
    Refuse,
}

/// Can give a process and its descendants other files than they ask for.
///
/// If we are killed, each such call fails from then on, so none gets past.
pub(crate) trait Diverter: Send {
    /// The path is a real one. `command` is the program and the arguments of the caller.
    fn divert(&mut self, file_use: FileUse, path: &Path, command: &[PathBuf]) -> Diversion;
}

/// All who observe one process. The kernel lets a process have only one listener.
#[derive(Default)]
pub(crate) struct Observers {
    pub(crate) calls: Option<(Interest, Arc<Mutex<dyn Observer>>)>,
    pub(crate) reads: Option<Arc<Mutex<dyn ReadObserver>>>,
    pub(crate) diverter: Option<Arc<Mutex<dyn Diverter>>>,
}

impl Observers {
    pub(crate) fn is_empty(&self) -> bool {
        self.calls.is_none() && self.reads.is_none() && self.diverter.is_none()
    }
}

/// The kinds of call that a process is stopped at.
///
/// Each stop costs the process a round trip, so ask for no more kinds than are needed.
#[derive(Clone, Copy)]
pub(crate) struct Interest {
    /// Calls that create, change, move or remove files.
    pub(crate) files: bool,
    /// Calls that start programs.
    pub(crate) programs: bool,
    /// Calls that connect or send to an address.
    pub(crate) addresses: bool,
    /// Calls that may put bytes on a socket.
    pub(crate) data: bool,
}

impl Interest {
    /// Stops at no call.
    pub(crate) const NOTHING: Self = Self {
        files: false,
        programs: false,
        addresses: false,
        data: false,
    };

    /// Stops at every call that can be observed.
    pub(crate) const EVERYTHING: Self = Self {
        files: true,
        programs: true,
        addresses: true,
        data: true,
    };
}
