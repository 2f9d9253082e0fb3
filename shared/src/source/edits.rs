//! What an edit of one file changed: the insides of functions, only positions, or more than that.

use std::collections::BTreeSet;
use std::ops::Range;

use super::functions::Function;
use super::{Functions, Kind, Source};
use crate::source::{Position, Span};

/// Macros that expand to an expression and to nothing that other code could see.
#[rustfmt::skip]
pub(super) const PLAIN_MACROS: [&str; 25] = [
    "cfg", "concat", "dbg", "debug", "env", "eprint", "eprintln", "error", "file", "format", "format_args", "include_bytes",
    "include_str", "info", "json", "line", "matches", "print", "println", "stringify", "trace", "vec", "warn", "write", "writeln",
];

impl Source<'_> {
    /// Whether a token is in the arguments or the definition of a macro, which may do anything with it.
    pub(super) fn is_in_macro(&self, token: usize) -> bool {
        self.groups_around(token).any(|open| {
            self.before(open, 3) == "macro_rules" || self.macro_call(open.wrapping_sub(2)).is_some()
        })
    }

    /// The functions whose bodies can matter only to code that enters them, in order. None is within another.
    fn sealed_functions<'a>(&self, functions: &Functions<'a>) -> Vec<Function<'a>> {
        const ITEMS: [&str; 10] = [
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
        let is_sealed = |function: &&Function<'_>| {
            let mut qualifiers = (1..=4)
                .map(|distance| self.before(function.keyword, distance))
                .take_while(|word| !matches!(*word, "" | ";" | "{" | "}" | "]"));
            let returned = self
                .siblings(function.keyword)
                .take_while(|&token| token < function.open)
                .find(|&token| self.has_operator(token, "->"));
            let is_item = |token: usize| {
                ITEMS.contains(&self.at(token))
                    && self.before(token, 1) != "*"
                    && self.at(token + 1) != "("
            };
            // The type of an `async` or `impl Trait` function depends on its body, and a `const` one runs in the compiler.
            !qualifiers.any(|word| word == "const" || word == "async")
                && !(returned.unwrap_or(function.open)..function.open)
                    .any(|token| self.at(token) == "impl")
                && !(function.open..function.close).any(is_item)
                && !self.is_in_macro(function.keyword)
        };
        functions.all.iter().filter(is_sealed).copied().collect()
    }

    /// With its attributes.
    pub(super) fn function_span(&self, function: &Function<'_>) -> Span {
        self.lines
            .span(self.bytes(self.header_start(function.keyword), function.close))
    }

    /// Where a test of tokens holds: the function around each, or all of the file for one outside any.
    pub(crate) fn functions_where(&self, holds: impl Fn(usize) -> bool) -> Vec<Span> {
        let tokens: Vec<_> = (0..self.len()).filter(|&token| holds(token)).collect();
        if tokens.is_empty() {
            return Vec::new();
        }
        let functions = Functions::of(self);
        let span = |token| {
            functions.around(token).map_or_else(
                || self.lines.span(0..self.text.len()),
                |function| self.function_span(function),
            )
        };
        Vec::from_iter(tokens.into_iter().map(span).collect::<BTreeSet<_>>())
    }

    /// Whether a token can make what a program does depend on where its code is.
    pub(crate) fn observes_position(&self, token: usize) -> bool {
        match self.at(token) {
            "line" | "column" => self.macro_call(token).is_some(),
            "Location" | "Backtrace" | "set_hook" => true,
            text => self.kind(token) == Some(Kind::Text) && text.contains(".rs:"),
        }
    }
}

/// An edit that left everything outside the bodies of sealed functions as it was.
pub(crate) struct Edit<'a> {
    old: &'a Source<'a>,
    new: &'a Source<'a>,
    /// Runs of tokens that are the same, each with where it starts in the new text.
    kept: Vec<(Range<usize>, usize)>,
    /// The functions whose bodies changed, in the old text.
    pub(crate) changed: Vec<Span>,
}

