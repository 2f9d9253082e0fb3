//! Names a body by its place, so that counts can be kept apart from it.

use std::collections::BTreeMap;

/// Where a body is among the [`Bodies`](super::Bodies).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct BodyId {
    /// An index into the files.
    pub(crate) file: u32,
    /// An index into that file's bodies.
    pub(crate) body: u32,
}

/// The counts of each body that was entered, laid out as in the body itself.
pub(crate) type CountsByBody = BTreeMap<BodyId, Vec<i64>>;
