//! Cargo's standard error, without its claims to be running the tests.
//!
//! Cargo only starts our stand-in runner, so its `Running` and `Doc-tests` lines would mislead.

/// Splits the stream into lines, however it arrives.
#[derive(Default)]
pub(super) struct CargoStderr {
    unfinished: Vec<u8>,
}

impl CargoStderr {
    /// The lines that these bytes complete and that the user should see.
    pub(super) fn lines_to_show(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        let mut lines = Vec::new();
        for piece in bytes.split_inclusive(ends_line) {
            self.unfinished.extend_from_slice(piece);
            if piece.last().is_some_and(ends_line) {
                let line = std::mem::take(&mut self.unfinished);
                if !announces_tests(&line) {
                    lines.push(line);
                }
            }
        }
        lines
    }

    pub(super) fn unfinished_line(&self) -> &[u8] {
        &self.unfinished
    }
}

/// The progress bar ends in a carriage return.
fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn announces_tests(line: &[u8]) -> bool {
    let plain = strip_ansi_escapes::strip(line);
    if plain.starts_with(b"     Running ") {
        // With `--verbose`, each call of rustc starts with this word too.
        return plain.ends_with(b")\n")
            || memchr::memmem::find(&plain, b"covsnap-runner").is_some();
    }
    plain.starts_with(b"   Doc-tests ")
}

#[cfg(test)]
mod tests {
    use super::CargoStderr;

    fn check(pieces: &[&str], expected: &str) {
        let mut stderr = CargoStderr::default();
        let mut shown = Vec::new();
        for piece in pieces {
            shown.extend(stderr.lines_to_show(piece.as_bytes()).concat());
        }
        assert_eq!(String::from_utf8(shown).unwrap(), expected);
    }

    #[test]
    fn claims_to_run_tests_are_dropped() {
        check(&["     Running tests/t.rs (target/t-01)\n"], "");
        check(&["\x1b[1m   Doc-tests\x1b[0m demo\n"], "");
        check(&["     Running `/tmp/covsnap-runner target/t-01`\n"], "");
    }

    #[test]
    fn a_verbose_call_of_rustc_is_shown() {
        check(
            &["     Running `rustc a.rs`\n"],
            "     Running `rustc a.rs`\n",
        );
    }

    #[test]
    fn a_line_is_judged_only_once_it_is_whole() {
        check(&["   Doc-", "tests demo\n Build", "ing\r"], " Building\r");
    }
}
