//! The functions of a file, and the `macro_rules!` definitions.

use std::collections::HashMap;

use super::{Kind, Source};

/// A function with a body, by the indices of its tokens.
#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    /// `None` where a macro supplies it.
    pub(crate) name: Option<&'a str>,
    pub(crate) keyword: usize,
    pub(crate) open: usize,
    pub(crate) close: usize,
}

pub(crate) struct Functions<'a> {
    source: &'a Source<'a>,
    /// In the order in which they start.
    pub(crate) all: Vec<Function<'a>>,
    by_body: HashMap<usize, usize>,
}

impl<'a> Functions<'a> {
    pub(crate) fn of(source: &'a Source<'a>) -> Self {
        let is_named = |keyword: usize| {
            source.kind(keyword + 1) == Some(Kind::Word)
                || matches!(source.at(keyword + 1), "$" | "[" | "#")
        };
        let keywords =
            (0..source.len()).filter(|&index| source.at(index) == "fn" && is_named(index));
        let all: Vec<_> = keywords
            .filter_map(|keyword| {
                let close =
                    Some(source.item_end(keyword)).filter(|&last| source.at(last) == "}")?;
                let name = (source.kind(keyword + 1) == Some(Kind::Word))
                    .then(|| source.at(keyword + 1).trim_start_matches("r#"));
                Some(Function {
                    name,
                    keyword,
                    open: source.partner(close),
                    close,
                })
            })
            .collect();
        Self {
            source,
            by_body: all
                .iter()
                .enumerate()
                .map(|(index, function)| (function.open, index))
                .collect(),
            all,
        }
    }

    /// The innermost one whose body holds a token.
    pub(crate) fn around(&self, token: usize) -> Option<&Function<'a>> {
        self.source
            .groups_around(token)
            .find_map(|open| self.all.get(*self.by_body.get(&open)?))
    }
}

impl<'a> Source<'a> {
    /// The opening brackets around a token, from the inside out, as far as anyone nests them.
    pub(crate) fn groups_around(&self, token: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.parent(token), |&open| self.parent(open)).take(1024)
    }

    /// The name of the `macro_rules!` that a token is in.
    pub(crate) fn defining_macro(&self, token: usize) -> Option<&'a str> {
        self.groups_around(token)
            .find(|&open| self.before(open, 3) == "macro_rules")
            .map(|open| self.before(open, 1))
    }
}
