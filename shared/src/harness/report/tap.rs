//! Writes TAP 14. The plan comes last, since doctests are not known before they run.

use std::io;

use super::evidence::{Detail, evidence};
use super::render::Render;
use crate::harness::event::Event;
use crate::harness::outcome::Outcome;
use crate::harness::status::Status;
use crate::system::text::one_line;

#[derive(Default)]
pub(super) struct Tap {
    /// How many tests have been reported.
    count: usize,
}

impl Render for Tap {
    fn render(&mut self, event: &Event<'_>) -> io::Result<String> {
        Ok(match event {
            Event::RunStarted { .. } => "TAP version 14\n".to_owned(),
            Event::TestFinished(outcome) => {
                self.count += 1;
                test_point(self.count, outcome)
            }
            Event::RunFinished { interrupted, .. } => {
                let mut text = format!("1..{}\n", self.count);
                if *interrupted {
                    text += "Bail out! interrupted\n";
                }
                text
            }
            _ => String::new(),
        })
    }
}

/// The `ok` or `not ok` line of one test, and its details if it has any.
fn test_point(number: usize, outcome: &Outcome) -> String {
    let verdict = if outcome.status.fails_run() {
        "not ok"
    } else {
        "ok"
    };
    let binary = escape(&outcome.binary);
    let name = escape(&outcome.name);
    let line = format!("{verdict} {number} - {binary} {name}");
    match outcome.status {
        Status::Passed => format!("{line}\n"),
        Status::Ignored => {
            let reason = escape(outcome.reason.as_deref().unwrap_or_default());
            let line = format!("{line} # SKIP {reason}");
            format!("{}\n", line.trim_end())
        }
        _ => format!("{line}\n{}", yaml_block(outcome)),
    }
}

fn yaml_block(outcome: &Outcome) -> String {
    let mut details = vec![
        Detail::new("status", outcome.status.word()),
        Detail::new("message", outcome.reason.as_deref().unwrap_or_default()),
        Detail::new("output", &outcome.output),
    ];
    details.extend(evidence(outcome));

    let mut block = "  ---\n".to_owned();
    for Detail { label, text } in details {
        if !text.is_empty() {
            block += &format!("  {}: {}\n", label.replace(' ', "_"), yaml_string(&text));
        }
    }
    block += &format!("  attempts: {}\n  ...\n", outcome.attempts);
    block
}

/// Escapes text for the line of a test point, where `#` would start a directive.
fn escape(text: &str) -> String {
    const LINE_SEPARATORS: [char; 2] = ['\u{2028}', '\u{2029}'];
    one_line(text)
        .replace('\\', r"\\")
        .replace('#', r"\#")
        .replace(LINE_SEPARATORS, " ")
}

/// Quotes text on one line and in ASCII, so that no parser finds a line break or a result in it.
fn yaml_string(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\t' => quoted.extend(c.escape_default()),
            ' '..='~' => quoted.push(c),
            '\0'..='\u{ffff}' => quoted += &format!("\\u{:04x}", u32::from(c)),
            _ => quoted += &format!("\\U{:08x}", u32::from(c)),
        }
    }
    quoted.push('"');
    quoted
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::report::samples::{outcome, render_run};
    use crate::harness::status::Totals;

    #[track_caller]
    fn check(outcome: Outcome, expected: &str) {
        assert_eq!(test_point(1, &outcome), expected);
    }

    #[test]
    fn tests_are_numbered_and_the_plan_comes_last() {
        let outcomes = ["a", "b"].map(|name| outcome(name, Status::Passed, ""));
        assert_eq!(
            render_run(Tap::default(), &outcomes),
            "TAP version 14\nok 1 - app a\nok 2 - app b\n1..2\n"
        );
    }

    #[test]
    fn an_interrupted_run_bails_out() {
        let end = Event::RunFinished {
            totals: &Totals::default(),
            not_run: 1,
            interrupted: true,
        };
        assert_eq!(
            Tap::default().render(&end).unwrap(),
            "1..0\nBail out! interrupted\n"
        );
    }

    #[test]
    fn an_ignored_test_is_skipped() {
        check(outcome("a", Status::Ignored, ""), "ok 1 - app a # SKIP\n");
        check(
            outcome("a", Status::Ignored, "slow"),
            "ok 1 - app a # SKIP slow\n",
        );
    }

    #[test]
    fn a_test_that_did_not_simply_pass_has_its_details_in_yaml() {
        check(
            outcome("a", Status::Flaky, ""),
            "ok 1 - app a\n  ---\n  status: \"flaky\"\n  attempts: 1\n  ...\n",
        );
        let mut failed = outcome("a", Status::Failed, "boom");
        failed.output_file = Some("log".into());
        let expected = r#"not ok 1 - app a
  ---
  status: "failed"
  message: "boom"
  output_file: "log"
  attempts: 1
  ...
"#;
        check(failed, expected);
    }

    #[test]
    fn a_name_cannot_start_a_directive_or_a_line() {
        assert_eq!(escape("a # SKIP"), r"a \# SKIP");
        assert_eq!(escape("a\nok 2"), r"a\\nok 2");
        assert_eq!(escape("a\u{2028}b"), "a b");
    }

    #[test]
    fn a_yaml_string_is_one_line_of_ascii() {
        assert_eq!(yaml_string("a\n\"b\"\\"), r#""a\n\"b\"\\""#);
        assert_eq!(yaml_string("\ré🦀"), r#""\u000d\u00e9\U0001f980""#);
    }
}
