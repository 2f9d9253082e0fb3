//! The inline assertions in a source file.

use std::ops::{Range, RangeInclusive};

use super::literal::squeezed;
use crate::source::{Functions, Kind, Source};

/// A macro call that ends in `@"..."`.
pub(super) struct Assertion<'a> {
    pub(super) lines: RangeInclusive<u32>,
    pub(super) literal: Range<usize>,
    /// The literal's value, squeezed.
    pub(super) value: String,
    /// What insta may have recorded as its expression, each as an [`expression_key`].
    pub(super) expressions: Vec<String>,
    /// As insta would name it. `None` where a macro supplies the name.
    pub(super) function: Option<&'a str>,
    pub(super) indent: &'a str,
}

/// `stringify!` changes spacing, and adds and drops trailing commas.
pub(super) fn expression_key(expression: &str) -> String {
    expression
        .chars()
        .filter(|&c| !c.is_whitespace() && c != ',')
        .collect()
}

/// The name that insta gives the snapshots of a function.
pub(super) fn automatic_name(function: &str) -> &str {
    function.strip_prefix("test_").unwrap_or(function)
}

/// A snapshot's name without its `@suffix` and its `-2`.
pub(super) fn base_name(name: &str) -> &str {
    let name = name.split('@').next().unwrap_or(name);
    name.rsplit_once('-')
        .filter(|(_, counter)| counter.parse::<u32>().is_ok())
        .map_or(name, |(base, _)| base)
}

/// In the order in which they start.
pub(super) fn inline_assertions<'a>(source: &'a Source<'a>) -> Vec<Assertion<'a>> {
    let functions = Functions::of(source);
    let found = source
        .macro_calls()
        .filter(|call| call.close > call.open)
        .filter_map(|call| {
            let literal = call.close
                - if source.before(call.close, 1) == "," {
                    2
                } else {
                    1
                };
            let value = source
                .string(literal)
                .filter(|_| source.before(literal, 1) == "@")?;
            // A comma may be among generics, so the expression can end at any of them.
            let (mut expressions, mut so_far) = (Vec::new(), String::new());
            for token in source
                .siblings(call.open + 1)
                .take_while(|&token| token < literal - 1)
            {
                let group = (token..source.after(token))
                    .filter(|&inner| source.kind(inner) != Some(Kind::Doc));
                so_far.extend(group.map(|inner| expression_key(source.at(inner))));
                expressions.extend(
                    (source.at(token) == "," && expressions.len() < 16).then(|| so_far.clone()),
                );
                expressions.extend(
                    source
                        .string(token)
                        .filter(|_| source.before(token, 1) == ",")
                        .map(|given| expression_key(&given)),
                );
            }
            expressions.dedup();
            let first_line = &source.text[source.lines.bytes(source.line(call.first))];
            Some(Assertion {
                lines: source.line(call.first)..=source.line(call.close),
                literal: source.range(literal),
                value: squeezed(&value),
                expressions,
                function: functions
                    .around(call.open)
                    .and_then(|function| function.name)
                    .map(automatic_name),
                indent: &first_line
                    [..first_line.len() - first_line.trim_start_matches([' ', '\t']).len()],
            })
        });
    found.collect()
}
