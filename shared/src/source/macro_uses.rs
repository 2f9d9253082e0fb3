//! Finds which macros a file uses, and whether a `macro_rules!` holds code.

use std::collections::BTreeSet;

use super::conditions::{Conditions, Nesting};
use super::functions::Functions;
use super::tokens::{Kind, Source};

/// The words that start a declaration, which runs nothing unless a function is in it.
const DECLARATIONS: [&str; 12] = [
    "const",
    "enum",
    "extern",
    "impl",
    "macro_rules",
    "mod",
    "pub",
    "static",
    "struct",
    "trait",
    "type",
    "use",
];

/// The tokens that only a statement or an expression has.
const SIGNS_OF_CODE: [&str; 18] = [
    "if", "match", "for", "while", "loop", "let", "return", "+", "-", "*", "/", "%", "=", "|", "^",
    "?", ".", "as",
];

/// A place that expands a macro, if it is compiled itself.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MacroUse {
    pub(crate) name: String,
    pub(crate) nesting: Nesting,
    pub(crate) user: MacroUser,
}

/// The kind of text in which a macro is used.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MacroUser {
    Code,
    /// The definition of the macro with this name.
    Macro(String),
    Documentation,
}

/// Lists the uses of macros, with none twice. `defined` has the names of the file's own macros.
pub(super) fn macro_uses(
    source: &Source<'_>,
    conditions: &Conditions,
    defined: &[&str],
) -> BTreeSet<MacroUse> {
    let mut uses = BTreeSet::new();
    let mut add = |name: &str, token, user| {
        uses.insert(MacroUse {
            name: name.trim_start_matches("r#").to_owned(),
            nesting: conditions.nesting_at(source.range(token).start),
            user,
        });
    };
    for token in 0..source.len() {
        match source.kind(token) {
            Some(Kind::Word) if uses_macro(source, token, defined) => {
                let user = match source.defining_macro(token) {
                    Some(name) => MacroUser::Macro(name.trim_start_matches("r#").to_owned()),
                    None => MacroUser::Code,
                };
                add(source.at(token), token, user);
            }
            Some(Kind::Doc | Kind::InnerDoc) => {
                for name in calls_in_prose(source.at(token)) {
                    add(name, token, MacroUser::Documentation);
                }
            }
            _ => {}
        }
    }
    uses
}

/// Whether a word calls a macro, gives one another name, or hands one to another macro.
fn uses_macro(source: &Source<'_>, word: usize, defined: &[&str]) -> bool {
    if source.macro_call(word).is_some() {
        return true;
    }
    defined.contains(&source.identifier(word))
        && source.before(word, 2) != "macro_rules"
        && (source.at(word + 1) == "as" || source.is_in_macro(word))
}

/// Lists each word that stands before a `!` and a bracket.
fn calls_in_prose(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices('!')
        .filter(|&(bang, _)| text[bang + 1..].trim_start().starts_with(['(', '[', '{']))
        .filter_map(|(bang, _)| {
            text[..bang]
                .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
        })
}

/// Whether a rule of the `macro_rules!` that a bracket opens expands to something that can run.
pub(super) fn holds_code(source: &Source<'_>, functions: &Functions<'_>, open: usize) -> bool {
    let next = functions.all.partition_point(|it| it.keyword < open);
    let close = source.partner(open);
    if functions.all.get(next).is_some_and(|it| it.keyword < close) {
        return true;
    }
    source
        .siblings(open + 1)
        .filter(|&token| source.has_operator(token, "=>"))
        .any(|arrow| expands_to_code(source, arrow + 2))
}

/// Whether the right side of a rule, which has no function, has a statement or an expression.
fn expands_to_code(source: &Source<'_>, open: usize) -> bool {
    let mut token = open + 1;
    while token < source.partner(open) {
        let text = source.at(token);
        let previous = source.before(token, 1);
        if text == "#" && source.at(token + 1) == "[" {
            token = source.after(token + 1);
        } else if DECLARATIONS.contains(&text) && previous != "$" {
            token = source.node_end(token).max(token) + 1;
        } else if ends_repetition(source, token) {
            token += 1;
        } else if SIGNS_OF_CODE.contains(&text) || starts_arguments(source, token) {
            return true;
        } else {
            token += 1;
        }
    }
    false
}

/// Whether a token is the separator or the operator after `$( .. )`.
fn ends_repetition(source: &Source<'_>, token: usize) -> bool {
    let closes = |distance| {
        let close = token.wrapping_sub(distance);
        source.at(close) == ")" && source.before(source.partner(close), 1) == "$"
    };
    closes(1) || closes(2)
}

/// Whether a token opens the arguments of a function or a macro.
fn starts_arguments(source: &Source<'_>, token: usize) -> bool {
    source.at(token) == "(" && (source.is_word(token - 1) || source.before(token, 1) == "!")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_code(expansion: &str) -> bool {
        let text = format!("macro_rules! m {{ ($($a:tt)+) => {{ {expansion} }}; }}");
        let source = Source::parse(&text);
        holds_code(&source, &Functions::of(&source), 3)
    }

    fn used(text: &str) -> Vec<String> {
        let source = Source::parse(text);
        let uses = macro_uses(&source, &Conditions::find(&source), &["m"]);
        uses.into_iter().map(|found| found.name).collect()
    }

    #[test]
    fn functions_statements_and_expressions_are_code() {
        for expansion in [
            "impl A { fn f() {} }",
            "$a * 2",
            "f($a)",
            "if $a {}",
            "panic!()",
        ] {
            assert!(is_code(expansion), "{expansion}");
        }
    }

    #[test]
    fn declarations_and_literals_are_no_code() {
        let declarations = [
            "pub struct A(u8);",
            "$(impl T for $a {})*",
            "const A: u8 = 1 + 1;",
        ];
        for expansion in declarations
            .into_iter()
            .chain(["", "\"a\"", "$(#[cfg(a)] $a),*"])
        {
            assert!(!is_code(expansion), "{expansion}");
        }
    }

    #[test]
    fn a_macro_is_used_by_a_call_another_name_or_another_macro() {
        assert_eq!(used("a::b!(); b!();"), ["b"]);
        assert_eq!(used("use m as n;"), ["m"]);
        assert_eq!(used("each!(m);"), ["each", "m"]);
        assert!(used("macro_rules! m {} pub(crate) use m;").is_empty());
    }
}
