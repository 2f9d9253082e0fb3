//! The coverage mapping: which stretch of source each counter, or each sum of counters, stands for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::bytes::Cursor;
use super::{FunctionKey, Malformed, Result};
use crate::source::{Position, Span};
use crate::system::Digest;

/// The tables of `__llvm_covmap`, by the digest that functions know them by.
pub(super) fn file_tables(section: &[u8]) -> Result<HashMap<u64, Vec<PathBuf>>> {
    let mut cursor = Cursor::new(section);
    let mut tables = HashMap::new();
    while !cursor.is_empty() {
        let [_, size, _, version] = [
            cursor.integer(4)?,
            cursor.integer(4)?,
            cursor.integer(4)?,
            cursor.integer(4)?,
        ];
        // Stored less one.
        if !(5..=6).contains(&version) {
            let message = format!(
                "it has coverage mapping version {}, and this release reads 6 and 7",
                version + 1
            );
            return Err(Malformed::Other(message));
        }
        let encoded = cursor.take(size)?;
        if let std::collections::hash_map::Entry::Vacant(entry) =
            tables.entry(Digest::of(encoded).short())
        {
            entry.insert(file_table(encoded)?);
        }
        cursor.align_to_8();
    }
    Ok(tables)
}

fn file_table(encoded: &[u8]) -> Result<Vec<PathBuf>> {
    let mut cursor = Cursor::new(encoded);
    let count = cursor.leb128()?;
    let names = cursor.packed()?;
    let mut names = Cursor::new(&names);
    let mut paths: Vec<PathBuf> = Vec::new();
    for _ in 0..count {
        let size = names.leb128()?;
        let name = String::from_utf8_lossy(names.take(size)?);
        // The first is the compiler's folder, which the others are relative to.
        let path = paths
            .first()
            .map_or(Path::new(""), PathBuf::as_path)
            .join(&*name);
        if path.as_os_str().len() > 1 << 15 {
            return Err(Malformed::other(
                "a file name is longer than any system allows",
            ));
        }
        paths.push(crate::system::paths::normalize(&path));
    }
    Ok(paths)
}

/// One entry of `__llvm_covfun`, not yet decoded, because most are repeated in every binary.
pub(crate) struct Record<'a> {
    pub(crate) key: FunctionKey,
    pub(super) file_table: u64,
    pub(super) encoded: &'a [u8],
}

pub(super) fn records(section: &[u8]) -> Result<Vec<Record<'_>>> {
    let mut cursor = Cursor::new(section);
    let mut records = Vec::new();
    while !cursor.is_empty() {
        let (name, size, hash) = (cursor.integer(8)?, cursor.integer(4)?, cursor.integer(8)?);
        let (file_table, encoded) = (cursor.integer(8)?, cursor.take(size)?);
        records.push(Record {
            key: FunctionKey { name, hash },
            file_table,
            encoded,
        });
        cursor.align_to_8();
    }
    Ok(records)
}

#[derive(Clone, Copy, Debug)]
enum Term {
    Zero,
    Counter(u32),
    /// Of the two operands of the expression with this index.
    Difference(u32),
    Sum(u32),
}

impl Term {
    fn decode(value: u64, expressions: usize) -> Result<Self> {
        let index = u32::try_from(value >> 2).map_err(Malformed::other)?;
        match value & 3 {
            0 => Ok(Self::Zero),
            1 => Ok(Self::Counter(index)),
            _ if index as usize >= expressions => Err(Malformed::other(
                "a region uses an expression that is not there",
            )),
            2 => Ok(Self::Difference(index)),
            _ => Ok(Self::Sum(index)),
        }
    }

    fn expression(self) -> Option<usize> {
        match self {
            Self::Difference(index) | Self::Sum(index) => Some(index as usize),
            Self::Zero | Self::Counter(_) => None,
        }
    }
}

/// The regions of one function, in the file that defines it.
#[derive(Debug)]
pub(crate) struct Mapping {
    pub(crate) regions: Vec<Span>,
    pub(crate) branches: Vec<Span>,
    /// One for each region, then two for each branch.
    terms: Vec<Term>,
    /// With their indices, ordered so that operands come first.
    expressions: Vec<(u32, [Term; 2])>,
}

