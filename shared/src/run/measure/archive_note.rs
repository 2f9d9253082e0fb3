//! What an archive of nextest's must say about its build, for a machine that has no such build.
//!
//! The note is appended to the archive as a frame that every Zstandard reader skips. The frame's
//! length is repeated at its end, by which it is found.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::system::{InputError, IoContext, Result, Stored, files};

/// How a skippable frame starts. Its length follows, in four bytes.
const SKIPPABLE_FRAME: [u8; 4] = [0x50, 0x2a, 0x4d, 0x18];

/// The last bytes of an archive that has a note.
const END_MARK: &[u8] = b"covsnap archive\n";

/// The build that an archive was made of.
#[derive(Serialize, Deserialize)]
pub(super) struct ArchiveNote {
    /// Where the repository was, and so where the binaries say that their source is.
    pub(super) repository: PathBuf,
    /// The value of `LLVM_PROFILE_FILE` that the programs fall back on.
    pub(super) default_profile: PathBuf,
    /// The measured binaries, by their paths in the target folder.
    pub(super) binaries: Vec<PathBuf>,
    /// The flags that made the build measure more, such as `--branch`.
    pub(super) flags: Vec<String>,
    /// A saved run with all that counts, in which only the build has run.
    #[serde(with = "serde_bytes")]
    pub(super) run: Vec<u8>,
}

impl Stored for ArchiveNote {
    const KIND: &str = "archive note";
    const VERSION: u32 = 1;
}

/// An archive has no note that can be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot measure the tests in {}: {cause}", archive.display())]
pub(super) struct UnusableArchive {
    pub(super) archive: PathBuf,
    pub(super) cause: String,
}

impl InputError for UnusableArchive {
    fn help(&self) -> Option<String> {
        Some("make it with `cargo cov nextest-archive`, from this commit".to_owned())
    }
}

impl ArchiveNote {
    pub(super) fn append_to(&self, archive: &Path) -> Result<()> {
        let append = || {
            let frame = frame(&self.encode()).ok_or(std::io::ErrorKind::FileTooLarge)?;
            File::options()
                .append(true)
                .open(archive)?
                .write_all(&frame)
        };
        append().during("write", archive)
    }

    pub(super) fn read(archive: &Path) -> Result<Self> {
        let bytes = files::map(archive)?;
        let note = match note_at_end(&bytes) {
            Some(note) => Self::decode(note),
            None => Err("it is cut short, or another tool made it".to_owned()),
        };
        let archive = archive.to_owned();
        note.map_err(|cause| UnusableArchive { archive, cause }.into())
    }
}

/// Returns `None` for a note that is too long for a frame.
fn frame(note: &[u8]) -> Option<Vec<u8>> {
    let length_of = |bytes: &[u8]| u32::try_from(bytes.len()).ok().map(u32::to_le_bytes);
    let content = [note, &length_of(note)?, END_MARK].concat();
    Some([&SKIPPABLE_FRAME, &length_of(&content)?, &content[..]].concat())
}

fn note_at_end(archive: &[u8]) -> Option<&[u8]> {
    let (before, length) = archive.strip_suffix(END_MARK)?.split_last_chunk()?;
    let start = before
        .len()
        .checked_sub(u32::from_le_bytes(*length) as usize)?;
    Some(&before[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_found_at_the_end_of_an_archive() {
        let archive = [b"tests".to_vec(), frame(b"note").unwrap()].concat();
        assert_eq!(note_at_end(&archive), Some(&b"note"[..]));
    }

    #[test]
    fn an_archive_that_is_cut_at_either_end_has_no_note() {
        let archive = frame(b"note").unwrap();
        assert_eq!(note_at_end(&archive[..archive.len() - 1]), None);
        assert_eq!(note_at_end(&archive[10..]), None);
        assert_eq!(note_at_end(b""), None);
    }
}
