//! Which stretches of a file are keywords, strings, comments and so on.

use std::ops::Range;

use super::{Kind, Source};

#[rustfmt::skip]
const KEYWORDS: [&str; 38] = [
    "Self", "as", "async", "await", "break", "const", "continue", "crate", "dyn", "else", "enum", "extern", "false",
    "fn", "for", "if", "impl", "in", "let", "loop", "match", "mod", "move", "mut", "pub", "ref", "return", "self",
    "static", "struct", "super", "trait", "true", "type", "unsafe", "use", "where", "while",
];

/// In order, each with the name of its class in the HTML report.
pub(crate) fn highlight(source: &Source<'_>) -> Vec<(Range<usize>, &'static str)> {
    let tokens = (0..source.len()).filter_map(|index| {
        let text = source.at(index);
        let class = match source.kind(index)? {
            Kind::Word if KEYWORDS.binary_search(&text).is_ok() => "k",
            Kind::Word if source.before(index, 1) == "fn" || source.macro_call(index).is_some() => {
                "f"
            }
            Kind::Word if text.starts_with(char::is_uppercase) => "t",
            Kind::Text => "s",
            Kind::Literal | Kind::Lifetime => "v",
            Kind::Doc | Kind::InnerDoc => "c",
            _ => return None,
        };
        Some((source.range(index), class))
    });
    let mut stretches: Vec<_> = tokens
        .chain(source.comments.iter().map(|comment| (comment.clone(), "c")))
        .collect();
    stretches.sort_by_key(|(range, _)| range.start);
    stretches
}
