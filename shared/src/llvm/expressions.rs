//! Counts that are sums and differences of counters.
//!
//! The compiler gives few regions a counter of their own. The count of an `else`, for example, is
//! that of the `if` less that of its first branch.

use super::bytes::Cursor;
use super::error::{Malformed, Result};

/// The low bits of an encoded [`Term`] say its kind, and the rest is its index.
const TAG_BITS: u32 = 2;
pub(super) const TAG_MASK: u64 = (1 << TAG_BITS) - 1;

/// Where a count comes from.
#[derive(Clone, Copy, Debug, Hash)]
pub(super) enum Term {
    Zero,
    /// The counter with this index.
    Counter(u32),
    /// The difference of the operands of the expression with this index.
    Difference(u32),
    /// The sum of the operands of the expression with this index.
    Sum(u32),
}

impl Term {
    /// `expressions` is how many expressions the function has.
    pub(super) fn decode(value: u64, expressions: usize) -> Result<Self> {
        let index = u32::try_from(value >> TAG_BITS).map_err(Malformed::other)?;
        match value & TAG_MASK {
            0 => Ok(Self::Zero),
            1 => Ok(Self::Counter(index)),
            _ if index as usize >= expressions => Err(Malformed::MissingExpression),
            2 => Ok(Self::Difference(index)),
            _ => Ok(Self::Sum(index)),
        }
    }

    pub(super) fn is_zero(self) -> bool {
        matches!(self, Self::Zero)
    }

    fn expression_index(self) -> Option<usize> {
        match self {
            Self::Difference(index) | Self::Sum(index) => Some(index as usize),
            Self::Zero | Self::Counter(_) => None,
        }
    }
}

/// The two sides of an expression. The term that refers to it says whether to add or subtract.
#[derive(Clone, Copy, Debug, Default, Hash)]
struct Operands<T> {
    left: T,
    right: T,
}

/// The expressions of one function.
#[derive(Debug, Hash)]
pub(super) struct Expressions {
    operands: Vec<Operands<Term>>,
    /// Their indices, in an order in which each comes after those that it uses.
    order: Vec<u32>,
}

impl Expressions {
    pub(super) fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        let count = cursor.count()?;
        let mut operands = Vec::with_capacity(count);
        for _ in 0..count {
            operands.push(Operands {
                left: Term::decode(cursor.leb128()?, count)?,
                right: Term::decode(cursor.leb128()?, count)?,
            });
        }
        let order = evaluation_order(&operands)?;
        Ok(Self { operands, order })
    }

    pub(super) fn len(&self) -> usize {
        self.operands.len()
    }

    /// The value of each of `terms`, given the function's counters.
    pub(super) fn evaluate(&self, terms: &[Term], counters: &[u64]) -> Result<Vec<i64>> {
        let mut values = vec![Operands::default(); self.len()];
        for &index in &self.order {
            let Operands { left, right } = self.operands[index as usize];
            values[index as usize] = Operands {
                left: value_of(left, counters, &values)?,
                right: value_of(right, counters, &values)?,
            };
        }
        terms
            .iter()
            .map(|&term| value_of(term, counters, &values))
            .collect()
    }
}

fn value_of(term: Term, counters: &[u64], expressions: &[Operands<i64>]) -> Result<i64> {
    match term {
        Term::Zero => Ok(0),
        Term::Counter(index) => match counters.get(index as usize) {
            Some(&count) => Ok(i64::try_from(count).unwrap_or(i64::MAX)),
            None => Err(Malformed::MissingCounter {
                index,
                total: counters.len(),
            }),
        },
        Term::Difference(index) => {
            let Operands { left, right } = expressions[index as usize];
            Ok(left.saturating_sub(right))
        }
        Term::Sum(index) => {
            let Operands { left, right } = expressions[index as usize];
            Ok(left.saturating_add(right))
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    InProgress,
    Done,
}

/// A depth-first sort with its own stack, because a long function chains thousands of expressions.
fn evaluation_order(operands: &[Operands<Term>]) -> Result<Vec<u32>> {
    let mut visits = vec![Visit::NotYet; operands.len()];
    let mut order = Vec::with_capacity(operands.len());
    let mut stack = Vec::new();
    for root in 0..operands.len() {
        if visits[root] == Visit::NotYet {
            stack.push(root);
        }
        while let Some(&index) = stack.last() {
            visits[index] = Visit::InProgress;
            let Operands { left, right } = operands[index];
            let unfinished = [left, right]
                .into_iter()
                .filter_map(Term::expression_index)
                .find(|&used| visits[used] != Visit::Done);
            match unfinished {
                Some(used) if visits[used] == Visit::InProgress => {
                    return Err(Malformed::CircularExpression);
                }
                Some(used) => stack.push(used),
                None => {
                    visits[index] = Visit::Done;
                    order.push(index as u32);
                    stack.pop();
                }
            }
        }
    }
    Ok(order)
}

#[cfg(test)]
mod tests {
    use super::Term::{Counter, Difference, Sum};
    use super::*;

    fn evaluate(expressions: &[(Term, Term)], term: Term, counters: &[u64]) -> Result<i64> {
        let operands: Vec<_> = expressions
            .iter()
            .map(|&(left, right)| Operands { left, right })
            .collect();
        let order = evaluation_order(&operands)?;
        Ok(Expressions { operands, order }.evaluate(&[term], counters)?[0])
    }

    #[test]
    fn an_expression_may_use_a_later_one() {
        let expressions = [(Sum(1), Counter(0)), (Counter(1), Counter(2))];
        assert_eq!(
            evaluate(&expressions, Difference(0), &[1, 20, 300]),
            Ok(319)
        );
    }

    #[test]
    fn a_difference_may_be_negative() {
        let expressions = [(Counter(0), Counter(1))];
        assert_eq!(evaluate(&expressions, Difference(0), &[1, 2]), Ok(-1));
    }

    #[test]
    fn an_expression_that_uses_itself_is_refused() {
        let expressions = [(Sum(1), Counter(0)), (Sum(0), Counter(0))];
        let result = evaluate(&expressions, Sum(0), &[1]);
        assert_eq!(result, Err(Malformed::CircularExpression));
    }

    #[test]
    fn a_counter_that_is_not_there_is_refused() {
        let expected = Malformed::MissingCounter { index: 1, total: 1 };
        assert_eq!(evaluate(&[], Counter(1), &[1]), Err(expected));
    }
}
