//! Why a snapshot is not proven unused, in words for the user.

use std::path::Path;

use crate::system::paths;

/// A place in the source that keeps a snapshot from being proven unused.
pub(super) struct Doubt<'a> {
    pub(super) path: &'a Path,
    pub(super) line: u32,
    pub(super) cause: Cause<'a>,
    /// The test or other function that may get there in a way that this run did not.
    pub(super) function: Option<&'a str>,
}

pub(super) enum Cause<'a> {
    Assertion,
    /// A call of the macro with this name, which cannot be seen through.
    Hidden(&'a str),
    /// Code under a `cfg` has the snapshot's name.
    Gated,
    /// The assertion has run, but the snapshot's name points to another system or configuration.
    Elsewhere,
    /// The assertion has run, but how often it runs cannot be read from the source.
    Uncounted,
    Unreadable,
}

impl Doubt<'_> {
    pub(super) fn describe(&self, root: &Path) -> String {
        let path = paths::relative(self.path, root);
        let place = format!("{path}:{} could make it", self.line);
        let doubt = match self.cause {
            Cause::Assertion => place,
            Cause::Hidden(name) if name.starts_with('#') => {
                format!("{place}, as `{name}` cannot be seen through")
            }
            Cause::Hidden(name) => format!("{place}, as `{name}!` cannot be seen through"),
            Cause::Gated => format!("{place}, as code under a `cfg` has its name"),
            Cause::Elsewhere => format!("{place} on another system or with other features"),
            Cause::Uncounted => format!("{place}, as it may run more often in another build"),
            Cause::Unreadable => format!("{path} cannot be read"),
        };
        match self.function {
            Some(function) => format!("{doubt} (from `{function}`)"),
            None => doubt,
        }
    }
}
