//! Reads the inline snapshots of a source file, with what identifies each across versions.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::super::assertions::{Assertion, expression_key, inline_assertions};
use super::super::committed::LiteralPlace;
use super::super::literal::literal_value;
use crate::source::Source;

/// An inline snapshot in one version of a file.
pub(super) struct Literal {
    pub(super) path: PathBuf,
    pub(super) place: LiteralPlace,
    /// The arguments before the literal, as they are written.
    pub(super) expression: String,
    /// The literal as it is written, with LF for CRLF.
    pub(super) written: String,
    pub(super) bytes: Range<usize>,
    /// The indentation of the assertion's first line.
    pub(super) indent: String,
    /// The line on which the assertion starts.
    pub(super) line: u32,
    pub(super) literal_line: u32,
}

/// Lists the inline snapshots of a file, in order.
pub(super) fn literals_in(path: &Path, source: &Source<'_>) -> Vec<Literal> {
    let mut literals = Vec::new();
    for assertion in inline_assertions(source) {
        literals.push(read_literal(path, source, &assertion));
    }

    let mut twins: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, Literal { place, .. }) in literals.iter().enumerate() {
        let key = (&place.modules, &place.function, &place.arguments);
        twins.entry(key).or_default().push(index);
    }
    let twins: Vec<_> = twins.into_values().collect();
    for indices in twins {
        for (position, &index) in indices.iter().enumerate() {
            literals[index].place.twin = position;
            literals[index].place.twins = indices.len();
        }
    }
    literals
}

fn read_literal(path: &Path, source: &Source<'_>, assertion: &Assertion<'_>) -> Literal {
    let token = source.token_from(assertion.literal.start);
    let at_sign = token - 1;
    let open = source.groups_around(token).next().unwrap_or(at_sign);
    let arguments = source.range(open).end..source.range(at_sign).start;
    let expression = source.text.get(arguments).unwrap_or_default();
    let expression = expression.trim().trim_end_matches(',');

    let mut modules = Vec::new();
    for open in source.groups_around(token) {
        if source.before(open, 2) == "mod" {
            modules.insert(0, source.before(open, 1).to_owned());
        }
    }
    Literal {
        path: path.to_owned(),
        place: LiteralPlace {
            modules,
            function: assertion.function.unwrap_or_default().to_owned(),
            arguments: expression_key(expression),
            twin: 0,
            twins: 1,
            value: literal_value(&source.string(token).unwrap_or_default()),
        },
        expression: expression.to_owned(),
        written: source.at(token).replace("\r\n", "\n"),
        bytes: assertion.literal.clone(),
        indent: assertion.indent.to_owned(),
        line: *assertion.lines.start(),
        literal_line: source.line(token),
    }
}
