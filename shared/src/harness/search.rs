//! Looks for a pattern in a stream of output, for `--fail-on-output`.

use regex::bytes::Regex;

/// A line with more bytes than this is searched in overlapping pieces.
const LINE_LIMIT: usize = 1 << 20;
/// How many bytes of a matching line are quoted.
const QUOTED: usize = 300;
/// How many of the quoted bytes may come before the match.
const QUOTED_BEFORE: usize = 100;

/// A search that goes one line at a time, and remembers the first line that matches.
pub(super) struct Search<'a> {
    pattern: &'a Regex,
    /// The line that has not ended yet.
    line: Vec<u8>,
    found: Option<String>,
}

impl<'a> Search<'a> {
    pub(super) fn new(pattern: &'a Regex) -> Self {
        Self {
            pattern,
            line: Vec::new(),
            found: None,
        }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.search_line();
                self.line.clear();
            } else if self.line.len() > LINE_LIMIT {
                self.search_line();
                self.line.drain(..LINE_LIMIT / 2);
            }
        }
    }

    /// Returns a quote from the first line that matched.
    pub(super) fn finish(mut self) -> Option<String> {
        if !self.line.is_empty() {
            self.search_line();
        }
        self.found
    }

    fn search_line(&mut self) {
        if self.found.is_some() {
            return;
        }
        let line = self.line.strip_suffix(b"\n").unwrap_or(&self.line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if let Some(found) = self.pattern.find(line) {
            let start = found.start().saturating_sub(QUOTED_BEFORE);
            let end = line.len().min(start + QUOTED);
            self.found = Some(String::from_utf8_lossy(&line[start..end]).into_owned());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(pattern: &str, reads: &[&str], expected: Option<&str>) {
        let pattern = Regex::new(pattern).unwrap();
        let mut search = Search::new(&pattern);
        for read in reads {
            search.push(read.as_bytes());
        }
        assert_eq!(search.finish().as_deref(), expected);
    }

    #[test]
    fn the_first_matching_line_is_quoted() {
        check("WARN", &["ok\nWARN one\nWARN two\n"], Some("WARN one"));
        check("WARN", &["ok\nlast WARN"], Some("last WARN"));
        check("WARN", &["ok\n"], None);
    }

    #[test]
    fn a_match_may_span_reads_but_not_lines() {
        check("WARN", &["a WA", "RN b\n"], Some("a WARN b"));
        check(r"a\sb", &["a\nb\n"], None);
    }

    #[test]
    fn a_line_ending_is_no_part_of_the_line() {
        check("^bad$", &["ok\r\nbad\r\n"], Some("bad"));
        check("^$", &["ok\n"], None);
    }

    #[test]
    fn a_match_is_found_where_a_very_long_line_is_cut() {
        let start = ".".repeat(LINE_LIMIT) + "WA";
        let end = "RN".to_owned() + &".".repeat(1000);
        let quote = ".".repeat(100) + "WARN" + &".".repeat(196);
        check("WARN", &[&start, &end], Some(&quote));
    }
}
