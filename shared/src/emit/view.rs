//! The choice of what the summary for a terminal shows.

use crate::coverage::LineRecord;

/// One part of the summary for a terminal. See [`Table::write_views`](super::Table::write_views).
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum View<'a> {
    /// A row for each file and each package.
    Files,
    /// The functions with the most untested lines, at most this many.
    Next(usize),
    /// One annotated file, by the path that
    /// [`Report::find_source`](crate::coverage::Report::find_source) gives.
    Source(&'a str),
    /// The lines that were gained and lost since an earlier report.
    ChangesSince(&'a LineRecord),
}
