//! The functions of a file, as a report shows them.

use std::collections::{BTreeMap, HashMap};

use super::body::{Body, BranchCounts, Counted};
use super::counts::{Imported, add_to};
use super::run::FileRun;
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
}

impl Function {
    /// Sums the bodies of one function. Returns `None` if all of it is left out.
    pub(super) fn new(bodies: &[Body], exclusions: &Exclusions) -> Option<Self> {
        let mut function = Self {
            name: bodies.iter().map(|body| &body.name).min()?.clone(),
            ..Self::default()
        };
        for body in bodies {
            function.add_calls(body.calls());
            function.add_regions(body, exclusions);
            for (span, counts) in body.counted_branches() {
                if !exclusions.has_span(span) {
                    function.branches.entry(span).or_default().add(counts);
                }
            }
        }
        function.line = function
            .regions
            .keys()
            .flat_map(|span| span.lines())
            .find(|&line| !exclusions.has_line(line))?;
        Some(function)
    }

    pub(super) fn add_regions(&mut self, body: &Body, exclusions: &Exclusions) {
        for (span, count) in kept_regions(body, exclusions) {
            add_to(&mut self.regions, span, count);
        }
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
pub(super) fn kept_regions(
    body: &Body,
    exclusions: &Exclusions,
) -> impl Iterator<Item = (Span, u64)> {
    body.regions_with(&body.counts)
        .filter(|&(span, _)| !exclusions.has_span(span))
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
