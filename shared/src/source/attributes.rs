//! Reads the attributes that keep code out of coverage, and finds the code that they are on.

use std::ops::Range;

use super::excluded::{Excluded, Excluder, bytes_of};
use super::ranges::Ranges;
use super::tokens::{Kind, Source};

/// No real predicate is nested this deeply, and a deeper one is taken to say nothing.
const DEPTH_LIMIT: usize = 64;

/// The attributes that make a function a test or a benchmark.
const TEST_ATTRIBUTES: [&str; 8] = [
    "test",
    "bench",
    "rstest",
    "test_case",
    "test_matrix",
    "proptest",
    "quickcheck",
    "wasm_bindgen_test",
];

/// What an attribute says about the code that it is on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    /// The code is a test, or exists only for tests.
    TestCode,
    /// The author wants the code left out of coverage.
    Unmeasured,
    /// The attribute generates code, which rustc maps to the attribute itself.
    Generates,
}

/// A kind of build that a `cfg` can confine code to.
#[derive(Clone, Copy, PartialEq)]
enum Build {
    /// `test` or `doctest` is set.
    Test,
    /// `tarpaulin_include` is not set, which is how tarpaulin's users exclude code.
    Unmeasured,
}

/// `#[...]` or `#![...]`, by the indices of its tokens.
#[derive(Clone, Copy)]
pub(super) struct Attribute {
    pound: usize,
    pub(super) open: usize,
}

/// Finds the bytes of tests, and of the code that exists only for tests.
pub(super) fn test_code(source: &Source<'_>) -> Ranges {
    let parts = attributed(source, |meaning| meaning == Meaning::TestCode);
    Ranges::new(bytes_of(&parts))
}

/// Finds the bytes that any attribute keeps out of coverage, including test code.
pub(super) fn excluded_by_attributes(source: &Source<'_>) -> Vec<Excluded> {
    attributed(source, |_| true)
}

/// Finds the bytes that the attributes with a wanted meaning apply to.
fn attributed(source: &Source<'_>, is_wanted: impl Fn(Meaning) -> bool) -> Vec<Excluded> {
    let mut parts: Vec<Excluded> = Vec::new();
    for attribute in (0..source.len()).filter_map(|token| Attribute::at(source, token)) {
        let offset = source.range(attribute.pound).start;
        let is_covered = parts
            .last()
            .is_some_and(|last| last.bytes.contains(&offset));
        if !is_covered
            && let Some(meaning) = meaning(source, attribute.open + 1, 0)
            && is_wanted(meaning)
        {
            parts.push(Excluded {
                bytes: attribute.applies_to(source, meaning),
                by: match meaning {
                    Meaning::TestCode => Excluder::TestAttribute,
                    Meaning::Unmeasured | Meaning::Generates => Excluder::Attribute,
                },
                at: source.bytes(attribute.pound, source.partner(attribute.open)),
            });
        }
    }
    parts
}

impl Attribute {
    /// Reads the attribute that starts at a token.
    pub(super) fn at(source: &Source<'_>, pound: usize) -> Option<Self> {
        if source.at(pound) != "#" {
            return None;
        }
        let mut open = pound + 1;
        if source.at(open) == "!" {
            open += 1;
        }
        (source.at(open) == "[").then_some(Self { pound, open })
    }

    /// Returns the bytes that the attribute's meaning applies to.
    fn applies_to(self, source: &Source<'_>, meaning: Meaning) -> Range<usize> {
        if meaning == Meaning::Generates {
            return source.bytes(self.pound, source.partner(self.open));
        }
        self.node(source)
    }

    /// Returns the bytes of the node that the attribute is on.
    pub(super) fn node(self, source: &Source<'_>) -> Range<usize> {
        let is_inner = source.at(self.pound + 1) == "!";
        if !is_inner {
            let first = source.attributes_start(self.pound);
            return source.bytes(first, source.node_end(self.pound));
        }
        match source.parent(self.pound) {
            Some(open) => source.bytes(source.header_start(open), source.partner(open)),
            None => 0..source.text.len(),
        }
    }
}

/// Reads the meaning of the attribute whose path starts at a token.
fn meaning(source: &Source<'_>, start: usize, depth: usize) -> Option<Meaning> {
    if depth >= DEPTH_LIMIT {
        return None;
    }
    let name = source.path(start).last()?;
    let open = name + 1;
    let argument = open + 1;
    match source.at(name) {
        word if TEST_ATTRIBUTES.contains(&word) => Some(Meaning::TestCode),
        "cfg" if implies(source, argument, Build::Test, 0) => Some(Meaning::TestCode),
        "cfg" if implies(source, argument, Build::Unmeasured, 0) => Some(Meaning::Unmeasured),
        "coverage" if source.at(argument) == "off" => Some(Meaning::Unmeasured),
        "no_coverage" => Some(Meaning::Unmeasured),
        "skip" if source.at(start) == "tarpaulin" => Some(Meaning::Unmeasured),
        "derive" | "automock" => Some(Meaning::Generates),
        // The first argument is the condition, which is taken to hold.
        "cfg_attr" => source
            .arguments(open)
            .skip(1)
            .find_map(|inner| meaning(source, inner, depth + 1)),
        _ => None,
    }
}

