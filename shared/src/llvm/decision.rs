//! A boolean expression as MC/DC sees it: its conditions, and every way through them.

use std::cmp::Reverse;
use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::source::Span;

/// The most conditions in a decision. Each is one bit of a [`TestVector`].
pub(crate) const CONDITION_LIMIT: usize = 64;

/// The most ways through a decision. Their number can double with every second condition.
pub(crate) const TEST_VECTOR_LIMIT: usize = 4096;

/// An expression with `&&` or `||`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Decision {
    pub(crate) span: Span,
    /// The first is evaluated first.
    pub(crate) conditions: Vec<Condition>,
}

/// An operand of a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Condition {
    pub(crate) span: Span,
    /// The condition that is evaluated next if this one is true. With none, the decision is true.
    pub(crate) after_true: Option<usize>,
    pub(crate) after_false: Option<usize>,
    /// The compiler knows its value, so no test can vary it.
    pub(crate) is_constant: bool,
}

/// One way through a decision. Each condition has the bit of its number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct TestVector {
    pub(crate) evaluated: u64,
    pub(crate) were_true: u64,
    /// The value of the last condition that was evaluated, which is the decision's.
    pub(crate) outcome: bool,
}

impl TestVector {
    fn then(self, condition: usize, value: bool) -> Self {
        Self {
            evaluated: self.evaluated | 1 << condition,
            were_true: self.were_true | u64::from(value) << condition,
            outcome: value,
        }
    }
}

impl Decision {
    /// Every way through the decision, in the order of their bits in a profile.
    ///
    /// It is `None` if the conditions do not lead on from the first one, or are past a limit.
    pub(crate) fn test_vectors(&self) -> Option<Vec<TestVector>> {
        let count = self.conditions.len();
        let mut unseen_ways_in = self.ways_into_each()?;
        if !(1..=CONDITION_LIMIT).contains(&count) || unseen_ways_in[0] > 0 {
            return None;
        }

        // A condition is passed once all that leads to it is known. LLVM numbers them in this order.
        let mut reaching = vec![Vec::new(); count];
        reaching[0].push(TestVector::default());
        let mut ready = VecDeque::from([0]);
        let mut passed = 0;
        let mut endings: Vec<Vec<TestVector>> = Vec::new();
        while let Some(id) = ready.pop_front() {
            passed += 1;
            let so_far = std::mem::take(&mut reaching[id]);
            if so_far.len() > TEST_VECTOR_LIMIT {
                return None;
            }
            let condition = self.conditions[id];
            for (value, next) in [(false, condition.after_false), (true, condition.after_true)] {
                let longer = so_far.iter().map(|vector| vector.then(id, value));
                let Some(next) = next else {
                    endings.push(longer.collect());
                    continue;
                };
                reaching[next].extend(longer);
                unseen_ways_in[next] -= 1;
                if unseen_ways_in[next] == 0 {
                    ready.push_back(next);
                }
            }
        }

        endings.sort_by_key(|vectors| Reverse(vectors.len()));
        let vectors = endings.concat();
        (passed == count && vectors.len() <= TEST_VECTOR_LIMIT).then_some(vectors)
    }

    /// How many outcomes of other conditions lead to each condition.
    fn ways_into_each(&self) -> Option<Vec<usize>> {
        let mut ways = vec![0; self.conditions.len()];
        for condition in &self.conditions {
            for next in [condition.after_false, condition.after_true]
                .into_iter()
                .flatten()
            {
                *ways.get_mut(next)? += 1;
            }
        }
        Some(ways)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each condition is given as the ones that follow it when it is true, and when it is false.
    fn decision(links: &[(Option<usize>, Option<usize>)]) -> Decision {
        let span = Span::default();
        let conditions = links.iter().map(|&(after_true, after_false)| Condition {
            span,
            after_true,
            after_false,
            is_constant: false,
        });
        let conditions = conditions.collect();
        Decision { span, conditions }
    }

    #[test]
    fn the_endings_with_the_most_ways_to_them_come_first() {
        // This is `(a && b) || c`.
        let decision = decision(&[(Some(1), Some(2)), (None, Some(2)), (None, None)]);
        let written = |vector: &TestVector| -> String {
            let letter = |bit: u64| match (vector.evaluated & bit, vector.were_true & bit) {
                (0, _) => '-',
                (_, 0) => 'F',
                _ => 'T',
            };
            [1, 2, 4].map(letter).iter().collect()
        };
        let vectors: Vec<_> = decision
            .test_vectors()
            .unwrap()
            .iter()
            .map(written)
            .collect();
        assert_eq!(vectors, ["F-F", "TFF", "F-T", "TFT", "TT-"]);
    }

    #[test]
    fn conditions_that_do_not_lead_on_from_the_first_have_no_vectors() {
        let check = |links: &[_]| assert_eq!(decision(links).test_vectors(), None);
        check(&[]);
        check(&[(Some(7), None)]);
        check(&[(None, None), (None, None)]);
        check(&[(Some(1), None), (Some(1), None)]);
        check(&[(Some(1), None), (Some(0), None)]);
    }

    #[test]
    fn a_decision_with_too_many_ways_through_it_has_no_vectors() {
        let mut links: Vec<_> = (1..40).map(|next| (Some(next), Some(next))).collect();
        links.push((None, None));
        assert_eq!(decision(&links).test_vectors(), None);
    }
}
