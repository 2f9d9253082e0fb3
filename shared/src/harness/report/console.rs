//! The three formats for people. They differ in how much they say of a test that passed.

use std::io;

use anstyle::Style;

use super::evidence::{Detail, evidence};
use super::render::Render;
use crate::harness::event::Event;
use crate::harness::outcome::Outcome;
use crate::harness::status::{Status, Totals};
use crate::system::style::{BAD, BOLD, DIM, FAIR, GOOD};
use crate::system::text::{counted, one_line, plain_output};

const DOTS_IN_A_LINE: usize = 80;
/// How many tests that did not pass are named again at the end.
const RECAP_LIMIT: usize = 50;
/// The width of a label, which lines it up with cargo's own.
const LABEL_WIDTH: usize = 12;

/// How progress is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Each binary gets a line.
    Brief,
    /// Each test gets a line.
    Spec,
    /// Each test gets a character.
    Dot,
}

pub(super) struct Console {
    layout: Layout,
    /// The binary whose name [`Layout::Spec`] last printed.
    heading: String,
    /// How much of the current line is used. Output that ends within a line counts as 1.
    column: usize,
    /// The lines that name, after the summary, the tests that did not pass.
    recap: Vec<String>,
}

impl Render for Console {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String> {
        Ok(match event {
            Event::Output { text, .. } => {
                self.column = if text.ends_with('\n') { 0 } else { 1 };
                plain_output(text)
            }
            Event::TestRetried(outcome) if self.layout != Layout::Dot => {
                self.on_new_line(&retry_line(outcome))
            }
            Event::TestFinished(outcome) => self.finished_test(outcome),
            Event::SuiteFinished { binary, totals } if self.layout == Layout::Brief => {
                self.on_new_line(&suite_line(binary, totals))
            }
            Event::RunFinished {
                totals, not_run, ..
            } => {
                let text = summary_line(totals, *not_run) + &self.recap.concat();
                self.on_new_line(&text)
            }
            _ => String::new(),
        })
    }
}

impl Console {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            heading: String::new(),
            column: 0,
            recap: Vec::new(),
        }
    }

    /// Puts a line feed before whole `lines` if the current line is in use.
    fn on_new_line(&mut self, lines: &str) -> String {
        if self.column == 0 {
            return lines.to_owned();
        }
        self.column = 0;
        format!("\n{lines}")
    }

    fn finished_test(&mut self, outcome: &Outcome) -> String {
        let status = outcome.status;
        let mut text = match self.layout {
            Layout::Brief => String::new(),
            Layout::Spec => self.spec_line(outcome),
            Layout::Dot => self.dot(status),
        };
        let is_notable = !matches!(status, Status::Passed | Status::Ignored);
        if is_notable && self.recap.len() < RECAP_LIMIT {
            self.recap
                .push(headline(status_style(status), status.word(), outcome) + "\n");
        }
        if status.fails_run() {
            text += &self.on_new_line(&failure_block(outcome));
        }
        text
    }

    fn dot(&mut self, status: Status) -> String {
        let mut line_break = "";
        if self.column >= DOTS_IN_A_LINE {
            line_break = "\n";
            self.column = 0;
        }
        self.column += 1;
        let style = status_style(status);
        format!("{line_break}{style}{}{style:#}", status_character(status))
    }

    /// The line of one test, under the name of its binary if that has changed.
    fn spec_line(&mut self, outcome: &Outcome) -> String {
        let mut text = String::new();
        if self.heading != outcome.binary {
            self.heading.clone_from(&outcome.binary);
            text += &format!("{BOLD}{}{BOLD:#}\n", one_line(&outcome.binary));
        }
        let mark = match outcome.status {
            Status::Passed | Status::Flaky => '✓',
            Status::Ignored => '-',
            _ => '✗',
        };
        let remark = match outcome.status {
            Status::Passed => format!("{:.0?}", outcome.duration),
            Status::Flaky => format!("flaky, attempt {}", outcome.attempts),
            status => status.word().to_owned(),
        };
        let style = status_style(outcome.status);
        let name = one_line(&outcome.name);
        text += &format!("  {style}{mark}{style:#} {name} {DIM}({remark}){DIM:#}\n");
        self.on_new_line(&text)
    }
}

fn retry_line(outcome: &Outcome) -> String {
    let headline = headline(FAIR, "retrying", outcome);
    let reason = one_line(outcome.reason.as_deref().unwrap_or_default());
    format!("{headline}: attempt {}: {reason}\n", outcome.attempts)
}

fn suite_line(binary: &str, totals: &Totals) -> String {
    let label = label(totals_style(totals), "Ran");
    format!("{label} {}: {}\n", one_line(binary), describe(totals))
}

fn summary_line(totals: &Totals, not_run: usize) -> String {
    let label = label(totals_style(totals), "Summary");
    let tests = counted(totals.tests(), "test");
    let mut line = format!("{label} {tests}: {}", describe(totals));
    if not_run > 0 {
        line += &format!(", {not_run} not run");
    }
    line + "\n"
}

