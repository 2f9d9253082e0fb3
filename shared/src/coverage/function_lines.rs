//! Shares the lines of a file out among its functions. A closure counts with its function.

use std::collections::HashMap;

use super::file_report::FileReport;
use super::function::Function;
use super::names::function_name;
use super::ratio::Ratio;
use crate::source::{Position, Span};

/// In a name, this comes before the number of a closure or an async block.
const CLOSURE: &str = "::{closure";

/// A function with its closures, and the lines that are theirs.
#[derive(Debug, Default)]
pub(crate) struct FunctionLines {
    /// The lines that no function claims have no name. Only an lcov file brings those in.
    pub(crate) name: Option<String>,
    pub(crate) line: u32,
    pub(crate) was_called: bool,
    /// The number and the count of each line, in order.
    pub(crate) lines: Vec<(u32, u64)>,
}

impl FunctionLines {
    pub(crate) fn ratio(&self) -> Ratio {
        Ratio::of(self.lines.iter().map(|&(_, count)| count))
    }
}

impl FileReport<'_> {
    /// Gives each line to exactly one function, the innermost that has code on it.
    pub(crate) fn lines_by_function(&self) -> Vec<FunctionLines> {
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_by_key(|function| extent(function).start);
        let mut owners = Owners::default();
        for function in functions {
            owners.add(function);
        }

        let mut unclaimed = FunctionLines::default();
        for &(line, count) in &self.lines {
            match owners.of_line(line) {
                Some(owner) => owners.all[owner].lines.push((line, count)),
                None => unclaimed.lines.push((line, count)),
            }
        }
        if let Some(&(first, _)) = unclaimed.lines.first() {
            unclaimed.line = first;
            owners.all.push(unclaimed);
        }
        owners.all.retain(|owner| !owner.lines.is_empty());
        owners.all
    }
}

/// The functions that own lines. Each number is a place in `all`.
#[derive(Default)]
struct Owners {
    all: Vec<FunctionLines>,
    /// The owners that have started and not ended, each with its end. The innermost is last.
    open: Vec<(usize, Position)>,
    latest_by_name: HashMap<String, usize>,
    by_line: HashMap<u32, usize>,
    /// The owners from lcov files, in order. Only their first lines are known.
    imported: Vec<usize>,
}

impl Owners {
    /// Adds a function. They must come in the order in which they start.
    fn add(&mut self, function: &Function) {
        let extent = extent(function);
        while self.open.last().is_some_and(|&(_, end)| end < extent.start) {
            self.open.pop();
        }
        let name = plain_name(function);
        let owner = match name.split_once(CLOSURE) {
            Some((outer, rest)) if rest.ends_with('}') => self.owner_of_closure(outer, function),
            _ => self.start(&name, function),
        };
        self.open.push((owner, extent.end));
        for line in function.regions.keys().flat_map(|span| span.lines()) {
            self.by_line.insert(line, owner);
        }
    }

    /// The place comes before the name, since a generic function has a name for each use.
    fn owner_of_closure(&mut self, outer: &str, closure: &Function) -> usize {
        let around = self.open.last().map(|&(owner, _)| owner);
        match around.or_else(|| self.latest_by_name.get(outer).copied()) {
            Some(owner) => {
                self.all[owner].was_called |= closure.count > 0;
                owner
            }
            // It is in a `static`, or in a function that has no counters of its own.
            None => self.start(outer, closure),
        }
    }

    fn start(&mut self, name: &str, function: &Function) -> usize {
        let owner = self.all.len();
        if function.regions.is_empty() {
            // Other tools list each use of a generic function.
            if let Some(&same) = self.imported.last()
                && self.all[same].line == function.line
            {
                self.all[same].was_called |= function.count > 0;
                return same;
            }
            self.imported.push(owner);
        }
        self.latest_by_name.insert(name.to_owned(), owner);
        self.all.push(FunctionLines {
            name: Some(name.to_owned()),
            line: function.line,
            was_called: function.count > 0,
            lines: Vec::new(),
        });
        owner
    }

    fn of_line(&self, line: u32) -> Option<usize> {
        if let Some(&owner) = self.by_line.get(&line) {
            return Some(owner);
        }
        let has_started = |&owner: &usize| self.all[owner].line <= line;
        let started = self.imported.partition_point(has_started);
        self.imported[..started].last().copied()
    }
}

/// The text from a function's first region to its last.
fn extent(function: &Function) -> Span {
    let line_start = Position {
        line: function.line,
        column: 1,
    };
    let spans = || function.regions.keys();
    Span {
        start: spans().map(|span| span.start).min().unwrap_or(line_start),
        end: spans().map(|span| span.end).max().unwrap_or(line_start),
    }
}

/// The name without the number that makes it unique. One from an lcov file may still be mangled.
fn plain_name(function: &Function) -> String {
    match function.name.rsplit_once('#') {
        Some((name, number)) if number.parse::<u32>().is_ok() => function_name(name),
        _ => function_name(&function.name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{body, span};
    use crate::coverage::{Body, FileRun};
    use crate::source::Exclusions;

    fn over(name: &str, first: u32, last: u32, count: i64) -> Body {
        body(name, &[(span(first, 1, last, 9), count)])
    }

    fn measured(bodies: impl Into<Vec<Body>>) -> FileRun {
        FileRun {
            bodies: bodies.into(),
            ..FileRun::default()
        }
    }

    #[track_caller]
    fn check(file: &FileRun, expected: &[&str]) {
        let report = FileReport::new("a.rs", file, &Exclusions::default());
        let mut found = Vec::new();
        for function in report.lines_by_function() {
            let name = function.name.as_deref().unwrap_or("-");
            found.push(format!("{name} {}", function.ratio().fraction()));
        }
        assert_eq!(found, expected);
    }

    #[test]
    fn a_closure_counts_with_the_function_around_it_whatever_its_name() {
        let closure = over("<_ as T>::f::{closure#0}", 2, 3, 0);
        let file = measured([over("<u8 as T>::f", 1, 5, 1), closure]);
        check(&file, &["<u8 as T>::f 4/5"]);
    }

    #[test]
    fn the_body_of_an_async_function_counts_with_its_signature() {
        let file = measured([over("f", 1, 1, 0), over("f::{closure#0}", 2, 4, 0)]);
        check(&file, &["f 0/4"]);
    }

    #[test]
    fn a_closure_outside_functions_has_the_name_of_its_item() {
        let file = measured([over("f", 1, 1, 1), over("LAZY::{closure#0}", 2, 3, 0)]);
        check(&file, &["f 1/1", "LAZY 0/2"]);
    }

    #[test]
    fn a_nested_function_keeps_its_own_lines() {
        let file = measured([over("f", 1, 5, 0), over("f::g", 2, 3, 0)]);
        check(&file, &["f 0/3", "f::g 0/2"]);
    }

    #[test]
    fn an_imported_function_reaches_to_the_next_one() {
        let mut file = FileRun::default();
        file.imported.lines = [(1, 0), (2, 1), (3, 0), (5, 0)].into();
        file.imported.functions = [((2, "f".to_owned()), 1), ((5, "g".to_owned()), 0)].into();
        check(&file, &["f 1/2", "g 0/1", "- 0/1"]);
    }
}
