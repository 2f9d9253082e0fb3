//! What the binaries say of their functions: where the regions are, and which counters they have.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::tally::{CounterSums, Owner};
use crate::coverage::{Body, function_name, is_of_doctest};
use crate::llvm::{Binary, BuildId, FunctionKey, Malformed, Mapping, Slots};
use crate::system::{Error, Result, files, paths};

/// Larger ones are read one at a time, to bound memory. Each has enough DWARF units to keep the cores busy.
const LARGE_BINARY: u64 = 32 << 20;

#[derive(Default)]
pub(crate) struct Catalog {
    binaries: HashMap<BuildId, (PathBuf, Vec<Slots>)>,
    functions: HashMap<FunctionKey, Function>,
    /// Every key seen in any binary, including those that we have no use for.
    seen: HashSet<FunctionKey>,
}

struct Function {
    path: PathBuf,
    symbol: String,
    mapping: Mapping,
}

/// A function's index among the [`Bodies`] of a catalog: its file, and its place there.
pub(crate) type BodyId = (u32, u32);

/// The catalog's functions with all instantiations as one, and every count at zero.
pub(crate) struct Bodies {
    pub(crate) files: Vec<(PathBuf, Vec<Body>)>,
    ids: HashMap<FunctionKey, BodyId>,
}

impl Catalog {
    pub(crate) fn knows(&self, id: &BuildId) -> bool {
        self.binaries.contains_key(id)
    }

    pub(crate) fn path_of(&self, id: &BuildId) -> Option<&Path> {
        self.binaries.get(id).map(|(path, _)| path.as_path())
    }

    pub(crate) fn load<'a>(&mut self, paths: &'a [PathBuf]) -> Result<()> {
        // Most functions are in many binaries, and whichever is read first gives them.
        let seen = Mutex::new(std::mem::take(&mut self.seen));
        let read = |path: &'a PathBuf| -> Result<_> {
            let bytes = files::map(path)?;
            Ok((
                path,
                read_binary(&bytes, &seen).map_err(|cause| unreadable(path, &cause))?,
            ))
        };
        let (large, small): (Vec<_>, Vec<_>) = paths
            .iter()
            .partition(|path| path.metadata().is_ok_and(|file| file.len() > LARGE_BINARY));
        let small: Vec<_> = small.into_par_iter().map(read).collect();
        for contents in small.into_iter().chain(large.into_iter().map(read)) {
            let (path, (id, slots, functions)) = contents?;
            self.binaries
                .extend(id.map(|id| (id, (path.clone(), slots))));
            self.functions.extend(functions);
        }
        self.seen = seen.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(())
    }

    pub(crate) fn bodies(&self) -> Bodies {
        // A crate that does not use a function has a stand-in for it, with no hash.
        let generated: HashSet<_> = self
            .functions
            .keys()
            .filter(|key| key.hash != 0)
            .map(|key| key.name)
            .collect();
        let mut by_file: HashMap<&std::ffi::OsStr, Vec<_>> = HashMap::new();
        for (key, function) in self
            .functions
            .iter()
            .filter(|(key, _)| key.hash != 0 || !generated.contains(&key.name))
        {
            by_file
                .entry(function.path.as_os_str())
                .or_default()
                .push((*key, function));
        }
        let mut by_file: Vec<_> = by_file.into_iter().collect();
        by_file.sort_unstable_by_key(|&(path, _)| path);
        let (files, ids): (Vec<_>, Vec<_>) = by_file
            .into_par_iter()
            .enumerate()
            .map(|(file, (path, mut functions))| {
                let shape = |function: &'_ Function| {
                    (
                        function.mapping.regions.clone(),
                        function.mapping.branches.clone(),
                    )
                };
                functions.sort_by_cached_key(|(_, function)| {
                    (shape(function), function.symbol.len(), &function.symbol)
                });
                let (mut bodies, mut ids) = (Vec::<Body>::new(), Vec::new());
                for (
                    key,
                    Function {
                        symbol,
                        mapping:
                            Mapping {
                                regions, branches, ..
                            },
                        ..
                    },
                ) in functions
                {
                    if bodies
                        .last()
                        .is_none_or(|last| last.shape() != (regions, branches))
                    {
                        let counts = vec![0; regions.len() + 2 * branches.len()];
                        bodies.push(Body {
                            name: function_name(symbol),
                            regions: regions.clone(),
                            branches: branches.clone(),
                            counts,
                        });
                    }
                    ids.push((key, (file as u32, bodies.len() as u32 - 1)));
                }
                ((PathBuf::from(path), bodies), ids)
            })
            .unzip();
        Bodies {
            files,
            ids: ids.into_iter().flatten().collect(),
        }
    }

    /// The counts of each body that was entered. Counters of a binary that is not known are passed over.
    pub(crate) fn evaluate(
        &self,
        tally: &CounterSums,
        bodies: &Bodies,
    ) -> Result<BTreeMap<BodyId, Vec<i64>>> {
        let mut sums: BTreeMap<BodyId, Vec<i64>> = BTreeMap::new();
        let mut add = |key: &FunctionKey,
                       len: usize,
                       counts: &mut dyn Iterator<Item = (usize, u64)>| {
            let (Some(function), Some(&id)) = (self.functions.get(key), bodies.ids.get(key)) else {
                return Result::<()>::Ok(());
            };
            let mut counters = vec![0; len];
            counts.for_each(|(index, count)| counters[index] = count);
            let counts = function.mapping.evaluate(&counters);
            let counts = counts.map_err(|cause| {
                Error::input(format!(
                    "cannot count {}: {cause}",
                    function_name(&function.symbol)
                ))
            })?;
            let sum = sums.entry(id).or_insert_with(|| vec![0; counts.len()]);
            sum.iter_mut()
                .zip(counts)
                .for_each(|(sum, count)| *sum = sum.saturating_add(count));
            Ok(())
        };
        for (owner, counters) in &tally.owners {
            let mut counts = counters
                .counts
                .iter()
                .map(|(&index, &count)| (index as usize, count))
                .peekable();
            let (path, table) = match owner {
                Owner::Function(key) => {
                    add(key, counters.len, &mut counts)?;
                    continue;
                }
                Owner::Binary(id) => match self.binaries.get(id) {
                    Some(known) => known,
                    None => continue,
                },
            };
            let expected = table.last().map_or(0, |slots| slots.range.end);
            if counters.len != expected {
                let cause = format!(
                    "it has {expected} counters, and its profile has {}",
                    counters.len
                );
                return Err(unreadable(path, &Malformed::Other(cause)));
            }
            while let Some(&(first, _)) = counts.peek() {
                let Slots { key, range } =
                    &table[table.partition_point(|slots| slots.range.end <= first)];
                let own: Vec<_> =
                    std::iter::from_fn(|| counts.next_if(|(index, _)| range.contains(index)))
                        .collect();
                add(
                    key,
                    range.len(),
                    &mut own
                        .into_iter()
                        .map(|(index, count)| (index - range.start, count)),
                )?;
            }
        }
        Ok(sums)
    }
}

