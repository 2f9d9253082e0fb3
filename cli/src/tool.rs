//! The two programs that use this crate.

/// Says which of the two programs is running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// `cargo cov`.
    Cov,
    /// `cargo snap`.
    Snap,
}

impl Tool {
    /// Returns the word that follows `cargo` on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cov => "cov",
            Self::Snap => "snap",
        }
    }
}
