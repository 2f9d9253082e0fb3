//! What can go wrong, in the words that a user reads.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    /// Bad usage, configuration or input.
    #[error("{message}{}", help.as_ref().map(|help| format!("\n  help: {help}")).unwrap_or_default())]
    Input {
        message: String,
        help: Option<String>,
    },
    /// Cargo has already said why.
    #[error("the build failed")]
    Build,
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn input(message: impl Into<String>) -> Self {
        Self::Input {
            message: message.into(),
            help: None,
        }
    }

    pub fn with_help(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Input {
            message: message.into(),
            help: Some(help.into()),
        }
    }
}

/// Names the file and the action in an I/O error.
pub(crate) trait IoContext<T> {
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

/// A module's own error type, whose variants name the ways in which input can be bad.
///
/// At the edge of the core, each becomes an [`Error::Input`].
pub(crate) trait InputError: std::fmt::Display {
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
