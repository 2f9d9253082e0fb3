//! A file as a flat list of tokens, each of which knows its brackets.

use std::iter::successors;
use std::ops::Range;

use ra_ap_rustc_lexer::{self as lexer, DocStyle, FrontmatterAllowed, LiteralKind, TokenKind};

use super::line_index::LineIndex;
use crate::system::text::without_bom;

/// A guess at the average, from which the list of tokens gets its first capacity.
const BYTES_PER_TOKEN: usize = 6;

/// No real code nests brackets more deeply, so a search outwards stops here.
const NESTING_LIMIT: usize = 1024;

/// What kind of token something is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An identifier or a keyword.
    Word,
    /// A string literal, raw or not.
    Text,
    /// Any other literal.
    Literal,
    /// A lifetime or a label.
    Lifetime,
    /// One character of punctuation, so `=>` is two tokens.
    Punctuation,
    /// `(`, `[` or `{`.
    Open,
    /// A bracket that closes an opening one. One that closes nothing is punctuation.
    Close,
    /// A doc comment on what follows it.
    Doc,
    /// A doc comment on what holds it, such as `//!`.
    InnerDoc,
}

#[derive(Clone, Copy)]
struct Token {
    kind: Kind,
    start: u32,
    end: u32,
    /// The other bracket of the pair. A token with none has its own index here.
    partner: u32,
    /// The opening bracket around the token.
    parent: Option<u32>,
}

/// A source file and its tokens, which are named by their indices.
///
/// An index out of range reads as an empty token at the end of the text, so that looking ahead or
/// behind needs no check. A pair of brackets with the tokens between them is called a group.
pub(crate) struct Source<'a> {
    pub(crate) text: &'a str,
    tokens: Vec<Token>,
    /// The bytes of each plain comment. Doc comments are tokens.
    pub(super) comments: Vec<Range<usize>>,
    pub(crate) lines: LineIndex,
    /// The line of the first thing that cannot be Rust, and a description of it.
    pub(crate) fault: Option<(u32, &'static str)>,
    /// The text is C or C++, and not Rust.
    pub(super) is_c: bool,
}

impl<'a> Source<'a> {
    /// Splits any text into tokens. Text that is not Rust sets [`fault`](Self::fault).
    pub(crate) fn parse(text: &'a str) -> Self {
        let mut source = Self::without_tokens(text);
        let mut open_brackets = Vec::new();
        let mut offset = code_start(text);
        for token in lexer::tokenize(&text[offset..], FrontmatterAllowed::No) {
            let bytes = offset..offset + token.len as usize;
            offset = bytes.end;
            if is_unterminated(token.kind) {
                source.note_fault(bytes.start, "a literal or comment that never ends");
            }
            match kind_of(token.kind) {
                Some(kind) => source.push(kind, bytes, &mut open_brackets),
                None if token.kind == TokenKind::Whitespace => {}
                None => source.comments.push(bytes),
            }
        }
        if let Some(&unclosed) = open_brackets.last() {
            let offset = source.range(unclosed as usize).start;
            source.note_fault(offset, "a bracket that is never closed");
        }
        source
    }

    pub(super) fn without_tokens(text: &'a str) -> Self {
        Self {
            text,
            tokens: Vec::with_capacity(text.len() / BYTES_PER_TOKEN),
            comments: Vec::new(),
            lines: LineIndex::new(text),
            fault: None,
            is_c: false,
        }
    }

    /// Adds a token, and pairs a closing bracket with the last one that is still open.
    pub(super) fn push(
        &mut self,
        mut kind: Kind,
        bytes: Range<usize>,
        open_brackets: &mut Vec<u32>,
    ) {
        let index = self.tokens.len() as u32;
        let mut partner = index;
        if kind == Kind::Close {
            let close = &self.text[bytes.clone()];
            match open_brackets.pop_if(|open| are_a_pair(self.at(*open as usize), close)) {
                Some(open) => {
                    self.tokens[open as usize].partner = index;
                    partner = open;
                }
                None => {
                    self.note_fault(bytes.start, "a bracket that closes nothing");
                    kind = Kind::Punctuation;
                }
            }
        }
        self.tokens.push(Token {
            kind,
            start: bytes.start as u32,
            end: bytes.end as u32,
            partner,
            parent: open_brackets.last().copied(),
        });
        if kind == Kind::Open {
            open_brackets.push(index);
        }
    }

    fn note_fault(&mut self, offset: usize, what: &'static str) {
        if self.fault.is_none() {
            self.fault = Some((self.lines.line(offset), what));
        }
    }

