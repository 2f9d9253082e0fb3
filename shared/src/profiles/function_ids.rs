//! Names for functions that hold from one build to the next, though their code has moved.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bodies::{Bodies, PartKey};
use super::body_id::BodyId;
use super::code::MeasuredCode;
use super::counter_sums::CounterSums;
use crate::llvm::{FunctionKey, hash_of, stable_name};

/// One instantiation of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct FunctionId {
    /// Its path, under which a program's fingerprints have it.
    pub(crate) name: u64,
    /// Its file, and how its counters make the counts of its regions.
    pub(crate) layout: u64,
}

/// The id of each function that has counters in a build.
pub(crate) struct FunctionIds(HashMap<FunctionKey, FunctionId>);

impl FunctionIds {
    pub(crate) fn of(code: &MeasuredCode<'_>) -> Self {
        let workspace = code.sources.workspace;
        // A function that was never generated has a hash of zero, and no test can enter it.
        let functions = code.catalog.functions.par_iter();
        let generated = functions.filter(|(key, _)| key.hash != 0);
        let ids = generated.map(|(&key, function)| {
            let file = workspace.relative(&function.path);
            let id = FunctionId {
                name: stable_name(&function.symbol),
                layout: hash_of((file, function.mapping.structure())),
            };
            (key, id)
        });
        Self(ids.collect())
    }

    /// The name of each function, by the digest of its symbol.
    pub(super) fn names(&self) -> HashMap<u64, u64> {
        self.0.iter().map(|(key, id)| (key.name, id.name)).collect()
    }

    /// Each function with its body. Several can have one id, and several one body.
    pub(crate) fn with_bodies(&self, bodies: &Bodies) -> Vec<(FunctionId, BodyId)> {
        let mut found = Vec::new();
        for (&key, &id) in &self.0 {
            if let Some(body) = bodies.id_of(PartKey::Own(key)) {
                found.push((id, body));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The functions that have a counter above zero.
    pub(crate) fn entered(&self, code: &MeasuredCode<'_>, sums: &CounterSums) -> Vec<FunctionId> {
        let keys = code.catalog.entered(sums).into_iter();
        keys.filter_map(|key| self.0.get(&key).copied()).collect()
    }
}
