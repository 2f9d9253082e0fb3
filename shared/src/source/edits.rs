//! Works out what an edit of one file changed: the bodies of functions, only positions, or more.
//!
//! A function is called self-contained here if its body can matter only to code that enters it. An
//! edit of such a body can affect only the tests that ran the function.

use std::collections::BTreeSet;
use std::ops::Range;

use super::functions::{Function, Functions};
use super::macros::PLAIN_MACROS;
use super::span::{Position, Span};
use super::tokens::{Kind, Source};

/// The keywords that start an item within a body, which code outside it may be able to see.
const ITEM_KEYWORDS: [&str; 10] = [
    "const",
    "enum",
    "extern",
    "fn",
    "impl",
    "macro_rules",
    "mod",
    "static",
    "struct",
    "trait",
];

/// How many tokens before an `fn` are searched for `const` and `async`.
const QUALIFIER_LIMIT: usize = 4;

/// An edit that left every token outside the bodies of self-contained functions as it was.
pub(crate) struct Edit<'a> {
    old: &'a Source<'a>,
    new: &'a Source<'a>,
    /// The runs of tokens that did not change, in order.
    kept: Vec<KeptTokens>,
    /// The spans, in the old text, of the functions whose bodies changed.
    pub(crate) changed: Vec<Span>,
}

/// A run of tokens that both texts have.
struct KeptTokens {
    old: Range<usize>,
    new_start: usize,
}

impl<'a> Edit<'a> {
    /// Compares two versions of a file. It returns `None` if either has a fault, or if anything
    /// changed but layout, plain comments and the bodies of self-contained functions.
    pub(crate) fn between(old: &'a Source<'a>, new: &'a Source<'a>) -> Option<Self> {
        if old.fault.is_some() || new.fault.is_some() {
            return None;
        }
        let old_functions = self_contained_functions(old);
        let new_functions = self_contained_functions(new);
        if old_functions.len() != new_functions.len() {
            return None;
        }
        let mut edit = Self {
            old,
            new,
            kept: Vec::new(),
            changed: Vec::new(),
        };
        let mut old_start = 0;
        let mut new_start = 0;
        for (before, after) in old_functions.iter().zip(&new_functions) {
            if !edit.are_same(old_start..before.open, new_start..after.open) {
                return None;
            }
            let mut kept_end = before.close;
            if !edit.are_same(before.open..before.close, after.open..after.close) {
                if unknown_macros(old, before) != unknown_macros(new, after) {
                    return None;
                }
                edit.changed.push(old.function_span(before));
                kept_end = before.open;
            }
            edit.kept.push(KeptTokens {
                old: old_start..kept_end,
                new_start,
            });
            old_start = before.close;
            new_start = after.close;
        }
        if !edit.are_same(old_start..old.len(), new_start..new.len()) {
            return None;
        }
        edit.kept.push(KeptTokens {
            old: old_start..old.len(),
            new_start,
        });
        Some(edit)
    }

    /// Returns where a span of the old text is now, by following the tokens at its ends. It is
    /// `None` if an end is in a body that changed.
    pub(crate) fn moved(&self, span: Span) -> Option<Span> {
        let start = self.old.lines.offset(span.start);
        let end = self.old.lines.offset(span.end);
        Some(Span {
            start: self.moved_with(start, start)?,
            // The end is not part of the span, so it follows the byte before it.
            end: self.moved_with(end, end.saturating_sub(1))?,
        })
    }

    /// Whether a macro call or a `caller` outside self-contained functions has moved, and so may
    /// give a constant another `line!()`.
    pub(crate) fn moves_constants(&self) -> bool {
        let functions = self_contained_functions(self.old);
        (0..self.old.len()).any(|token| {
            let may_read_position =
                self.old.macro_call(token).is_some() || self.old.at(token) == "caller";
            may_read_position && !is_in_body(&functions, token) && self.has_moved(token)
        })
    }

    /// Whether a run of old tokens is the same as a run of new ones.
    fn are_same(&self, old: Range<usize>, new: Range<usize>) -> bool {
        old.len() == new.len()
            && old.zip(new).all(|(old, new)| {
                self.old.at(old) == self.new.at(new)
                    && is_joined_to_next(self.old, old) == is_joined_to_next(self.new, new)
            })
    }

