//! A system call that a process is about to make, described in the same way on every system.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;

/// A call that writes, runs or sends. Its paths are absolute, with links and `..` resolved.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Call {
    /// Creates, changes or removes a file or a folder.
    File(FileChange, PathBuf),
    /// Moves a file or a folder.
    Rename { from: PathBuf, to: PathBuf },
    /// Gives a file a second name, through which the original can be written.
    HardLink { original: PathBuf, name: PathBuf },
    /// Starts a program.
    Run {
        /// The last part may be a link, since a program is known by the name it is started under.
        program: PathBuf,
        /// The arguments after the program's name.
        args: Vec<String>,
    },
    /// Connects a socket.
    Connect {
        /// Identifies the connection when bytes are later sent on it.
        socket: u64,
        transport: Transport,
        to: Address,
    },
    /// Sends one datagram.
    Datagram(Address),
}

/// What a call does to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FileChange {
    /// Creates a file, or replaces all of its contents.
    Create,
    /// Creates a file only if the name is free. Files with random names are created this way.
    CreateNew,
    /// Creates a folder.
    CreateFolder,
    /// Writes into a file, and creates it first if it is missing.
    ChangeOrCreate,
    /// Changes the contents or the metadata of an existing file.
    Change,
    /// Removes a file or a folder.
    Remove,
}

/// How a socket carries its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Transport {
    /// The bytes form one sequence, as with TCP.
    Stream,
    /// Each send is a message of its own, as with UDP.
    Datagrams,
}

/// Where a socket connects or sends to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Address {
    /// An IPv4 or IPv6 address with its port.
    Ip(SocketAddr),
    /// The path of a Unix socket, or an abstract name that starts with `@`.
    Unix(PathBuf),
    /// Any other address, of which only the number of its family is kept.
    Other(u16),
}

/// IP and Unix addresses are written in the form in which users give them on the command line.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ip(address) => address.fmt(f),
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
            Self::Other(family) => write!(f, "address family {family}"),
        }
    }
}
