//! What the binaries say about their functions, and so what each counter counts.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;

use super::binary_contents::{BinaryContents, Function};
use super::bodies::{Bodies, PartKey};
use super::body_id::{BodyId, CountsByBody};
use super::counter_sums::{CounterSums, Owner};
use super::counters::Counters;
use super::error::CountError;
use super::relocation::Relocation;
use crate::coverage::function_name;
use crate::llvm::{BuildId, FunctionKey, Malformed, Slots};
use crate::system::{Result, paths};

/// Binaries above this many bytes are read one at a time, to bound memory. Each of them has enough
/// DWARF units to keep the cores busy.
const LARGE_BINARY: u64 = 32 << 20;

/// The name of the folder in which the binaries of doctests are kept.
pub(crate) const DOCTESTS_FOLDER: &str = "doctests";

/// The functions of all the binaries that have been loaded.
#[derive(Default)]
pub(crate) struct Catalog {
    binaries: HashMap<BuildId, LoadedBinary>,
    /// Whether a binary has been loaded whose id we cannot work out.
    has_hidden_id: bool,
    pub(super) functions: HashMap<FunctionKey, Function>,
    /// Every function seen in any binary, including those that were not kept.
    seen: Mutex<HashSet<FunctionKey>>,
    /// The file name of each binary, in the order of loading.
    pub(super) names: Vec<String>,
    /// The binaries that hold each source file, as indices into `names`.
    pub(super) holders: HashMap<OsString, Vec<usize>>,
    pub(super) relocation: Relocation,
}

struct LoadedBinary {
    path: PathBuf,
    has_blocks: bool,
    /// The counters of each function, in order and without gaps.
    slots: Vec<Slots>,
}

impl Catalog {
    /// Whether the binary with this build id has been loaded, as far as can be told.
    pub(crate) fn knows(&self, id: &BuildId) -> bool {
        self.has_hidden_id || self.binaries.contains_key(id)
    }

    /// The path of the binary with this build id.
    pub(crate) fn path_of(&self, id: &BuildId) -> Option<&Path> {
        self.binaries.get(id).map(|binary| binary.path.as_path())
    }

    /// Adds binaries to the catalog.
    pub(crate) fn load(&mut self, paths: &[PathBuf]) -> Result<()> {
        let (large, small): (Vec<_>, Vec<_>) = paths
            .iter()
            .partition(|path| path.metadata().is_ok_and(|file| file.len() > LARGE_BINARY));
        let small: Vec<_> = small
            .into_par_iter()
            .map(|path| BinaryContents::read(path, &self.seen))
            .collect();
        for contents in small {
            self.insert(contents?);
        }
        for path in large {
            self.insert(BinaryContents::read(path, &self.seen)?);
        }
        Ok(())
    }

    fn insert(&mut self, contents: BinaryContents) {
        let index = self.names.len();
        self.names.push(binary_name(&contents.path).to_owned());
        for source in contents.sources {
            let holders = self.holders.entry(source.into_os_string()).or_default();
            if holders.last() != Some(&index) {
                holders.push(index);
            }
        }
        self.has_hidden_id |= contents.hides_its_id;
        if let Some(id) = contents.build_id {
            let binary = LoadedBinary {
                path: contents.path,
                has_blocks: contents.has_blocks,
                slots: contents.slots,
            };
            self.binaries.insert(id, binary);
        }
        self.functions.reserve(contents.functions.len());
        for function in contents.functions {
            self.functions.insert(function.key, function);
        }
    }

    /// The binaries that have block counters. If none has, all are listed, since their line tables
    /// still show which bodies go unmeasured.
    pub(super) fn with_blocks(&self) -> Vec<(&BuildId, &Path)> {
        let none_has = self.binaries.values().all(|binary| !binary.has_blocks);
        let binaries = self
            .binaries
            .iter()
            .filter(|(_, it)| it.has_blocks || none_has);
        binaries.map(|(id, binary)| (id, &*binary.path)).collect()
    }

    /// The bodies of the functions loaded so far, with every count at zero.
    pub(super) fn bodies(&self) -> Bodies {
        let mut bodies = Bodies::new(&self.functions);
        for file in &mut bodies.files {
            file.path = self.relocation.apply(std::mem::take(&mut file.path));
        }
        bodies
    }

