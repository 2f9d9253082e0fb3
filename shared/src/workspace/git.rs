//! Which lines changed since a revision.
//!
//! Git is asked only which files changed and what they held. The lines are compared here, so that no setting of
//! `git diff`, and no line ending, can change the answer.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{Seek, Write};
use std::ops::Range;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use crate::system::{Error, IoContext, Result, process, text};

fn git(repository: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .current_dir(repository)
        .env("GIT_OPTIONAL_LOCKS", "0");
    command
}

fn ask(repository: &Path, args: &[&str]) -> Result<String> {
    Ok(String::from_utf8_lossy(&process::output(git(repository).args(args))?).into_owned())
}

pub(crate) fn merge_base(repository: &Path, base: &str) -> Result<String> {
    let refuse = |cause: &str| {
        let shallow = ask(repository, &["rev-parse", "--is-shallow-repository"])?.trim() == "true";
        let help = if shallow {
            "this clone is shallow; fetch the history of the base branch"
        } else {
            "fetch it"
        };
        Err(Error::with_help(
            format!("cannot compare with `{base}`: {cause}"),
            format!("{help}, or pass another with --diff"),
        ))
    };
    let Ok(commit) = ask(
        repository,
        &[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{base}^{{commit}}"),
        ],
    ) else {
        return refuse("no such revision").map_err(|error| match error {
            Error::Input {
                help: None,
                message,
            } => Error::input(format!("cannot compare with `{base}`: {message}")),
            other => other,
        });
    };
    match ask(repository, &["merge-base", commit.trim(), "HEAD"]) {
        Ok(common) => Ok(common.trim().to_owned()),
        Err(_) => refuse("it shares no history with HEAD"),
    }
}

/// Ignore rules do not apply to what is committed. Outside a repository there are none.
pub(crate) fn tracked_though_ignored(repository: &Path) -> Vec<std::path::PathBuf> {
    let listed = repository.join(".git").exists().then(|| {
        ask(
            repository,
            &[
                "ls-files",
                "-z",
                "--cached",
                "--ignored",
                "--exclude-standard",
            ],
        )
        .ok()
    });
    listed
        .flatten()
        .unwrap_or_default()
        .split_terminator('\0')
        .map(|path| repository.join(path))
        .collect()
}

/// The commits, edits and untracked files since the merge base.
pub(crate) struct Changes {
    /// What each changed file held, or `None` for a new one.
    before: HashMap<String, Option<String>>,
    /// What the deleted files held, since a new file may be one of them moved.
    deleted: Vec<String>,
    /// For each line of those, the files that had it.
    deleted_lines: HashMap<String, Vec<usize>>,
}

impl Changes {
    pub(crate) fn since(repository: &Path, base: &str) -> Result<Self> {
        let common = merge_base(repository, base)?;
        let raw = ask(
            repository,
            &[
                "diff",
                "--raw",
                "-z",
                "--no-abbrev",
                "--no-renames",
                "--no-color",
                "--ignore-submodules",
                &common,
                "--",
            ],
        )?;
        let untracked = ask(
            repository,
            &["ls-files", "-z", "--others", "--exclude-standard"],
        )?;
        let mut before: HashMap<_, _> = untracked
            .split_terminator('\0')
            .map(|path| (path.to_owned(), None))
            .collect();

        // Each is `:MODE MODE BLOB BLOB STATUS` and a path.
        let fields: Vec<_> = raw.split_terminator('\0').collect();
        let entries = fields
            .as_chunks()
            .0
            .iter()
            .filter_map(|[head, path]| Some((*path, head.split(' ').nth(2)?)));
        let (added, edited): (Vec<_>, Vec<_>) =
            entries.partition(|(_, blob)| blob.bytes().all(|digit| digit == b'0'));
        before.extend(added.into_iter().map(|(path, _)| (path.to_owned(), None)));
        let mut deleted = Vec::new();
        let edited: Vec<_> = edited
            .into_iter()
            .filter(|(path, _)| may_be_source(path))
            .collect();
        for ((path, _), old) in edited
            .iter()
            .zip(blobs(repository, edited.iter().map(|&(_, blob)| blob))?)
        {
            if repository.join(path).exists() {
                _ = before.insert((*path).to_owned(), Some(old))
            } else {
                deleted.push(old)
            }
        }
        let mut deleted_lines: HashMap<_, Vec<_>> = HashMap::new();
        for (index, old) in deleted.iter().enumerate() {
            distinct_lines(old).into_iter().for_each(|line| {
                deleted_lines
                    .entry(line.to_owned())
                    .or_default()
                    .push(index)
            });
        }
        Ok(Self {
            before,
            deleted,
            deleted_lines,
        })
    }

