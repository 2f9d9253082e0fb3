//! Works out which macros were expanded.
//!
//! Rustc gives an expression's macro no region of its own, so this goes by the names of the macros
//! that compiled code uses.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::reach::Routes;
use crate::source::{FeatureChange, MacroUse, MacroUser, Outline, Truth};

/// What became of the uses of macros.
#[derive(Default)]
pub(super) struct Expansions<'a> {
    expanded: HashSet<&'a str>,
    /// For each macro, the features that would turn on a use of it.
    features: HashMap<&'a str, FeatureChange>,
}

/// A file that may use macros.
pub(super) struct UsingFile<'a> {
    pub(super) path: &'a Path,
    pub(super) outline: &'a Outline,
    pub(super) has_regions: bool,
}

impl<'a> Expansions<'a> {
    /// Looks at the uses of the macros that are `defined`. Those in `expanded` have regions.
    pub(super) fn find(
        files: &[UsingFile<'a>],
        routes: &Routes<'_>,
        defined: &HashSet<&str>,
        mut expanded: Vec<&'a str>,
        has_doctests: bool,
    ) -> Self {
        let mut found = Self::default();
        let mut used_by: HashMap<&str, Vec<&str>> = HashMap::new();
        for file in files {
            for used in &file.outline.macro_uses {
                match &used.user {
                    // A macro that holds no code may still pass on to one that does.
                    MacroUser::Macro(user) => used_by.entry(user).or_default().push(&used.name),
                    MacroUser::Documentation if !has_doctests => {}
                    MacroUser::Code | MacroUser::Documentation => {
                        if is_compiled(used, file, routes) {
                            expanded.push(&used.name);
                        } else if defined.contains(&*used.name) {
                            found.note_features(used, file, routes);
                        }
                    }
                }
            }
        }
        while let Some(name) = expanded.pop() {
            if found.expanded.insert(name) {
                expanded.extend(used_by.get(name).into_iter().flatten());
            }
        }
        found
    }

    /// Keeps the least change of features that would compile a use.
    fn note_features(&mut self, used: &'a MacroUse, file: &UsingFile<'_>, routes: &Routes<'_>) {
        let within = file.outline.conditions.predicates(used.nesting);
        for route in routes.get(file.path).into_iter().flatten() {
            if !route.depends_on_features() {
                continue;
            }
            let change = route.reason(&within).features;
            let known = self.features.get(&*used.name);
            if !change.is_empty() && known.is_none_or(|known| change < *known) {
                self.features.insert(&used.name, change);
            }
        }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.expanded.contains(name)
    }

    pub(super) fn features_for(&self, name: &str) -> FeatureChange {
        self.features.get(name).cloned().unwrap_or_default()
    }
}

/// Whether a use was compiled, or may have been.
fn is_compiled(used: &MacroUse, file: &UsingFile<'_>, routes: &Routes<'_>) -> bool {
    let within = file.outline.conditions.predicates(used.nesting);
    match routes.get(file.path) {
        Some(routes) if file.has_regions => {
            routes.iter().any(|route| route.truth(&within) != Truth::No)
                || routes.iter().all(|route| route.truth(&[]) == Truth::No)
        }
        Some(routes) => routes.iter().any(|route| route.truth(&within) != Truth::No),
        None => file.has_regions,
    }
}
