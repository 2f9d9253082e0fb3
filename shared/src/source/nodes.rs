//! Where an item, a statement or a match arm ends, and where macros are called.

use super::{Kind, Source};

/// `name!(...)`, by the indices of its tokens.
#[derive(Clone, Copy)]
pub(crate) struct MacroCall<'a> {
    pub(crate) name: &'a str,
    /// The start of the path before the name.
    pub(crate) first: usize,
    pub(crate) open: usize,
    pub(crate) close: usize,
}

impl<'a> Source<'a> {
    /// The call whose name is this token.
    pub(crate) fn macro_call(&self, name: usize) -> Option<MacroCall<'a>> {
        let is_call = self.kind(name) == Some(Kind::Word)
            && self.at(name + 1) == "!"
            && self.kind(name + 2) == Some(Kind::Open);
        // After these, `!` is a negation.
        if !is_call
            || matches!(
                self.at(name),
                "if" | "while" | "match" | "return" | "in" | "else" | "break" | "mut"
            )
        {
            return None;
        }
        let mut first = name;
        while self.has_operator(first.wrapping_sub(2), "::") {
            first -= if self.kind(first.wrapping_sub(3)) == Some(Kind::Word) {
                3
            } else {
                2
            };
        }
        Some(MacroCall {
            name: self.at(name),
            first,
            open: name + 2,
            close: self.partner(name + 2),
        })
    }

    pub(crate) fn macro_calls(&self) -> impl Iterator<Item = MacroCall<'a>> {
        (0..self.len()).filter_map(|index| self.macro_call(index))
    }

    /// The first token from here that is no attribute and no doc comment.
    pub(super) fn past_attributes(&self, mut index: usize) -> usize {
        loop {
            match self.kind(index) {
                Some(Kind::Doc) => index += 1,
                _ if self.at(index) == "#" && self.at(index + 1) == "[" => {
                    index = self.after(index + 1)
                }
                _ => return index,
            }
        }
    }

    /// The keyword that says what kind of item starts here, past its visibility and qualifiers.
    pub(super) fn keyword(&self, start: usize) -> usize {
        let mut index = self.past_attributes(start);
        loop {
            index = match (self.at(index), self.at(index + 1)) {
                ("pub", "(") => self.after(index + 1),
                ("extern", _) if self.kind(index + 1) == Some(Kind::Text) => index + 2,
                ("const", "fn" | "unsafe" | "async" | "extern" | "impl" | "trait" | "{")
                | ("extern", "fn" | "{") => index + 1,
                ("pub" | "unsafe", _)
                | ("async" | "default" | "safe" | "auto", "fn" | "unsafe" | "extern" | "trait") => {
                    index + 1
                }
                // A label, or a macro's `$vis`.
                (_, ":") if self.kind(index) == Some(Kind::Lifetime) => index + 2,
                ("$", _)
                    if matches!(
                        self.at(index + 2),
                        "fn" | "impl" | "mod" | "struct" | "enum"
                    ) =>
                {
                    index + 2
                }
                _ => return index,
            };
        }
    }

    /// The last token of the item, statement, arm, field or argument that starts here.
    pub(super) fn node_end(&self, start: usize) -> usize {
        let first = self.keyword(start);
        let until = |from: usize, ends: &dyn Fn(usize) -> bool| {
            self.siblings(from)
                .find(|&index| ends(index))
                .or_else(|| self.siblings(from).last())
                .map_or(start, |last| self.partner(last))
        };
        match self.at(first) {
            "fn" | "impl" | "mod" | "trait" | "struct" | "enum" | "macro_rules" => {
                return self.item_end(first);
            }
            "union" if self.kind(first + 1) == Some(Kind::Word) => return self.item_end(first),
            "let" | "use" | "static" | "const" | "type" | "extern" => {
                return until(first, &|index| self.at(index) == ";");
            }
            _ => {}
        }
        let ends_statement =
            |index: usize| matches!(self.at(index), ";") || self.has_operator(index, "=>");
        let expression = match self.siblings(first).find(|&index| ends_statement(index)) {
            Some(arrow) if self.at(arrow) == "=" => arrow + 2,
            _ => first,
        };
        self.block_like_end(expression)
            .unwrap_or_else(|| self.expression_end(expression).max(start))
    }

    /// The first token of the item in whose header a token is.
    pub(super) fn header_start(&self, mut first: usize) -> usize {
        while !matches!(self.before(first, 1), "" | ";" | "}")
            && !matches!(self.kind(first - 1), Some(Kind::Open | Kind::InnerDoc))
        {
            let previous = self.partner(first - 1);
            if self.at(previous) == "["
                && self.before(previous, 1) == "!"
                && self.before(previous, 2) == "#"
            {
                break;
            }
            first = previous;
        }
        first
    }

    /// The `;` or the closing brace of an item. A brace within generics is a constant.
    pub(super) fn item_end(&self, keyword: usize) -> usize {
        let (mut angles, mut last) = (0usize, keyword);
        for index in self.siblings(keyword) {
            last = self.partner(index);
            match self.at(index) {
                "<" => angles += 1,
                ">" if self.before(index, 1) != "-" => angles = angles.saturating_sub(1),
                "{" if angles == 0 => break,
                ";" => break,
                _ => {}
            }
        }
        last
    }

    /// The end of an `if`, a loop, a block or a macro with braces, which needs no `;` or `,`.
    fn block_like_end(&self, start: usize) -> Option<usize> {
        let start = self.keyword(start);
        let mut path = self
            .siblings(start)
            .take_while(|&index| self.kind(index) == Some(Kind::Word) || self.at(index) == ":");
        let is_braced_macro = path.any(|index| {
            self.macro_call(index)
                .is_some_and(|call| self.at(call.open) == "{")
        });
        if !is_braced_macro
            && !matches!(
                self.at(start),
                "if" | "match" | "while" | "for" | "loop" | "{"
            )
        {
            return None;
        }
        // A brace that one of these follows is a pattern or a part of the condition, or has more to come.
        let goes_on = |brace: usize| {
            let next = self.after(brace);
            matches!(self.at(next), "else" | "=" | "in" | "." | "?" | "as")
                || brace != start && self.before(brace, 1) == "unsafe"
                || brace != start
                    && (self.has_operator(next, "&&") || self.has_operator(next, "||"))
        };
        let brace = self
            .siblings(start)
            .take_while(|&index| self.at(index) != ";")
            .find(|&index| self.at(index) == "{" && !goes_on(index));
        brace.map(|brace| self.partner(brace))
    }

    /// Up to a `;`, or a `,` that is not among generics or a closure's parameters.
    fn expression_end(&self, start: usize) -> usize {
        let (mut angles, mut in_parameters, mut last) = (0usize, false, start);
        for index in self.siblings(start) {
            last = self.partner(index);
            let previous = self.before(index, 1);
            match self.at(index) {
                "<" if angles > 0 || previous == ":" || index == start => angles += 1,
                ">" if previous != "-" => angles = angles.saturating_sub(1),
                "|" if in_parameters => in_parameters = false,
                "|" => {
                    in_parameters = index == start
                        || matches!(previous, "move" | ":" | "=" | "async" | "return")
                }
                "," if angles == 0 && !in_parameters => break,
                ";" => break,
                _ => {}
            }
        }
        last
    }

    /// The first token of the arm whose `=>` starts here, unless it has a guard, which runs whether or not it is taken.
    pub(super) fn unguarded_arm_start(&self, arrow: usize) -> Option<usize> {
        let mut first = arrow;
        while let Some(previous) = first
            .checked_sub(1)
            .filter(|&previous| Some(previous) != self.parent(arrow))
        {
            let opener = self.partner(previous);
            // A brace after a name is a struct's pattern only where more of the pattern, or the arrow, follows.
            let ends_earlier_arm =
                self.at(previous) == "}" && !matches!(self.at(first), "=" | "|" | "if");
            match self.at(previous) {
                "if" => return None,
                "," => break,
                _ if ends_earlier_arm => break,
                _ => first = opener,
            }
        }
        Some(first)
    }
}