type Contents = (Option<BuildId>, Vec<Slots>, Vec<(FunctionKey, Function)>);

fn read_binary(bytes: &[u8], seen: &Mutex<HashSet<FunctionKey>>) -> Result<Contents, Malformed> {
    let binary = Binary::parse(bytes)?;
    let mut found = binary.functions()?;
    let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
    found.records.retain(|record| seen.insert(record.key));
    drop(seen);
    let mut symbols: HashMap<u64, String> = found
        .records
        .iter()
        .map(|record| (record.key.name, String::new()))
        .collect();
    if !symbols.is_empty() {
        binary.symbols(|digest, name| {
            _ = symbols
                .get_mut(&digest)
                .map(|slot| *slot = String::from_utf8_lossy(name).into_owned())
        })?;
    }
    let table = binary.counter_table(&|digest| symbols.contains_key(&digest))?;
    symbols.extend(table.symbols);
    let mut functions = Vec::with_capacity(found.records.len());
    for record in &found.records {
        let (path, mapping) = found.decode(record)?;
        let symbol = symbols
            .get(&record.key.name)
            .filter(|symbol| !symbol.is_empty());
        let symbol = symbol
            .cloned()
            .unwrap_or_else(|| format!("unnamed_{:016x}", record.key.name));
        functions.extend(
            (!mapping.regions.is_empty() && !is_of_doctest(&symbol)).then(|| {
                (
                    record.key,
                    Function {
                        path: path.to_owned(),
                        symbol,
                        mapping,
                    },
                )
            }),
        );
    }
    Ok((binary.build_id(), table.slots, functions))
}

fn unreadable(path: &Path, cause: &Malformed) -> Error {
    let help = "`cargo cov clean` builds it afresh; with COVSNAP_PROFILE_RECORDS=1 no debug info is needed";
    Error::with_help(
        format!(
            "cannot read the coverage data of {}: {cause}",
            path.display()
        ),
        help,
    )
}

/// The instrumented binaries anywhere below a folder, each once.
pub(crate) fn binaries_below(folder: &Path) -> Vec<(PathBuf, Option<BuildId>)> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).filter_entry(|entry| {
        !matches!(
            entry.file_name().to_str(),
            Some("incremental" | ".fingerprint")
        )
    });
    let is_script = |path: &Path| {
        ["build-script-", "build_script_"]
            .iter()
            .any(|start| paths::file_name(path).starts_with(start))
    };
    let paths = walk.build().flatten().map(ignore::DirEntry::into_path);
    let programs: Vec<_> = paths
        .filter(|path| {
            !path.is_symlink() && crate::system::os::is_executable(path) && !is_script(path)
        })
        .collect();
    let instrumented = programs.into_par_iter().filter_map(|path| {
        let bytes = files::map(&path).ok()?;
        let id = Binary::parse(&bytes)
            .ok()
            .filter(Binary::is_instrumented)?
            .build_id();
        Some((path, id))
    });
    let (mut found, mut ids): (Vec<_>, _) = (instrumented.collect(), HashSet::new());
    found.retain(|(_, id)| id.clone().is_none_or(|id| ids.insert(id)));
    found
}
