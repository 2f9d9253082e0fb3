//! Readers of the event stream, one file for each format.

mod console;
mod json;
mod junit;
mod tap;

use std::io::{self, Write};

use super::Event;

pub trait Reporter: Send {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()>;
}

/// Each gets every event, even after another has failed.
impl Reporter for Vec<Box<dyn Reporter + '_>> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        self.iter_mut()
            .map(|reporter| reporter.report(event))
            .fold(Ok(()), Result::and)
    }
}

/// For a run that is made for its effects, and not for the user to see.
pub(crate) struct Silent;

impl Reporter for Silent {
    fn report(&mut self, _: &Event<'_>) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A line for each binary, and the failures. It stands in where neither `Spec` nor `Dot` has the terminal.
    Brief,
    Spec,
    Dot,
    Tap,
    Junit,
    Json,
}

impl Format {
    /// Whether it is for people, with colours.
    pub fn is_for_people(self) -> bool {
        matches!(self, Self::Brief | Self::Spec | Self::Dot)
    }

    /// Each event is one write and one flush, so a reader never sees half of one. JUnit is one write, at the end.
    pub fn reporter<'a>(self, out: Box<dyn Write + Send + 'a>) -> Box<dyn Reporter + 'a> {
        match self {
            Self::Brief | Self::Spec | Self::Dot => {
                Box::new(Stream(console::Console::new(self), out))
            }
            Self::Tap => Box::new(Stream(tap::Tap::default(), out)),
            Self::Junit => Box::new(Stream(junit::Junit::default(), out)),
            Self::Json => Box::new(Stream(json::Json, out)),
        }
    }
}

/// Turns events into text.
trait Render: Send {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String>;
}

struct Stream<'a, R>(R, Box<dyn Write + Send + 'a>);

impl<R: Render> Reporter for Stream<'_, R> {
    fn report(&mut self, event: &Event<'_>) -> io::Result<()> {
        let text = self.0.render(event)?;
        if text.is_empty() {
            Ok(())
        } else {
            self.1
                .write_all(text.as_bytes())
                .and_then(|()| self.1.flush())
        }
    }
}

impl super::Outcome {
    /// Everything that helps to find the cause, other than the reason and the output, as labelled texts.
    fn evidence(&self) -> Vec<(&'static str, String)> {
        let path = |path: &Option<std::path::PathBuf>| {
            path.as_ref().map(|path| path.display().to_string())
        };
        let others: Vec<_> = self
            .violations
            .iter()
            .filter(|&violation| Some(violation) != self.reason.as_ref())
            .cloned()
            .collect();
        let parts = [
            ("also", Some(others.join("\n"))),
            ("stacks", Some(self.stacks.join("\n"))),
            (
                "effects",
                self.effects.as_ref().map(|effects| effects.join("\n")),
            ),
            ("output file", path(&self.output_file)),
            ("tmpdir", path(&self.tmpdir)),
            ("rerun", self.rerun.clone()),
        ];
        parts
            .into_iter()
            .filter_map(|(label, text)| Some((label, text.filter(|text| !text.is_empty())?)))
            .collect()
    }
}