impl<'a> Edit<'a> {
    /// `None` if more changed than that.
    pub(crate) fn between(old: &'a Source<'a>, new: &'a Source<'a>) -> Option<Self> {
        let [old_functions, new_functions] =
            [old, new].map(|source| source.sealed_functions(&Functions::of(source)));
        if old_functions.len() != new_functions.len() || old.fault.or(new.fault).is_some() {
            return None;
        }
        // `> =` is not `>=`, so whether punctuation is joined is part of a token.
        let token = |source: &'a Source<'a>, at: usize| {
            let is_joined = [at, at + 1].map(|at| source.kind(at)) == [Some(Kind::Punctuation); 2]
                && source.range(at).end == source.range(at + 1).start;
            (source.at(at), is_joined)
        };
        let same = |a: Range<usize>, b: Range<usize>| {
            a.map(|at| token(old, at)).eq(b.map(|at| token(new, at)))
        };
        let mut edit = Self {
            old,
            new,
            kept: Vec::new(),
            changed: Vec::new(),
        };
        let (mut old_at, mut new_at) = (0, 0);
        for (before, after) in old_functions.iter().zip(&new_functions) {
            if !same(old_at..before.open, new_at..after.open) {
                return None;
            }
            let is_same = same(before.open..before.close, after.open..after.close);
            if !is_same && unknown_macros(old, before) != unknown_macros(new, after) {
                return None;
            }
            edit.changed
                .extend((!is_same).then(|| old.function_span(before)));
            edit.kept.push((
                old_at..if is_same { before.close } else { before.open },
                new_at,
            ));
            (old_at, new_at) = (before.close, after.close);
        }
        edit.kept.push((old_at..old.len(), new_at));
        same(old_at..old.len(), new_at..new.len()).then_some(edit)
    }

    fn new_token(&self, old: usize) -> Option<usize> {
        let (run, start) = self
            .kept
            .get(self.kept.partition_point(|(run, _)| run.end <= old))?;
        run.contains(&old).then(|| start + old - run.start)
    }

    /// Where a span of the old text is now, by the tokens at its ends.
    pub(crate) fn moved(&self, span: Span) -> Option<Span> {
        let moved = |position: Position, is_end: bool| {
            let offset = self.old.lines.offset(position);
            let mut token = self.old.token_from(offset.saturating_sub(is_end.into()));
            // What is between tokens stays with the one before.
            token -= usize::from(
                self.old.range(token).start > offset.saturating_sub(is_end.into()) && token > 0,
            );
            let now = self.new.range(self.new_token(token)?).start
                + offset.checked_sub(self.old.range(token).start)?;
            Some(self.new.lines.position(now.min(self.new.text.len())))
        };
        Some(Span {
            start: moved(span.start, false)?,
            end: moved(span.end, true)?,
        })
    }

    /// Whether a macro call outside sealed functions has moved, and so may give a constant another `line!()`.
    pub(crate) fn moves_constants(&self) -> bool {
        let sealed = self.old.sealed_functions(&Functions::of(self.old));
        let is_sealed = |token: usize| {
            sealed
                .get(sealed.partition_point(|function| function.close < token))
                .is_some_and(|function| function.open < token)
        };
        let position =
            |source: &Source<'_>, token| source.lines.position(source.range(token).start);
        let mut telling = (0..self.old.len()).filter(|&token| {
            (self.old.macro_call(token).is_some() || self.old.at(token) == "caller")
                && !is_sealed(token)
        });
        telling.any(|token| {
            self.new_token(token).map(|now| position(self.new, now))
                != Some(position(self.old, token))
        })
    }
}

/// The calls, in a body, of macros that might expand to an `impl`, which all code can see.
fn unknown_macros<'a>(source: &Source<'a>, function: &Function<'_>) -> BTreeSet<&'a str> {
    let names = (function.open..function.close)
        .filter_map(|token| source.macro_call(token))
        .map(|call| call.name);
    let panics = |name: &str| {
        name.contains("assert")
            || matches!(
                name,
                "panic" | "todo" | "unimplemented" | "unreachable" | "bail" | "anyhow" | "ensure"
            )
    };
    names
        .filter(|name| !PLAIN_MACROS.contains(name) && !panics(name))
        .collect()
}