    /// Returns the index that an old token has in the new text, if it was kept.
    fn new_token(&self, token: usize) -> Option<usize> {
        let index = self.kept.partition_point(|run| run.old.end <= token);
        let run = self.kept.get(index)?;
        Some(run.new_start + token.checked_sub(run.old.start)?)
    }

    /// Returns the new position of an old `offset`, which keeps its distance from the start of the
    /// token at the byte `anchor`.
    fn moved_with(&self, offset: usize, anchor: usize) -> Option<Position> {
        let mut token = self.old.token_from(anchor);
        // A byte between two tokens stays with the one before.
        if self.old.range(token).start > anchor {
            token = token.saturating_sub(1);
        }
        let distance = offset.checked_sub(self.old.range(token).start)?;
        let new_offset = self.new.range(self.new_token(token)?).start + distance;
        Some(self.new.lines.position(new_offset.min(self.new.text.len())))
    }

    fn has_moved(&self, token: usize) -> bool {
        self.new_token(token)
            .is_none_or(|now| start_position(self.new, now) != start_position(self.old, token))
    }
}

impl Source<'_> {
    /// Whether a token can make what a program does depend on where its code is.
    pub(crate) fn observes_position(&self, token: usize) -> bool {
        match self.at(token) {
            "line" | "column" => self.macro_call(token).is_some(),
            "Location" | "Backtrace" | "set_hook" => true,
            text => self.kind(token) == Some(Kind::Text) && text.contains(".rs:"),
        }
    }
}

fn start_position(source: &Source<'_>, token: usize) -> Position {
    source.lines.position(source.range(token).start)
}

/// Whether punctuation touches more punctuation after it. This matters because `> =` is not `>=`.
fn is_joined_to_next(source: &Source<'_>, token: usize) -> bool {
    source.kind(token) == Some(Kind::Punctuation)
        && source.kind(token + 1) == Some(Kind::Punctuation)
        && source.range(token).end == source.range(token + 1).start
}

/// Lists a file's self-contained functions in order. None of them is within another.
fn self_contained_functions<'a>(source: &'a Source<'a>) -> Vec<Function<'a>> {
    let mut functions = Functions::of(source).all;
    // A `const` function runs in the compiler, and the type of an `async` or `impl Trait` function
    // depends on its body.
    functions.retain(|function| {
        !is_const_or_async(source, function)
            && !returns_impl_trait(source, function)
            && !holds_item(source, function)
            && !source.is_in_macro(function.keyword)
    });
    functions
}

fn is_const_or_async(source: &Source<'_>, function: &Function<'_>) -> bool {
    (1..=QUALIFIER_LIMIT)
        .map(|distance| source.before(function.keyword, distance))
        .take_while(|&word| !matches!(word, "" | ";" | "{" | "}" | "]"))
        .any(|word| word == "const" || word == "async")
}

fn returns_impl_trait(source: &Source<'_>, function: &Function<'_>) -> bool {
    let Some(arrow) = source.return_arrow(function) else {
        return false;
    };
    (arrow..function.open).any(|token| source.at(token) == "impl")
}

fn holds_item(source: &Source<'_>, function: &Function<'_>) -> bool {
    (function.open..function.close).any(|token| {
        // `*const T` and `fn()` are types.
        ITEM_KEYWORDS.contains(&source.at(token))
            && source.before(token, 1) != "*"
            && source.at(token + 1) != "("
    })
}

