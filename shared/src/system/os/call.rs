//! A call that a test is about to make, in no system's terms.

use std::fmt;
use std::net::SocketAddr;
use std::path::{Component, Path, PathBuf};

/// Its paths are absolute, with links and `..` resolved.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Call {
    File(FileChange, PathBuf),
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    /// A second name, through which the original can be written.
    HardLink {
        original: PathBuf,
        name: PathBuf,
    },
    /// The last part of `program` may be a link, since a program is known by the name that it is started under.
    Run {
        program: PathBuf,
        args: Vec<String>,
    },
    /// `socket` names the connection when bytes are sent on it.
    Connect {
        socket: u64,
        transport: Transport,
        to: Address,
    },
    Datagram(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileChange {
    /// Makes a file, or replaces all that it holds.
    Create,
    /// Makes a file under a name that is not taken, as one with a random name is made.
    CreateNew,
    CreateFolder,
    /// Writes into a file, making it first if need be.
    ChangeOrCreate,
    Change,
    Remove,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Transport {
    Stream,
    Datagrams,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Address {
    Ip(SocketAddr),
    /// A path, or a name that starts with `@`.
    Unix(PathBuf),
    /// By the number of its address family.
    Other(u16),
}

/// As `--allow-net` takes it.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ip(address) => address.fmt(f),
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
            Self::Other(family) => write!(f, "address family {family}"),
        }
    }
}

/// Is told of the calls of a test and of its children, while the caller waits.
pub(crate) trait Observer: Send {
    /// Whether the call may happen. `process` is the caller's id.
    fn allows(&mut self, call: Call, process: u32) -> bool;

    /// Whether the bytes sent on any socket are wanted, or with one given, on that.
    fn listens(&self, socket: Option<u64>) -> bool;

    fn sent(&mut self, socket: u64, bytes: &[u8]);

    /// A call could not be read, and was refused.
    fn lost_sight(&mut self, cause: &std::io::Error);
}

/// Where an absolute path leads, whether or not its end exists. `/proc/self` is taken to be `process`.
pub(crate) fn real_path(path: &Path, process: Option<u32>) -> PathBuf {
    // The system gives up at the same count.
    let mut links_left = 40;
    let (mut real, mut rest) = (PathBuf::new(), path.to_owned());
    loop {
        let mut parts = rest.components();
        let Some(part) = parts.next() else {
            return real;
        };
        let mut after = parts.as_path().to_owned();
        match (part, process) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, _) => _ = real.pop(),
            (Component::Normal(name), Some(process))
                if real == Path::new("/proc") && (name == "self" || name == "thread-self") =>
            {
                real.push(process.to_string());
            }
            _ => {
                real.push(part);
                if let (Ok(target), 1..) = (real.read_link(), links_left) {
                    links_left -= 1;
                    real.pop();
                    after = target.join(after);
                }
            }
        }
        rest = after;
    }
}

/// Which calls a test is stopped at. Each costs it a round trip, so no more are asked for than are needed.
#[derive(Clone, Copy)]
pub(crate) struct Interest {
    pub(crate) files: bool,
    pub(crate) programs: bool,
    pub(crate) addresses: bool,
    /// The bytes that go to sockets.
    pub(crate) data: bool,
}