    /// Counts the tokens.
    pub(crate) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Returns the text of a token.
    pub(crate) fn at(&self, index: usize) -> &'a str {
        &self.text[self.range(index)]
    }

    /// Returns the text of the token that is `distance` before this one.
    pub(crate) fn before(&self, index: usize, distance: usize) -> &'a str {
        self.at(index.wrapping_sub(distance))
    }

    pub(crate) fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    pub(super) fn is_word(&self, index: usize) -> bool {
        self.kind(index) == Some(Kind::Word)
    }

    /// Returns the text of an identifier without its `r#`.
    pub(super) fn identifier(&self, index: usize) -> &'a str {
        self.at(index).trim_start_matches("r#")
    }

    /// Returns the bytes of a token.
    pub(crate) fn range(&self, index: usize) -> Range<usize> {
        match self.tokens.get(index) {
            Some(token) => token.start as usize..token.end as usize,
            None => self.text.len()..self.text.len(),
        }
    }

    /// Returns the bytes from the start of one token to the end of another.
    pub(crate) fn bytes(&self, first: usize, last: usize) -> Range<usize> {
        self.range(first).start..self.range(last.max(first)).end
    }

    /// Returns the line on which a token starts.
    pub(crate) fn line(&self, index: usize) -> u32 {
        self.lines.line(self.range(index).start)
    }

    /// Returns the other bracket of a pair, or the token itself if it is not in one.
    pub(crate) fn partner(&self, index: usize) -> usize {
        self.tokens
            .get(index)
            .map_or(index, |token| token.partner as usize)
    }

    /// Returns the innermost opening bracket around a token.
    pub(crate) fn parent(&self, index: usize) -> Option<usize> {
        Some(self.tokens.get(index)?.parent? as usize)
    }

    /// Lists the opening brackets around a token, from the inside out.
    pub(crate) fn groups_around(&self, index: usize) -> impl Iterator<Item = usize> {
        successors(self.parent(index), |&open| self.parent(open)).take(NESTING_LIMIT)
    }

    /// Returns the token after this one, or after the group that it opens.
    pub(crate) fn after(&self, index: usize) -> usize {
        self.partner(index).max(index) + 1
    }

    /// Lists the tokens from this one to the end of its group. An inner group is listed as its
    /// opening bracket alone.
    pub(crate) fn siblings(&self, from: usize) -> impl Iterator<Item = usize> {
        successors(Some(from), |&index| Some(self.after(index)))
            .take_while(|&index| !self.ends_group(index))
    }

    /// Lists the first token of each comma-separated argument in a group.
    pub(crate) fn arguments(&self, open: usize) -> impl Iterator<Item = usize> {
        self.siblings(open + 1)
            .filter(move |&index| index == open + 1 || self.before(index, 1) == ",")
    }

    /// Lists the words and colons of the path that starts at a token.
    pub(super) fn path(&self, start: usize) -> impl Iterator<Item = usize> {
        (start..).take_while(|&index| self.is_word(index) || self.at(index) == ":")
    }

    /// Whether this is a closing bracket or the end of the file.
    pub(crate) fn ends_group(&self, index: usize) -> bool {
        matches!(self.kind(index), None | Some(Kind::Close))
    }

    /// Returns the first token that ends after a byte.
    pub(crate) fn token_from(&self, offset: usize) -> usize {
        self.tokens
            .partition_point(|token| token.end as usize <= offset)
    }

    /// Whether a line has a token that is no doc comment, or a part of one.
    pub(crate) fn has_code_on(&self, line: u32) -> bool {
        let bytes = self.lines.bytes(line);
        (self.token_from(bytes.start)..self.len())
            .take_while(|&token| self.range(token).start < bytes.end)
            .any(|token| !matches!(self.kind(token), Some(Kind::Doc | Kind::InnerDoc)))
    }

    /// Whether an operator of several characters starts at a token.
    pub(crate) fn has_operator(&self, index: usize, operator: &str) -> bool {
        self.kind(index) == Some(Kind::Punctuation)
            && self.text[self.range(index).start..].starts_with(operator)
    }

    /// Returns the value of a token that is a string literal.
    pub(crate) fn string(&self, index: usize) -> Option<String> {
        if self.kind(index) != Some(Kind::Text) {
            return None;
        }
        let literal = self.at(index).replace("\r\n", "\n");
        let inside = literal.get(literal.find('"')? + 1..literal.rfind('"')?)?;
        if literal.starts_with('r') {
            return Some(inside.to_owned());
        }
        let mut value = String::new();
        rustc_literal_escaper::unescape_str(inside, |_, unescaped| {
            if let Ok(c) = unescaped {
                value.push(c);
            }
        });
        Some(value)
    }
}

