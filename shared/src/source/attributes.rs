//! What an attribute says about the thing that it is on.

use super::{Kind, Source};

/// No real predicate is nested this deeply, and a deeper one is taken to say nothing.
const DEPTH_LIMIT: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    /// The thing is a test, or exists only for tests.
    TestCode,
    /// Its author wants it left out of coverage.
    Unmeasured,
    /// The attribute generates code, which is mapped to the attribute itself.
    Generates,
}

/// `#[...]` or `#![...]`, by the indices of its tokens.
#[derive(Clone, Copy)]
pub(super) struct Attribute {
    pub(super) pound: usize,
    pub(super) open: usize,
}

impl Attribute {
    pub(super) fn is_inner(self) -> bool {
        self.open == self.pound + 2
    }
}

impl<'a> Source<'a> {
    pub(super) fn attributes(&self) -> impl Iterator<Item = Attribute> {
        (0..self.len())
            .filter(|&pound| self.at(pound) == "#")
            .filter_map(|pound| {
                let open = pound + if self.at(pound + 1) == "!" { 2 } else { 1 };
                (self.at(open) == "[").then_some(Attribute { pound, open })
            })
    }

    /// The first of the attributes and doc comments that come right before a token.
    pub(super) fn attributes_start(&self, mut first: usize) -> usize {
        while let Some(previous) = first.checked_sub(1) {
            let opener = self.partner(previous);
            match self.kind(previous) {
                Some(Kind::Doc) => first = previous,
                _ if self.at(previous) == "]" && self.before(opener, 1) == "#" => {
                    first = opener - 1
                }
                _ => break,
            }
        }
        first
    }

    pub(super) fn meaning(&self, attribute: Attribute) -> Option<Meaning> {
        self.meaning_at(attribute.open + 1, 0)
    }

    fn meaning_at(&self, start: usize, depth: usize) -> Option<Meaning> {
        let in_path =
            |&index: &usize| self.kind(index) == Some(Kind::Word) || self.at(index) == ":";
        let name = self
            .siblings(start)
            .take_while(in_path)
            .last()
            .filter(|_| depth < DEPTH_LIMIT)?;
        let argument = name + 2;
        match self.at(name) {
            "test" | "bench" | "rstest" | "test_case" | "test_matrix" | "proptest"
            | "quickcheck" | "wasm_bindgen_test" => Some(Meaning::TestCode),
            "cfg" if self.implies(argument, &["test", "doctest"], 0) => Some(Meaning::TestCode),
            "cfg" if self.implies(argument, &["not(tarpaulin_include)"], 0) => {
                Some(Meaning::Unmeasured)
            }
            "coverage" if self.at(argument) == "off" => Some(Meaning::Unmeasured),
            "no_coverage" => Some(Meaning::Unmeasured),
            "skip" if self.at(start) == "tarpaulin" => Some(Meaning::Unmeasured),
            "derive" | "automock" => Some(Meaning::Generates),
            "cfg_attr" => self
                .arguments(name + 1)
                .skip(1)
                .find_map(|inner| self.meaning_at(inner, depth + 1)),
            _ => None,
        }
    }

    /// Whether a `cfg` predicate can hold only where one of `options` does.
    fn implies(&self, start: usize, options: &[&str], depth: usize) -> bool {
        let implies = |inner| self.implies(inner, options, depth + 1);
        match (self.at(start), self.at(start + 1)) {
            _ if depth > DEPTH_LIMIT => false,
            ("all", "(") => self.arguments(start + 1).any(implies),
            ("any", "(") => self.arguments(start + 1).all(implies),
            ("not", "(") => options.contains(&format!("not({})", self.at(start + 2)).as_str()),
            (name, next) => next != "=" && options.contains(&name),
        }
    }

    /// The first token of each argument in a group.
    pub(crate) fn arguments(&self, open: usize) -> impl Iterator<Item = usize> {
        self.siblings(open + 1)
            .filter(move |&index| index == open + 1 || self.before(index, 1) == ",")
    }
}
