//! The lines and columns that rustc puts in a program, which change whenever code moves.
//!
//! What is not recognised here stays part of the code, and so only makes more tests run.

use memchr::memmem;

/// A `Location` is a pointer to its file's name, the length of that, a line and a column.
const LOCATION_SIZE: usize = 24;
const LENGTH_OFFSET: usize = 8;
const LINE_OFFSET: usize = 16;

/// Splits the line and column off a panic's `Location`. Any other data stays whole.
///
/// `target` is what the data's one pointer leads to. A zero follows the name of a location's file,
/// and follows no string of the user's.
pub(super) fn split_location<'a>(bytes: &'a [u8], target: &[u8]) -> (&'a [u8], &'a [u8]) {
    if bytes.len() == LOCATION_SIZE
        && target.ends_with(b".rs\0")
        && bytes[LENGTH_OFFSET..LINE_OFFSET] == (target.len() as u64 - 1).to_le_bytes()
    {
        return bytes.split_at(LINE_OFFSET);
    }
    (bytes, &[])
}

/// Libtest's description of a test, with zeros for the lines and columns of the test's name.
pub(super) fn without_span(description: &[u8]) -> Vec<u64> {
    let (words, _) = description.as_chunks();
    let mut words: Vec<u64> = words.iter().map(|&word| u64::from_le_bytes(word)).collect();
    let is_span = |span: &[u64]| match *span {
        [line, start, last_line, end] => line > 0 && line == last_line && 0 < start && start < end,
        _ => false,
    };
    if let Some(at) = words.windows(4).position(is_span) {
        words[at..at + 4].fill(0);
    }
    words
}

/// Whether some bytes have text such as `lib.rs:12`.
pub(crate) fn is_named_in(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b':', bytes).any(|at| bytes[..at].ends_with(b".rs"))
}

/// Whether a function, by its mangled name, lets its caller see a position.
pub(super) fn is_read_by(symbol: &[u8]) -> bool {
    let has = |part: &[u8]| memmem::find(symbol, part).is_some();
    (has(b"Location") && has(b"location")) || has(b"set_hook")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes_of(words: &[u64]) -> Vec<u8> {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    #[test]
    fn a_location_loses_its_line_and_a_tuple_of_the_same_form_does_not() {
        let data = bytes_of(&[0, 4, 77]);
        assert_eq!(split_location(&data, b"a.rs\0"), data.split_at(16));
        assert_eq!(split_location(&data, b"a.rs").0, data);
        assert_eq!(split_location(&data, b"ab.rs\0").0, data);
    }

    #[test]
    fn a_description_loses_only_its_span() {
        let description = bytes_of(&[2, 0, 10, 3, 10, 3, 15, 7]);
        assert_eq!(without_span(&description), [2, 0, 10, 0, 0, 0, 0, 7]);
    }

    #[test]
    fn a_file_with_a_colon_names_a_position() {
        assert!(is_named_in(b"at: src/lib.rs:12"));
        assert!(!is_named_in(b"at: src/lib.rs"));
    }
}
