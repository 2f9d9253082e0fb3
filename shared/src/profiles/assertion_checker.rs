//! Tells whether a test executed an assertion, from the regions that it ran.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::bodies::FileBodies;
use super::body_id::BodyId;
use super::code::MeasuredCode;
use super::counter_sums::CounterSums;
use super::sources::Sources;
use crate::coverage::{Body, Counted};
use crate::harness::Test;
use crate::source::{Assertions, SiteKind, Source, Span};
use crate::system::files;

/// The index of the region that runs whenever a body is entered.
const ENTRY_REGION: usize = 0;

/// Knows which regions of the code hold assertions.
pub(crate) struct AssertionChecker<'a> {
    code: &'a MeasuredCode<'a>,
    /// The folder that the tests' places are relative to.
    root: PathBuf,
    /// One entry for each file of the code's bodies, in the same order.
    files: Vec<FileAssertions>,
    file_numbers: HashMap<&'a Path, u32>,
}

/// What a test that ran has checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Checked {
    Nothing,
    /// Its only checks were an `unwrap`, an `expect` or a `?` in another function.
    OnlyHelperUnwraps,
    /// It checked something, or that cannot be ruled out.
    Something,
}

/// Where the assertions and the tests of one file are.
struct FileAssertions {
    /// For each body, the regions whose running shows that an assertion ran.
    asserting_regions: Vec<Vec<usize>>,
    /// The same, without the assertions that only unwrap.
    deliberate_regions: Vec<Vec<usize>>,
    /// The functions of the tests that can check something only by running an assertion, by line.
    plain_tests: HashMap<u32, Span>,
}

impl<'a> AssertionChecker<'a> {
    /// Finds the assertions in every file.
    ///
    /// `extra_names` are the user's own macros and functions that assert.
    pub(crate) fn new(code: &'a MeasuredCode<'a>, root: PathBuf, extra_names: &[String]) -> Self {
        let files = &code.bodies.files;
        Self {
            code,
            root,
            files: files
                .par_iter()
                .map(|file| FileAssertions::find(file, &code.sources, extra_names))
                .collect(),
            file_numbers: files.iter().map(|file| &*file.path).zip(0..).collect(),
        }
    }

    /// Whether `sums` prove that a test ran and executed no assertion. In doubt, this is false.
    pub(crate) fn asserted_nothing(&self, test: &Test, sums: &CounterSums) -> bool {
        self.checked_by(test, sums) == Checked::Nothing
    }

    /// What `sums` prove about the assertions that a test executed.
    pub(crate) fn checked_by(&self, test: &Test, sums: &CounterSums) -> Checked {
        let Some((file, function)) = self.plain_test_function(test) else {
            return Checked::Something;
        };
        if !sums.losses.is_empty() || !self.code.unknown_profiles(sums).is_empty() {
            return Checked::Something;
        }
        let Ok(ran) = self.code.evaluate(sums) else {
            return Checked::Something;
        };
        let is_in_test = |id: BodyId| {
            id.file == file && function.contains(self.code.bodies[id].regions[ENTRY_REGION])
        };
        if !ran.keys().any(|&id| is_in_test(id)) {
            return Checked::Something;
        }
        let mut checked = Checked::Nothing;
        for (&id, counts) in &ran {
            let assertions = &self.files[id.file as usize];
            let any_ran = |regions: &[Vec<usize>]| {
                let of_body = &regions[id.body as usize];
                of_body.iter().any(|&region| counts[region] != 0)
            };
            if !any_ran(&assertions.asserting_regions) {
                continue;
            }
            if is_in_test(id) || any_ran(&assertions.deliberate_regions) {
                return Checked::Something;
            }
            checked = Checked::OnlyHelperUnwraps;
        }
        checked
    }

    /// The file and the function of a test, if it can check something only by an assertion.
    fn plain_test_function(&self, test: &Test) -> Option<(u32, Span)> {
        let (path, line) = test.place.as_ref()?;
        let path = files::resolve_dots(&self.root.join(path));
        let file = *self.file_numbers.get(path.as_path())?;
        let function = *self.files[file as usize].plain_tests.get(line)?;
        Some((file, function))
    }
}