/// Whether a token is in the body of one of some functions, which are in order and not nested.
fn is_in_body(functions: &[Function<'_>], token: usize) -> bool {
    let candidate = functions.partition_point(|function| function.close < token);
    functions
        .get(candidate)
        .is_some_and(|function| function.open < token)
}

/// Names the macros in a body that might expand to an `impl`, which all code can see.
fn unknown_macros<'a>(source: &Source<'a>, function: &Function<'_>) -> BTreeSet<&'a str> {
    (function.open..function.close)
        .filter_map(|token| source.macro_call(token))
        .map(|call| call.name)
        .filter(|name| !PLAIN_MACROS.contains(name) && !is_failure_macro(name))
        .collect()
}

/// Whether a macro only asserts, panics or makes an error.
fn is_failure_macro(name: &str) -> bool {
    name.contains("assert")
        || matches!(
            name,
            "panic" | "todo" | "unimplemented" | "unreachable" | "bail" | "anyhow" | "ensure"
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_edit<T>(old: &str, new: &str, read: impl Fn(&Edit<'_>) -> T) -> Option<T> {
        let old = Source::parse(old);
        let new = Source::parse(new);
        Edit::between(&old, &new).map(|edit| read(&edit))
    }

    /// `expected` has the first line of each changed function, or `None` if more than that changed.
    #[track_caller]
    fn check(old: &str, new: &str, expected: Option<&[u32]>) {
        let lines = with_edit(old, new, |edit| {
            Vec::from_iter(edit.changed.iter().map(|span| span.start.line))
        });
        assert_eq!(lines.as_deref(), expected);
    }

    /// Checks the edit that turns each `1` of a text into `2`.
    #[track_caller]
    fn check_new_number(old: &str, expected: Option<&[u32]>) {
        check(old, &old.replace('1', "2"), expected);
    }

    /// `expected` is the new text at the place to which `part` of the old text moved.
    #[track_caller]
    fn check_moved(old: &str, new: &str, part: &str, expected: Option<&str>) {
        let start = old.find(part).unwrap();
        let moved = with_edit(old, new, |edit| {
            let span = edit.moved(edit.old.lines.span(start..start + part.len()))?;
            Some(&new[edit.new.lines.offset(span.start)..edit.new.lines.offset(span.end)])
        });
        assert_eq!(moved, Some(expected));
    }

    #[test]
    fn layout_and_plain_comments_change_nothing() {
        check("fn a() { b }", "// Why.\nfn a() {\n    b\n}", Some(&[]));
    }

    #[test]
    fn an_edit_of_a_body_changes_only_its_function() {
        check_new_number("fn a() { 0 }\nfn b() { 1 }", Some(&[2]));
    }

    #[test]
    fn an_edit_outside_bodies_is_not_confined() {
        check_new_number("fn a(b: [u8; 1]) {}", None);
        check_new_number("fn a() {} const B: u8 = 1;", None);
        check("fn a() {}", "fn a() {} fn b() {}", None);
    }

    #[test]
    fn an_edit_of_a_body_that_others_depend_on_is_not_confined() {
        check_new_number("const fn a() { 1 }", None);
        check_new_number("pub async unsafe fn a() { 1 }", None);
        check_new_number("fn a() -> impl Copy { 1 }", None);
        check_new_number("fn a() { impl B for C {} 1 }", None);
        check_new_number("m! { fn a() { 1 } }", None);
    }

    #[test]
    fn pointer_types_are_not_items() {
        check_new_number("fn a() { 1 as *const fn() }", Some(&[1]));
    }

    #[test]
    fn only_known_macros_may_be_added_to_a_body() {
        check("fn a() {}", "fn a() { dbg!(); assert!(b) }", Some(&[1]));
        check("fn a() {}", "fn a() { other!() }", None);
    }

    #[test]
    fn splitting_an_operator_is_a_change() {
        check("fn a() { b && c }", "fn a() { b & &c }", Some(&[1]));
    }

    #[test]
    fn a_file_with_a_fault_is_not_compared() {
        check("fn a() {", "fn a() {", None);
    }

    #[test]
    fn a_span_follows_its_tokens_unless_they_changed() {
        let old = "fn a() { 1 } fn b() { c(d) }";
        let new = "fn a() { 1 + 2 }\nfn b() { c( d ) }";
        check_moved(old, new, "c(d)", Some("c( d )"));
        check_moved(old, new, "1", None);
    }

    #[test]
    fn only_a_macro_outside_bodies_moves_constants() {
        let moves = |old: &str| with_edit(old, &format!("\n{old}"), |edit| edit.moves_constants());
        assert_eq!(moves("const A: u32 = line!();"), Some(true));
        assert_eq!(moves("fn a() { line!() }"), Some(false));
    }

    #[test]
    fn locations_in_code_and_in_strings_observe_positions() {
        let source = Source::parse(r#"line line!() Location "a.rs:1" "a.rs""#);
        let found: Vec<_> = (0..source.len())
            .filter(|&token| source.observes_position(token))
            .map(|token| source.at(token))
            .collect();
        assert_eq!(found, ["line", "Location", r#""a.rs:1""#]);
    }
}
