//! Looks for fixed text in output that has not all come yet.

/// Whether some bytes start with a text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Start {
    No,
    /// They may, once more have come.
    Maybe,
    Yes,
}

pub(super) fn starts(bytes: &[u8], text: &str) -> Start {
    if bytes.starts_with(text.as_bytes()) {
        Start::Yes
    } else if text.as_bytes().starts_with(bytes) {
        Start::Maybe
    } else {
        Start::No
    }
}

/// The first place where `text` starts or may turn out to, or else the end of the bytes.
pub(super) fn possible_start(bytes: &[u8], text: &str) -> usize {
    if let Some(start) = memchr::memmem::find(bytes, text.as_bytes()) {
        return start;
    }
    (bytes.len().saturating_sub(text.len())..bytes.len())
        .find(|&start| text.as_bytes().starts_with(&bytes[start..]))
        .unwrap_or(bytes.len())
}