    /// Turns counters into the counts of bodies. Counters of an unknown binary are skipped.
    pub(super) fn evaluate(&self, sums: &CounterSums, bodies: &Bodies) -> Result<CountsByBody> {
        let mut counts = CountsByBody::new();
        for (owner, counters) in &sums.counters {
            match owner {
                Owner::Function(key) => {
                    self.add_function(key, counters, 0..counters.len, bodies, &mut counts)?;
                }
                Owner::Bitmap(key) => self.add_test_vectors(key, counters, bodies, &mut counts),
                Owner::Blocks(id) => {
                    let Some(map) = bodies.blocks.get(id) else {
                        continue;
                    };
                    for (id, evaluated) in map.evaluate(counters.nonzero(), |id| &bodies[id]) {
                        add_counts(&mut counts, id, evaluated);
                    }
                }
                Owner::Binary(id) => {
                    if let Some(binary) = self.binaries.get(id) {
                        self.add_binary(binary, counters, bodies, &mut counts)?;
                    }
                }
            }
        }
        Ok(counts)
    }

    /// The functions that have a counter above zero, of counters that could be evaluated.
    pub(super) fn entered(&self, sums: &CounterSums) -> Vec<FunctionKey> {
        let mut keys = Vec::new();
        for (owner, counters) in &sums.counters {
            if let Owner::Function(key) = owner {
                keys.push(*key);
            } else if let Owner::Binary(id) = owner
                && let Some(binary) = self.binaries.get(id)
                && binary.check_length(counters).is_ok()
            {
                let mut start = 0;
                while let Some(index) = counters.next_nonzero(start) {
                    let slots = binary.slots_around(index);
                    keys.push(slots.key);
                    start = slots.range.end;
                }
            }
        }
        keys
    }

    /// Adds to `counts` each function of a binary that has a counter above zero.
    fn add_binary(
        &self,
        binary: &LoadedBinary,
        counters: &Counters,
        bodies: &Bodies,
        counts: &mut CountsByBody,
    ) -> Result<()> {
        binary.check_length(counters)?;
        let mut start = 0;
        while let Some(index) = counters.next_nonzero(start) {
            let slots = binary.slots_around(index);
            self.add_function(&slots.key, counters, slots.range.clone(), bodies, counts)?;
            start = slots.range.end;
        }
        Ok(())
    }

    /// Adds to `counts` the function that owns a range of the counters.
    fn add_function(
        &self,
        key: &FunctionKey,
        counters: &Counters,
        range: Range<usize>,
        bodies: &Bodies,
        counts: &mut CountsByBody,
    ) -> Result<()> {
        let own_id = bodies.id_of(PartKey::Own(*key));
        let (Some(function), Some(id)) = (self.functions.get(key), own_id) else {
            return Ok(());
        };
        let evaluated = function.mapping.evaluate(&counters.values(range));
        let mut evaluated = evaluated.map_err(|cause| CountError::BadMapping {
            function: function_name(&function.symbol),
            cause,
        })?;
        for (number, expansion) in function.mapping.expansions.iter().enumerate().rev() {
            let of_macro = evaluated.split_off(evaluated.len() - expansion.regions.len());
            if let Some(id) = bodies.id_of(PartKey::Expansion(*key, number))
                && of_macro.iter().any(|&count| count != 0)
            {
                add_counts(counts, id, of_macro);
            }
        }
        // The counts of its test vectors come from its bitmap.
        evaluated.resize(bodies[id].counts.len(), 0);
        add_counts(counts, id, evaluated);
        Ok(())
    }

    /// Adds to `counts` the ways that a function has taken through its decisions.
    fn add_test_vectors(
        &self,
        key: &FunctionKey,
        bitmap: &Counters,
        bodies: &Bodies,
        counts: &mut CountsByBody,
    ) {
        let own_id = bodies.id_of(PartKey::Own(*key));
        let (Some(function), Some(id)) = (self.functions.get(key), own_id) else {
            return;
        };
        let bits = function.mapping.decision_bits.iter().cloned().flatten();
        let is_set = |bit| bitmap.next_nonzero(bit) == Some(bit);
        let vectors: Vec<i64> = bits.map(|bit| is_set(bit).into()).collect();
        let mut all = vec![0; bodies[id].counts.len() - vectors.len()];
        all.extend(vectors);
        add_counts(counts, id, all);
    }
}

/// What a binary is called in a run. The file names of doctests mean nothing, and differ each time.
fn binary_name(path: &Path) -> &str {
    match path.parent().map(paths::file_name) {
        Some(DOCTESTS_FOLDER) => DOCTESTS_FOLDER,
        _ => paths::file_name(path),
    }
}

