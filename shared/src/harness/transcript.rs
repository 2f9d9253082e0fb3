//! Keeps what a test printed, in bounded memory however much that is.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use super::last_panic::{LastPanic, failure_reason};

/// How many bytes of the start, and of the end, reports show.
const SHOWN: usize = 16 << 10;
/// The file takes no more output once it holds this many bytes.
const FILE_LIMIT: u64 = 256 << 20;

/// The output of a process. Its start and its end are in memory, and a file holds the rest too.
pub(super) struct Transcript {
    head: Vec<u8>,
    tail: Vec<u8>,
    size: u64,
    last_panic: LastPanic,
    path: PathBuf,
    /// The file is created only once memory no longer holds everything.
    file: Option<File>,
}

impl Transcript {
    /// Starts a transcript whose file, if it needs one, is at `path`.
    pub(super) fn new(path: PathBuf) -> Self {
        Self {
            head: Vec::new(),
            tail: Vec::new(),
            size: 0,
            last_panic: LastPanic::default(),
            path,
            file: None,
        }
    }

    /// How many bytes were printed in all.
    pub(super) fn size(&self) -> u64 {
        self.size
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.last_panic.push(bytes);
        let new_size = self.size + bytes.len() as u64;
        let fits_in_memory = new_size <= 2 * SHOWN as u64;
        if !fits_in_memory
            && self.size < FILE_LIMIT
            && let Some(file) = self.open()
        {
            // A full disk must not change the test's verdict.
            _ = file.write_all(bytes);
        }
        self.size = new_size;

        let room_in_head = SHOWN - self.head.len();
        let (start, rest) = bytes.split_at(bytes.len().min(room_in_head));
        self.head.extend_from_slice(start);
        self.tail.extend_from_slice(shown_end(rest));
        // The tail may grow to twice what is shown, so that it is seldom moved.
        if self.tail.len() > 2 * SHOWN {
            self.tail.drain(..self.tail.len() - SHOWN);
        }
    }

    /// The start and the end of the output, with a note of how much lies between them.
    pub(super) fn excerpt(&self) -> String {
        let tail = shown_end(&self.tail);
        let left_out = self.size - (self.head.len() + tail.len()) as u64;
        let mut bytes = self.head.clone();
        if left_out > 0 {
            bytes.extend_from_slice(format!("\n[{left_out} bytes left out]\n").as_bytes());
        }
        bytes.extend_from_slice(tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Why the test that printed this failed. Libtest's own `message` comes first.
    pub(super) fn failure_reason(&self, message: Option<String>) -> String {
        let output = self.last_panic.text().unwrap_or_else(|| self.excerpt());
        failure_reason(message, &output)
    }

    /// Leaves the output in its file and returns the path, if there was any output.
    pub(super) fn keep(mut self) -> Option<PathBuf> {
        if self.size == 0 {
            return None;
        }
        self.open()?;
        Some(self.path)
    }

    /// Removes the file, if one was created.
    pub(super) fn discard(self) {
        if self.file.is_some() {
            _ = fs::remove_file(self.path);
        }
    }

    /// Returns the file, which the first call creates with all the output so far.
    fn open(&mut self) -> Option<&mut File> {
        if self.file.is_none() {
            let mut file = File::create(&self.path).ok()?;
            file.write_all(&self.head).ok()?;
            file.write_all(&self.tail).ok()?;
            self.file = Some(file);
        }
        self.file.as_mut()
    }
}

/// The last [`SHOWN`] bytes.
fn shown_end(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(SHOWN)..]
}

#[cfg(test)]
mod tests {
    use tempfile::{TempDir, tempdir};

    use super::*;

    const READ_SIZES: [usize; 3] = [7, SHOWN, usize::MAX];

    fn record(folder: &TempDir, output: &str, read_size: usize) -> Transcript {
        let mut transcript = Transcript::new(folder.path().join("output"));
        for bytes in output.as_bytes().chunks(read_size) {
            transcript.push(bytes);
        }
        transcript
    }

    /// Output that fills the head and the tail, with `middle` bytes between them.
    fn long_output(middle: usize) -> String {
        "a".repeat(SHOWN) + &"-".repeat(middle) + &"z".repeat(SHOWN)
    }

    #[track_caller]
    fn check_excerpt(output: &str, expected: &str) {
        for read_size in READ_SIZES {
            let excerpt = record(&tempdir().unwrap(), output, read_size).excerpt();
            assert!(excerpt == expected, "in reads of {read_size}");
        }
    }

    #[test]
    fn output_that_fits_is_shown_whole() {
        check_excerpt("", "");
        check_excerpt("hello\n", "hello\n");
        check_excerpt(&long_output(0), &long_output(0));
    }

    #[test]
    fn the_middle_of_longer_output_is_left_out() {
        for middle in [1, 5 * SHOWN] {
            let note = format!("\n[{middle} bytes left out]\n");
            let expected = "a".repeat(SHOWN) + &note + &"z".repeat(SHOWN);
            check_excerpt(&long_output(middle), &expected);
        }
    }

    #[test]
    fn the_kept_file_holds_all_the_output() {
        for output in ["short".to_owned(), long_output(5 * SHOWN)] {
            for read_size in READ_SIZES {
                let folder = tempdir().unwrap();
                let path = record(&folder, &output, read_size).keep().unwrap();
                assert!(fs::read_to_string(path).unwrap() == output);
            }
        }
    }

    #[test]
    fn no_output_keeps_no_file() {
        assert_eq!(record(&tempdir().unwrap(), "", 1).keep(), None);
    }

    #[test]
    fn a_discarded_transcript_leaves_no_file() {
        let folder = tempdir().unwrap();
        record(&folder, &long_output(1), SHOWN).discard();
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
