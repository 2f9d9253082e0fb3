//! Modified condition/decision coverage: which conditions the tests have shown to matter.

use std::collections::BTreeMap;

use super::body::Body;
use super::ratio::Ratio;
use crate::llvm::{Decision, TestVector};
use crate::source::{Exclusions, Span};

/// What the tests have shown of one decision.
pub(crate) struct DecisionReport {
    pub(crate) span: Span,
    /// The conditions that are not constant, in the order of the text.
    pub(crate) conditions: Vec<ConditionReport>,
}

#[derive(Clone, Copy)]
pub(crate) struct ConditionReport {
    pub(crate) span: Span,
    /// Two evaluations differed in this condition alone, and had different outcomes.
    pub(crate) is_independent: bool,
}

impl DecisionReport {
    /// The decisions of one function. The two evaluations of a pair may be from different bodies.
    pub(super) fn all_of(bodies: &[&Body], exclusions: &Exclusions) -> Vec<Self> {
        // A macro can put equal decisions in one place, so each has its number among those.
        let mut executed: BTreeMap<(&Decision, usize), Vec<TestVector>> = BTreeMap::new();
        for body in bodies {
            let mut seen: BTreeMap<&Decision, usize> = BTreeMap::new();
            for (decision, vectors) in body.executed_vectors() {
                let number = seen.entry(decision).or_default();
                *number += 1;
                let all = executed.entry((decision, *number)).or_default();
                all.extend(vectors);
            }
        }
        executed
            .into_iter()
            .filter(|((decision, _), _)| !exclusions.has_span(decision.span))
            .map(|((decision, _), vectors)| Self::new(decision, &vectors))
            .collect()
    }

    fn new(decision: &Decision, executed: &[TestVector]) -> Self {
        let independent = independent_conditions(executed);
        let mut conditions = Vec::new();
        for (number, condition) in decision.conditions.iter().enumerate() {
            if !condition.is_constant {
                conditions.push(ConditionReport {
                    span: condition.span,
                    is_independent: independent & 1 << number != 0,
                });
            }
        }
        conditions.sort_by_key(|condition| condition.span);
        Self {
            span: decision.span,
            conditions,
        }
    }

    pub(crate) fn ratio(&self) -> Ratio {
        Ratio::of(self.conditions.iter().map(|it| it.is_independent.into()))
    }
}

/// A bit for each condition that has a pair. A condition that one of the two skipped does not differ.
fn independent_conditions(executed: &[TestVector]) -> u64 {
    let mut independent = 0;
    for passed in executed.iter().filter(|vector| vector.outcome) {
        for failed in executed.iter().filter(|vector| !vector.outcome) {
            let in_both = passed.evaluated & failed.evaluated;
            let differing = in_both & (passed.were_true ^ failed.were_true);
            if differing.is_power_of_two() {
                independent |= differing;
            }
        }
    }
    independent
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vector(evaluated: u64, were_true: u64, outcome: bool) -> TestVector {
        TestVector {
            evaluated,
            were_true,
            outcome,
        }
    }

    #[test]
    fn a_condition_is_independent_once_it_alone_has_changed_the_outcome() {
        // These are the ways through `a && b`.
        let both = vector(0b11, 0b11, true);
        let not_a = vector(0b01, 0b00, false);
        let not_b = vector(0b11, 0b01, false);
        assert_eq!(independent_conditions(&[not_a, not_b]), 0b00);
        assert_eq!(independent_conditions(&[both, not_a]), 0b01);
        assert_eq!(independent_conditions(&[both, not_a, not_b]), 0b11);
    }

    #[test]
    fn evaluations_that_differ_in_two_conditions_are_no_pair() {
        let vectors = [vector(0b11, 0b11, true), vector(0b11, 0b00, false)];
        assert_eq!(independent_conditions(&vectors), 0);
    }
}
