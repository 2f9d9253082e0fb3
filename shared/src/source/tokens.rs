//! A file as a flat list of tokens, each of which knows its brackets.

use std::ops::Range;

use ra_ap_rustc_lexer::{self as lexer, DocStyle, FrontmatterAllowed, LiteralKind, TokenKind};

use crate::source::{Position, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Word,
    /// A string literal, raw or not.
    Text,
    /// Any other literal.
    Literal,
    Lifetime,
    /// One character. `=>` is two.
    Punctuation,
    Open,
    Close,
    /// A doc comment on what follows it.
    Doc,
    InnerDoc,
}

#[derive(Clone, Copy)]
struct Token {
    kind: Kind,
    start: u32,
    end: u32,
    /// For a bracket, the other of the pair. For any other token, itself.
    partner: u32,
    /// The opening bracket around it.
    parent: Option<u32>,
}

pub(crate) struct Source<'a> {
    pub(crate) text: &'a str,
    tokens: Vec<Token>,
    /// Not doc comments, which are tokens.
    pub(super) comments: Vec<Range<usize>>,
    pub(crate) lines: LineIndex,
    /// The line of the first thing that cannot be Rust, and what it is.
    pub(crate) fault: Option<(u32, &'static str)>,
}

impl<'a> Source<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        let lines = LineIndex::new(text);
        let mut source = Self {
            text,
            tokens: Vec::with_capacity(text.len() / 6),
            comments: vec![],
            lines,
            fault: None,
        };
        let body = crate::system::text::without_bom(text);
        let mut end = text.len() - body.len() + lexer::strip_shebang(body).unwrap_or(0);
        let mut open: Vec<u32> = Vec::new();
        for token in lexer::tokenize(&text[end..], FrontmatterAllowed::No) {
            let start = end;
            end += token.len as usize;
            if is_unterminated(token.kind) {
                source.note_fault(start, "a literal or comment that never ends");
            }
            match kind(token.kind) {
                Some(kind) => source.push(kind, start..end, &mut open),
                None if token.kind == TokenKind::Whitespace => {}
                None => source.comments.push(start..end),
            }
        }
        if let Some(&unclosed) = open.last() {
            source.note_fault(
                source.range(unclosed as usize).start,
                "a bracket that is never closed",
            );
        }
        source
    }

    fn push(&mut self, mut kind: Kind, range: Range<usize>, open: &mut Vec<u32>) {
        let index = self.tokens.len() as u32;
        let mut partner = index;
        if kind == Kind::Close {
            let pairs = |opener: &mut u32| {
                matches!(
                    [self.at(*opener as usize), &self.text[range.clone()]],
                    ["(", ")"] | ["[", "]"] | ["{", "}"]
                )
            };
            if let Some(opener) = open.pop_if(pairs) {
                (self.tokens[opener as usize].partner, partner) = (index, opener);
            } else {
                self.note_fault(range.start, "a bracket that closes nothing");
                kind = Kind::Punctuation;
            }
        }
        self.tokens.push(Token {
            kind,
            start: range.start as u32,
            end: range.end as u32,
            partner,
            parent: open.last().copied(),
        });
        open.extend((kind == Kind::Open).then_some(index));
    }

    fn note_fault(&mut self, offset: usize, what: &'static str) {
        self.fault = self.fault.or(Some((self.lines.line(offset), what)));
    }

    pub(crate) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The text of a token. Out of range it is empty, so that looking ahead or behind needs no check.
    pub(crate) fn at(&self, index: usize) -> &'a str {
        &self.text[self.range(index)]
    }

    /// The text of the token that is `distance` before this one.
    pub(crate) fn before(&self, index: usize, distance: usize) -> &'a str {
        self.at(index.wrapping_sub(distance))
    }

    pub(crate) fn kind(&self, index: usize) -> Option<Kind> {
        self.tokens.get(index).map(|token| token.kind)
    }

    pub(crate) fn range(&self, index: usize) -> Range<usize> {
        self.tokens
            .get(index)
            .map_or(self.text.len()..self.text.len(), |token| {
                token.start as usize..token.end as usize
            })
    }

    /// The bytes from the start of one token to the end of another.
    pub(crate) fn bytes(&self, first: usize, last: usize) -> Range<usize> {
        self.range(first).start..self.range(last.max(first)).end
    }

    pub(crate) fn line(&self, index: usize) -> u32 {
        self.lines.line(self.range(index).start)
    }

    pub(crate) fn partner(&self, index: usize) -> usize {
        self.tokens
            .get(index)
            .map_or(index, |token| token.partner as usize)
    }

    pub(crate) fn parent(&self, index: usize) -> Option<usize> {
        Some(self.tokens.get(index)?.parent? as usize)
    }

    /// The token after this one, or after the group that it opens.
    pub(crate) fn after(&self, index: usize) -> usize {
        self.partner(index).max(index) + 1
    }

    /// The tokens from this one to the end of its group, with each inner group as its opening bracket.
    pub(crate) fn siblings(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |&index| Some(self.after(index)))
            .take_while(|&index| !self.ends_group(index))
    }

    pub(crate) fn ends_group(&self, index: usize) -> bool {
        matches!(self.kind(index), None | Some(Kind::Close))
    }

    /// The first token that ends after this byte.
    pub(crate) fn token_from(&self, offset: usize) -> usize {
        self.tokens
            .partition_point(|token| token.end as usize <= offset)
    }

    /// Whether an operator of several characters starts here.
    pub(crate) fn has_operator(&self, index: usize, operator: &str) -> bool {
        self.kind(index) == Some(Kind::Punctuation)
            && self.text[self.range(index).start..].starts_with(operator)
    }

    /// The value of a string literal.
    pub(crate) fn string(&self, index: usize) -> Option<String> {
        let literal = Some(self.at(index))
            .filter(|_| self.kind(index) == Some(Kind::Text))?
            .replace("\r\n", "\n");
        let inside = literal.get(literal.find('"')? + 1..literal.rfind('"')?)?;
        if literal.starts_with('r') {
            return Some(inside.to_owned());
        }
        let mut value = String::new();
        rustc_literal_escaper::unescape_str(inside, |_, unescaped| value.extend(unescaped));
        Some(value)
    }
}

