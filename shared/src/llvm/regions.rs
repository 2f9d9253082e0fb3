//! The regions of one function, as the coverage mapping stores them.

use super::bytes::Cursor;
use super::error::{Malformed, Result};
use super::expressions::{TAG_MASK, Term};
use crate::source::{Position, Span};

/// A region's first number is its [`Term`]. If that has the tag of zero, this bit marks the
/// expansion of a macro, and the bits above it are the expanded file, or else the region's kind.
const EXPANSION_BIT: u64 = 1 << 2;
const KIND_SHIFT: u32 = 3;
const CODE_KIND: u64 = 0;
const SKIPPED_KIND: u64 = 2;
const BRANCH_KIND: u64 = 4;
const DECISION_KIND: u64 = 5;
const CONDITION_KIND: u64 = 6;

/// This bit of the end column marks a gap.
const GAP_BIT: u32 = 1 << 31;

/// A stretch of source, and what the mapping says of it.
pub(super) struct StoredRegion {
    pub(super) span: Span,
    pub(super) content: Content,
}

#[derive(Clone, Copy)]
pub(super) enum Content {
    Code(Term),
    /// The space between two statements.
    Gap(Term),
    /// What the preprocessor skipped, a comment or an empty line.
    Skipped,
    /// The use of a macro, whose regions are in the function's file of this number.
    Expansion(usize),
    Branch(StoredBranch),
    /// A boolean expression whose test vectors are recorded, for MC/DC.
    Decision {
        /// Its bits in the function's bitmap end here.
        bitmap_end: usize,
        conditions: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct StoredBranch {
    pub(super) if_true: Term,
    pub(super) if_false: Term,
    /// Its place in a decision, if it is a condition of one.
    pub(super) links: Option<Links>,
}

/// The number of a condition, and of those that are evaluated after it. None follows the last.
#[derive(Clone, Copy)]
pub(super) struct Links {
    pub(super) id: usize,
    pub(super) after_true: Option<usize>,
    pub(super) after_false: Option<usize>,
}

/// Reads the regions of one of a function's files. `expressions` is how many the function has.
pub(super) fn read_file(cursor: &mut Cursor<'_>, expressions: usize) -> Result<Vec<StoredRegion>> {
    let count = cursor.count()?;
    let mut regions = Vec::with_capacity(count);
    let mut line = 0;
    for _ in 0..count {
        let mut content = read_content(cursor, expressions)?;
        let mut span = read_span(cursor, line)?;
        line = span.start.line;
        if span.end.column & GAP_BIT != 0 {
            span.end.column &= !GAP_BIT;
            content = Content::Gap(content.term());
        }
        // Two columns of zero stand for whole lines.
        if span.start.column == 0 && span.end.column == 0 {
            span.start.column = 1;
            span.end.column = u32::MAX;
        }
        if span.is_valid() {
            regions.push(StoredRegion { span, content });
        } else if !matches!(content, Content::Gap(_)) {
            return Err(Malformed::ImpossibleRegion);
        }
    }
    Ok(regions)
}

impl Content {
    /// Where the region's own count comes from.
    pub(super) fn term(self) -> Term {
        match self {
            Self::Code(term) | Self::Gap(term) => term,
            Self::Branch(branch) => branch.if_true,
            Self::Skipped | Self::Expansion(_) | Self::Decision { .. } => Term::Zero,
        }
    }
}

fn read_content(cursor: &mut Cursor<'_>, expressions: usize) -> Result<Content> {
    let head = cursor.leb128()?;
    if head & TAG_MASK != 0 {
        return Ok(Content::Code(Term::decode(head, expressions)?));
    }
    if head & EXPANSION_BIT != 0 {
        return Ok(Content::Expansion((head >> KIND_SHIFT) as usize));
    }
    match head >> KIND_SHIFT {
        CODE_KIND => Ok(Content::Code(Term::Zero)),
        SKIPPED_KIND => Ok(Content::Skipped),
        kind @ (BRANCH_KIND | CONDITION_KIND) => Ok(Content::Branch(StoredBranch {
            if_true: Term::decode(cursor.leb128()?, expressions)?,
            if_false: Term::decode(cursor.leb128()?, expressions)?,
            links: match kind {
                CONDITION_KIND => Some(read_links(cursor)?),
                _ => None,
            },
        })),
        DECISION_KIND => Ok(Content::Decision {
            bitmap_end: cursor.leb128()? as usize,
            conditions: cursor.leb128()? as usize,
        }),
        other => Err(Malformed::RegionKind(other)),
    }
}

/// Conditions are stored with numbers from 1, and zero is none.
fn read_links(cursor: &mut Cursor<'_>) -> Result<Links> {
    let mut number = || Ok::<_, Malformed>((cursor.leb128()? as usize).checked_sub(1));
    Ok(Links {
        id: number()?.ok_or(Malformed::ImpossibleDecision)?,
        after_true: number()?,
        after_false: number()?,
    })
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
    Ok(Span { start, end })
}
