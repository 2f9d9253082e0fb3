//! Finds the code of a file that a complete run of the tests may still have left out.

use std::ops::Range;

use crate::source::{Functions, Kind, Source};

/// With one of these words in it, a test may pass without reaching all its assertions.
const BRANCHES: [&str; 6] = ["cfg", "cfg_attr", "else", "if", "match", "return"];

/// The attributes on functions that are known to add no assertion, by the last part of their paths.
const PLAIN_ATTRIBUTES: &str = "allow cfg cold coverage deny deprecated doc expect export_name \
    forbid ignore inline instrument link_section main must_use no_coverage no_mangle proc_macro \
    proc_macro_attribute proc_macro_derive should_panic skip target_feature test track_caller \
    unsafe warn";

/// Whether the build of the tests read a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Built {
    Yes,
    /// It is as if the whole file were under a `cfg`.
    No,
}

/// An attribute on an item.
pub(super) struct Attribute<'a> {
    /// The last part of its path. For `cfg_attr`, it is that of the first attribute inside.
    pub(super) name: &'a str,
    /// Its opening bracket.
    pub(super) open: usize,
    /// The first bracket of the item's body, or the `;` or `,` that ends the item.
    pub(super) body: usize,
}

impl Attribute<'_> {
    /// Whether this may be a macro that writes code of its own.
    pub(super) fn may_generate(&self) -> bool {
        !PLAIN_ATTRIBUTES
            .split_whitespace()
            .any(|plain| plain == self.name)
    }
}

/// Which tokens of a file are under a condition.
pub(super) struct Gates<'a> {
    pub(super) attributes: Vec<Attribute<'a>>,
    /// Whether each token is under a `cfg` other than `cfg(test)`.
    gated: Vec<bool>,
    /// Whether each token is in a test that has no branch and no `cfg`.
    in_straight_test: Vec<bool>,
}

impl<'a> Gates<'a> {
    pub(super) fn of(source: &Source<'a>, functions: &Functions<'_>, built: Built) -> Self {
        let mut gates = Self {
            attributes: Vec::new(),
            gated: vec![built == Built::No; source.len()],
            in_straight_test: vec![false; source.len()],
        };
        for open in (0..source.len()).filter(|&token| source.at(token) == "[") {
            if source.before(open, 1) == "#" {
                let body = body_after(source, open);
                if is_condition(source, open) {
                    mark(&mut gates.gated, open..source.after(body));
                }
                gates.attributes.push(Attribute {
                    name: name_of(source, open),
                    open,
                    body,
                });
            } else if source.before(open, 2) == "#" && is_condition(source, open) {
                let end = source
                    .parent(open)
                    .map_or(source.len(), |it| source.after(it));
                mark(&mut gates.gated, open..end);
            }
        }
        for attribute in gates.attributes.iter().filter(|it| it.name == "test") {
            let body = attribute.body..source.after(attribute.body);
            let branches = body
                .clone()
                .any(|token| BRANCHES.contains(&source.at(token)));
            if !branches && functions.around(body.start + 1).is_some() {
                mark(&mut gates.in_straight_test, body);
            }
        }
        gates
    }

    pub(super) fn is_gated(&self, token: usize) -> bool {
        self.gated.get(token) == Some(&true)
    }

    /// Whether a token has surely run, if all tests passed.
    pub(super) fn surely_runs(&self, token: usize) -> bool {
        self.in_straight_test.get(token) == Some(&true) && !self.is_gated(token)
    }
}

fn mark(flags: &mut [bool], tokens: Range<usize>) {
    let end = tokens.end.min(flags.len());
    flags[tokens.start.min(end)..end].fill(true);
}

/// Whether the attribute in these brackets may leave code out of a build of the tests.
fn is_condition(source: &Source<'_>, open: usize) -> bool {
    let is_for_tests = source.at(open + 3) == "test" && source.at(open + 4) == ")";
    match source.at(open + 1) {
        "cfg" => !is_for_tests,
        "cfg_attr" => matches!(name_of(source, open), "test" | "cfg" | "path"),
        _ => false,
    }
}

fn name_of<'a>(source: &Source<'a>, open: usize) -> &'a str {
    let mut word = open + 1;
    if source.at(word) == "cfg_attr" {
        word = source.arguments(word + 1).nth(1).unwrap_or(word);
    }
    while source.has_operator(word + 1, "::") {
        word += 3;
    }
    source.at(word)
}

/// Finds the body or the end of what an attribute is on.
fn body_after(source: &Source<'_>, open: usize) -> usize {
    let mut is_item = false;
    let mut last = open;
    for token in source.siblings(source.after(open)) {
        last = token;
        match source.at(token) {
            "{" | ";" => break,
            // A comma ends a field or an arm, but in an item's header it is among generics.
            "," if !is_item => break,
            word if source.kind(token) == Some(Kind::Word) => {
                is_item |= matches!(word, "fn" | "impl" | "trait" | "let" | "const" | "static");
            }
            _ => {}
        }
    }
    last
}