fn kind(token: TokenKind) -> Option<Kind> {
    use TokenKind as T;
    Some(match token {
        T::Whitespace => return None,
        T::LineComment { doc_style } | T::BlockComment { doc_style, .. } => match doc_style? {
            DocStyle::Outer => Kind::Doc,
            DocStyle::Inner => Kind::InnerDoc,
        },
        T::Ident | T::RawIdent | T::InvalidIdent | T::UnknownPrefix => Kind::Word,
        T::Literal {
            kind: LiteralKind::Str { .. } | LiteralKind::RawStr { .. },
            ..
        } => Kind::Text,
        T::Literal { .. } => Kind::Literal,
        T::Lifetime { .. } | T::RawLifetime | T::UnknownPrefixLifetime => Kind::Lifetime,
        T::OpenParen | T::OpenBrace | T::OpenBracket => Kind::Open,
        T::CloseParen | T::CloseBrace | T::CloseBracket => Kind::Close,
        _ => Kind::Punctuation,
    })
}

fn is_unterminated(token: TokenKind) -> bool {
    use LiteralKind::{RawStr, Str};
    matches!(
        token,
        TokenKind::BlockComment {
            terminated: false,
            ..
        } | TokenKind::Literal {
            kind: Str { terminated: false } | RawStr { n_hashes: None },
            ..
        }
    )
}

/// Converts between bytes and positions.
pub(crate) struct LineIndex {
    starts: Vec<u32>,
    size: usize,
}

impl LineIndex {
    pub(crate) fn new(text: &str) -> Self {
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        Self {
            starts: std::iter::once(0).chain(later).collect(),
            size: text.len(),
        }
    }

    pub(crate) fn count(&self) -> u32 {
        self.starts.len() as u32
    }

    pub(crate) fn line(&self, offset: usize) -> u32 {
        self.starts
            .partition_point(|&start| start as usize <= offset) as u32
    }

    /// A line's bytes, with its ending.
    pub(crate) fn bytes(&self, line: u32) -> Range<usize> {
        let start = |line: u32| {
            self.starts
                .get(line.saturating_sub(1) as usize)
                .map_or(self.size, |&start| start as usize)
        };
        start(line)..start(line.saturating_add(1))
    }

    pub(crate) fn offset(&self, position: Position) -> usize {
        let line = self.bytes(position.line);
        (line.start + position.column.saturating_sub(1) as usize).min(line.end)
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let line = self.line(offset);
        Position {
            line,
            column: (offset - self.bytes(line).start) as u32 + 1,
        }
    }

    pub(crate) fn span(&self, bytes: Range<usize>) -> Span {
        Span {
            start: self.position(bytes.start),
            end: self.position(bytes.end),
        }
    }
}
