//! Why a file or a line counts or does not.

use super::file_rule::FileRule;
use super::ratio::Ratio;
use super::survey::Reason;
use crate::source::Cause;

/// The answer about one file or line.
pub(crate) struct Explanation {
    /// The path in the repository.
    pub(crate) path: String,
    pub(crate) file: FileFinding,
    /// The line that was asked about. It is missing where the file's finding says it all.
    pub(crate) line: Option<(u32, LineFinding)>,
    /// What of the file or the line was not measured, as sentences.
    pub(crate) gaps: Vec<String>,
    /// The binaries that hold code of the file, as far as the run recorded them.
    pub(crate) binaries: Vec<String>,
    pub(crate) text: SourceText,
}

/// What became of a file.
#[derive(Debug, PartialEq)]
pub(crate) enum FileFinding {
    Counts {
        package: Option<String>,
        lines: Ratio,
    },
    LeftOut(FileRule),
    /// The run knows nothing of it.
    Absent(Absence),
}

/// Why a run knows nothing of a file.
#[derive(Debug, PartialEq)]
pub(crate) enum Absence {
    PackageNotSelected(String),
    NoFunction,
    NeverCompiled,
    /// None of its code was measured, and this is the reason for the first of it.
    Unmeasured(Reason),
    /// The counts came without a record of what was left out.
    NotRecorded,
}

/// What became of a line.
#[derive(Debug, PartialEq)]
pub(crate) enum LineFinding {
    Counts {
        count: u64,
        function: Option<String>,
    },
    Excluded(Cause),
    ClosingBrackets,
    /// It is blank, or a comment.
    NoCode,
    /// It has text, but nothing counted it.
    NoCounter,
    Unmeasured(Reason),
    PastEnd {
        last: usize,
    },
}

/// How the run's text of a file compares with today's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SourceText {
    NotKnownToDiffer,
    Changed,
    /// The run has counts for the file, and no text.
    Missing,
}