impl FileAssertions {
    fn find(file: &FileBodies, sources: &Sources<'_>, extra_names: &[String]) -> Self {
        let Some(text) = sources.text(&file.path) else {
            // This is generated code or a dependency's macro, so any of it may check something.
            return Self {
                asserting_regions: vec![vec![ENTRY_REGION]; file.bodies.len()],
                deliberate_regions: vec![vec![ENTRY_REGION]; file.bodies.len()],
                plain_tests: HashMap::new(),
            };
        };
        let is_test_code = sources.is_test_code(&file.path);
        let assertions = Assertions::find(&Source::parse(text), is_test_code, extra_names);
        let mut asserting_regions = vec![Vec::new(); file.bodies.len()];
        let mut deliberate_regions = asserting_regions.clone();
        let bodies = &file.bodies;
        for site in &assertions.sites {
            add_site(&mut asserting_regions, bodies, site.function, site.span);
            if site.kind == SiteKind::Deliberate {
                add_site(&mut deliberate_regions, bodies, site.function, site.span);
            }
        }
        Self {
            asserting_regions,
            deliberate_regions,
            plain_tests: assertions.plain_tests.into_iter().collect(),
        }
    }
}

/// Adds the regions that show that the assertion at `site` ran.
///
/// If it has no span, or no region touches it, entering `function` counts as running it.
fn add_site(regions: &mut [Vec<usize>], bodies: &[Body], function: Span, site: Option<Span>) {
    // Bodies are in the order of their starts, so these are the function and its closures.
    let first = bodies.partition_point(|body| body.regions[ENTRY_REGION].start < function.start);
    let end = bodies.partition_point(|body| body.regions[ENTRY_REGION].start < function.end);

    let mut has_region = false;
    if let Some(site) = site {
        for body in first..end {
            if let Some(region) = innermost_region(&bodies[body], site) {
                regions[body].push(region);
                has_region = true;
            }
        }
    }
    if !has_region {
        for body_regions in &mut regions[first..end] {
            body_regions.push(ENTRY_REGION);
        }
    }
}

/// Of a body's regions that overlap `span`, the index of the one that starts last.
fn innermost_region(body: &Body, span: Span) -> Option<usize> {
    if body.counted() == Counted::Not {
        return None;
    }
    body.regions
        .iter()
        .enumerate()
        .filter(|(_, region)| region.start < span.end && span.start < region.end)
        .max_by_key(|(_, region)| region.start)
        .map(|(index, _)| index)
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;
    use crate::source::Position;

    fn span(lines: Range<u32>) -> Span {
        let at = |line| Position { line, column: 1 };
        Span {
            start: at(lines.start),
            end: at(lines.end),
        }
    }

    /// Checks a site in a function on lines 1 to 9, which has a branch and a closure. Another
    /// function follows it.
    fn check(site: Option<Span>, expected: [&[usize]; 3]) {
        let body = |regions| Body {
            regions,
            ..Body::default()
        };
        let bodies = [
            body(vec![span(1..5), span(3..5)]),
            body(vec![span(6..7)]),
            body(vec![span(20..30)]),
        ];
        let mut regions = vec![Vec::new(); bodies.len()];
        add_site(&mut regions, &bodies, span(1..10), site);
        assert_eq!(regions, expected);
    }

    #[test]
    fn an_assertion_belongs_to_the_innermost_region_that_it_touches() {
        check(Some(span(2..3)), [&[0], &[], &[]]);
        check(Some(span(3..4)), [&[1], &[], &[]]);
        check(Some(span(6..7)), [&[], &[0], &[]]);
    }

    #[test]
    fn an_assertion_in_no_region_counts_once_its_function_is_entered() {
        check(Some(span(8..9)), [&[0], &[0], &[]]);
        check(None, [&[0], &[0], &[]]);
    }
}
