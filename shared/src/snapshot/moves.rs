//! Tells that a new snapshot is an unused one under another name, and keeps that until the user
//! decides.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::data_file::{data_path, data_path_in};
use super::kind::{SNAP_SUFFIX, snapshot_name, suffix_or_name};
use super::model::{Content, Origin, Snapshot};
use super::snap_file::SnapFile;
use super::step::Change;
use crate::system::{Digest, Result, Stored, files, paths};
use crate::workspace::{Tool, Workspace};

impl Snapshot {
    /// Whether it is one of insta's files that does not exist yet under its name.
    pub(crate) fn is_new_file(&self) -> bool {
        let is_insta_file = paths::file_name(&self.target).ends_with(SNAP_SUFFIX);
        is_insta_file && self.target_digest.is_none()
    }
}

impl Origin {
    /// The changes that remove the old file and its data. One that has been edited since stays.
    pub(super) fn removal(&self) -> Result<Vec<Change>> {
        let header = Change::removal(self.path.clone())?;
        let data_path = match &header.before {
            Some(bytes) if Digest::of(bytes) == self.digest => data_path_in(bytes, &self.path),
            _ => return Ok(Vec::new()),
        };
        let mut changes = vec![header];
        if let Some(path) = data_path {
            changes.push(Change::removal(path)?);
        }
        Ok(changes)
    }
}

/// The origins of pending snapshots, by their new paths.
#[derive(Default, Serialize, Deserialize)]
struct Moves {
    origins: BTreeMap<PathBuf, Origin>,
}

impl Stored for Moves {
    const KIND: &str = "list of renamed snapshots";
    const VERSION: u32 = 1;
}

/// The file that holds the renames which runs have found.
pub(crate) struct MoveStore<'a> {
    path: PathBuf,
    root: &'a Path,
}

impl<'a> MoveStore<'a> {
    pub(crate) fn new(workspace: &'a Workspace) -> Self {
        Self {
            path: workspace.state_dir(Tool::Snap).join("moves"),
            root: &workspace.root,
        }
    }

    /// Pairs new snapshots with `unused` files, and gives each its origin. Earlier pairs last until
    /// a test refers to their old file again.
    pub(crate) fn update(
        &self,
        snapshots: &mut [Snapshot],
        unused: &[PathBuf],
        referenced: &HashSet<&PathBuf>,
    ) -> Result<()> {
        let mut moves = self.read();
        moves
            .origins
            .retain(|_, origin| origin.path.exists() && !referenced.contains(&origin.path));
        for snapshot in snapshots.iter_mut() {
            if snapshot.moved_from.take().is_some() {
                snapshot.old = None;
            }
        }

        let mut unused: BTreeSet<&PathBuf> = unused.iter().collect();
        unused.retain(|path| paths::file_name(path).ends_with(SNAP_SUFFIX));
        let old: Vec<_> = unused.iter().filter_map(|path| self.open(path)).collect();
        let new: Vec<_> = snapshots.iter().filter(|it| it.is_new_file()).collect();
        let old_entries: Vec<_> = old.iter().map(|(it, value)| (&*it.path, value)).collect();
        let new_entries: Vec<_> = new.iter().map(|it| (&*it.target, &it.new)).collect();
        moves.origins.retain(|_, it| !unused.contains(&it.path));
        for (from, to) in pair(&old_entries, &new_entries) {
            let target = new[to].target.clone();
            moves.origins.insert(target, old[from].0.clone());
        }

        if moves.origins.is_empty() {
            return files::remove(&self.path);
        }
        moves.store(&self.path)?;
        self.fill_in(snapshots);
        Ok(())
    }

    /// Gives each new snapshot its origin, and the value there as its old one.
    pub(super) fn fill_in(&self, snapshots: &mut [Snapshot]) {
        let moves = self.read();
        for snapshot in snapshots.iter_mut().filter(|it| it.is_new_file()) {
            if let Some(saved) = moves.origins.get(&snapshot.target)
                && let Some((origin, value)) = self.open(&saved.path)
                && origin.digest == saved.digest
            {
                snapshot.old = Some(value);
                snapshot.moved_from = Some(origin);
            }
        }
    }

