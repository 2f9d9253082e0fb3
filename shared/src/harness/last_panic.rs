//! Finds out from a failed test's output why it failed.

const MAX_LINES: usize = 12;
const MAX_BYTES: usize = 2000;

/// Why a test failed. Libtest gives a `message` only in some cases, such as a missing panic.
pub(super) fn failure_reason(message: Option<String>, output: &str) -> String {
    message
        .or_else(|| last_panic(output))
        .unwrap_or_else(|| "the test failed".to_owned())
}

/// The message of the last panic, which says what was expected and what happened.
///
/// Without a panic, it is the error that the test returned.
fn last_panic(output: &str) -> Option<String> {
    let lines: Vec<_> = output[message_start(output)?..]
        .lines()
        .take_while(|line| !line.starts_with("note: ") && !line.starts_with("stack backtrace:"))
        .take(MAX_LINES)
        .collect();
    let message = lines.join("\n");
    let end = message.floor_char_boundary(MAX_BYTES);
    Some(message[..end].trim_end().to_owned())
}

fn message_start(output: &str) -> Option<usize> {
    if let Some(space) = output.rfind(" panicked at ") {
        return Some(space + 1);
    }
    if let Some(line_feed) = output.rfind("\nError: ") {
        return Some(line_feed + 1);
    }
    output.starts_with("Error: ").then_some(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(output: &str, expected: &str) {
        assert_eq!(failure_reason(None, output), expected);
    }

    #[test]
    fn the_last_panic_is_the_reason() {
        check(
            "thread 'a' panicked at a.rs:1:\none\nthread 'b' panicked at b.rs:2:\ntwo\n\n",
            "panicked at b.rs:2:\ntwo",
        );
        check(
            "thread panicked at a.rs\nError: late",
            "panicked at a.rs\nError: late",
        );
    }

    #[test]
    fn a_note_or_a_backtrace_ends_the_reason() {
        check(
            "thread panicked at a.rs\nnote: run with",
            "panicked at a.rs",
        );
        check(
            "thread panicked at a.rs\nstack backtrace:\n 0: f",
            "panicked at a.rs",
        );
    }

    #[test]
    fn a_returned_error_is_the_reason_if_it_starts_a_line() {
        check("Error: first\n", "Error: first");
        check("Error: first\nError: last\n", "Error: last");
        check("no Error: here", "the test failed");
    }

    #[test]
    fn a_long_reason_is_cut_short() {
        let lines = |count| format!("Error: {}", "\nx".repeat(count));
        check(&lines(50), &lines(MAX_LINES - 1));
        let letters = |count| format!("Error: {}", "é".repeat(count));
        check(&letters(5000), &letters(996));
    }

    #[test]
    fn a_message_from_libtest_wins_over_the_output() {
        assert_eq!(
            failure_reason(Some("no panic".to_owned()), "Error: x"),
            "no panic"
        );
    }
}
