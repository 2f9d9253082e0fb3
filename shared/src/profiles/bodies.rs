//! Groups functions by file, and merges the instantiations that have the same regions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::ops::{Index, IndexMut};
use std::path::PathBuf;

use rayon::prelude::*;

use super::binary_contents::Function;
use super::block_map::BlockMap;
use super::body_id::BodyId;
use crate::coverage::{Body, Shape, c_function_name, function_name};
use crate::llvm::{BuildId, FunctionKey};

/// The bodies in one source file.
pub(crate) struct FileBodies {
    /// The path of the file, as the binaries give it.
    pub(crate) path: PathBuf,
    /// The bodies, ordered by their regions.
    pub(crate) bodies: Vec<Body>,
}

/// Names a function's own regions, or those of one of the C macros that it uses.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum PartKey {
    Own(FunctionKey),
    Expansion(FunctionKey, usize),
}

/// The body of every function, with counts that start at zero. Index it with a [`BodyId`].
pub(crate) struct Bodies {
    /// The files, ordered by their paths.
    pub(crate) files: Vec<FileBodies>,
    ids: HashMap<PartKey, BodyId>,
    /// The lines that the blocks of each binary count.
    pub(super) blocks: HashMap<BuildId, BlockMap>,
}

impl Bodies {
    pub(super) fn new(functions: &HashMap<FunctionKey, Function>) -> Self {
        let (files, ids): (Vec<_>, Vec<_>) = group_by_file(functions)
            .into_par_iter()
            .enumerate()
            .map(|(file, (path, functions))| merge_instantiations(file as u32, path, functions))
            .unzip();
        Self {
            files,
            ids: ids.into_iter().flatten().collect(),
            blocks: HashMap::new(),
        }
    }

    /// Puts more bodies in their places, and returns their ids. Earlier ids are then void.
    pub(super) fn insert(&mut self, more: Vec<(PathBuf, Body)>) -> Vec<BodyId> {
        /// Where a body was before.
        enum Origin {
            Present(BodyId),
            New(usize),
        }
        let mut by_file: BTreeMap<OsString, Vec<(Body, Origin)>> = BTreeMap::new();
        for (file, present) in (0..).zip(std::mem::take(&mut self.files)) {
            let origins = (0..).map(|body| Origin::Present(BodyId { file, body }));
            let bodies = present.bodies.into_iter().zip(origins);
            by_file.insert(present.path.into(), bodies.collect());
        }
        let mut new_ids = vec![BodyId { file: 0, body: 0 }; more.len()];
        for (index, (path, body)) in more.into_iter().enumerate() {
            let bodies = by_file.entry(path.into()).or_default();
            bodies.push((body, Origin::New(index)));
        }

        let mut moved = BTreeMap::new();
        for (file, (path, mut bodies)) in (0..).zip(by_file) {
            bodies.sort_by(|(a, _), (b, _)| a.shape().cmp(&b.shape()));
            for (body, (_, origin)) in (0..).zip(&bodies) {
                let id = BodyId { file, body };
                match *origin {
                    Origin::Present(old) => _ = moved.insert(old, id),
                    Origin::New(index) => new_ids[index] = id,
                }
            }
            self.files.push(FileBodies {
                path: path.into(),
                bodies: bodies.into_iter().map(|(body, _)| body).collect(),
            });
        }
        for id in self.ids.values_mut() {
            *id = moved[id];
        }
        new_ids
    }

    /// The body that the counts of a function's part go to.
    pub(super) fn id_of(&self, key: PartKey) -> Option<BodyId> {
        self.ids.get(&key).copied()
    }
}

impl Index<BodyId> for Bodies {
    type Output = Body;

    fn index(&self, id: BodyId) -> &Body {
        &self.files[id.file as usize].bodies[id.body as usize]
    }
}

impl IndexMut<BodyId> for Bodies {
    fn index_mut(&mut self, id: BodyId) -> &mut Body {
        &mut self.files[id.file as usize].bodies[id.body as usize]
    }
}

/// The regions that one function has in one file.
struct Part<'a> {
    key: PartKey,
    symbol: &'a str,
    shape: Shape<'a>,
}

/// A unit that does not use a function has a placeholder for it, with no hash.
fn is_placeholder(function: &Function) -> bool {
    if function.mapping.details.is_native() {
        function.key.hash == FunctionKey::NATIVE_PLACEHOLDER
    } else {
        function.key.hash == 0
    }
}

/// The parts in each file, in order of path. A placeholder gives way to the real function.
fn group_by_file(functions: &HashMap<FunctionKey, Function>) -> Vec<(&OsStr, Vec<Part<'_>>)> {
    let generated: HashSet<u64> = functions
        .values()
        .filter(|function| !is_placeholder(function))
        .map(|function| function.key.name)
        .collect();
    let mut by_file: HashMap<&OsStr, Vec<Part<'_>>> = HashMap::new();
    for (&key, function) in functions {
        if is_placeholder(function) && generated.contains(&key.name) {
            continue;
        }
        let Function {
            mapping, symbol, ..
        } = function;
        let in_own_file = by_file.entry(function.path.as_os_str()).or_default();
        in_own_file.push(Part {
            key: PartKey::Own(key),
            symbol,
            shape: (&mapping.regions, &mapping.branches, &mapping.details),
        });
        for (number, expansion) in mapping.expansions.iter().enumerate() {
            let in_macros_file = by_file.entry(expansion.path.as_os_str()).or_default();
            in_macros_file.push(Part {
                key: PartKey::Expansion(key, number),
                symbol,
                shape: (&expansion.regions, &[], &expansion.details),
            });
        }
    }
    let mut by_file = Vec::from_iter(by_file);
    by_file.sort_unstable_by_key(|&(path, _)| path);
    by_file
}

/// Makes one body of the parts that have the same regions, named after the shortest symbol.
///
/// It also returns which body each part went to.
fn merge_instantiations(
    file: u32,
    path: &OsStr,
    mut parts: Vec<Part<'_>>,
) -> (FileBodies, Vec<(PartKey, BodyId)>) {
    parts.sort_by_key(|part| (part.shape, part.symbol.len(), part.symbol));
    let mut bodies: Vec<Body> = Vec::new();
    let mut ids = Vec::new();
    for Part { key, symbol, shape } in parts {
        if bodies.last().is_none_or(|last| last.shape() != shape) {
            let (_, _, details) = shape;
            let name = if details.is_native() {
                c_function_name(symbol)
            } else {
                function_name(symbol)
            };
            bodies.push(Body::of_shape(name, shape));
        }
        let body = bodies.len() as u32 - 1;
        ids.push((key, BodyId { file, body }));
    }
    let path = PathBuf::from(path);
    (FileBodies { path, bodies }, ids)
}
