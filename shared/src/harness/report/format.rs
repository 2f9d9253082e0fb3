//! The formats in which a run of tests can be reported.

use std::io::Write;

use super::console::{Console, Layout};
use super::json::Json;
use super::junit::Junit;
use super::render::{Render, TextReporter};
use super::reporter::Reporter;
use super::tap::Tap;

/// A format in which a run of tests can be reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A line for each binary, and the failures.
    ///
    /// It is used where neither `Spec` nor `Dot` writes to the terminal.
    Brief,
    /// A line for each test, and the failures.
    Spec,
    /// A character for each test, and the failures.
    Dot,
    /// The Test Anything Protocol, version 14.
    Tap,
    /// JUnit XML.
    Junit,
    /// One JSON object for each event, on a line of its own.
    Json,
}

impl Format {
    /// Whether the format is meant for people, and so has colours.
    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Brief | Self::Spec | Self::Dot)
    }

    /// Returns a reporter that writes this format to `out`.
    ///
    /// Each event is one write and one flush, so a reader never sees half of one. JUnit is one
    /// write, at the end.
    pub fn reporter<'a>(self, out: Box<dyn Write + Send + 'a>) -> Box<dyn Reporter + 'a> {
        let renderer: Box<dyn Render> = match self {
            Self::Brief => Box::new(Console::new(Layout::Brief)),
            Self::Spec => Box::new(Console::new(Layout::Spec)),
            Self::Dot => Box::new(Console::new(Layout::Dot)),
            Self::Tap => Box::new(Tap::default()),
            Self::Junit => Box::new(Junit::default()),
            Self::Json => Box::new(Json),
        };
        Box::new(TextReporter { renderer, out })
    }
}
