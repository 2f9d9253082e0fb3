//! Finds out from a failed test's output why it failed.

const MAX_LINES: usize = 12;
const MAX_BYTES: usize = 2000;
const PANIC: &str = " panicked at ";

/// Keeps the last panic in a stream of output, however much comes before and after it.
#[derive(Default)]
pub(super) struct LastPanic {
    /// The start of the last panic.
    text: Vec<u8>,
    /// The latest bytes, in which the next panic may start.
    recent: Vec<u8>,
}

impl LastPanic {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.recent.extend_from_slice(bytes);
        let addition = match memchr::memmem::find_iter(&self.recent, PANIC).last() {
            Some(start) => {
                self.text.clear();
                &self.recent[start..]
            }
            None if self.text.is_empty() => &[],
            None => bytes,
        };
        let room = 2 * MAX_BYTES - self.text.len();
        self.text
            .extend_from_slice(&addition[..addition.len().min(room)]);
        let old = self.recent.len().saturating_sub(PANIC.len() - 1);
        self.recent.drain(..old);
    }

    pub(super) fn text(&self) -> Option<String> {
        (!self.text.is_empty()).then(|| String::from_utf8_lossy(&self.text).into_owned())
    }
}

/// The last panic of the test with this name, in output that other tests have printed to as well.
pub(super) fn panic_of(name: &str, output: &str) -> Option<String> {
    let own = &output[output.rfind(&format!("thread '{name}' "))?..];
    last_panic(own.split("\nthread '").next()?)
}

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
    if let Some(space) = output.rfind(PANIC) {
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
    fn a_panic_is_kept_however_much_surrounds_it() {
        let noise = "note: noise\n".repeat(1000);
        let output = format!("a panicked at a.rs\n{noise}b panicked at b.rs\nwhy\n{noise}");
        for read_size in [1, 7, usize::MAX] {
            let mut panic = LastPanic::default();
            for bytes in output.as_bytes().chunks(read_size) {
                panic.push(bytes);
            }
            check(&panic.text().unwrap(), "panicked at b.rs\nwhy");
        }
    }

    #[test]
    fn a_tests_own_panic_is_told_from_those_of_others() {
        let output = "thread 'a' panicked at a.rs\n\nthread 'b' panicked at b.rs";
        assert_eq!(panic_of("a", output).unwrap(), "panicked at a.rs");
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
