//! The questions that we ask git.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::system::{Error, InputError, IoContext, Result, process, text};

#[derive(Debug, thiserror::Error)]
enum GitError {
    #[error("cannot compare with `{base}`: no such revision")]
    NoSuchRevision { base: String, history: History },
    #[error("cannot compare with `{base}`: it shares no history with HEAD")]
    UnrelatedHistory { base: String, history: History },
    #[error("cannot compare with `{base}`: {cause}")]
    NoRepository { base: String, cause: String },
    #[error("git cannot read the object {id}")]
    UnreadableObject { id: String },
}

/// How much of the history a clone has.
#[derive(Clone, Copy, Debug)]
enum History {
    Whole,
    Shallow,
}

impl InputError for GitError {
    fn help(&self) -> Option<String> {
        let (Self::NoSuchRevision { history, .. } | Self::UnrelatedHistory { history, .. }) = self
        else {
            return None;
        };
        let advice = match history {
            History::Whole => "fetch it",
            History::Shallow => "this clone is shallow; fetch the history of the base branch",
        };
        Some(format!("{advice}, or name another revision"))
    }
}

pub(super) fn git(repository: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(repository);
    command.env("GIT_OPTIONAL_LOCKS", "0");
    command
}

/// What git prints for these arguments.
pub(super) fn ask(repository: &Path, args: &[&str]) -> Result<String> {
    let printed = process::output(git(repository).args(args))?;
    Ok(String::from_utf8_lossy(&printed).into_owned())
}

/// The last commit that `base` and `HEAD` share.
pub(crate) fn merge_base(repository: &Path, base: &str) -> Result<String> {
    let commit = resolve(repository, base)?;
    if let Ok(common) = ask(repository, &["merge-base", &commit, "HEAD"]) {
        return Ok(common.trim().to_owned());
    }
    let base = base.to_owned();
    let history = history(repository)?;
    Err(GitError::UnrelatedHistory { base, history }.into())
}

/// The commit that a revision names.
fn resolve(repository: &Path, base: &str) -> Result<String> {
    let revision = format!("{base}^{{commit}}");
    let args = ["rev-parse", "--verify", "--end-of-options", &revision];
    if let Ok(commit) = ask(repository, &args) {
        return Ok(commit.trim().to_owned());
    }
    let base = base.to_owned();
    Err(match history(repository) {
        Ok(history) => GitError::NoSuchRevision { base, history }.into(),
        Err(Error::Input { message: cause, .. }) => GitError::NoRepository { base, cause }.into(),
        Err(other) => other,
    })
}

fn history(repository: &Path) -> Result<History> {
    let answer = ask(repository, &["rev-parse", "--is-shallow-repository"])?;
    if answer.trim() == "true" {
        Ok(History::Shallow)
    } else {
        Ok(History::Whole)
    }
}

/// The files that are committed although an ignore rule matches them. Outside a repository there
/// are none.
pub(super) fn tracked_though_ignored(repository: &Path) -> Vec<PathBuf> {
    if !repository.join(".git").exists() {
        return Vec::new();
    }
    let args = [
        "ls-files",
        "-z",
        "--cached",
        "--ignored",
        "--exclude-standard",
    ];
    let listed = ask(repository, &args).unwrap_or_default();
    let paths = listed.split_terminator('\0');
    paths.map(|path| repository.join(path)).collect()
}

/// The files that git neither tracks nor ignores, by their paths in the repository.
pub(super) fn untracked_files(repository: &Path) -> Result<Vec<String>> {
    let args = ["ls-files", "-z", "--others", "--exclude-standard"];
    let listed = ask(repository, &args)?;
    Ok(listed.split_terminator('\0').map(str::to_owned).collect())
}

/// A tracked file that differs from a commit.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct ChangedFile {
    /// Its path in the repository.
    pub(super) path: String,
    /// The id of what it held in that commit. A new file has none.
    pub(super) old_blob: Option<String>,
}

