//! Finds where a node starts and ends. A node is an item, a statement, a match arm, a field or an
//! argument.

use super::tokens::{Kind, Source};

impl Source<'_> {
    /// Returns the last token of the node that starts here, perhaps with attributes.
    pub(super) fn node_end(&self, start: usize) -> usize {
        let first = self.keyword(start);
        match self.at(first) {
            "fn" | "impl" | "mod" | "trait" | "struct" | "enum" | "macro_rules" => {
                self.item_end(first)
            }
            "union" if self.is_word(first + 1) => self.item_end(first),
            "let" | "use" | "static" | "const" | "type" | "extern" => self.statement_end(first),
            _ => {
                let expression = self.arm_body(first).unwrap_or(first);
                self.block_like_end(expression)
                    .unwrap_or_else(|| self.expression_end(expression).max(start))
            }
        }
    }

    /// Returns the `;` or the closing brace that ends an item.
    pub(super) fn item_end(&self, keyword: usize) -> usize {
        let mut open_angles = 0usize;
        let mut last = keyword;
        for index in self.siblings(keyword) {
            last = self.partner(index);
            match self.at(index) {
                "<" => open_angles += 1,
                ">" if self.before(index, 1) != "-" => open_angles = open_angles.saturating_sub(1),
                // A brace within generics is a constant, and not the body.
                "{" if open_angles == 0 => break,
                ";" => break,
                _ => {}
            }
        }
        last
    }

    /// Returns the first token, attributes included, of the item whose header holds a token.
    pub(super) fn header_start(&self, token: usize) -> usize {
        let mut first = token;
        while !self.starts_item(first) {
            first = self.partner(first - 1);
        }
        first
    }

    /// Returns the first token of the match arm whose `=>` starts here. An arm with a guard gives
    /// `None`, because the guard runs whether or not the arm is taken.
    pub(super) fn unguarded_arm_start(&self, arrow: usize) -> Option<usize> {
        let mut first = arrow;
        while let Some(previous) = first.checked_sub(1)
            && Some(previous) != self.parent(arrow)
        {
            match self.at(previous) {
                "if" => return None,
                "," => break,
                // A brace ends an earlier arm, unless it ends a struct's pattern. Then the arrow,
                // another pattern or a guard follows it.
                "}" if !matches!(self.at(first), "=" | "|" | "if") => break,
                _ => first = self.partner(previous),
            }
        }
        Some(first)
    }

    /// Whether the token before this one cannot belong to the same item's header.
    fn starts_item(&self, index: usize) -> bool {
        let Some(previous) = index.checked_sub(1) else {
            return true;
        };
        let open = self.partner(previous);
        let ends_inner_attribute =
            self.at(open) == "[" && self.before(open, 1) == "!" && self.before(open, 2) == "#";
        matches!(self.at(previous), "" | ";" | "}")
            || matches!(self.kind(previous), Some(Kind::Open | Kind::InnerDoc))
            || ends_inner_attribute
    }

    /// Returns the token that says what kind of node starts here, past its attributes, its
    /// visibility and its qualifiers.
    pub(super) fn keyword(&self, start: usize) -> usize {
        let mut index = self.past_attributes(start);
        while let Some(next) = self.past_qualifier(index) {
            index = next;
        }
        index
    }

    /// Returns the first token from here that is not in an attribute or a doc comment.
    pub(super) fn past_attributes(&self, mut index: usize) -> usize {
        loop {
            if self.kind(index) == Some(Kind::Doc) {
                index += 1;
            } else if self.at(index) == "#" && self.at(index + 1) == "[" {
                index = self.after(index + 1);
            } else {
                return index;
            }
        }
    }

    /// Returns the token after the visibility, qualifier or label that starts here, if one does.
    fn past_qualifier(&self, index: usize) -> Option<usize> {
        let next = index + 1;
        match (self.at(index), self.at(next)) {
            ("pub", "(") => Some(self.after(next)),
            ("pub" | "unsafe", _) => Some(next),
            ("extern", _) if self.kind(next) == Some(Kind::Text) => Some(next + 1),
            ("extern", "fn" | "{") => Some(next),
            ("const", "fn" | "unsafe" | "async" | "extern" | "impl" | "trait" | "{") => Some(next),
            ("async" | "default" | "safe" | "auto", "fn" | "unsafe" | "extern" | "trait") => {
                Some(next)
            }
            // This is a label.
            (_, ":") if self.kind(index) == Some(Kind::Lifetime) => Some(next + 1),
            // This is a macro's `$vis`.
            ("$", _) => match self.at(next + 1) {
                "fn" | "impl" | "mod" | "struct" | "enum" => Some(next + 1),
                _ => None,
            },
            _ => None,
        }
    }

    /// Returns the next `;`, or the last token of the group if there is none.
    fn statement_end(&self, start: usize) -> usize {
        let mut last = start;
        for index in self.siblings(start) {
            last = self.partner(index);
            if self.at(index) == ";" {
                break;
            }
        }
        last
    }

    /// Returns the token after the `=>`, if a match arm starts here.
    fn arm_body(&self, start: usize) -> Option<usize> {
        let arrow = self
            .siblings(start)
            .take_while(|&index| self.at(index) != ";")
            .find(|&index| self.has_operator(index, "=>"))?;
        Some(arrow + 2)
    }

    /// Returns the closing brace of an `if`, a `match`, a loop, a block or a macro call with
    /// braces. These need no `;` or `,` after them.
    fn block_like_end(&self, start: usize) -> Option<usize> {
        let start = self.keyword(start);
        let is_block_like = matches!(
            self.at(start),
            "if" | "match" | "while" | "for" | "loop" | "{"
        );
        if !is_block_like && !self.starts_braced_macro(start) {
            return None;
        }
        let brace = self
            .siblings(start)
            .take_while(|&index| self.at(index) != ";")
            .find(|&index| self.at(index) == "{" && !self.continues_after(start, index))?;
        Some(self.partner(brace))
    }

    fn starts_braced_macro(&self, start: usize) -> bool {
        self.path(start)
            .filter_map(|index| self.macro_call(index))
            .any(|call| self.at(call.open) == "{")
    }

    /// Whether the expression that begins at `start` goes on after the group that `brace` opens.
    /// It does if the group is a pattern or a part of the condition, or has more chained to it.
    fn continues_after(&self, start: usize, brace: usize) -> bool {
        let next = self.after(brace);
        if matches!(self.at(next), "else" | "=" | "in" | "." | "?" | "as") {
            return true;
        }
        let is_operand = self.before(brace, 1) == "unsafe"
            || self.has_operator(next, "&&")
            || self.has_operator(next, "||");
        brace != start && is_operand
    }

    /// Returns the next `;`, or the next `,` that is not among generics or a closure's parameters.
    /// Without either, it returns the last token of the group.
    fn expression_end(&self, start: usize) -> usize {
        let mut open_angles = 0usize;
        let mut in_parameters = false;
        let mut last = start;
        for index in self.siblings(start) {
            last = self.partner(index);
            let previous = self.before(index, 1);
            match self.at(index) {
                // Any other `<` is a comparison.
                "<" if open_angles > 0 || previous == ":" || index == start => open_angles += 1,
                ">" if previous != "-" => open_angles = open_angles.saturating_sub(1),
                "|" if in_parameters => in_parameters = false,
                "|" => {
                    in_parameters = index == start
                        || matches!(previous, "move" | ":" | "=" | "async" | "return");
                }
                "," if open_angles == 0 && !in_parameters => break,
                ";" => break,
                _ => {}
            }
        }
        last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks that `node` is found whole when other code follows it.
    #[track_caller]
    fn check(node: &str) {
        let text = format!("{node} next(); {{}}");
        let source = Source::parse(&text);
        assert_eq!(&text[source.bytes(0, source.node_end(0))], node);
    }

    /// `expected` is the start of the last arm, up to its arrow.
    #[track_caller]
    fn check_arm(arms: &str, expected: Option<&str>) {
        let text = format!("match x {{ {arms} }}");
        let source = Source::parse(&text);
        let arrow = source.token_from(text.rfind("=>").unwrap());
        let first = source.unguarded_arm_start(arrow);
        let pattern = first.map(|first| &text[source.bytes(first, arrow - 1)]);
        assert_eq!(pattern, expected);
    }

    #[test]
    fn an_item_ends_with_its_body_or_its_semicolon() {
        check("fn a() -> [u8; 2] { b; }");
        check("struct A(u8, u8);");
        check("union A { b: u8 }");
        check("macro_rules! a { () => {}; }");
    }

    #[test]
    fn attributes_and_qualifiers_do_not_hide_the_kind_of_item() {
        check("/// Doc.\n#[a] pub(crate) const unsafe extern \"C\" fn a() {}");
        check("$vis fn a() {}");
        check("unsafe extern \"C\" { fn a(); }");
    }

    #[test]
    fn a_brace_among_generics_is_not_the_body() {
        check("impl<F: Fn() -> u8> A<{ 1 }> for F {}");
    }

    #[test]
    fn a_declaration_ends_at_its_semicolon() {
        check("let Some(a) = b else { return };");
        check("const A: B<u8, u8> = B { c: 1 };");
    }

    #[test]
    fn a_block_like_expression_needs_no_semicolon() {
        check("if a { b } else if c { d } else { e }");
        check("'outer: loop {}");
        check("unsafe { a }");
        check("a::b! { c }");
    }

    #[test]
    fn a_brace_in_a_condition_is_not_the_end() {
        check("if let A { b } = c { d }");
        check("for A { b } in c { d }");
        check("while unsafe { a } { b }");
    }

    #[test]
    fn a_method_call_continues_a_block() {
        check("match a { _ => b }.c();");
    }

    #[test]
    fn an_arm_ends_with_its_body() {
        check("A { b } | C => d(1, 2),");
        check("A if b < c => { d }");
    }

    #[test]
    fn a_comma_among_generics_or_parameters_is_not_the_end() {
        check("a::<B, C<D>>(),");
        check("a: move |b, c| b | c,");
        check("a < b,");
    }

    #[test]
    fn an_arm_starts_after_the_one_before() {
        check_arm("A => a, B(b) => c", Some("B(b)"));
        check_arm("A => {} B { b } | C { b } => c", Some("B { b } | C { b }"));
        check_arm("A => a", Some("A"));
    }

    #[test]
    fn an_arm_with_a_guard_has_no_start() {
        check_arm("A if b => c", None);
    }
}
