//! The bodies of a file that have lines in place of regions, as a report takes them.

use super::body::{Body, Counted};
use super::function::{Function, kept_regions};
use crate::source::Exclusions;

/// A function whose body ran without any counters, if it ran.
#[derive(Debug, PartialEq)]
pub(crate) struct UncountedBody {
    /// The function's name, without its path.
    pub(crate) name: String,
    /// The lines that hold its code, in order. There is at least one.
    pub(crate) lines: Vec<u32>,
}

/// What a report shows of the bodies without regions.
#[derive(Default)]
pub(super) struct BlockLines<'a> {
    pub(super) counted: Vec<&'a Body>,
    pub(super) uncounted: Vec<UncountedBody>,
}

impl<'a> BlockLines<'a> {
    /// Where merged runs differ about a function, the one that knows most of it decides.
    pub(super) fn of(bodies: &'a [Body], exclusions: &Exclusions) -> Self {
        let mut candidates = Vec::from_iter(bodies);
        candidates.retain(|body| body.counted() != Counted::ByRegions);
        let mut this = Self::default();
        for &body in &candidates {
            let is_outdone = body.counted() != Counted::ByBlocks
                && candidates.iter().any(|other| {
                    other.counted() < body.counted()
                        && body.regions.binary_search(&other.regions[0]).is_ok()
                });
            // A body such as `()` needs no instruction, so it has no code even when it runs.
            let ran_without_code =
                body.counted() == Counted::NeverGenerated && was_called(body, bodies);
            if is_outdone || ran_without_code {
                continue;
            }
            if body.counted() != Counted::Not {
                this.counted.push(body);
                continue;
            }
            let lines = kept_regions(body, exclusions).map(|region| region.span.start.line);
            let lines = Vec::from_iter(lines);
            if !lines.is_empty() {
                let name = body.plain_name().to_owned();
                this.uncounted.push(UncountedBody { name, lines });
            }
        }
        this
    }

    /// Adds each body's lines to the regions of the innermost function around it.
    pub(super) fn add_to(&self, functions: &mut Vec<Function>, exclusions: &Exclusions) {
        for &body in &self.counted {
            let extent = body.extent();
            let around = functions.iter_mut().rfind(|function| {
                let mut regions = function.regions.keys();
                regions.next().is_some_and(|it| it.start <= extent.start)
                    && regions.any(|it| extent.end <= it.end)
            });
            match around {
                Some(function) => function.add_regions(body, exclusions),
                None => {
                    let Some(mut own) = Function::new(std::slice::from_ref(body), exclusions)
                    else {
                        continue;
                    };
                    own.name = body.plain_name().to_owned();
                    let place = functions.partition_point(|other| other.line <= own.line);
                    functions.insert(place, own);
                }
            }
        }
    }
}

/// Whether the innermost function around some lines was called.
fn was_called(lines: &Body, bodies: &[Body]) -> bool {
    let extent = lines.extent();
    let is_around =
        |body: &&Body| body.counted() == Counted::ByRegions && body.extent().contains(extent);
    let innermost = bodies.iter().rfind(is_around);
    innermost.is_some_and(|body| body.calls() > 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::testing::{body, span};

    fn of_lines(counted: Counted, lines: &[u32]) -> Body {
        let spans = lines.iter().map(|&line| span(line, 1, line, 9));
        Body::of_lines("f", counted, spans.collect())
    }

    #[test]
    fn counted_lines_replace_a_guess_from_another_run() {
        let bodies = [
            of_lines(Counted::Not, &[2, 3]),
            of_lines(Counted::NeverGenerated, &[2, 3]),
            of_lines(Counted::ByBlocks, &[3]),
            of_lines(Counted::Not, &[7]),
        ];
        let found = BlockLines::of(&bodies, &Exclusions::default());
        assert_eq!(found.counted, [&bodies[2]]);
        let name = "f".to_owned();
        let lines = vec![7];
        assert_eq!(found.uncounted, [UncountedBody { name, lines }]);
    }

    #[test]
    fn a_body_with_no_code_is_missed_only_if_its_function_was_not_called() {
        for (calls, missed) in [(0, 1), (1, 0)] {
            let signature = body("f", &[(span(1, 1, 1, 9), calls), (span(3, 1, 3, 2), calls)]);
            let bodies = [signature, of_lines(Counted::NeverGenerated, &[2])];
            let found = BlockLines::of(&bodies, &Exclusions::default());
            assert_eq!(found.counted.len(), missed);
        }
    }

    #[test]
    fn lines_join_the_function_around_them() {
        let exclusions = Exclusions::default();
        let signature = body("f", &[(span(1, 1, 1, 9), 1), (span(3, 1, 3, 2), 1)]);
        let mut functions = Vec::from_iter(Function::new(&[signature], &exclusions));
        let bodies = [of_lines(Counted::ByBlocks, &[2])];
        BlockLines::of(&bodies, &exclusions).add_to(&mut functions, &exclusions);
        assert_eq!(functions.len(), 1);
        assert_eq!(functions[0].regions.len(), 3);
    }
}
