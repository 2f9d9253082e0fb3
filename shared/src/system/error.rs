//! What can go wrong, in the words that a user reads.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command could not do its job. Its text is meant for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file, a folder or a program could not be used.
    #[error("cannot {action} {}: {cause}", path.display())]
    File {
        /// A verb, such as `read`.
        action: &'static str,
        /// What was being used.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The usage, the configuration or some input is bad.
    #[error("{message}{}", help_line(help.as_deref()))]
    Input {
        /// What is wrong.
        message: String,
        /// What the user can do about it.
        help: Option<String>,
    },
    /// The code did not compile. Cargo has already said why.
    #[error("the build failed")]
    Build,
    /// The [`Host`](crate::Host) cancelled the work.
    #[error("interrupted")]
    Interrupted,
}

fn help_line(help: Option<&str>) -> String {
    help.map_or_else(String::new, |help| format!("\n  help: {help}"))
}

impl Error {
    /// An [`Error::Input`] with no help. The core itself uses named errors instead.
    #[doc(hidden)]
    pub fn input(message: impl Into<String>) -> Self {
        Self::Input {
            message: message.into(),
            help: None,
        }
    }

    /// An [`Error::Input`] with help. The core itself uses named errors instead.
    #[doc(hidden)]
    pub fn with_help(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Input {
            message: message.into(),
            help: Some(help.into()),
        }
    }
}

/// A module's own error type, whose variants name the ways in which input can be bad.
///
/// At the edge of the core, each becomes an [`Error::Input`], which callers already match on.
pub(crate) trait InputError: Display {
    /// What the user can do about it.
    fn help(&self) -> Option<String> {
        None
    }
}

impl<E: InputError> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Input {
            message: error.to_string(),
            help: error.help(),
        }
    }
}

/// Adds the action and the file to an I/O error.
pub(crate) trait IoContext<T> {
    /// The error will read `cannot ACTION PATH: CAUSE`.
    fn during(self, action: &'static str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn during(self, action: &'static str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::File {
            action,
            path: path.as_ref().to_owned(),
            cause,
        })
    }
}
