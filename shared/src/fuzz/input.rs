//! Turning a fuzzer's bytes into the input that a target needs.

use memchr::memchr;

const CHECKSUM_SIZE: usize = size_of::<u32>();
const FORM_FEED: char = '\x0c';

/// Corrects the checksum of a stored file. Otherwise no changed byte would reach the parser.
pub(super) fn resealed(bytes: &[u8]) -> Option<Vec<u8>> {
    let (first_line, rest) = bytes.split_at(memchr(b'\n', bytes)? + 1);
    let value = rest.get(CHECKSUM_SIZE..)?;
    let checksum = crc32fast::hash(value).to_le_bytes();
    Some([first_line, &checksum, value].concat())
}

/// Splits one input into two texts at its first form feed.
pub(super) fn two_texts(bytes: &[u8]) -> Option<(&str, &str)> {
    str::from_utf8(bytes).ok()?.split_once(FORM_FEED)
}