/// Returns the first byte after a byte order mark and a `#!` line.
fn code_start(text: &str) -> usize {
    let body = without_bom(text);
    text.len() - body.len() + lexer::strip_shebang(body).unwrap_or(0)
}

fn are_a_pair(open: &str, close: &str) -> bool {
    matches!((open, close), ("(", ")") | ("[", "]") | ("{", "}"))
}

/// Returns `None` for whitespace and plain comments, which are not kept as tokens.
fn kind_of(token: TokenKind) -> Option<Kind> {
    use TokenKind as T;
    Some(match token {
        T::Whitespace => return None,
        T::LineComment { doc_style } | T::BlockComment { doc_style, .. } => match doc_style? {
            DocStyle::Outer => Kind::Doc,
            DocStyle::Inner => Kind::InnerDoc,
        },
        T::Ident | T::RawIdent | T::InvalidIdent | T::UnknownPrefix => Kind::Word,
        T::Literal { kind, .. } => match kind {
            LiteralKind::Str { .. } | LiteralKind::RawStr { .. } => Kind::Text,
            _ => Kind::Literal,
        },
        T::Lifetime { .. } | T::RawLifetime | T::UnknownPrefixLifetime => Kind::Lifetime,
        T::OpenParen | T::OpenBrace | T::OpenBracket => Kind::Open,
        T::CloseParen | T::CloseBrace | T::CloseBracket => Kind::Close,
        _ => Kind::Punctuation,
    })
}

/// Whether a token is a block comment or a string that lacks its end.
fn is_unterminated(token: TokenKind) -> bool {
    match token {
        TokenKind::BlockComment { terminated, .. } => !terminated,
        TokenKind::Literal { kind, .. } => matches!(
            kind,
            LiteralKind::Str { terminated: false } | LiteralKind::RawStr { n_hashes: None }
        ),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` lists the tokens outside all brackets.
    #[track_caller]
    fn check_tokens(text: &str, expected: &[&str]) {
        let source = Source::parse(text);
        let tokens: Vec<_> = source.siblings(0).map(|index| source.at(index)).collect();
        assert_eq!(tokens, expected);
    }

    #[track_caller]
    fn check_fault(text: &str, line: u32, what: &str) {
        assert_eq!(Source::parse(text).fault, Some((line, what)));
    }

    #[track_caller]
    fn check_string(text: &str, expected: Option<&str>) {
        assert_eq!(Source::parse(text).string(0).as_deref(), expected);
    }

    #[test]
    fn siblings_step_over_groups() {
        check_tokens("f(a, [b]) => c", &["f", "(", "=", ">", "c"]);
    }

    #[test]
    fn only_doc_comments_are_tokens() {
        check_tokens("// a\n/// b\n/* c */ d", &["/// b", "d"]);
    }

    #[test]
    fn a_byte_order_mark_and_a_shebang_are_skipped() {
        check_tokens("\u{feff}#!/bin/run\na", &["a"]);
    }

    #[test]
    fn a_token_out_of_range_is_empty() {
        let source = Source::parse("a");
        assert_eq!(source.before(0, 1), "");
        assert_eq!(source.at(1), "");
    }

    #[test]
    fn brackets_in_literals_and_comments_are_no_fault() {
        assert_eq!(Source::parse("f(\")\", '}') // {").fault, None);
    }

    #[test]
    fn an_unpaired_bracket_is_a_fault() {
        check_fault("{\n(\n", 2, "a bracket that is never closed");
        check_fault("(\n]\n)", 2, "a bracket that closes nothing");
    }

    #[test]
    fn an_endless_literal_is_the_fault_and_not_the_bracket_that_it_hides() {
        for rest in ["\"a)", "r#\"a\")", "/* a)"] {
            let text = format!("f(\n{rest}");
            check_fault(&text, 2, "a literal or comment that never ends");
        }
    }

    #[test]
    fn a_string_has_the_value_that_rustc_gives_it() {
        check_string(r#""a\n\u{e9}""#, Some("a\né"));
        check_string(r##"r#"a\n""#"##, Some("a\\n\""));
        check_string("\"a\r\nb\\\r\n  c\"", Some("a\nbc"));
    }

    #[test]
    fn other_literals_are_not_strings() {
        check_string("b\"a\"", None);
        check_string("'a'", None);
    }
}
