//! Reads the folders that doctests wrote apart, and gives each its doctest's name.

use std::collections::HashMap;
use std::path::Path;

use crate::build::DOCTEST_NAME_FILE;
use crate::profiles::{CounterSums, doctest_name};
use crate::system::{Result, files, paths};

/// The counters of the doctests that had folders of their own.
#[derive(Default)]
pub(super) struct DoctestSums {
    pub(super) by_name: HashMap<String, CounterSums>,
    /// The sum of those whose names are not certain.
    pub(super) unnamed: CounterSums,
}

impl DoctestSums {
    /// Reads the folders in `profiles`. `names` are those that rustdoc reported.
    pub(super) fn read(profiles: &Path, binaries: &Path, names: &[String]) -> Result<Self> {
        let mut claims: HashMap<Option<String>, Vec<CounterSums>> = HashMap::new();
        for folder in files::entries(profiles) {
            if !folder.is_dir() {
                continue;
            }
            let name = match files::read_source(&folder.join(DOCTEST_NAME_FILE)) {
                Ok(name) => Some(name),
                Err(_) => {
                    let binary = binaries.join(paths::file_name(&folder));
                    doctest_name(&binary, names).map(str::to_owned)
                }
            };
            let sums = CounterSums::read(&folder)?;
            claims.entry(name).or_default().push(sums);
        }

        let mut found = Self::default();
        for (name, all) in claims {
            // If two folders claim a name, one of them is wrong.
            let sum = match name {
                Some(name) if all.len() == 1 => found.by_name.entry(name).or_default(),
                _ => &mut found.unnamed,
            };
            for sums in all {
                sum.add(sums);
            }
        }
        Ok(found)
    }
}
