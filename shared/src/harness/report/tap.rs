//! TAP 14. The plan comes last, since doctests are not known before they run.

use std::io;

use super::{Event, Render};
use crate::harness::{Outcome, Status};
use crate::system::text::one_line;

#[derive(Default)]
pub(super) struct Tap {
    count: usize,
}

impl Render for Tap {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String> {
        Ok(match event {
            Event::RunStarted { .. } => "TAP version 14\n".to_owned(),
            Event::TestFinished(outcome) => {
                self.count += 1;
                point(self.count, outcome)
            }
            Event::RunFinished {
                interrupted: true, ..
            } => format!("1..{}\nBail out! interrupted\n", self.count),
            Event::RunFinished { .. } => format!("1..{}\n", self.count),
            _ => String::new(),
        })
    }
}

fn point(number: usize, outcome: &Outcome) -> String {
    let verdict = if outcome.status.fails_run() {
        "not ok"
    } else {
        "ok"
    };
    let line = format!(
        "{verdict} {number} - {} {}",
        escape(&outcome.binary),
        escape(&outcome.name)
    );
    let reason = outcome.reason.clone().unwrap_or_default();
    match outcome.status {
        Status::Passed => format!("{line}\n"),
        Status::Ignored => format!(
            "{}\n",
            format!("{line} # SKIP {}", escape(&reason)).trim_end()
        ),
        _ => {
            let fields = [
                ("status", outcome.status.word().to_owned()),
                ("message", reason),
                ("output", outcome.output.clone()),
            ];
            let fields = fields
                .into_iter()
                .chain(outcome.evidence())
                .filter(|(_, text)| !text.is_empty());
            let fields: String = fields
                .map(|(key, text)| format!("  {}: {}\n", key.replace(' ', "_"), quoted(&text)))
                .collect();
            format!(
                "{line}\n  ---\n{fields}  attempts: {}\n  ...\n",
                outcome.attempts
            )
        }
    }
}

fn escape(text: &str) -> String {
    one_line(text)
        .replace('\\', r"\\")
        .replace('#', r"\#")
        .replace(['\u{2028}', '\u{2029}'], " ")
}

/// A YAML string on one line, in ASCII, so that no parser finds a line break or a result in it.
fn quoted(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | '\n' | '\t' => c.escape_default().to_string(),
        ' '..='~' => c.to_string(),
        '\0'..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
