//! Which binaries hold code of which source files.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The binaries of every file. The files of a crate are mostly in the same binaries, so each name
/// and each set of binaries is kept once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Holders {
    /// The names of the binaries, in order.
    binaries: Vec<String>,
    groups: Vec<Group>,
}

/// The files that are in exactly the same binaries.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Group {
    /// Indices into [`Holders::binaries`].
    binaries: Vec<usize>,
    files: BTreeSet<String>,
}

impl Holders {
    /// `files` has indices into `names`. Names may repeat, and be in any order.
    pub(crate) fn new(names: &[String], files: BTreeMap<String, Vec<usize>>) -> Self {
        let mut binaries = names.to_vec();
        binaries.sort_unstable();
        binaries.dedup();
        let places: Vec<_> = names
            .iter()
            .map(|name| binaries.partition_point(|other| other < name))
            .collect();

        let mut files_by_set: BTreeMap<Vec<usize>, BTreeSet<String>> = BTreeMap::new();
        for (path, indices) in files {
            let mut set: Vec<_> = indices
                .iter()
                .filter_map(|&index| places.get(index).copied())
                .collect();
            set.sort_unstable();
            set.dedup();
            files_by_set.entry(set).or_default().insert(path);
        }
        let groups = files_by_set
            .into_iter()
            .map(|(binaries, files)| Group { binaries, files })
            .collect();
        Self { binaries, groups }
    }

    /// The names of the binaries that hold code of a file, in order.
    pub(crate) fn of(&self, path: &str) -> Vec<&str> {
        let Some(group) = self.groups.iter().find(|group| group.files.contains(path)) else {
            return Vec::new();
        };
        let indices = group.binaries.iter();
        indices
            .filter_map(|&index| self.binaries.get(index))
            .map(String::as_str)
            .collect()
    }

    pub(super) fn add(&mut self, other: Self) {
        let mut names = Vec::new();
        let mut files: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for part in [std::mem::take(self), other] {
            for group in part.groups {
                // A stored index may be out of range.
                let known = group
                    .binaries
                    .iter()
                    .filter(|&&it| it < part.binaries.len());
                let indices: Vec<_> = known.map(|index| index + names.len()).collect();
                for path in group.files {
                    files.entry(path).or_default().extend(&indices);
                }
            }
            names.extend(part.binaries);
        }
        *self = Self::new(&names, files);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holders(names: &[&str], files: &[(&str, &[usize])]) -> Holders {
        let names: Vec<_> = names.iter().map(|&name| name.to_owned()).collect();
        let files = files
            .iter()
            .map(|&(path, indices)| (path.to_owned(), indices.to_vec()));
        Holders::new(&names, files.collect())
    }

    #[test]
    fn files_in_the_same_binaries_share_one_list() {
        let holders = holders(&["y", "x"], &[("a.rs", &[0, 1]), ("b.rs", &[1, 0])]);
        assert_eq!(holders.groups.len(), 1);
        assert_eq!(holders.of("b.rs"), ["x", "y"]);
        assert!(holders.of("c.rs").is_empty());
    }

    #[test]
    fn a_sum_has_the_binaries_of_both_once() {
        let mut sum = holders(&["y", "z"], &[("a.rs", &[0, 1])]);
        sum.add(holders(&["x", "y"], &[("a.rs", &[1]), ("b.rs", &[0])]));
        assert_eq!(sum.of("a.rs"), ["y", "z"]);
        assert_eq!(sum.of("b.rs"), ["x"]);
    }
}
