//! Finds the bodies that rustc left without regions, by holding the source against the binaries.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::bodies::Bodies;
use super::sources::Sources;
use crate::coverage::Body;
use crate::source::{
    Source, Span, WhichFunctions, WrappedFunction, may_have_wrapped_functions, wrapped_functions,
};

/// A source file with bodies that have no regions.
pub(super) struct BlindFile {
    pub(super) path: PathBuf,
    pub(super) bodies: Vec<BlindBody>,
}

/// A body with no regions. Its function has only the lines that no closure's regions cover.
pub(super) struct BlindBody {
    pub(super) function: WrappedFunction,
    /// Whether its signature has a region, which proves that it was compiled.
    pub(super) has_signature: bool,
}

/// Lists the files that have such bodies, in the order of their paths.
pub(super) fn find(
    sources: &Sources<'_>,
    bodies: &Bodies,
    which: WhichFunctions,
) -> Vec<BlindFile> {
    let files = bodies.files.iter();
    let by_path: HashMap<&Path, &[Body]> = files.map(|it| (&*it.path, &*it.bodies)).collect();
    let mut found: Vec<_> = Vec::from_iter(sources.product_files())
        .into_par_iter()
        .filter(|(_, text)| may_have_wrapped_functions(text, which))
        .map(|(path, text)| {
            let with_regions = by_path.get(path).copied().unwrap_or_default();
            let functions = wrapped_functions(&Source::parse(text), which).into_iter();
            let blind = functions.filter_map(|function| blind_body(function, with_regions, which));
            BlindFile {
                path: path.to_owned(),
                bodies: blind.collect(),
            }
        })
        .filter(|file| !file.bodies.is_empty())
        .collect();
    found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    found
}

/// Returns `None` if the function has its regions after all. `bodies` are those of its file.
fn blind_body(
    mut function: WrappedFunction,
    bodies: &[Body],
    which: WhichFunctions,
) -> Option<BlindBody> {
    let starting_before = |end| bodies.partition_point(|body| body.regions[0].start < end);
    let first_nested = starting_before(function.inside.start);
    let own = bodies.get(starting_before(function.span.start)..first_nested)?;
    let nested = bodies.get(first_nested..starting_before(function.inside.end))?;

    if which != WhichFunctions::All {
        for region in own.iter().flat_map(|body| &body.regions) {
            if region.start < function.inside.end && function.inside.start < region.end {
                return None;
            }
            // A line that the body shares with the signature or a brace has that count.
            let lines = region.lines();
            function.lines.retain(|it| !lines.contains(&it.start.line));
        }
    }
    for body in nested {
        leave_out(&mut function.lines, body.extent());
    }
    let has_signature = !own.is_empty();
    (!function.lines.is_empty()).then_some(BlindBody {
        function,
        has_signature,
    })
}

/// Drops the lines that start in a closure, and cuts short the line on which it starts.
fn leave_out(lines: &mut Vec<Span>, closure: Span) {
    lines.retain(|line| !(closure.start..closure.end).contains(&line.start));
    for line in lines {
        if line.start < closure.start {
            line.end = line.end.min(closure.start);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{body, span};

    const TEXT: &str = "#[a] async fn f() {\nb(|| {\nc\n});\nd\n}";

    fn lines_with(bodies: &[Body]) -> Option<Vec<Span>> {
        let which = WhichFunctions::Wrapped;
        let function = wrapped_functions(&Source::parse(TEXT), which).remove(0);
        Some(blind_body(function, bodies, which)?.function.lines)
    }

    #[test]
    fn a_closure_keeps_its_own_lines() {
        let signature = body("f", &[(span(1, 6, 1, 20), 1), (span(6, 1, 6, 2), 1)]);
        let closure = body("g", &[(span(2, 6, 2, 7), 0), (span(4, 1, 4, 2), 0)]);
        let expected = vec![span(2, 1, 2, 6), span(5, 1, 5, 2)];
        assert_eq!(lines_with(&[signature, closure]), Some(expected));
    }

    #[test]
    fn a_body_that_has_regions_is_not_blind() {
        let whole = body("f", &[(span(1, 6, 1, 20), 1), (span(5, 1, 5, 2), 1)]);
        assert_eq!(lines_with(&[whole]), None);
    }
}