    /// The lines of a file's present text that were added or changed.
    pub(crate) fn lines(&self, path: &str, now: &str) -> BTreeSet<u32> {
        self.replaced(path, now).into_iter().flatten().collect()
    }

    /// The same, and the lines on either side of a deletion.
    pub(crate) fn lines_near(&self, path: &str, now: &str) -> BTreeSet<u32> {
        let widened = |lines: Range<u32>| {
            if lines.is_empty() {
                lines.start - 1..lines.start + 1
            } else {
                lines
            }
        };
        self.replaced(path, now)
            .into_iter()
            .flat_map(widened)
            .collect()
    }

    fn replaced(&self, path: &str, now: &str) -> Vec<Range<u32>> {
        let Some(before) = self.before.get(path) else {
            return Vec::new();
        };
        let before = before
            .as_deref()
            .or_else(|| self.moved_from(now))
            .unwrap_or_default();
        let [before, now] = [before, now].map(|text| text.lines().collect::<Vec<_>>());
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(10))
            .diff_slices(&before, &now);
        let ranges = diff
            .ops()
            .iter()
            .filter(|op| op.tag() != DiffTag::Equal)
            .map(similar::DiffOp::new_range);
        ranges
            .map(|range| range.start as u32 + 1..range.end as u32 + 1)
            .collect()
    }

    /// As for git, a file was moved if at least half of it is the same.
    fn moved_from(&self, now: &str) -> Option<&str> {
        let lines = distinct_lines(now);
        let mut shared = vec![0; self.deleted.len()];
        lines
            .iter()
            .filter_map(|&line| self.deleted_lines.get(line))
            .flatten()
            .for_each(|&index| shared[index] += 1);
        let (old, shared) = self
            .deleted
            .iter()
            .zip(shared)
            .max_by_key(|&(_, shared)| shared)?;
        (2 * shared >= lines.len().max(distinct_lines(old).len())).then_some(old)
    }
}

fn distinct_lines(text: &str) -> HashSet<&str> {
    text.lines()
        .filter(|line| line.contains(char::is_alphanumeric))
        .collect()
}

/// Not the large files that nobody measures.
fn may_be_source(path: &str) -> bool {
    const DATA: [&str; 14] = [
        "png", "jpg", "jpeg", "gif", "pdf", "zip", "gz", "xz", "bin", "wasm", "csv", "json",
        "snap", "lock",
    ];
    !path
        .rsplit_once('.')
        .is_some_and(|(_, extension)| DATA.contains(&extension))
}

/// The texts of some blobs, as rustc would see them.
fn blobs<'a>(repository: &Path, ids: impl Iterator<Item = &'a str>) -> Result<Vec<String>> {
    let request: String = ids.flat_map(|id| [id, "\n"]).collect();
    let mut input = tempfile::tempfile().during("create a file in", std::env::temp_dir())?;
    input
        .write_all(request.as_bytes())
        .and_then(|()| input.rewind())
        .during("write in", std::env::temp_dir())?;
    let output = git(repository)
        .args(["cat-file", "--batch"])
        .stdin(input)
        .output()
        .during("start", "git")?;
    let mut rest = output.stdout.as_slice();
    // Each is `ID blob SIZE`, the bytes, and a line feed after both.
    let mut next = || {
        let (head, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
        let (bytes, after) = after.split_at_checked(
            str::from_utf8(head)
                .ok()?
                .split(' ')
                .nth(2)?
                .trim()
                .parse()
                .ok()?,
        )?;
        rest = after.get(1..)?;
        Some(text::without_bom(&String::from_utf8_lossy(bytes)).to_owned())
    };
    request
        .lines()
        .map(|id| next().ok_or_else(|| Error::input(format!("git cannot read the object {id}"))))
        .collect()
}
