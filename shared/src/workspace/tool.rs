//! Which of the two programs is running.

/// One of the two cargo subcommands. Each has its own state folder and lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Cov,
    Snap,
}

impl Tool {
    /// The word after `cargo`, which also names the tool's folder in the target folder.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cov => "cov",
            Self::Snap => "snap",
        }
    }
}
