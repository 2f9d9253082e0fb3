//! Groups functions by file, and merges the instantiations that have the same regions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::ops::{Index, IndexMut};
use std::path::PathBuf;

use rayon::prelude::*;

use super::binary_contents::Function;
use super::block_map::BlockMap;
use super::body_id::BodyId;
use crate::coverage::{Body, function_name};
use crate::llvm::{BuildId, FunctionKey};

/// The bodies in one source file.
pub(crate) struct FileBodies {
    /// The path of the file, as the binaries give it.
    pub(crate) path: PathBuf,
    /// The bodies, ordered by their regions.
    pub(crate) bodies: Vec<Body>,
}

/// The body of every function, with counts that start at zero. Index it with a [`BodyId`].
pub(crate) struct Bodies {
    /// The files, ordered by their paths.
    pub(crate) files: Vec<FileBodies>,
    ids: HashMap<FunctionKey, BodyId>,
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

    /// The body that a function's counts go to.
    pub(super) fn id_of(&self, key: &FunctionKey) -> Option<BodyId> {
        self.ids.get(key).copied()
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

/// A crate that does not use a function has a placeholder for it, with no hash.
fn is_placeholder(key: &FunctionKey) -> bool {
    key.hash == 0
}

/// The functions of each file, in order of path. A placeholder gives way to the real function.
fn group_by_file(functions: &HashMap<FunctionKey, Function>) -> Vec<(&OsStr, Vec<&Function>)> {
    let generated: HashSet<u64> = functions
        .keys()
        .filter(|key| !is_placeholder(key))
        .map(|key| key.name)
        .collect();
    let mut by_file: HashMap<&OsStr, Vec<&Function>> = HashMap::new();
    for (key, function) in functions {
        if is_placeholder(key) && generated.contains(&key.name) {
            continue;
        }
        let path = function.path.as_os_str();
        by_file.entry(path).or_default().push(function);
    }
    let mut by_file = Vec::from_iter(by_file);
    by_file.sort_unstable_by_key(|&(path, _)| path);
    by_file
}

/// Makes one body of the functions that have the same regions, named after the shortest symbol.
///
/// It also returns which body each function went to.
fn merge_instantiations(
    file: u32,
    path: &OsStr,
    mut functions: Vec<&Function>,
) -> (FileBodies, Vec<(FunctionKey, BodyId)>) {
    functions.sort_by_key(|&function| {
        let Function {
            mapping, symbol, ..
        } = function;
        (&mapping.regions, &mapping.branches, symbol.len(), symbol)
    });
    let mut bodies: Vec<Body> = Vec::new();
    let mut ids = Vec::new();
    for function in functions {
        let regions = &function.mapping.regions;
        let branches = &function.mapping.branches;
        if bodies
            .last()
            .is_none_or(|last| last.shape() != (regions, branches))
        {
            bodies.push(Body {
                name: function_name(&function.symbol),
                regions: regions.clone(),
                branches: branches.clone(),
                counts: vec![0; regions.len() + 2 * branches.len()],
            });
        }
        let body = bodies.len() as u32 - 1;
        ids.push((function.key, BodyId { file, body }));
    }
    let path = PathBuf::from(path);
    (FileBodies { path, bodies }, ids)
}
