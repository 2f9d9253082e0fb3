//! The coverage mapping of one function: which stretch of source each count stands for.

use super::bytes::Cursor;
use super::error::{Malformed, Result};
use super::expressions::{Expressions, TAG_MASK, Term};
use crate::source::{Position, Span};

/// A region's first number is its [`Term`]. If that has the tag of zero, this bit marks the
/// expansion of a macro, and the bits above it are the region's kind.
const EXPANSION_BIT: u64 = 1 << 2;
const KIND_SHIFT: u32 = 3;
const CODE_KIND: u64 = 0;
const SKIPPED_KIND: u64 = 2;
const BRANCH_KIND: u64 = 4;

/// This bit of the end column marks a gap, which only tells a viewer how to draw the space between
/// two regions.
const GAP_BIT: u32 = 1 << 31;

/// The regions of one function, in the file that defines it.
#[derive(Debug)]
pub(crate) struct Mapping {
    pub(crate) regions: Vec<Span>,
    pub(crate) branches: Vec<Span>,
    /// One for each region, then two for each branch.
    terms: Vec<Term>,
    expressions: Expressions,
}

/// What is counted in a stretch of source.
enum Region {
    Code(Term),
    Branch {
        if_true: Term,
        if_false: Term,
    },
    /// Code that the preprocessor skipped, or the place where a macro is expanded.
    Uncounted,
}

impl Mapping {
    /// Also returns the index of the function's file in its table.
    pub(super) fn decode(encoded: &[u8]) -> Result<(usize, Self)> {
        let mut cursor = Cursor::new(encoded);
        let mut files = Vec::new();
        for _ in 0..cursor.count()? {
            files.push(cursor.leb128()?);
        }
        let mut mapping = Self {
            regions: Vec::new(),
            branches: Vec::new(),
            terms: Vec::new(),
            expressions: Expressions::read(&mut cursor)?,
        };
        // Only the first file is the function's own. Any others are expansions of macros.
        let Some(&own_file) = files.first() else {
            return Ok((0, mapping));
        };
        mapping.read_regions(&mut cursor)?;
        Ok((own_file as usize, mapping))
    }

    fn read_regions(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let mut branch_terms = Vec::new();
        let mut line = 0;
        for _ in 0..cursor.count()? {
            let region = read_region(cursor, self.expressions.len())?;
            let span = read_span(cursor, line)?;
            line = span.start.line;
            if span.end.column & GAP_BIT != 0 {
                continue;
            }
            match region {
                Region::Code(term) => {
                    self.regions.push(span);
                    self.terms.push(term);
                }
                Region::Branch { if_true, if_false } => {
                    self.branches.push(span);
                    branch_terms.extend([if_true, if_false]);
                }
                Region::Uncounted => {}
            }
        }
        self.terms.append(&mut branch_terms);
        Ok(())
    }

    /// Returns a count for each region, then two for each branch.
    ///
    /// A count can be negative where a program was killed or forked, because a function is then
    /// left more or less often than it is entered.
    pub(crate) fn evaluate(&self, counters: &[u64]) -> Result<Vec<i64>> {
        self.expressions.evaluate(&self.terms, counters)
    }
}

/// `expressions` is how many expressions the function has.
fn read_region(cursor: &mut Cursor<'_>, expressions: usize) -> Result<Region> {
    let head = cursor.leb128()?;
    if head & TAG_MASK != 0 {
        return Ok(Region::Code(Term::decode(head, expressions)?));
    }
    if head & EXPANSION_BIT != 0 {
        return Ok(Region::Uncounted);
    }
    match head >> KIND_SHIFT {
        CODE_KIND => Ok(Region::Code(Term::Zero)),
        SKIPPED_KIND => Ok(Region::Uncounted),
        BRANCH_KIND => Ok(Region::Branch {
            if_true: Term::decode(cursor.leb128()?, expressions)?,
            if_false: Term::decode(cursor.leb128()?, expressions)?,
        }),
        other => Err(Malformed::RegionKind(other)),
    }
}

/// A span's first line is stored as its distance from the first line of the span before.
fn read_span(cursor: &mut Cursor<'_>, previous_line: u32) -> Result<Span> {
    let mut number = || u32::try_from(cursor.leb128()?).map_err(Malformed::other);
    let start = Position {
        line: previous_line.saturating_add(number()?),
        column: number()?,
    };
    let end = Position {
        line: start.line.saturating_add(number()?),
        column: number()?,
    };
    let span = Span { start, end };
    if !span.is_valid() {
        return Err(Malformed::ImpossibleRegion);
    }
    Ok(span)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A function in file 1 with no expressions. Each region is given as its encoded numbers.
    fn decode(regions: &[&[u8]]) -> Result<Mapping> {
        let head = [1, 1, 0, regions.len() as u8];
        let (_, mapping) = Mapping::decode(&[&head, regions.concat().as_slice()].concat())?;
        Ok(mapping)
    }

    #[test]
    fn each_regions_line_is_counted_from_the_one_before() {
        let mapping = decode(&[&[1, 10, 1, 4, 2], &[5, 2, 9, 0, 20]]).unwrap();
        let lines: Vec<_> = mapping.regions.iter().map(|span| span.lines()).collect();
        assert_eq!(lines, [10..=14, 12..=12]);
    }

    #[test]
    fn the_counts_of_branches_come_after_those_of_regions() {
        let mapping = decode(&[&[32, 5, 9, 1, 1, 0, 5], &[1, 0, 1, 0, 9]]).unwrap();
        assert_eq!(mapping.evaluate(&[7, 4, 3]), Ok(vec![7, 4, 3]));
    }

    #[test]
    fn a_region_of_an_unknown_kind_is_refused() {
        let error = decode(&[&[40, 1, 1, 0, 5]]).unwrap_err();
        assert_eq!(error, Malformed::RegionKind(5));
    }

    #[test]
    fn a_region_that_ends_before_it_starts_is_refused() {
        let error = decode(&[&[1, 1, 9, 0, 5]]).unwrap_err();
        assert_eq!(error, Malformed::ImpossibleRegion);
    }
}
