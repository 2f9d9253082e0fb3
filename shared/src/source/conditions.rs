//! Finds the parts of a file that are compiled only where a `cfg` holds.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::iter::successors;
use std::ops::Range;

use super::attributes::Attribute;
use super::predicate::Predicate;
use super::tokens::Source;

/// The macros whose arguments are branches, of which the first that holds is compiled.
pub(super) const CHOOSING_MACROS: [&str; 2] = ["cfg_if", "cfg_select"];

/// Some text that is compiled only where a predicate holds.
pub(super) struct Condition {
    pub(super) bytes: Range<usize>,
    /// The first token of the code that it is on. A `cfg_attr` and a macro are on none.
    pub(super) code: Option<usize>,
    rule: Rule,
    /// The index of the nearest condition around this one.
    parent: Option<usize>,
}

/// What decides whether the text of a condition is compiled.
enum Rule {
    Predicate(Predicate),
    /// The text is given to the macro of this name, which is not known to put a `cfg` on it.
    Macro(String),
}

/// The innermost condition around some place, which stands for all those around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Nesting(Option<usize>);

/// The conditions of one file, each before those within it.
pub(crate) struct Conditions(pub(super) Vec<Condition>);

impl Conditions {
    pub(super) fn find(source: &Source<'_>) -> Self {
        let mut all = Vec::new();
        for token in 0..source.len() {
            match source.at(token) {
                "#" => all.extend(of_attribute(source, token)),
                "cfg_if" => all.extend(branches(source, token, cfg_if_branch)),
                "cfg_select" => all.extend(branches(source, token, cfg_select_branch)),
                "!" => all.extend(of_call(source, token.wrapping_sub(1))),
                _ => {}
            }
        }
        all.sort_by_key(|condition| (condition.bytes.start, Reverse(condition.bytes.end)));
        let mut open: Vec<usize> = Vec::new();
        for index in 0..all.len() {
            let start = all[index].bytes.start;
            while open
                .last()
                .is_some_and(|&last| all[last].bytes.end <= start)
            {
                open.pop();
            }
            all[index].parent = open.last().copied();
            open.push(index);
        }
        Self(all)
    }

    /// Takes in the predicates of the macros that put a `cfg` on their items, by their names.
    pub(crate) fn learn(&mut self, cfg_macros: &HashMap<String, Option<Predicate>>) {
        for condition in &mut self.0 {
            if let Rule::Macro(name) = &condition.rule
                && let Some(Some(predicate)) = cfg_macros.get(name)
            {
                condition.rule = Rule::Predicate(predicate.clone());
            }
        }
    }

    /// Finds the conditions around a byte.
    pub(crate) fn nesting_at(&self, offset: usize) -> Nesting {
        let started = self.0.partition_point(|it| it.bytes.start <= offset);
        let mut outwards = self.outwards(started.checked_sub(1));
        Nesting(outwards.find(|&index| self.0[index].bytes.contains(&offset)))
    }

    /// Lists the predicates of a nesting, from the outside in.
    pub(crate) fn predicates(&self, nesting: Nesting) -> Vec<&Predicate> {
        let mut predicates = Vec::new();
        for index in self.outwards(nesting.0) {
            if let Rule::Predicate(predicate) = &self.0[index].rule {
                predicates.push(predicate);
            }
        }
        predicates.reverse();
        predicates
    }

    fn outwards(&self, first: Option<usize>) -> impl Iterator<Item = usize> {
        successors(first, |&index| self.0[index].parent)
    }
}

/// Reads the `#[cfg]` or `#[cfg_attr]` that starts at a token.
fn of_attribute(source: &Source<'_>, pound: usize) -> Option<Condition> {
    let attribute = Attribute::at(source, pound)?;
    let open = attribute.open + 2;
    // After `if`, this is the head of a branch of `cfg_if!`.
    if source.at(open) != "(" || source.before(pound, 1) == "if" {
        return None;
    }
    let (bytes, code) = match source.at(attribute.open + 1) {
        "cfg" => {
            let code = source.past_attributes(source.after(attribute.open));
            (attribute.node(source), Some(code))
        }
        "cfg_attr" => (source.bytes(open, source.partner(open)), None),
        _ => return None,
    };
    Some(Condition {
        bytes,
        code,
        rule: Rule::Predicate(Predicate::at(source, open + 1)),
        parent: None,
    })
}

