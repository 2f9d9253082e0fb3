//! Looks up the inline assertions of a file by their value, expression and function, at a cost that
//! does not grow with the number of those that are alike.

use std::collections::HashMap;
use std::ops::Range;

use super::assertions::{Assertion, expression_key};
use super::literal::squeezed;

/// Which functions a group of assertions is from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Scope<'a> {
    All,
    Function(&'a str),
    /// The function's name cannot be read, so it may be any.
    Unknown,
}

/// What an assertion is looked up by.
#[derive(PartialEq, Eq, Hash)]
struct Key<'a> {
    value: &'a str,
    /// This is empty for any expression.
    expression: &'a str,
    scope: Scope<'a>,
}

/// The assertions of one file, in groups.
pub(super) struct AssertionIndex<'a> {
    group_by_key: HashMap<Key<'a>, usize>,
    /// The indices of each group's assertions, in order.
    groups: Vec<Vec<usize>>,
}

/// Assertions that a record cannot tell apart. Each list is in order, and none is in both.
pub(super) struct Twins<'a> {
    in_function: &'a [usize],
    in_unknown: &'a [usize],
}

impl<'a> AssertionIndex<'a> {
    pub(super) fn new(assertions: &'a [Assertion<'a>]) -> Self {
        let mut index = Self {
            group_by_key: HashMap::new(),
            groups: Vec::new(),
        };
        for (number, assertion) in assertions.iter().enumerate() {
            let value = assertion.value.as_str();
            let own_scope = assertion.function.map_or(Scope::Unknown, Scope::Function);
            for expression in assertion.expressions.iter().map(String::as_str).chain([""]) {
                for scope in [Scope::All, own_scope] {
                    index.add(
                        Key {
                            value,
                            expression,
                            scope,
                        },
                        number,
                    );
                }
            }
        }
        index
    }

    fn add(&mut self, key: Key<'a>, assertion: usize) {
        let group = *self.group_by_key.entry(key).or_insert(self.groups.len());
        if group == self.groups.len() {
            self.groups.push(Vec::new());
        }
        if self.groups[group].last() != Some(&assertion) {
            self.groups[group].push(assertion);
        }
    }

    /// Lists those of a range of assertions that have a value and an expression.
    pub(super) fn among(&self, range: &Range<usize>, value: &str, expression: &str) -> &[usize] {
        let all = self.group(value, expression, Scope::All);
        &all[count_below(all, range.start)..count_below(all, range.end)]
    }

    /// Finds the assertions with a value and an expression that may be in a function.
    pub(super) fn twins(&self, value: &str, expression: &str, function: Option<&str>) -> Twins<'_> {
        match function {
            Some(function) => Twins {
                in_function: self.group(value, expression, Scope::Function(function)),
                in_unknown: self.group(value, expression, Scope::Unknown),
            },
            None => Twins {
                in_function: self.group(value, expression, Scope::All),
                in_unknown: &[],
            },
        }
    }

    fn group(&self, value: &str, expression: &str, scope: Scope<'_>) -> &[usize] {
        let value = squeezed(value);
        let expression = expression_key(expression);
        let key = Key {
            value: &value,
            expression: &expression,
            scope,
        };
        match self.group_by_key.get(&key) {
            Some(&group) => &self.groups[group],
            None => &[],
        }
    }
}

impl Twins<'_> {
    pub(super) fn len(&self) -> usize {
        self.in_function.len() + self.in_unknown.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the position of an assertion among the twins, if it is one of them.
    pub(super) fn position(&self, assertion: usize) -> Option<usize> {
        let position = self.count_before(assertion);
        (self.count_before(assertion + 1) > position).then_some(position)
    }

    /// Returns the assertion at a position among the twins.
    pub(super) fn get(&self, position: usize) -> Option<usize> {
        [self.in_function, self.in_unknown]
            .into_iter()
            .find_map(|list| {
                let earlier = list.partition_point(|&twin| self.count_before(twin) < position);
                let twin = *list.get(earlier)?;
                (self.count_before(twin) == position).then_some(twin)
            })
    }

    fn count_before(&self, assertion: usize) -> usize {
        count_below(self.in_function, assertion) + count_below(self.in_unknown, assertion)
    }
}

fn count_below(sorted: &[usize], limit: usize) -> usize {
    sorted.partition_point(|&index| index < limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twins_from_both_lists_are_counted_in_the_order_of_the_file() {
        let twins = Twins {
            in_function: &[1, 6],
            in_unknown: &[3, 8],
        };
        let in_order: Vec<_> = (0..5).map(|position| twins.get(position)).collect();
        assert_eq!(in_order, [Some(1), Some(3), Some(6), Some(8), None]);
        assert_eq!(twins.position(6), Some(2));
        assert_eq!(twins.position(7), None);
    }
}
