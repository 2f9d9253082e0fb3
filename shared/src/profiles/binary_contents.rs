//! Reads the functions and the counter table of one instrumented binary.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::error::CountError;
use crate::coverage::is_of_doctest;
use crate::llvm::{Binary, BuildId, FunctionKey, Malformed, Mapping, Slots};
use crate::system::{Result, files};

/// One instantiation of a function.
pub(super) struct Function {
    pub(super) key: FunctionKey,
    /// The source file that it is in.
    pub(super) path: PathBuf,
    pub(super) symbol: String,
    pub(super) mapping: Mapping,
}

/// The coverage data of one binary.
pub(super) struct BinaryContents {
    pub(super) path: PathBuf,
    pub(super) build_id: Option<BuildId>,
    /// Whether its profiles may have an id that we cannot work out.
    pub(super) hides_its_id: bool,
    /// Whether some of its code has block counters.
    pub(super) has_blocks: bool,
    /// The counters of each function. It is empty if profiles carry their own records.
    pub(super) slots: Vec<Slots>,
    /// The functions that no other binary has given yet.
    pub(super) functions: Vec<Function>,
    /// The source files of all its functions, some more than once.
    pub(super) sources: Vec<PathBuf>,
}

impl BinaryContents {
    /// Reads a binary, skipping the functions in `seen` and adding the others to it.
    ///
    /// Most functions are in many binaries, so only the first binary that is read gives them.
    pub(super) fn read(path: &Path, seen: &Mutex<HashSet<FunctionKey>>) -> Result<Self> {
        let bytes = files::map(path)?;
        Self::parse(path, &bytes, seen).map_err(|cause| {
            let path = path.to_owned();
            CountError::UnreadableBinary { path, cause }.into()
        })
    }

    fn parse(
        path: &Path,
        bytes: &[u8],
        seen: &Mutex<HashSet<FunctionKey>>,
    ) -> Result<Self, Malformed> {
        let binary = Binary::parse(bytes)?;
        let mut found = binary.functions()?;
        found.set_native_placeholders_apart();
        {
            let mut seen = seen.lock().unwrap_or_else(PoisonError::into_inner);
            found.records.retain(|record| seen.insert(record.key));
        }

        // A function's symbol is in the section of names, or else in the DWARF.
        let mut symbols = read_symbols(&binary, found.records.iter().map(|record| record.key))?;
        let table = binary.counter_table(&|digest| symbols.contains_key(&digest))?;
        symbols.extend(table.symbols);

        let mut functions = Vec::with_capacity(found.records.len());
        for record in &found.records {
            let (source_path, mut mapping) = found.decode(record)?;
            for expansion in &mut mapping.expansions {
                expansion.path = files::resolve_dots(&expansion.path);
            }
            let symbol = match symbols.get(&record.key.name) {
                Some(symbol) if !symbol.is_empty() => symbol.clone(),
                _ => format!("unnamed_{:016x}", record.key.name),
            };
            if !mapping.regions.is_empty() && !is_of_doctest(&symbol) {
                functions.push(Function {
                    key: record.key,
                    path: files::resolve_dots(source_path),
                    symbol,
                    mapping,
                });
            }
        }
        // Each unit of code names its files again, and each is resolved only once.
        let sources: HashSet<_> = found.paths().map(|source| source.as_os_str()).collect();
        Ok(Self {
            path: path.to_owned(),
            build_id: binary.build_id(),
            hides_its_id: binary.hides_its_id(),
            has_blocks: binary.has_blocks(),
            slots: table.slots,
            functions,
            sources: sources
                .into_iter()
                .map(|source| files::resolve_dots(Path::new(source)))
                .collect(),
        })
    }
}

/// The symbol of each wanted function, by its digest. A symbol that is not found is empty.
fn read_symbols(
    binary: &Binary<'_>,
    wanted: impl Iterator<Item = FunctionKey>,
) -> Result<HashMap<u64, String>, Malformed> {
    let mut symbols: HashMap<_, _> = wanted.map(|key| (key.name, String::new())).collect();
    if !symbols.is_empty() {
        binary.symbols(|digest, name| {
            if let Some(symbol) = symbols.get_mut(&digest) {
                *symbol = String::from_utf8_lossy(name).into_owned();
            }
        })?;
    }
    Ok(symbols)
}
