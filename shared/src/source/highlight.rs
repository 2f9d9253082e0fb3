//! Finds the keywords, strings, comments and so on of a file, for the HTML report to colour.

use std::ops::Range;

use super::c_family;
use super::tokens::{Kind, Source};

// These are the names of classes in the report's style sheet.
const KEYWORD: &str = "k";
const FUNCTION: &str = "f";
const TYPE: &str = "t";
const STRING: &str = "s";
const VALUE: &str = "v";
const COMMENT: &str = "c";

/// This list is sorted, for a binary search.
#[rustfmt::skip]
const KEYWORDS: [&str; 38] = [
    "Self", "as", "async", "await", "break", "const", "continue", "crate", "dyn", "else", "enum",
    "extern", "false", "fn", "for", "if", "impl", "in", "let", "loop", "match", "mod", "move",
    "mut", "pub", "ref", "return", "self", "static", "struct", "super", "trait", "true", "type",
    "unsafe", "use", "where", "while",
];

/// Returns the bytes to colour, in order, each with the name of its class in the HTML report.
pub(crate) fn highlight(source: &Source<'_>) -> Vec<(Range<usize>, &'static str)> {
    let mut stretches = Vec::new();
    for token in 0..source.len() {
        if let Some(class) = class_of(source, token) {
            stretches.push((source.range(token), class));
        }
    }
    for comment in &source.comments {
        stretches.push((comment.clone(), COMMENT));
    }
    stretches.sort_by_key(|(bytes, _)| bytes.start);
    stretches
}

fn class_of(source: &Source<'_>, token: usize) -> Option<&'static str> {
    let text = source.at(token);
    match source.kind(token)? {
        Kind::Word if source.is_c => {
            let is_keyword = c_family::KEYWORDS.binary_search(&text).is_ok();
            is_keyword.then_some(KEYWORD)
        }
        Kind::Word if KEYWORDS.binary_search(&text).is_ok() => Some(KEYWORD),
        Kind::Word if source.before(token, 1) == "fn" => Some(FUNCTION),
        Kind::Word if source.macro_call(token).is_some() => Some(FUNCTION),
        Kind::Word if text.starts_with(char::is_uppercase) => Some(TYPE),
        Kind::Text => Some(STRING),
        Kind::Literal | Kind::Lifetime => Some(VALUE),
        Kind::Doc | Kind::InnerDoc => Some(COMMENT),
        Kind::Word | Kind::Punctuation | Kind::Open | Kind::Close => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[(&str, &str)]) {
        let found: Vec<_> = highlight(&Source::parse(text))
            .into_iter()
            .map(|(bytes, class)| (&text[bytes], class))
            .collect();
        assert_eq!(found, expected);
    }

    #[test]
    fn the_keywords_are_sorted() {
        assert!(KEYWORDS.is_sorted());
    }

    #[test]
    fn definitions_and_macros_are_functions_but_calls_are_not() {
        let expected = [("fn", KEYWORD), ("a", FUNCTION), ("c", FUNCTION)];
        check("fn a() { b(); c!() }", &expected);
    }

    #[test]
    fn a_capital_makes_a_type_unless_it_is_a_keyword() {
        check("Self::A", &[("Self", KEYWORD), ("A", TYPE)]);
    }

    #[test]
    fn strings_differ_from_other_literals() {
        check(
            "\"if\" 1 'a",
            &[("\"if\"", STRING), ("1", VALUE), ("'a", VALUE)],
        );
    }

    #[test]
    fn comments_take_their_place_among_the_tokens() {
        let expected = [("/* a */", COMMENT), ("1", VALUE), ("/// b", COMMENT)];
        check("/* a */ 1 /// b", &expected);
    }
}