    /// Without the list, a renamed snapshot is only new, so an unreadable one loses nothing.
    fn read(&self) -> Moves {
        Moves::restore(&self.path)
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    fn open(&self, path: &Path) -> Option<(Origin, Content)> {
        let bytes = files::read(path).ok()?;
        let file = SnapFile::with_header(str::from_utf8(&bytes).ok()?)?;
        let value = match file.binary_extension() {
            Some(extension) => Content::Binary {
                extension,
                bytes: files::read(&data_path(&file, path)?).ok()?,
            },
            None => Content::Text(file.body()),
        };
        let origin = Origin {
            path: path.to_owned(),
            label: paths::relative(path, self.root),
            digest: Digest::of(&bytes),
        };
        Some((origin, value))
    }
}

/// A snapshot's file and its value.
type Entry<'a> = (&'a Path, &'a Content);

/// What two snapshots must share to be taken for one.
#[derive(Clone, Copy)]
enum Likeness {
    NameAndValue,
    SuffixAndValue,
    Value,
    /// The name without its modules. It counts only if no other snapshot has it.
    Name,
    /// What follows the `@`, as for an input of `glob!`. It too must be that of no other snapshot.
    Suffix,
}

impl Likeness {
    fn key(self, (path, value): Entry<'_>) -> (Option<String>, Option<Digest>) {
        let name = snapshot_name(path).rsplit("__").next().map(str::to_owned);
        let digest = match value {
            Content::Text(text) => Digest::of(text),
            Content::Binary { bytes, .. } => Digest::of(bytes),
        };
        match self {
            Self::NameAndValue => (name, Some(digest)),
            Self::SuffixAndValue => (Some(suffix_or_name(path).to_owned()), Some(digest)),
            Self::Value => (None, Some(digest)),
            Self::Name => (name, None),
            Self::Suffix => (Some(suffix_or_name(path).to_owned()), None),
        }
    }
}

/// Pairs the indices of old and new snapshots, the surest pairs first.
fn pair(old: &[Entry<'_>], new: &[Entry<'_>]) -> BTreeMap<usize, usize> {
    let mut pairs = BTreeMap::new();
    for likeness in [
        Likeness::NameAndValue,
        Likeness::SuffixAndValue,
        Likeness::Value,
        Likeness::Name,
        Likeness::Suffix,
    ] {
        let taken: HashSet<usize> = pairs.values().copied().collect();
        let mut groups: HashMap<_, (Vec<usize>, Vec<usize>)> = HashMap::new();
        for (index, &entry) in old.iter().enumerate() {
            if !pairs.contains_key(&index) {
                groups.entry(likeness.key(entry)).or_default().0.push(index);
            }
        }
        for (index, &entry) in new.iter().enumerate() {
            if !taken.contains(&index) {
                groups.entry(likeness.key(entry)).or_default().1.push(index);
            }
        }
        for (from, to) in groups.into_values() {
            let is_sole = from.len() == 1 && to.len() == 1;
            if is_sole || !matches!(likeness, Likeness::Name | Likeness::Suffix) {
                pairs.extend(from.into_iter().zip(to));
            }
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each snapshot is given as `NAME=VALUE`.
    #[track_caller]
    fn check(old: &str, new: &str, expected: &[(usize, usize)]) {
        fn parse(list: &str) -> Vec<(&Path, Content)> {
            let pairs = list.split(' ').filter_map(|it| it.split_once('='));
            pairs
                .map(|(name, value)| (Path::new(name), Content::Text(value.to_owned())))
                .collect()
        }
        let (old, new) = (parse(old), parse(new));
        let old: Vec<_> = old.iter().map(|(path, value)| (*path, value)).collect();
        let new: Vec<_> = new.iter().map(|(path, value)| (*path, value)).collect();
        assert_eq!(Vec::from_iter(pair(&old, &new)), expected);
    }

    #[test]
    fn the_name_tells_equal_values_apart() {
        check("m__a=1 m__b=1", "n__b=1 n__a=1", &[(0, 1), (1, 0)]);
    }

    #[test]
    fn a_changed_value_needs_a_name_that_no_other_has() {
        check("m__a=1", "n__a=2", &[(0, 0)]);
        check("m__a=1", "n__a=2 o__a=3", &[]);
        check("m__a=1", "m__b=2", &[]);
    }

    #[test]
    fn the_inputs_of_a_renamed_glob_keep_their_snapshots() {
        check("a@x=1 a@y=2", "b@y=3 b@x=4", &[(0, 1), (1, 0)]);
        check("a@x=1 a@y=1", "b@y=1 b@x=1", &[(0, 1), (1, 0)]);
    }
}
