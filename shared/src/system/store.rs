//! The envelope of everything that is kept between runs: a line `covsnap KIND VERSION`, a CRC-32
//! and the value.
//!
//! The value is `postcard`, which has no field names, so any change to a stored type needs a new
//! version.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{InputError, Result};
use super::files;

/// A version's line ends within this many bytes.
const VERSION_WIDTH: usize = 12;

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
struct UnreadableFile {
    path: PathBuf,
    cause: String,
}

impl InputError for UnreadableFile {}

/// A type that is kept in a file, inside the envelope.
pub(crate) trait Stored: Serialize + DeserializeOwned {
    /// What the file is called in its first line and in errors.
    const KIND: &str;
    /// The version that this release writes.
    const VERSION: u32;
    /// The earliest version that it reads. [`Self::migrate`] reads those before [`Self::VERSION`].
    const OLDEST_VERSION: u32 = Self::VERSION;

    /// Reads the value of an earlier version. It returns `None` if the value is damaged.
    fn migrate(_version: u32, _value: &[u8]) -> Option<Self> {
        None
    }

    fn encode(&self) -> Vec<u8> {
        let value = postcard::to_stdvec(self).expect("stored types are plain data");
        let head = format!("covsnap {} {}\n", Self::KIND, Self::VERSION);
        let checksum = crc32fast::hash(&value).to_le_bytes();
        [head.as_bytes(), &checksum, &value].concat()
    }

    /// The error completes a sentence such as `cannot read FILE: `.
    fn decode(bytes: &[u8]) -> Result<Self, String> {
        let damaged = || "it is damaged or cut short".to_owned();
        let Some(rest) = bytes.strip_prefix(format!("covsnap {} ", Self::KIND).as_bytes()) else {
            return Err(format!("it is not a covsnap {}", Self::KIND));
        };
        let (version, rest) = split_version(rest).ok_or_else(damaged)?;
        if !(Self::OLDEST_VERSION..=Self::VERSION).contains(&version) {
            return Err(format!(
                "it has format version {version}, and this release reads {}",
                Self::VERSION
            ));
        }
        let (checksum, value) = rest.split_first_chunk().ok_or_else(damaged)?;
        if crc32fast::hash(value) != u32::from_le_bytes(*checksum) {
            return Err(damaged());
        }
        if version < Self::VERSION {
            return Self::migrate(version, value).ok_or_else(damaged);
        }
        postcard::from_bytes(value).map_err(|_| damaged())
    }

    fn store(&self, path: &Path) -> Result<()> {
        files::write_file(path, &self.encode())
    }

    /// Returns `None` when there is no such file.
    fn restore(path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = files::read_if_present(path)? else {
            return Ok(None);
        };
        let value = Self::decode(&bytes).map_err(|cause| UnreadableFile {
            path: path.to_owned(),
            cause,
        })?;
        Ok(Some(value))
    }
}

/// Splits the number that ends the first line from what follows that line.
fn split_version(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let end = bytes
        .iter()
        .take(VERSION_WIDTH)
        .position(|&byte| byte == b'\n')?;
    let version = str::from_utf8(&bytes[..end]).ok()?.parse().ok()?;
    Some((version, &bytes[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
    struct Note(String);

    impl Stored for Note {
        const KIND: &str = "note";
        const VERSION: u32 = 2;
    }

    fn check_refused(bytes: &[u8], expected: &str) {
        assert_eq!(Note::decode(bytes).unwrap_err().to_string(), expected);
    }

    #[test]
    fn a_value_comes_back_as_it_was() {
        let note = Note("milk".to_owned());
        assert_eq!(Note::decode(&note.encode()).unwrap(), note);
    }

    #[test]
    fn another_kind_of_file_is_refused() {
        check_refused(b"covsnap run 2\n", "it is not a covsnap note");
    }

    #[test]
    fn another_version_is_refused_by_its_number() {
        let expected = "it has format version 3, and this release reads 2";
        check_refused(b"covsnap note 3\n", expected);
    }

    #[test]
    fn a_changed_byte_is_noticed() {
        let mut bytes = Note("milk".to_owned()).encode();
        *bytes.last_mut().unwrap() = b'd';
        check_refused(&bytes, "it is damaged or cut short");
    }
}