/// The tracked files that differ between a commit and the work tree.
pub(super) fn changed_files(repository: &Path, commit: &str) -> Result<Vec<ChangedFile>> {
    let args = [
        "diff",
        "--raw",
        "-z",
        "--no-abbrev",
        "--no-renames",
        "--no-color",
        "--ignore-submodules",
        commit,
        "--",
    ];
    Ok(parse_raw_diff(&ask(repository, &args)?))
}

/// Each entry is `:MODE MODE OLD-BLOB NEW-BLOB STATUS` and a path, each ended by a NUL.
fn parse_raw_diff(raw: &str) -> Vec<ChangedFile> {
    let mut changed = Vec::new();
    let mut fields = raw.split_terminator('\0');
    while let (Some(head), Some(path)) = (fields.next(), fields.next()) {
        if let Some(blob) = head.split(' ').nth(2) {
            let existed = blob.bytes().any(|digit| digit != b'0');
            changed.push(ChangedFile {
                path: path.to_owned(),
                old_blob: existed.then(|| blob.to_owned()),
            });
        }
    }
    changed
}

/// The texts of some blobs, in the same order, without byte order marks.
pub(super) fn read_blobs(repository: &Path, ids: &[&str]) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for blob in read_blob_bytes(repository, ids)? {
        texts.push(text::without_bom(&String::from_utf8_lossy(&blob)).to_owned());
    }
    Ok(texts)
}

/// The bytes of some blobs, in the same order.
pub(super) fn read_blob_bytes(repository: &Path, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
    let printed = cat_files(repository, ids)?;
    let mut answer = printed.as_slice();
    let mut blobs = Vec::new();
    for &id in ids {
        let Some(blob) = take_blob(&mut answer) else {
            let id = id.to_owned();
            return Err(GitError::UnreadableObject { id }.into());
        };
        blobs.push(blob.to_owned());
    }
    Ok(blobs)
}

/// What `git cat-file --batch` prints for some objects.
pub(super) fn cat_files(repository: &Path, ids: &[&str]) -> Result<Vec<u8>> {
    // A file, unlike a pipe, cannot fill up while git waits for us to read its answer.
    let mut request = tempfile::tempfile().during("create a file in", std::env::temp_dir())?;
    write_request(&mut request, ids).during("write in", std::env::temp_dir())?;
    let output = git(repository)
        .args(["cat-file", "--batch", "--buffer"])
        .stdin(request)
        .output()
        .during("start", "git")?;
    Ok(output.stdout)
}

fn write_request(file: &mut File, ids: &[&str]) -> io::Result<()> {
    let request: String = ids.iter().map(|id| format!("{id}\n")).collect();
    file.write_all(request.as_bytes())?;
    file.rewind()
}

/// Takes one blob off the front of git's answer: `ID blob SIZE` and the bytes, each ended by a line
/// feed.
pub(super) fn take_blob<'a>(answer: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (head, rest) = answer.split_at(memchr::memchr(b'\n', answer)? + 1);
    let size = str::from_utf8(head).ok()?.split(' ').nth(2)?;
    let (blob, rest) = rest.split_at_checked(size.trim().parse().ok()?)?;
    *answer = rest.get(1..)?;
    Some(blob)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_has_no_old_blob() {
        let raw = ":100644 100644 a1 b2 M\0a b.rs\0:000000 100644 00 c3 A\0new.rs\0";
        let file = |path: &str, old_blob: Option<&str>| ChangedFile {
            path: path.to_owned(),
            old_blob: old_blob.map(str::to_owned),
        };
        let expected = [file("a b.rs", Some("a1")), file("new.rs", None)];
        assert_eq!(parse_raw_diff(raw), expected);
    }

    #[test]
    fn a_blob_is_read_by_its_size_and_a_missing_one_is_not() {
        let mut answer = b"a1 blob 3\nx\ny\nb2 missing\n".as_slice();
        assert_eq!(take_blob(&mut answer), Some(b"x\ny".as_slice()));
        assert_eq!(take_blob(&mut answer), None);
    }
}