fn add_counts(counts: &mut CountsByBody, id: BodyId, more: Vec<i64>) {
    let Some(sums) = counts.get_mut(&id) else {
        counts.insert(id, more);
        return;
    };
    for (sum, count) in sums.iter_mut().zip(more) {
        *sum = sum.saturating_add(count);
    }
}

impl LoadedBinary {
    /// Checks that a profile has as many counters as this binary.
    fn check_length(&self, counters: &Counters) -> Result<(), CountError> {
        let expected = self.slots.last().map_or(0, |slots| slots.range.end);
        let found = counters.len;
        if found == expected {
            return Ok(());
        }
        let cause = format!("it has {expected} counters, and its profile has {found}");
        Err(CountError::UnreadableBinary {
            path: self.path.clone(),
            cause: Malformed::Other(cause),
        })
    }

    /// The slots of the function that owns a counter.
    fn slots_around(&self, index: usize) -> &Slots {
        &self.slots[self.slots.partition_point(|slots| slots.range.end <= index)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::{line_counts, segments};
    use crate::system::testing::{fixture, stated_counts};

    fn catalog_of(names: &[&str]) -> Catalog {
        let paths: Vec<_> = names
            .iter()
            .map(|name| match name.starts_with("windows") {
                true => fixture(&format!("llvm/{name}.pe")),
                false => fixture(&format!("llvm/{name}.elf")),
            })
            .collect();
        let mut catalog = Catalog::default();
        catalog.load(&paths).unwrap();
        catalog
    }

    fn sums_of(name: &str, runs: u64) -> CounterSums {
        let folder = tempfile::tempdir().unwrap();
        for run in 0..runs {
            let copy = folder.path().join(format!("{run}.profraw"));
            std::fs::copy(fixture(&format!("llvm/{name}.profraw")), copy).unwrap();
        }
        CounterSums::read(folder.path()).unwrap()
    }

    /// Checks that some runs of a sample give the counts that its source states, times `runs`.
    fn check_counts(name: &str, source: &str, runs: u64) {
        let catalog = catalog_of(&[name]);
        let bodies = catalog.bodies();
        let mut regions = Vec::new();
        for (id, counts) in catalog.evaluate(&sums_of(name, runs), &bodies).unwrap() {
            regions.extend(bodies[id].regions_with(&counts));
        }
        let lines = line_counts(&segments(regions));
        let source = std::fs::read_to_string(fixture("llvm").join(source)).unwrap();
        for (line, count) in stated_counts(&source) {
            assert!(lines.contains(&(line, count * runs)), "{name}: {lines:?}");
        }
    }

    #[test]
    fn profiles_with_records_add_up_to_the_stated_counts() {
        check_counts("v9", "sample.rs", 1);
        check_counts("v10", "sample.rs", 3);
        check_counts("v11", "sample.c", 2);
    }

    #[test]
    fn profiles_with_only_counters_add_up_to_the_stated_counts() {
        check_counts("v10-counters", "sample.rs", 1);
        check_counts("v11-counters", "sample.rs", 3);
    }

    #[test]
    fn profiles_from_windows_add_up_to_the_stated_counts() {
        check_counts("windows", "sample.rs", 2);
        check_counts("windows-plain", "sample.rs", 3);
    }

    #[test]
    fn no_profile_is_taken_for_a_strangers_beside_a_program_that_hides_its_id() {
        let sums = sums_of("windows-plain", 1);
        let id = sums.binaries.keys().next().unwrap();
        assert!(catalog_of(&["windows-plain"]).knows(id));
        assert!(!catalog_of(&["windows"]).knows(id));
    }

    #[test]
    fn the_counters_of_an_unknown_binary_are_skipped() {
        let catalog = catalog_of(&["v10-counters"]);
        let counts = catalog.evaluate(&sums_of("v11-counters", 1), &catalog.bodies());
        assert!(counts.unwrap().is_empty());
    }

    #[test]
    fn a_function_in_two_binaries_has_one_body() {
        let once = catalog_of(&["v11"]).bodies();
        let twice = catalog_of(&["v11", "v11"]).bodies();
        assert_eq!(once.files[0].bodies, twice.files[0].bodies);
    }

    #[test]
    fn a_profile_with_another_number_of_counters_is_an_error() {
        let catalog = catalog_of(&["v10-counters"]);
        let mut sums = sums_of("v10-counters", 1);
        for counters in sums.counters.values_mut() {
            counters.len += 1;
        }
        let error = catalog.evaluate(&sums, &catalog.bodies()).unwrap_err();
        assert!(error.to_string().contains("counters, and its profile has"));
    }
}
