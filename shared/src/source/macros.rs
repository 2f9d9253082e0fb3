//! Finds where macros are called and defined.

use super::tokens::{Kind, Source};

/// Macros that assert nothing, and expand to an expression and to nothing that other code could see.
#[rustfmt::skip]
pub(super) const PLAIN_MACROS: [&str; 25] = [
    "cfg", "concat", "dbg", "debug", "env", "eprint", "eprintln", "error", "file", "format",
    "format_args", "include_bytes", "include_str", "info", "json", "line", "matches", "print",
    "println", "stringify", "trace", "vec", "warn", "write", "writeln",
];

/// A call such as `name!(...)`, by the indices of its tokens.
#[derive(Clone, Copy)]
pub(crate) struct MacroCall<'a> {
    /// The macro's name, without its path.
    pub(crate) name: &'a str,
    /// The start of the path before the name.
    pub(crate) first: usize,
    /// The opening bracket.
    pub(crate) open: usize,
    /// The closing bracket, or `open` again if there is none.
    pub(crate) close: usize,
}

impl<'a> Source<'a> {
    /// Returns the call whose name is this token.
    pub(crate) fn macro_call(&self, name: usize) -> Option<MacroCall<'a>> {
        let looks_like_call = self.is_word(name)
            && self.at(name + 1) == "!"
            && self.kind(name + 2) == Some(Kind::Open);
        if !looks_like_call || may_precede_negation(self.at(name)) {
            return None;
        }
        let open = name + 2;
        Some(MacroCall {
            name: self.at(name),
            first: self.path_start(name),
            open,
            close: self.partner(open),
        })
    }

    /// Lists every call, including those within other calls, in the order of their names.
    pub(crate) fn macro_calls(&self) -> impl Iterator<Item = MacroCall<'a>> {
        (0..self.len()).filter_map(|index| self.macro_call(index))
    }

    /// Returns the call whose arguments start with this bracket.
    pub(super) fn macro_call_opened_by(&self, open: usize) -> Option<MacroCall<'a>> {
        self.macro_call(open.checked_sub(2)?)
    }

    /// Returns the name of the innermost `macro_rules!` that a token is in.
    pub(crate) fn defining_macro(&self, token: usize) -> Option<&'a str> {
        self.groups_around(token)
            .find(|&open| self.opens_macro_definition(open))
            .map(|open| self.before(open, 1))
    }

    /// Whether a token is in the arguments or the definition of a macro, which may do anything
    /// with it.
    pub(super) fn is_in_macro(&self, token: usize) -> bool {
        self.groups_around(token).any(|open| {
            self.opens_macro_definition(open) || self.macro_call_opened_by(open).is_some()
        })
    }

    /// Whether `macro_rules! name` comes before a bracket.
    fn opens_macro_definition(&self, open: usize) -> bool {
        self.before(open, 3) == "macro_rules"
    }

    /// Returns the first token of the path that ends in a name.
    fn path_start(&self, name: usize) -> usize {
        let mut first = name;
        while self.has_operator(first.wrapping_sub(2), "::") {
            first -= 2;
            if self.is_word(first.wrapping_sub(1)) {
                first -= 1;
            }
        }
        first
    }
}

/// Whether a word is a keyword after which `!(...)` is a negation.
fn may_precede_negation(word: &str) -> bool {
    matches!(
        word,
        "if" | "while" | "match" | "return" | "in" | "else" | "break" | "mut"
    )
}

/// Whether a user's settings list a name. They may say `todo!` or `log::trace` as well as the bare
/// name.
pub(super) fn is_listed(settings: &[String], name: &str) -> bool {
    settings
        .iter()
        .any(|setting| setting.trim_end_matches('!').rsplit("::").next() == Some(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let source = Source::parse(text);
        let calls: Vec<_> = source
            .macro_calls()
            .map(|call| &text[source.bytes(call.first, call.close)])
            .collect();
        assert_eq!(calls, expected);
    }

    #[test]
    fn a_call_starts_with_its_path() {
        check("x = a::b::c![1];", &["a::b::c![1]"]);
        check("x = ::c! {};", &["::c! {}"]);
    }

    #[test]
    fn calls_within_calls_are_found() {
        check("a!(b!())", &["a!(b!())", "b!()"]);
    }

    #[test]
    fn negations_and_definitions_are_not_calls() {
        check("if !(a) { return !(b) } a != (b); macro_rules! m {}", &[]);
    }

    #[test]
    fn a_token_knows_the_definition_that_it_is_in() {
        let text = "macro_rules! m { () => { x } } y";
        let source = Source::parse(text);
        let around = |c| source.defining_macro(source.token_from(text.find(c).unwrap()));
        assert_eq!(around('x'), Some("m"));
        assert_eq!(around('y'), None);
    }

    #[test]
    fn a_setting_may_have_a_path_and_a_bang() {
        let settings = ["log::trace!".to_owned()];
        assert!(is_listed(&settings, "trace"));
        assert!(!is_listed(&settings, "log"));
    }
}
