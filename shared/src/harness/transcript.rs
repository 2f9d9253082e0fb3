//! What a test printed, in bounded memory however much that is.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

/// How much of the start, and of the end, reports show.
const SHOWN: usize = 16 << 10;
/// How much the kept file holds.
const KEPT: u64 = 256 << 20;

pub(super) struct Transcript {
    head: Vec<u8>,
    tail: Vec<u8>,
    size: u64,
    path: PathBuf,
    /// Opened only once memory no longer holds everything.
    file: Option<File>,
}

impl Transcript {
    pub(super) fn new(path: PathBuf) -> Self {
        Self {
            head: Vec::new(),
            tail: Vec::new(),
            size: 0,
            path,
            file: None,
        }
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        if self.size + bytes.len() as u64 > 2 * SHOWN as u64 && self.size < KEPT {
            _ = self.open().map(|file| file.write_all(bytes));
        }
        self.size += bytes.len() as u64;
        let (start, rest) = bytes.split_at(bytes.len().min(SHOWN - self.head.len()));
        self.head.extend_from_slice(start);
        self.tail
            .extend_from_slice(&rest[rest.len().saturating_sub(SHOWN)..]);
        if self.tail.len() > 2 * SHOWN {
            self.tail.drain(..self.tail.len() - SHOWN);
        }
    }

    fn open(&mut self) -> Option<&mut File> {
        if self.file.is_none() {
            let mut file = File::create(&self.path).ok()?;
            file.write_all(&[self.head.as_slice(), &self.tail].concat())
                .ok()?;
            self.file = Some(file);
        }
        self.file.as_mut()
    }

    pub(super) fn excerpt(&self) -> String {
        let tail = &self.tail[self.tail.len().saturating_sub(SHOWN)..];
        let gap = match self.size - (self.head.len() + tail.len()) as u64 {
            0 => String::new(),
            left_out => format!("\n[{left_out} bytes left out]\n"),
        };
        String::from_utf8_lossy(&[&self.head, gap.as_bytes(), tail].concat()).into_owned()
    }

    /// The file that holds the output, if there was any.
    pub(super) fn keep(mut self) -> Option<PathBuf> {
        (self.size > 0 && self.open().is_some()).then_some(self.path)
    }

    pub(super) fn discard(self) {
        if self.file.is_some() {
            _ = std::fs::remove_file(self.path);
        }
    }
}

/// The last panic in some output, which is what says what was expected and what happened.
pub(super) fn last_panic(output: &str) -> Option<String> {
    let at = output
        .rfind(" panicked at ")
        .map(|at| at + 1)
        .or_else(|| output.rfind("\nError: ").map(|at| at + 1));
    let from = &output[at.or_else(|| output.starts_with("Error: ").then_some(0))?..];
    let is_message =
        |line: &&str| !line.starts_with("note: ") && !line.starts_with("stack backtrace:");
    let message = from
        .lines()
        .take_while(is_message)
        .take(12)
        .collect::<Vec<_>>()
        .join("\n");
    Some(
        message[..message.floor_char_boundary(2000)]
            .trim_end()
            .to_owned(),
    )
}

/// Looks for a pattern in a stream, a line at a time.
pub(super) struct Search<'a> {
    pattern: &'a regex::bytes::Regex,
    line: Vec<u8>,
    found: Option<String>,
}

impl<'a> Search<'a> {
    /// A longer line is searched in overlapping pieces.
    const LINE_LIMIT: usize = 1 << 20;

    pub(super) fn new(pattern: &'a regex::bytes::Regex) -> Self {
        Self {
            pattern,
            line: Vec::new(),
            found: None,
        }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.line.len() > Self::LINE_LIMIT {
                self.look();
                self.line.drain(
                    ..if piece.ends_with(b"\n") {
                        self.line.len()
                    } else {
                        Self::LINE_LIMIT / 2
                    },
                );
            }
        }
    }

    fn look(&mut self) {
        let line = self.line.strip_suffix(b"\n").unwrap_or(&self.line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if let (None, Some(found)) = (&self.found, self.pattern.find(line)) {
            let start = found.start().saturating_sub(100);
            self.found = Some(
                String::from_utf8_lossy(&line[start..line.len().min(start + 300)]).into_owned(),
            );
        }
    }

    /// The first line that matched.
    pub(super) fn finish(mut self) -> Option<String> {
        if !self.line.is_empty() {
            self.look();
        }
        self.found
    }
}
