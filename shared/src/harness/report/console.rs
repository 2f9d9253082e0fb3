//! The three reporters for people. They differ in how much they say of a test that passed.

use std::fmt::Write;
use std::io;

use anstyle::Style;

use super::{Event, Format, Render};
use crate::harness::{Outcome, Status, Totals};
use crate::system::style::{BAD, BOLD, DIM, FAIR, GOOD};
use crate::system::text::{counted, one_line, plain_output};

const DOTS_IN_A_LINE: usize = 80;
/// How many tests that did not pass are named again at the end.
const RECAP: usize = 50;

pub(super) struct Console {
    format: Format,
    /// The binary whose name `spec` last printed.
    heading: String,
    /// How much of the current line is used.
    column: usize,
    recap: Vec<String>,
}

impl Render for Console {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String> {
        Ok(match event {
            Event::Output { text, .. } => {
                self.column = usize::from(!text.ends_with('\n'));
                plain_output(text)
            }
            Event::TestRetried(outcome) if self.format != Format::Dot => {
                let why = one_line(outcome.reason.as_deref().unwrap_or_default());
                self.lines(&format!(
                    "{}: attempt {}: {why}\n",
                    headline(FAIR, "retrying", outcome),
                    outcome.attempts
                ))
            }
            Event::TestFinished(outcome) => self.test(outcome),
            Event::SuiteFinished { binary, totals } if self.format == Format::Brief => {
                self.lines(&format!(
                    "{} {}: {}\n",
                    label(style_of(totals), "Ran"),
                    one_line(binary),
                    describe(totals)
                ))
            }
            Event::RunFinished {
                totals, not_run, ..
            } => {
                let left = if *not_run > 0 {
                    format!(", {not_run} not run")
                } else {
                    String::new()
                };
                let (label, tests) = (
                    label(style_of(totals), "Summary"),
                    counted(totals.tests(), "test"),
                );
                let text = format!(
                    "{label} {tests}: {}{left}\n{}",
                    describe(totals),
                    self.recap.concat()
                );
                self.lines(&text)
            }
            _ => String::new(),
        })
    }
}

impl Console {
    pub(super) fn new(format: Format) -> Self {
        Self {
            format,
            heading: String::new(),
            column: 0,
            recap: Vec::new(),
        }
    }

    /// Whole lines, starting on a fresh one.
    fn lines(&mut self, text: &str) -> String {
        if std::mem::take(&mut self.column) > 0 {
            format!("\n{text}")
        } else {
            text.to_owned()
        }
    }

    fn test(&mut self, outcome: &Outcome) -> String {
        let (style, word) = (style_for(outcome.status), outcome.status.word());
        let mut text = match self.format {
            Format::Spec => self.spec_line(outcome),
            Format::Dot => {
                let wrap = if self.column >= DOTS_IN_A_LINE {
                    self.lines("")
                } else {
                    String::new()
                };
                self.column += 1;
                format!(
                    "{wrap}{style}{}{style:#}",
                    char::from(b".Fi~ABIE"[outcome.status as usize])
                )
            }
            _ => String::new(),
        };
        if !matches!(outcome.status, Status::Passed | Status::Ignored) && self.recap.len() < RECAP {
            self.recap.push(headline(style, word, outcome) + "\n");
        }
        if outcome.status.fails_run() {
            text += &self.lines(&failure(outcome));
        }
        text
    }

    fn spec_line(&mut self, outcome: &Outcome) -> String {
        let mut text = String::new();
        if self.heading != outcome.binary {
            self.heading.clone_from(&outcome.binary);
            text = format!("{BOLD}{}{BOLD:#}\n", one_line(&outcome.binary));
        }
        let style = style_for(outcome.status);
        let (mark, remark) = match outcome.status {
            Status::Passed => ('✓', format!("{:.0?}", outcome.duration)),
            Status::Ignored => ('-', "ignored".to_owned()),
            Status::Flaky => ('✓', format!("flaky, attempt {}", outcome.attempts)),
            status => ('✗', status.word().to_owned()),
        };
        _ = writeln!(
            text,
            "  {style}{mark}{style:#} {} {DIM}({remark}){DIM:#}",
            one_line(&outcome.name)
        );
        self.lines(&text)
    }
}

fn failure(outcome: &Outcome) -> String {
    let mut text = format!("\n{}\n", headline(BAD, outcome.status.word(), outcome));
    let reason = outcome.reason.clone().unwrap_or_default();
    // The reason is mostly a part of the output, and need not be read twice.
    let reason = (!outcome.output.contains(&reason)).then_some(("reason", reason));
    let output = Some(("output", outcome.output.trim_matches('\n').to_owned()))
        .filter(|(_, output)| !output.is_empty());
    for (name, part) in reason.into_iter().chain(output).chain(outcome.evidence()) {
        for (index, line) in plain_output(&part).lines().enumerate() {
            _ = writeln!(
                text,
                "{DIM}{:>12} │{DIM:#} {line}",
                if index == 0 { name } else { "" }
            );
        }
    }
    text + "\n"
}

/// Lined up with cargo's own.
fn label(style: Style, word: &str) -> String {
    let style = style.bold();
    format!("{style}{word:>12}{style:#}")
}

fn headline(style: Style, word: &str, outcome: &Outcome) -> String {
    format!(
        "{} {} {BOLD}{}{BOLD:#}",
        label(style, &word.to_uppercase()),
        one_line(&outcome.binary),
        one_line(&outcome.name)
    )
}

fn describe(totals: &Totals) -> String {
    let seen = Status::ALL
        .into_iter()
        .filter(|&status| status == Status::Passed || totals.count(status) > 0);
    let counts: Vec<_> = seen
        .map(|status| format!("{} {}", totals.count(status), status.word()))
        .collect();
    format!(
        "{} {DIM}({:.2}s){DIM:#}",
        counts.join(", "),
        totals.duration.as_secs_f64()
    )
}

fn style_for(status: Status) -> Style {
    match status {
        Status::Passed => GOOD,
        Status::Ignored | Status::Flaky => FAIR,
        _ => BAD,
    }
}

fn style_of(totals: &Totals) -> Style {
    if totals.failures() == 0 { GOOD } else { BAD }
}
