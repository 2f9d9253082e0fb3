//! What the output of a test binary is decoded into.

use std::time::Duration;

use crate::harness::status::Status;

/// One piece of what a test binary printed.
pub(crate) enum Item<'a> {
    /// Bytes that are not libtest's. They may be empty.
    Output(&'a [u8]),
    /// The test with this name has started.
    Started(String),
    /// A piece of what libtest captured from a test. The verdict follows the last piece.
    Captured {
        name: &'a str,
        status: Status,
        bytes: &'a [u8],
    },
    Finished(Verdict),
}

/// Receives each item as it is decoded.
pub(super) type Emit<'a> = &'a mut dyn FnMut(Item<'_>);

/// How a test ended, according to libtest.
#[derive(Debug, PartialEq)]
pub(crate) struct Verdict {
    pub(crate) name: String,
    pub(crate) status: Status,
    pub(crate) duration: Duration,
    pub(crate) message: Option<String>,
    /// Whether the process ended before libtest printed what it had captured.
    pub(crate) is_output_lost: bool,
}

/// Shows plain output as it is, captured output in square brackets, and events in angle brackets.
#[cfg(test)]
pub(super) fn show(item: Item<'_>, shown: &mut String) {
    match item {
        Item::Output(bytes) => *shown += &String::from_utf8_lossy(bytes),
        Item::Started(name) => *shown += &format!("<started {name}>"),
        Item::Captured { bytes: [], .. } => {}
        Item::Captured { bytes, .. } => {
            if shown.ends_with(']') {
                shown.pop();
            } else {
                shown.push('[');
            }
            *shown += &format!("{}]", String::from_utf8_lossy(bytes));
        }
        Item::Finished(verdict) => {
            let lost = if verdict.is_output_lost { " lost" } else { "" };
            *shown += &format!("<{} {}{lost}>", verdict.status.word(), verdict.name);
        }
    }
}
