//! The limits that a test is held to.

/// Something of which a test may use only so much.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    /// Set by `--timeout`.
    Time,
    /// Set by `--max-memory`.
    Memory,
    /// Set by `--max-output`.
    Output,
    /// Set by `--max-steps`.
    Steps,
}

/// The finding that a test went past a limit.
#[derive(Debug)]
pub(crate) struct Overrun {
    pub(crate) limit: Limit,
    /// Tells the user how much the test used, and how much it was allowed.
    pub(crate) reason: String,
}
