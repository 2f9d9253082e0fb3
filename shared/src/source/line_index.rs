//! Converts between byte offsets and lines and columns.

use std::ops::Range;

use super::span::{Position, Span};

/// Where the lines of a text start. Lines are numbered from 1.
pub(crate) struct LineIndex {
    starts: Vec<u32>,
    text_length: usize,
}

impl LineIndex {
    pub(crate) fn new(text: &str) -> Self {
        let mut starts = vec![0];
        for newline in memchr::memchr_iter(b'\n', text.as_bytes()) {
            starts.push(newline as u32 + 1);
        }
        Self {
            starts,
            text_length: text.len(),
        }
    }

    /// Counts the lines, including the empty one after a final line break.
    pub(crate) fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// Returns the line that holds a byte.
    pub(crate) fn line(&self, offset: usize) -> u32 {
        self.starts
            .partition_point(|&start| start as usize <= offset) as u32
    }

    /// Returns a line's bytes, with its ending. A line past the end of the text is empty.
    pub(crate) fn bytes(&self, line: u32) -> Range<usize> {
        self.start(line)..self.start(line.saturating_add(1))
    }

    /// Returns the byte at a position. A column past the end of its line stops there.
    pub(crate) fn offset(&self, position: Position) -> usize {
        let line = self.bytes(position.line);
        (line.start + position.column.saturating_sub(1) as usize).min(line.end)
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        Position {
            line,
            column: (offset - self.start(line)) as u32 + 1,
        }
    }

    pub(crate) fn span(&self, bytes: Range<usize>) -> Span {
        Span {
            start: self.position(bytes.start),
            end: self.position(bytes.end),
        }
    }

    fn start(&self, line: u32) -> usize {
        match self.starts.get(line.saturating_sub(1) as usize) {
            Some(&start) => start as usize,
            None => self.text_length,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "ab\r\néc\n";

    #[track_caller]
    fn check(offset: usize, line: u32, column: u32) {
        let index = LineIndex::new(TEXT);
        assert_eq!(index.position(offset), Position { line, column });
        assert_eq!(index.offset(Position { line, column }), offset);
    }

    #[test]
    fn a_line_ending_belongs_to_its_line() {
        check(0, 1, 1);
        check(3, 1, 4);
        check(4, 2, 1);
    }

    #[test]
    fn columns_count_bytes() {
        check(6, 2, 3);
    }

    #[test]
    fn an_empty_line_follows_the_last_line_break() {
        check(8, 3, 1);
        assert_eq!(LineIndex::new(TEXT).count(), 3);
    }

    #[test]
    fn a_position_out_of_range_stays_within_the_text() {
        let offset = |line, column| LineIndex::new(TEXT).offset(Position { line, column });
        assert_eq!(offset(0, 0), 0);
        assert_eq!(offset(1, 99), 4);
        assert_eq!(offset(u32::MAX, u32::MAX), TEXT.len());
    }
}
