//! The choice between a whole report and its totals.

/// How much a format writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// It writes every count.
    Full,
    /// It writes only totals.
    Summary,
}