/// Everything that is known about a failure, with a blank line before and after it.
fn failure_block(outcome: &Outcome) -> String {
    let mut details = Vec::new();
    // The reason is mostly a part of the output, and need not be read twice.
    if let Some(reason) = &outcome.reason
        && !outcome.output.contains(reason)
    {
        details.push(Detail::new("reason", reason));
    }
    details.push(Detail::new("output", outcome.output.trim_matches('\n')));
    details.extend(evidence(outcome));

    let mut block = format!("\n{}\n", headline(BAD, outcome.status.word(), outcome));
    for detail in details {
        for (index, line) in plain_output(&detail.text).lines().enumerate() {
            let label = if index == 0 { detail.label } else { "" };
            block += &format!("{DIM}{label:>LABEL_WIDTH$} │{DIM:#} {line}\n");
        }
    }
    block + "\n"
}

fn label(style: Style, word: &str) -> String {
    let style = style.bold();
    format!("{style}{word:>LABEL_WIDTH$}{style:#}")
}

/// Names a test after a label, as in `FAILED app tests::adds`.
fn headline(style: Style, word: &str, outcome: &Outcome) -> String {
    let label = label(style, &word.to_uppercase());
    let binary = one_line(&outcome.binary);
    let name = one_line(&outcome.name);
    format!("{label} {binary} {BOLD}{name}{BOLD:#}")
}

/// Gives the counts and the time, as in `3 passed, 1 failed (0.25s)`.
fn describe(totals: &Totals) -> String {
    let counts: Vec<_> = Status::ALL
        .into_iter()
        .filter(|&status| status == Status::Passed || totals.count(status) > 0)
        .map(|status| format!("{} {}", totals.count(status), status.word()))
        .collect();
    let seconds = totals.duration.as_secs_f64();
    format!("{} {DIM}({seconds:.2}s){DIM:#}", counts.join(", "))
}

fn status_character(status: Status) -> char {
    match status {
        Status::Passed => '.',
        Status::Failed => 'F',
        Status::Ignored => 'i',
        Status::Flaky => '~',
        Status::Aborted => 'A',
        Status::Blocked => 'B',
        Status::Invalid => 'I',
        Status::Error => 'E',
    }
}

fn status_style(status: Status) -> Style {
    match status {
        Status::Passed => GOOD,
        Status::Ignored | Status::Flaky => FAIR,
        _ => BAD,
    }
}

fn totals_style(totals: &Totals) -> Style {
    if totals.failures() == 0 { GOOD } else { BAD }
}

#[cfg(test)]
mod tests {
    use strip_ansi_escapes::strip_str;

    use super::*;
    use crate::harness::report::samples::{outcome, render_run};

    /// Compares the lines of `text`, without its colours.
    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        assert_eq!(strip_str(text).lines().collect::<Vec<_>>(), expected);
    }

    fn green_run(layout: Layout) -> String {
        let outcomes = [
            outcome("a", Status::Passed, ""),
            outcome("b", Status::Ignored, ""),
        ];
        render_run(Console::new(layout), &outcomes)
    }

    const GREEN_SUMMARY: &str = "     Summary 2 tests: 1 passed, 1 ignored (0.00s)";

    #[test]
    fn brief_has_a_line_for_each_binary() {
        let ran = "         Ran app: 1 passed, 1 ignored (0.00s)";
        check(&green_run(Layout::Brief), &[ran, GREEN_SUMMARY]);
    }

    #[test]
    fn spec_has_a_line_for_each_test() {
        let expected = ["app", "  ✓ a (0ns)", "  - b (ignored)", GREEN_SUMMARY];
        check(&green_run(Layout::Spec), &expected);
    }

    #[test]
    fn dot_has_a_character_for_each_test() {
        check(&green_run(Layout::Dot), &[".i", GREEN_SUMMARY]);
    }

    #[test]
    fn dots_wrap_at_the_end_of_a_line() {
        let mut console = Console::new(Layout::Dot);
        let dots: String = (0..=DOTS_IN_A_LINE)
            .map(|_| console.dot(Status::Passed))
            .collect();
        check(&dots, &[&".".repeat(DOTS_IN_A_LINE), "."]);
    }

    #[test]
    fn a_failure_is_shown_at_once_and_named_again_at_the_end() {
        let outcomes = [outcome("a", Status::Failed, "boom")];
        check(
            &render_run(Console::new(Layout::Dot), &outcomes),
            &[
                "F",
                "",
                "      FAILED app a",
                "      reason │ boom",
                "",
                "     Summary 1 test: 0 passed, 1 failed (0.00s)",
                "      FAILED app a",
            ],
        );
    }

    #[test]
    fn a_reason_that_the_output_holds_is_not_repeated() {
        let mut failed = outcome("a", Status::Failed, "boom");
        failed.output = "\nfirst\nboom\n".to_owned();
        check(
            &failure_block(&failed),
            &[
                "",
                "      FAILED app a",
                "      output │ first",
                "             │ boom",
                "",
            ],
        );
    }

    #[test]
    fn a_line_starts_afresh_after_output_that_has_no_line_feed() {
        let mut console = Console::new(Layout::Brief);
        let output = Event::Output {
            binary: "app",
            name: None,
            text: "working",
        };
        let attempt = outcome("a", Status::Failed, "boom");
        let mut text = console.render(&output).unwrap();
        text += &console.render(&Event::TestRetried(&attempt)).unwrap();
        check(&text, &["working", "    RETRYING app a: attempt 1: boom"]);
    }

    #[test]
    fn the_summary_counts_the_tests_that_did_not_run() {
        let expected = "     Summary 0 tests: 0 passed (0.00s), 3 not run";
        check(&summary_line(&Totals::default(), 3), &[expected]);
    }
}
