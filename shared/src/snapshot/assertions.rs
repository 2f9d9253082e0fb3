//! Finds the inline snapshot assertions in a source file.

use std::ops::{Range, RangeInclusive};

use super::literal::squeezed;
use crate::source::{Functions, Kind, MacroCall, Source};

/// Commas stop adding candidates for an assertion's expression once it has this many.
const CANDIDATE_LIMIT: usize = 16;

/// Whose literal an assertion holds. Each library reads its literals in its own way.
#[derive(Clone, Copy)]
pub(crate) enum Library {
    Insta,
    ExpectTest,
    Snapbox,
}

/// A macro call that ends in `@"..."`, or a call of `expect!` or of `str!`.
pub(crate) struct Assertion<'a> {
    pub(crate) library: Library,
    /// The lines of the whole call.
    pub(crate) lines: RangeInclusive<u32>,
    /// The bytes of the string literal after the `@`.
    pub(crate) literal: Range<usize>,
    /// The literal's value, [`squeezed`].
    pub(crate) value: String,
    /// The texts that insta may have recorded as the expression, each as an [`expression_key`].
    pub(crate) expressions: Vec<String>,
    /// The [`automatic_name`] of the function around the call. It is `None` outside a function,
    /// and where a macro supplies the function's name.
    pub(crate) function: Option<&'a str>,
    /// The indentation of the call's first line.
    pub(crate) indent: &'a str,
}

/// Removes whitespace and commas, so that an expression compares equal to what `stringify!` made
/// of it. That macro changes spacing, and adds and drops trailing commas.
pub(crate) fn expression_key(expression: &str) -> String {
    expression
        .chars()
        .filter(|&c| !c.is_whitespace() && c != ',')
        .collect()
}

/// Returns the name that insta gives the snapshots of a function.
pub(crate) fn automatic_name(function: &str) -> &str {
    function.strip_prefix("test_").unwrap_or(function)
}

/// Returns a snapshot's name without its `@suffix`.
pub(crate) fn without_suffix(name: &str) -> &str {
    name.split_once('@').map_or(name, |(before, _)| before)
}

/// Returns a snapshot's name without its `@suffix` and without a counter such as `-2`.
pub(crate) fn base_name(name: &str) -> &str {
    let name = without_suffix(name);
    match name.rsplit_once('-') {
        Some((base, counter)) if counter.parse::<u32>().is_ok() => base,
        _ => name,
    }
}

/// Finds a file's inline assertions, in the order in which they start.
pub(crate) fn inline_assertions<'a>(source: &'a Source<'a>) -> Vec<Assertion<'a>> {
    let functions = Functions::of(source);
    let mut assertions = Vec::new();
    for call in source.macro_calls() {
        let Some(literal) = inline_literal(source, call) else {
            continue;
        };
        let Some(value) = source.string(literal) else {
            continue;
        };
        let first_line = source.line(call.first);
        let function = functions
            .around(call.open)
            .and_then(|function| function.name);
        assertions.push(Assertion {
            library: Library::Insta,
            lines: first_line..=source.line(call.close),
            literal: source.range(literal),
            value: squeezed(&value),
            expressions: candidate_expressions(source, call, literal),
            function: function.map(automatic_name),
            indent: indentation(source, first_line),
        });
    }
    assertions
}

/// Returns the last token of a call's arguments, if an `@` comes before it.
fn inline_literal(source: &Source<'_>, call: MacroCall<'_>) -> Option<usize> {
    let is_closed = call.close > call.open;
    if !is_closed {
        return None;
    }
    let mut last = call.close - 1;
    if source.at(last) == "," {
        last -= 1;
    }
    (source.before(last, 1) == "@").then_some(last)
}

/// Lists the texts that insta may have recorded as a call's expression.
fn candidate_expressions(source: &Source<'_>, call: MacroCall<'_>, literal: usize) -> Vec<String> {
    let at_sign = literal - 1;
    let mut candidates = Vec::new();
    let mut so_far = String::new();
    for token in source.siblings(call.open + 1) {
        if token >= at_sign {
            break;
        }
        for inner in token..source.after(token) {
            if source.kind(inner) != Some(Kind::Doc) {
                so_far += &expression_key(source.at(inner));
            }
        }
        // A comma may be among generics, so the expression can end at any of them.
        if source.at(token) == "," && candidates.len() < CANDIDATE_LIMIT {
            candidates.push(so_far.clone());
        }
        // A string in a later argument may be the text that the user gave for the expression.
        if source.before(token, 1) == ","
            && let Some(given) = source.string(token)
        {
            candidates.push(expression_key(&given));
        }
    }
    candidates.dedup();
    candidates
}

pub(super) fn indentation<'a>(source: &Source<'a>, line: u32) -> &'a str {
    let text = &source.text[source.lines.bytes(line)];
    let width = text.len() - text.trim_start_matches([' ', '\t']).len();
    &text[..width]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check_values(text: &str, expected: &[&str]) {
        let source = Source::parse(text);
        let assertions = inline_assertions(&source);
        let values: Vec<_> = assertions.iter().map(|found| &found.value).collect();
        assert_eq!(values, expected);
    }

    #[track_caller]
    fn check_expressions(text: &str, expected: &[&str]) {
        let source = Source::parse(text);
        assert_eq!(inline_assertions(&source)[0].expressions, expected);
    }

    #[test]
    fn any_macro_that_ends_in_an_inline_literal_is_an_assertion() {
        check_values(r#"insta::assert_snapshot!(x, @"a b");"#, &["ab"]);
        check_values(r#"mine!(x, @r"a",); mine!(y, @"b");"#, &["a", "b"]);
    }

    #[test]
    fn other_calls_are_not_assertions() {
        check_values(r#"assert_snapshot!("name", "a");"#, &[]);
        check_values("assert_snapshot!(x, @$value);", &[]);
        check_values(r#"assert_snapshot!(x, @"a""#, &[]);
    }

    #[test]
    fn the_expression_may_end_at_any_comma_outside_brackets() {
        check_expressions(r#"m!(f(1, 2), @"")"#, &["f(12)"]);
        check_expressions(r#"m!(f::<A, B>(), @"")"#, &["f::<A", "f::<AB>()"]);
    }

    #[test]
    fn a_later_string_may_be_the_expression() {
        check_expressions(r#"m!(x, "a b", @"")"#, &["x", "ab", r#"x"ab""#]);
    }

    #[test]
    fn a_base_name_has_no_suffix_and_no_counter() {
        assert_eq!(base_name("parse-2@a.txt"), "parse");
        assert_eq!(base_name("parse-all"), "parse-all");
    }
}