/// Whether the `cfg` predicate that starts at a token can hold only in one kind of build.
fn implies(source: &Source<'_>, start: usize, build: Build, depth: usize) -> bool {
    if depth > DEPTH_LIMIT {
        return false;
    }
    let inner_implies = |inner| implies(source, inner, build, depth + 1);
    match (source.at(start), source.at(start + 1)) {
        ("all", "(") => source.arguments(start + 1).any(inner_implies),
        ("any", "(") => source.arguments(start + 1).all(inner_implies),
        ("not", "(") => build == Build::Unmeasured && source.at(start + 2) == "tarpaulin_include",
        ("test" | "doctest", next) => build == Build::Test && next != "=",
        _ => false,
    }
}

impl Source<'_> {
    /// Returns the first token of the attributes and doc comments right before a token.
    pub(super) fn attributes_start(&self, token: usize) -> usize {
        let mut first = token;
        while let Some(previous) = first.checked_sub(1) {
            let open = self.partner(previous);
            if self.kind(previous) == Some(Kind::Doc) {
                first = previous;
            } else if self.at(previous) == "]" && self.before(open, 1) == "#" {
                first = open - 1;
            } else {
                break;
            }
        }
        first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let ranges = excluded_by_attributes(&Source::parse(text));
        let found: Vec<_> = ranges.into_iter().map(|part| &text[part.bytes]).collect();
        assert_eq!(found, expected);
    }

    #[track_caller]
    fn check_meaning(attribute: &str, expected: Option<Meaning>) {
        assert!(meaning(&Source::parse(attribute), 0, 0) == expected);
    }

    #[test]
    fn a_test_is_known_by_the_last_part_of_its_attribute() {
        check_meaning("tokio::test(flavor = \"a\")", Some(Meaning::TestCode));
        check_meaning("rstest", Some(Meaning::TestCode));
        check_meaning("test::helper", None);
    }

    #[test]
    fn a_cfg_that_holds_only_in_tests_makes_test_code() {
        check_meaning("cfg(all(unix, test))", Some(Meaning::TestCode));
        check_meaning("cfg(any(test, doctest))", Some(Meaning::TestCode));
    }

    #[test]
    fn a_cfg_that_can_hold_outside_tests_says_nothing() {
        check_meaning("cfg(any(test, unix))", None);
        check_meaning("cfg(not(test))", None);
        check_meaning("cfg(test = \"a\")", None);
    }

    #[test]
    fn the_attributes_of_rustc_and_tarpaulin_exclude_code() {
        check_meaning("coverage(off)", Some(Meaning::Unmeasured));
        check_meaning("no_coverage", Some(Meaning::Unmeasured));
        check_meaning("tarpaulin::skip", Some(Meaning::Unmeasured));
        check_meaning("cfg(not(tarpaulin_include))", Some(Meaning::Unmeasured));
        check_meaning("coverage(on)", None);
        check_meaning("rustfmt::skip", None);
    }

    #[test]
    fn a_cfg_attr_means_what_it_holds_and_not_its_condition() {
        check_meaning("cfg_attr(a, b, coverage(off))", Some(Meaning::Unmeasured));
        check_meaning("cfg_attr(test, inline)", None);
    }

    #[test]
    fn a_predicate_that_is_nested_too_deeply_says_nothing() {
        let depth = DEPTH_LIMIT + 1;
        let predicate = format!("cfg({}test{})", "all(".repeat(depth), ")".repeat(depth));
        check_meaning(&predicate, None);
    }

    #[test]
    fn an_outer_attribute_covers_its_node_with_the_other_attributes() {
        let item = "/// Doc.\n#[inline] #[cfg(test)] mod b { #[test] fn c() {} }";
        check(&format!("fn a() {{}} {item} fn d() {{}}"), &[item]);
    }

    #[test]
    fn an_inner_attribute_covers_what_holds_it() {
        let item = "pub mod b { #![cfg(test)] }";
        check(&format!("#![a] {item} fn c() {{}}"), &[item]);
        let file = "//! Doc.\n#![coverage(off)] fn a() {}\n";
        check(file, &[file]);
    }

    #[test]
    fn a_derive_covers_only_itself() {
        check("#[derive(Debug)] struct A;", &["#[derive(Debug)]"]);
    }
}