/// Reads the call whose name is this token, if it has braces, as one with items does.
fn of_call(source: &Source<'_>, name: usize) -> Option<Condition> {
    let call = source.macro_call(name)?;
    (source.at(call.open) == "{").then(|| Condition {
        bytes: source.bytes(call.open, call.close),
        code: None,
        rule: Rule::Macro(call.name.to_owned()),
        parent: None,
    })
}

/// One branch of a choosing macro, by the indices of its tokens.
struct Branch {
    /// The start of its predicate. The branch for all other cases has none.
    predicate: Option<usize>,
    first: usize,
    last: usize,
}

/// Makes a condition of each branch of the call whose name is a token.
fn branches(
    source: &Source<'_>,
    name: usize,
    read_branch: fn(&Source<'_>, usize) -> Option<Branch>,
) -> Vec<Condition> {
    let mut conditions = Vec::new();
    let Some(call) = source.macro_call(name) else {
        return conditions;
    };
    let mut none_before = Vec::new();
    let mut next = call.open + 1;
    while next < call.close
        && let Some(branch) = read_branch(source, next)
    {
        let own = branch.predicate.map(|start| Predicate::at(source, start));
        let parts = none_before.iter().chain(&own).cloned().collect();
        conditions.push(Condition {
            bytes: source.bytes(branch.first, branch.last),
            code: Some(branch.first),
            rule: Rule::Predicate(Predicate::all(parts)),
            parent: None,
        });
        none_before.extend(own.map(Predicate::negated));
        next = branch.last + 1;
    }
    conditions
}

/// Reads `if #[cfg(..)] { .. }`, perhaps after an `else`, or `else { .. }`.
fn cfg_if_branch(source: &Source<'_>, mut token: usize) -> Option<Branch> {
    if source.at(token) == "else" {
        token += 1;
    }
    let mut predicate = None;
    if source.at(token) == "if" {
        let attribute = Attribute::at(source, token + 1)?;
        predicate = Some(attribute.open + 3);
        token = source.after(attribute.open);
    }
    (source.at(token) == "{").then(|| Branch {
        predicate,
        first: token,
        last: source.partner(token),
    })
}

/// Reads `predicate => code`, perhaps after a comma.
fn cfg_select_branch(source: &Source<'_>, mut token: usize) -> Option<Branch> {
    if source.at(token) == "," {
        token += 1;
    }
    let mut siblings = source.siblings(token);
    let first = siblings.find(|&it| source.has_operator(it, "=>"))? + 2;
    Some(Branch {
        predicate: (source.at(token) != "_").then_some(token),
        first,
        last: source.node_end(token).max(first),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` has the predicates around the last `x`.
    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let conditions = Conditions::find(&Source::parse(text));
        let nesting = conditions.nesting_at(text.rfind('x').unwrap());
        let found = conditions.predicates(nesting).into_iter();
        assert_eq!(Vec::from_iter(found.map(Predicate::to_string)), expected);
    }

    #[test]
    fn conditions_nest_and_end_with_their_node() {
        check(
            "#[cfg(a)] mod m { #[cfg(b)] fn f() {} #[cfg(c)] #[cfg(d)] fn x() {} }",
            &["a", "c", "d"],
        );
        check("#[cfg(a)] fn f() {} fn x() {}", &[]);
    }

    #[test]
    fn an_inner_attribute_is_on_what_holds_it() {
        check("#![cfg(a)] mod m { #![cfg(b)] fn x() {} }", &["a", "b"]);
    }

    #[test]
    fn a_branch_needs_those_before_it_to_fail() {
        let start = "cfg_if! { if #[cfg(a)] { f } else if #[cfg(not(b))]";
        check(&format!("{start} {{ x }} }}"), &["all(not(a), not(b))"]);
        check(
            &format!("{start} {{ g }} else {{ x }} }}"),
            &["all(not(a), b)"],
        );
        check(
            "cfg_select! { a => { f } b => g(), _ => { x } }",
            &["all(not(a), not(b))"],
        );
    }

    #[test]
    fn a_cfg_attr_is_only_on_its_own_arguments() {
        check("#[cfg_attr(a, path = \"x\")] mod m;", &["a"]);
        check("#[cfg_attr(a, inline)] fn x() {}", &[]);
    }
}
