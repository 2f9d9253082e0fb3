//! The functions of a file, as a report shows them.

use std::collections::{BTreeMap, HashMap};

use super::body::{Body, BranchCounts, Counted};
use super::counts::{Imported, add_to};
use super::mcdc::DecisionReport;
use super::run::FileRun;
use super::segments::Region;
use crate::llvm::{BranchKind, RegionKind};
use crate::source::{Exclusions, Span};

/// The sum of all the bodies that start at one place.
#[derive(Default)]
pub(crate) struct Function {
    /// No other function of the file has this name.
    pub(crate) name: String,
    /// The first line that is not left out.
    pub(crate) line: u32,
    /// How often the function was called.
    pub(crate) count: u64,
    pub(crate) regions: BTreeMap<Span, u64>,
    pub(crate) branches: BTreeMap<Span, BranchCounts>,
    /// The branches of C and C++ that have one outcome, or are in a macro. A span may have several,
    /// so each has its number among those.
    pub(crate) other_branches: BTreeMap<(Span, u32), (BranchKind, BranchCounts)>,
    pub(crate) decisions: Vec<DecisionReport>,
}

impl Function {
    /// Sums the bodies of one function. Returns `None` if all of it is left out.
    pub(super) fn new(bodies: &[Body], exclusions: &Exclusions) -> Option<Self> {
        let bodies: Vec<_> = bodies.iter().filter(|it| !it.details.is_macro).collect();
        let mut function = Self {
            decisions: DecisionReport::all_of(&bodies, exclusions),
            name: bodies.iter().map(|body| &body.name).min()?.clone(),
            ..Self::default()
        };
        for body in bodies {
            function.add_calls(body.calls());
            function.add_regions(body, exclusions);
            function.add_branches(body, exclusions);
        }
        function.line = function
            .regions
            .keys()
            .flat_map(|span| span.lines())
            .find(|&line| !exclusions.has_line(line))?;
        Some(function)
    }

    pub(super) fn add_regions(&mut self, body: &Body, exclusions: &Exclusions) {
        for region in kept_regions(body, exclusions) {
            if region.kind == RegionKind::Code {
                add_to(&mut self.regions, region.span, region.count);
            }
        }
    }

    fn add_branches(&mut self, body: &Body, exclusions: &Exclusions) {
        let mut seen: HashMap<Span, u32> = HashMap::new();
        for (span, kind, counts) in body.counted_branches() {
            if exclusions.has_span(span) {
                continue;
            }
            if kind == BranchKind::Plain {
                self.branches.entry(span).or_default().add(counts);
                continue;
            }
            let number = seen.entry(span).or_default();
            *number += 1;
            let entry = self.other_branches.entry((span, *number));
            let (known_kind, sum) = entry.or_insert((kind, BranchCounts::default()));
            sum.add(counts);
            // What is constant in one instantiation of a template need not be in another.
            if *known_kind != kind {
                *known_kind = BranchKind::InMacro;
            }
        }
    }

    /// The branches of every kind.
    pub(crate) fn all_branches(&self) -> impl Iterator<Item = (Span, BranchKind, BranchCounts)> {
        let plain = self.branches.iter();
        let others = self.other_branches.iter();
        plain
            .map(|(&span, &counts)| (span, BranchKind::Plain, counts))
            .chain(others.map(|(&(span, _), &(kind, counts))| (span, kind, counts)))
    }

    fn add_calls(&mut self, count: u64) {
        self.count = self.count.saturating_add(count);
    }
}

/// Groups the bodies that have regions by the place where they start.
pub(super) fn bodies_by_function(file: &FileRun) -> impl Iterator<Item = &[Body]> {
    file.bodies
        .chunk_by(|a, b| a.regions[0].start == b.regions[0].start)
        .filter(|bodies| bodies[0].counted() == Counted::ByRegions)
}

/// The regions of a body that are not left out, with their counts.
pub(super) fn kept_regions(body: &Body, exclusions: &Exclusions) -> impl Iterator<Item = Region> {
    body.regions_with(&body.counts)
        .filter(|region| !exclusions.has_span(region.span))
}

/// Adds the functions of lcov files to the measured ones.
pub(super) fn add_imported_functions(
    functions: &mut Vec<Function>,
    imported: &Imported,
    exclusions: &Exclusions,
) {
    if imported.functions.is_empty() {
        return;
    }
    functions.sort_by_key(|function| function.line);
    let mut unmatched = Vec::new();
    for (&(line, ref name), &count) in &imported.functions {
        if exclusions.has_line(line) {
            continue;
        }
        match find_same_function(functions, line, name) {
            Some(function) => function.add_calls(count),
            None => unmatched.push(Function {
                name: name.clone(),
                line,
                count,
                ..Function::default()
            }),
        }
    }
    functions.extend(unmatched);
    functions.sort_by_key(|function| function.line);
}

/// Finds another tool's function among ours, which are ordered by line.
///
/// The tool's name for it may not be ours, so the first function on the line will do.
fn find_same_function<'a>(
    functions: &'a mut [Function],
    line: u32,
    name: &str,
) -> Option<&'a mut Function> {
    let start = functions.partition_point(|function| function.line < line);
    let end = functions.partition_point(|function| function.line <= line);
    let on_line = &mut functions[start..end];
    let same_name = on_line.iter().position(|function| function.name == name);
    on_line.get_mut(same_name.unwrap_or(0))
}

/// Appends `#2`, `#3` and so on to the names that repeat.
pub(super) fn make_names_unique(functions: &mut [Function]) {
    let mut uses_by_name: HashMap<String, u32> = HashMap::new();
    for function in functions {
        let uses = uses_by_name.entry(function.name.clone()).or_default();
        *uses += 1;
        if *uses > 1 {
            function.name = format!("{}#{uses}", function.name);
        }
    }
}
