//! Counters, read from profiles and added up, before anything is known of what they count.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::counters::Counters;
use super::error::CountError;
use crate::llvm::{BuildId, FunctionKey, Malformed, Profile};
use crate::system::{Result, files, paths};

/// What a list of counters belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    /// A whole binary, whose DWARF says which counters belong to which function.
    Binary(BuildId),
    /// The blocks of a binary.
    Blocks(BuildId),
    /// One function, named by a record in the profile.
    Function(FunctionKey),
    /// The MC/DC bitmap of one function, with a counter for each bit.
    Bitmap(FunctionKey),
}

/// The sum of any number of raw profiles.
#[derive(Clone, Default)]
pub(crate) struct CounterSums {
    pub(super) counters: HashMap<Owner, Counters>,
    /// The binaries that ran, each with the name of a profile that it wrote.
    pub(crate) binaries: BTreeMap<BuildId, String>,
    /// How many profiles were found, including damaged ones.
    pub(crate) profiles_found: usize,
    /// The names of those that could not be read.
    pub(super) damaged: Vec<String>,
    /// A warning for each profile that is missing or could not be read.
    pub(crate) losses: BTreeSet<String>,
}

impl CounterSums {
    /// Adds up the profiles in a folder.
    ///
    /// A damaged profile is skipped. An unknown format version is an error, because all the other
    /// profiles would have it too.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let mut sums = Self::default();
        for path in files::entries(folder) {
            if path.extension().is_some_and(|end| end == "blocks") {
                sums.add_blocks(&path);
            }
            if path.extension().is_none_or(|end| end != "profraw") {
                continue;
            }
            sums.profiles_found += 1;
            let name = paths::file_name(&path);
            match sums.add_file(&path) {
                Ok(()) => {}
                Err(cause @ Malformed::ProfileVersion(_)) => {
                    let name = name.to_owned();
                    return Err(CountError::UnknownProfileVersion { name, cause }.into());
                }
                Err(cause) => {
                    let warning = format!("skipped the damaged profile {name}: {cause}");
                    sums.losses.insert(warning);
                    sums.damaged.push(name.to_owned());
                }
            }
        }
        Ok(sums)
    }

    /// Adds up the profiles in several folders.
    pub(crate) fn read_all(folders: &[PathBuf]) -> Result<Self> {
        let mut total = Self::default();
        for folder in folders {
            total.add(Self::read(folder)?);
        }
        Ok(total)
    }

    /// Adds another sum to this one.
    pub(crate) fn add(&mut self, other: Self) {
        for (owner, counters) in other.counters {
            self.add_counters(owner, counters);
        }
        self.binaries.extend(other.binaries);
        self.profiles_found += other.profiles_found;
        self.damaged.extend(other.damaged);
        self.losses.extend(other.losses);
    }

    /// How often any counter of a region was incremented.
    pub(crate) fn steps(&self) -> u64 {
        self.counters
            .iter()
            .filter(|(owner, _)| !matches!(owner, Owner::Blocks(_) | Owner::Bitmap(_)))
            .flat_map(|(_, counters)| counters.nonzero())
            .fold(0, |sum, &(_, count)| sum.saturating_add(count))
    }

    /// Adds a file of block counters, which has 64-bit numbers and is named by its build id.
    fn add_blocks(&mut self, path: &Path) {
        let name = paths::file_name(path);
        let id = name.strip_suffix(".blocks").and_then(BuildId::from_hex);
        let (Some(id), Ok(bytes)) = (id, files::read(path)) else {
            self.losses
                .insert(format!("skipped the damaged profile {name}"));
            return;
        };
        let (numbers, _) = bytes.as_chunks();
        let counters = Counters::new(numbers.iter().map(|&number| u64::from_le_bytes(number)));
        if counters.len > 0 {
            self.add_counters(Owner::Blocks(id), counters);
        }
    }

    fn add_file(&mut self, path: &Path) -> Result<(), Malformed> {
        let bytes = files::read(path).map_err(|error| Malformed::Other(error.to_string()))?;
        let profile = Profile::parse(&bytes)?;
        if !profile.records.is_empty() {
            for (key, range) in &profile.records {
                self.add_range(Owner::Function(*key), &profile, range.clone());
            }
            for &(key, bitmap) in &profile.bitmaps {
                self.add_bitmap(key, bitmap);
            }
        } else if let Some(id) = &profile.build_id {
            self.add_range(Owner::Binary(id.clone()), &profile, 0..profile.len());
        } else if profile.len() > 0 {
            let cause = "it has neither records nor a build id";
            return Err(Malformed::Other(cause.to_owned()));
        }
        if let Some(id) = profile.build_id {
            self.binaries.insert(id, paths::file_name(path).to_owned());
        }
        Ok(())
    }

    /// Adds a range of a profile's counters, unless all of them are zero.
    fn add_range(&mut self, owner: Owner, profile: &Profile<'_>, range: Range<usize>) {
        let counters = Counters::new(profile.counters(range));
        if !counters.nonzero().is_empty() {
            self.add_counters(owner, counters);
        }
    }

    /// Adds a function's bitmap, unless no bit of it is set.
    fn add_bitmap(&mut self, key: FunctionKey, bitmap: &[u8]) {
        let bits = (0..bitmap.len() * 8).map(|bit| bitmap[bit / 8] >> (bit % 8) & 1);
        let counters = Counters::new(bits.map(u64::from));
        if !counters.nonzero().is_empty() {
            self.add_counters(Owner::Bitmap(key), counters);
        }
    }

    fn add_counters(&mut self, owner: Owner, counters: Counters) {
        if let Some(existing) = self.counters.get_mut(&owner) {
            existing.add(&counters);
        } else {
            self.counters.insert(owner, counters);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::testing::fixture;

    fn sample(name: &str) -> Vec<u8> {
        std::fs::read(fixture(&format!("llvm/{name}.profraw"))).unwrap()
    }

    /// Reads a folder that holds these files.
    fn read(files: &[(&str, &[u8])]) -> Result<CounterSums> {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in files {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        CounterSums::read(folder.path())
    }

    #[test]
    fn two_runs_of_a_program_take_twice_the_steps() {
        for name in ["v9", "v10", "v10-counters", "v11", "v11-counters"] {
            let raw = sample(name);
            let once = read(&[("a.profraw", &raw)]).unwrap();
            let twice = read(&[("a.profraw", &raw), ("b.profraw", &raw)]).unwrap();
            assert!(once.steps() > 0, "{name}");
            assert_eq!(twice.steps(), 2 * once.steps(), "{name}");
            assert_eq!(twice.binaries.len(), 1, "{name}");
        }
    }

    #[test]
    fn sums_of_different_programs_keep_both() {
        let mut total = read(&[("a.profraw", &sample("v10"))]).unwrap();
        let other = read(&[("b.profraw", &sample("v11-counters"))]).unwrap();
        let steps = total.steps() + other.steps();
        total.add(other);
        assert_eq!(total.steps(), steps);
        assert_eq!(total.binaries.len(), 2);
        assert_eq!(total.profiles_found, 2);
    }

    #[test]
    fn other_files_in_the_folder_are_ignored() {
        let sums = read(&[("notes.txt", b"text")]).unwrap();
        assert_eq!(sums.profiles_found, 0);
        assert!(sums.losses.is_empty());
    }

    #[test]
    fn a_damaged_profile_is_skipped_with_a_warning() {
        let raw = sample("v10");
        let sums = read(&[("cut.profraw", &raw[..20]), ("whole.profraw", &raw)]).unwrap();
        let warning = sums.losses.first().unwrap();
        assert!(warning.starts_with("skipped the damaged profile cut.profraw: "));
        assert!(sums.steps() > 0);
    }

    #[test]
    fn a_profile_of_an_unknown_version_is_an_error() {
        const VERSION_OFFSET: usize = 8;
        let mut raw = sample("v11");
        raw[VERSION_OFFSET] = 99;
        let error = read(&[("new.profraw", &raw)]).err().unwrap().to_string();
        assert!(error.starts_with("cannot read the profile new.profraw: "));
        assert!(error.ends_with("update covsnap"));
    }
}
