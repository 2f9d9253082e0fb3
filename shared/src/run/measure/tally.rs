//! Counters, read from profiles and added up, before anything is known of what they count.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use crate::llvm::{BuildId, FunctionKey, Malformed, Profile};
use crate::system::{Error, Result, files, paths};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Owner {
    /// All the counters of a binary, whose DWARF says which are whose.
    Binary(BuildId),
    Function(FunctionKey),
}

#[derive(Clone, Default)]
pub(super) struct Counters {
    pub(super) len: usize,
    /// Only those above zero, which for one test are few.
    pub(super) counts: BTreeMap<u32, u64>,
}

#[derive(Clone, Default)]
pub(crate) struct CounterSums {
    pub(super) owners: HashMap<Owner, Counters>,
    /// The binaries that ran, each with the name of a profile that it wrote.
    pub(crate) binaries: BTreeMap<BuildId, String>,
    /// How many files were found, whole or not.
    pub(super) profiles: usize,
    /// For each profile that is missing or could not be read, a sentence that says which and why.
    pub(crate) losses: BTreeSet<String>,
}

impl CounterSums {
    /// The profiles in a folder. A version that we do not know is an error, since all the others would have it too.
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let mut tally = Self::default();
        for path in files::entries(folder)
            .into_iter()
            .filter(|path| path.extension().is_some_and(|end| end == "profraw"))
        {
            tally.profiles += 1;
            let name = paths::file_name(&path);
            let added = match files::read(&path) {
                Ok(bytes) => {
                    Profile::parse(&bytes).and_then(|profile| tally.add_profile(&profile, name))
                }
                Err(error) => Err(Malformed::Other(error.to_string())),
            };
            match added {
                Ok(()) => {}
                Err(cause @ Malformed::ProfileVersion(_)) => {
                    let help = "if the toolchain is newer than covsnap, update covsnap";
                    return Err(Error::with_help(
                        format!("cannot read the profile {name}: {cause}"),
                        help,
                    ));
                }
                Err(cause) => {
                    _ = tally
                        .losses
                        .insert(format!("skipped the damaged profile {name}: {cause}"))
                }
            }
        }
        Ok(tally)
    }

    pub(super) fn add_profile(
        &mut self,
        profile: &Profile<'_>,
        name: &str,
    ) -> Result<(), Malformed> {
        let mut add = |owner: Owner, range: std::ops::Range<usize>| {
            let counts: BTreeMap<_, _> = (0..)
                .zip(profile.counters(range.clone()))
                .filter(|&(_, count)| count > 0)
                .collect();
            if !counts.is_empty() {
                self.add_counters(
                    owner,
                    Counters {
                        len: range.len(),
                        counts,
                    },
                );
            }
        };
        match &profile.build_id {
            _ if !profile.records.is_empty() => profile
                .records
                .iter()
                .for_each(|(key, range)| add(Owner::Function(*key), range.clone())),
            Some(id) => add(Owner::Binary(id.clone()), 0..profile.len()),
            None if profile.len() == 0 => {}
            None => {
                return Err(Malformed::Other(
                    "it has neither records nor a build id".to_owned(),
                ));
            }
        }
        self.binaries
            .extend(profile.build_id.clone().map(|id| (id, name.to_owned())));
        Ok(())
    }

    fn add_counters(&mut self, owner: Owner, counters: Counters) {
        let Some(ours) = self.owners.get_mut(&owner) else {
            self.owners.insert(owner, counters);
            return;
        };
        // A length that differs is caught when the binary is read.
        ours.len = ours.len.max(counters.len);
        for (index, count) in counters.counts {
            ours.counts
                .entry(index)
                .and_modify(|sum| *sum = sum.saturating_add(count))
                .or_insert(count);
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        other
            .owners
            .into_iter()
            .for_each(|(owner, counters)| self.add_counters(owner, counters));
        self.binaries.extend(other.binaries);
        self.profiles += other.profiles;
        self.losses.extend(other.losses);
    }

    /// How often any counter was incremented.
    pub(super) fn steps(&self) -> u64 {
        self.owners
            .values()
            .flat_map(|counters| counters.counts.values())
            .fold(0, |sum, &count| sum.saturating_add(count))
    }
}
