//! Finds the product code that was not measured, by holding the source against the binaries.
//!
//! Regions decide wherever they can. A `cfg` is judged to name the cause, and to decide on the code
//! that has no region of its own even where it is compiled.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::bodies::Bodies;
use super::expansions::{Expansions, UsingFile};
use super::module_tree::Module;
use super::reach::{Route, Routes, find_routes};
use super::sources::Sources;
use crate::build::Compilations;
use crate::coverage::{Body, Obstacle, Reason, Run, Survey, SurveyedFile, UnmeasuredPart};
use crate::source::{
    Configuration, FeatureChange, Outline, Piece, PieceKind, Predicate, Span, Truth,
};
use crate::workspace::{Package, is_product};

/// A file of the product, with what the binaries and the build say of it.
struct ProductFile<'a> {
    path: &'a Path,
    package: &'a Package,
    module: &'a Module,
    bodies: &'a [Body],
    routes: Vec<Route<'a>>,
}

/// Surveys the packages of a run.
pub(super) fn survey(
    sources: &Sources<'_>,
    bodies: &Bodies,
    compilations: &Compilations,
    run: &Run,
) -> Survey {
    let bodies: HashMap<&Path, &[Body]> = bodies
        .files
        .iter()
        .map(|it| (&*it.path, &*it.bodies))
        .collect();
    let routes = find_routes(sources.workspace, &sources.modules, compilations);
    let mut files = Vec::new();
    let mut users = Vec::new();
    for (path, module) in sources.modules.iter().chain(&sources.undeclared) {
        let bodies = bodies.get(path.as_path()).copied().unwrap_or_default();
        users.push(UsingFile {
            path,
            outline: &module.outline,
            has_regions: !bodies.is_empty(),
        });
        if !module.flags.excluded
            && !module.outline.pieces.is_empty()
            && let Ok(package) = sources.selected_owner(path, &run.packages)
        {
            files.push(ProductFile {
                routes: product_routes(path, &routes, bodies),
                path,
                package,
                module,
                bodies,
            });
        }
    }
    let expansions = find_expansions(&files, &users, &routes, compilations);

    let surveyed = files.par_iter().filter_map(|file| {
        let parts = file.unmeasured_parts(&expansions);
        if parts.is_empty() {
            return None;
        }
        let key = sources.workspace.relative(file.path);
        let surveyed = SurveyedFile {
            package: file.package.name.clone(),
            source: (!run.files.contains_key(&key)).then(|| file.module.text.clone()),
            parts,
        };
        Some((key, surveyed))
    });
    Survey {
        packages: run.packages.clone(),
        files: surveyed.collect(),
    }
}

/// The routes that can account for a file. Where it has regions, those are the ones that compiled it.
fn product_routes<'a>(path: &Path, routes: &Routes<'a>, bodies: &[Body]) -> Vec<Route<'a>> {
    let mut own = routes.get(path).cloned().unwrap_or_default();
    let best = own.iter().map(|route| route.truth(&[])).max();
    if bodies.is_empty() {
        own.retain(|route| is_product(route.target));
        return own;
    }
    own.retain(|route| Some(route.truth(&[])) == best);
    own.iter().map(Route::proven).collect()
}

fn find_expansions<'a>(
    files: &[ProductFile<'a>],
    users: &[UsingFile<'a>],
    routes: &Routes<'_>,
    compilations: &Compilations,
) -> Expansions<'a> {
    let mut defined = HashSet::new();
    let mut with_regions = Vec::new();
    for file in files {
        for piece in &file.module.outline.pieces {
            if let PieceKind::Macro(name) = &piece.kind {
                defined.insert(name.as_str());
                if file.has_region_starting_in(piece.span) {
                    with_regions.push(name.as_str());
                }
            }
        }
    }
    if defined.is_empty() {
        return Expansions::default();
    }
    Expansions::find(
        users,
        routes,
        &defined,
        with_regions,
        compilations.has_doctests,
    )
}