impl Mapping {
    /// Gives the function's index in its file table too.
    pub(super) fn decode(encoded: &[u8]) -> Result<(usize, Self)> {
        let mut cursor = Cursor::new(encoded);
        let files = (0..cursor.count()?)
            .map(|_| cursor.leb128())
            .collect::<Result<Vec<_>>>()?;
        let count = cursor.count()?;
        let term = |cursor: &mut Cursor<'_>| Term::decode(cursor.leb128()?, count);
        let operands = (0..count)
            .map(|_| Ok([term(&mut cursor)?, term(&mut cursor)?]))
            .collect::<Result<Vec<_>>>()?;
        let (mut regions, mut branches, mut terms, mut branch_terms) =
            (vec![], vec![], vec![], vec![]);
        let mut line = 0;
        // Only the first file is the function's own; any others are expansions of macros.
        for _ in 0..if files.is_empty() { 0 } else { cursor.count()? } {
            let head = cursor.leb128()?;
            match head {
                _ if head & 3 != 0 || head == CODE_WITH_ZERO => {
                    if let Some(span) = span(&mut cursor, &mut line)? {
                        regions.push(span);
                        terms.push(Term::decode(head, count)?);
                    }
                }
                BRANCH => {
                    let ways = [term(&mut cursor)?, term(&mut cursor)?];
                    if let Some(span) = span(&mut cursor, &mut line)? {
                        branches.push(span);
                        branch_terms.extend(ways);
                    }
                }
                _ if head == SKIPPED || head & EXPANSION != 0 => _ = span(&mut cursor, &mut line)?,
                _ => {
                    return Err(Malformed::Other(format!(
                        "it has a region of kind {}, which is not read",
                        head >> 3
                    )));
                }
            }
        }
        terms.append(&mut branch_terms);
        let file = files.first().copied().unwrap_or_default() as usize;
        Ok((
            file,
            Self {
                regions,
                branches,
                terms,
                expressions: in_order(&operands)?,
            },
        ))
    }

    /// A count for each region, then two for each branch.
    ///
    /// One can be negative where a program was killed or forked, as a function is then left more or less often than
    /// it is entered.
    pub(crate) fn evaluate(&self, counters: &[u64]) -> Result<Vec<i64>> {
        let mut operands = vec![[0i64; 2]; self.expressions.len()];
        let value = |term: Term, operands: &[[i64; 2]]| match term {
            Term::Zero => Ok(0),
            Term::Counter(index) => match counters.get(index as usize) {
                Some(&count) => Ok(i64::try_from(count).unwrap_or(i64::MAX)),
                None => Err(Malformed::Other(format!(
                    "a region needs counter {index} of {}",
                    counters.len()
                ))),
            },
            Term::Difference(index) => {
                Ok(operands[index as usize][0].saturating_sub(operands[index as usize][1]))
            }
            Term::Sum(index) => {
                Ok(operands[index as usize][0].saturating_add(operands[index as usize][1]))
            }
        };
        for &(index, [left, right]) in &self.expressions {
            operands[index as usize] = [value(left, &operands)?, value(right, &operands)?];
        }
        self.terms
            .iter()
            .map(|&term| value(term, &operands))
            .collect()
    }
}

// What a region starts with when that is no counter.
const CODE_WITH_ZERO: u64 = 0;
const EXPANSION: u64 = 1 << 2;
const SKIPPED: u64 = 2 << 3;
const BRANCH: u64 = 4 << 3;

/// `None` for a gap, which only tells a viewer how to draw the space between regions.
fn span(cursor: &mut Cursor<'_>, line: &mut u32) -> Result<Option<Span>> {
    const GAP: u32 = 1 << 31;
    let mut number = || u32::try_from(cursor.leb128()?).map_err(Malformed::other);
    let [delta, start_column, lines, end_column] = [number()?, number()?, number()?, number()?];
    *line = line.saturating_add(delta);
    let start = Position {
        line: *line,
        column: start_column,
    };
    let span = Span {
        start,
        end: Position {
            line: line.saturating_add(lines),
            column: end_column,
        },
    };
    if !span.is_valid() {
        return Err(Malformed::other(
            "a region ends before it starts, or is beyond any file",
        ));
    }
    Ok((end_column & GAP == 0).then_some(span))
}

/// Sorts without recursion, as a long function chains thousands of expressions.
fn in_order(operands: &[[Term; 2]]) -> Result<Vec<(u32, [Term; 2])>> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        Unseen,
        Open,
        Done,
    }
    let mut states = vec![State::Unseen; operands.len()];
    let mut order = Vec::with_capacity(operands.len());
    let mut stack = Vec::new();
    for root in 0..operands.len() {
        stack.extend((states[root] == State::Unseen).then_some(root));
        while let Some(&index) = stack.last() {
            states[index] = State::Open;
            match operands[index]
                .iter()
                .filter_map(|term| term.expression())
                .find(|&next| states[next] != State::Done)
            {
                Some(next) if states[next] == State::Open => {
                    return Err(Malformed::other("an expression uses itself"));
                }
                Some(next) => stack.push(next),
                None => {
                    states[index] = State::Done;
                    order.push((index as u32, operands[index]));
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}