impl ProductFile<'_> {
    fn outline(&self) -> &Outline {
        &self.module.outline
    }

    /// Gives each unmeasured line to the innermost unmeasured piece that has it.
    fn unmeasured_parts(&self, expansions: &Expansions<'_>) -> Vec<UnmeasuredPart> {
        let mut parts: Vec<UnmeasuredPart> = Vec::new();
        let mut part_of_line: BTreeMap<u32, usize> = BTreeMap::new();
        for piece in &self.outline().pieces {
            let Some(reason) = self.why_unmeasured(piece, expansions) else {
                continue;
            };
            for &line in self.outline().lines_of(piece) {
                let outer = part_of_line.get(&line);
                if outer.is_none_or(|&outer| parts[outer].reason != reason) {
                    part_of_line.insert(line, parts.len());
                }
            }
            let lines = Vec::new();
            parts.push(UnmeasuredPart { lines, reason });
        }
        for (line, index) in part_of_line {
            parts[index].lines.push(line);
        }
        parts.retain(|part| !part.lines.is_empty());
        parts.sort();
        parts
    }

    /// Returns `None` if the piece was measured, or if nothing shows that it was not.
    fn why_unmeasured(&self, piece: &Piece, expansions: &Expansions<'_>) -> Option<Reason> {
        let span = piece.span;
        if piece.kind == PieceKind::Function && self.has_body_starting_in(span) {
            return None;
        }
        let within = self.outline().conditions.predicates(piece.nesting);
        let is_compiled = self.truth(&within);
        let is_unmeasured = match (&piece.kind, is_compiled) {
            (PieceKind::Function, _) | (_, Truth::No) => true,
            (PieceKind::WrappedBody, _) | (PieceKind::Statement, Truth::Maybe) => {
                !self.has_region_touching(span)
            }
            (PieceKind::Macro(name), _) if !expansions.has(name) => {
                return Some(Reason {
                    obstacle: Obstacle::NeverExpanded { name: name.clone() },
                    features: expansions.features_for(name),
                });
            }
            _ => false,
        };
        if !is_unmeasured || self.has_region_starting_in(span) {
            return None;
        }
        if piece.kind == PieceKind::WrappedBody && is_compiled != Truth::No {
            // Unless its function is unmeasured as a whole, the body was compiled.
            return (!self.is_in_unmeasured_function(piece)).then(no_counters);
        }
        Some(self.reason(&within, is_compiled))
    }

    fn is_in_unmeasured_function(&self, inner: &Piece) -> bool {
        self.outline().pieces.iter().any(|piece| {
            piece.kind == PieceKind::Function
                && piece.span.contains(inner.span)
                && !self.has_region_starting_in(piece.span)
        })
    }

    /// Whether any route compiled the code that is under these predicates.
    fn truth(&self, within: &[&Predicate]) -> Truth {
        match self.routes.iter().map(|route| route.truth(within)).max() {
            Some(truth) => truth,
            None if self.bodies.is_empty() => Truth::No,
            None => Configuration::Unknown.judge_all(within.iter().copied()),
        }
    }

    /// Gives the reason of the route that came nearest, and of those one that a feature would mend.
    fn reason(&self, within: &[&Predicate], truth: Truth) -> Reason {
        let nearest = self
            .routes
            .iter()
            .filter(|route| route.truth(within) == truth);
        let reasons = nearest.map(|route| route.reason(within));
        if let Some(reason) = reasons.min_by_key(|it| (it.features.is_empty(), it.clone())) {
            return reason;
        }
        if self.bodies.is_empty() {
            return Reason {
                obstacle: Obstacle::Undeclared,
                features: FeatureChange::default(),
            };
        }
        // A macro declared the file, so only the file's own predicates are known.
        if within.is_empty() {
            return no_counters();
        }
        let all = Predicate::all(within.iter().copied().cloned().collect());
        Reason {
            obstacle: Obstacle::SwitchedOff {
                cfg: all.to_string(),
            },
            features: Configuration::Unknown.change_for(&all, &self.package.features),
        }
    }

    /// This is the quick answer for most functions, since bodies are in order.
    fn has_body_starting_in(&self, span: Span) -> bool {
        let start_of = |body: &Body| body.regions.first().map(|region| region.start);
        let next = self
            .bodies
            .partition_point(|body| start_of(body) < Some(span.start));
        let start = self.bodies.get(next).and_then(start_of);
        start.is_some_and(|start| (span.start..span.end).contains(&start))
    }

    fn has_region_starting_in(&self, span: Span) -> bool {
        self.regions()
            .any(|region| (span.start..span.end).contains(&region.start))
    }

    fn has_region_touching(&self, span: Span) -> bool {
        self.regions()
            .any(|region| region.start < span.end && span.start < region.end)
    }

    fn regions(&self) -> impl Iterator<Item = &Span> {
        self.bodies.iter().flat_map(|body| &body.regions)
    }
}

fn no_counters() -> Reason {
    Reason {
        obstacle: Obstacle::NoCounters,
        features: FeatureChange::default(),
    }
}
