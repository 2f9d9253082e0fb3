//! Splits C and C++ into tokens, as far as markers and colours need it.

use std::ops::Range;
use std::path::Path;

use super::tokens::{Kind, Source};

/// The endings of the files that a compiler is given.
const UNITS: [&str; 8] = ["c", "cc", "cpp", "cxx", "c++", "C", "m", "mm"];

/// The endings of the files that those include.
const HEADERS: [&str; 9] = ["h", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tcc", "inc"];

/// This list is sorted, for a binary search.
#[rustfmt::skip]
pub(super) const KEYWORDS: [&str; 58] = [
    "auto", "bool", "break", "case", "catch", "char", "class", "const", "constexpr", "continue",
    "default", "define", "delete", "do", "double", "elif", "else", "endif", "enum", "extern",
    "false", "float", "for", "goto", "if", "ifdef", "ifndef", "include", "inline", "int", "long",
    "namespace", "new", "nullptr", "operator", "private", "protected", "public", "return", "short",
    "signed", "sizeof", "static", "struct", "switch", "template", "this", "throw", "true", "try",
    "typedef", "typename", "union", "unsigned", "using", "virtual", "void", "while",
];

/// Whether a path is that of a C, C++ or Objective-C file that is compiled on its own.
pub(crate) fn is_c_unit(path: &Path) -> bool {
    ends_in_one_of(path, &UNITS)
}

/// Whether a path is that of such a file, or of a header.
pub(crate) fn is_c_family(path: &Path) -> bool {
    is_c_unit(path) || ends_in_one_of(path, &HEADERS)
}

fn ends_in_one_of(path: &Path, endings: &[&str]) -> bool {
    let ending = path.extension().and_then(|ending| ending.to_str());
    ending.is_some_and(|ending| endings.contains(&ending))
}

/// The bytes of each token with its kind, and of each comment with none.
fn tokens_and_comments(text: &str) -> Vec<(Option<Kind>, Range<usize>)> {
    let mut found = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let (kind, length) = match first {
            '/' if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            '/' if rest.starts_with("/*") => (None, length_through(rest, "/*".len(), "*/")),
            'R' if rest.starts_with("R\"") => (Some(Kind::Text), raw_string_length(rest)),
            '"' => (Some(Kind::Text), quoted_length(rest, first)),
            '\'' => (Some(Kind::Literal), quoted_length(rest, first)),
            '(' | '[' | '{' => (Some(Kind::Open), 1),
            ')' | ']' | '}' => (Some(Kind::Close), 1),
            '0'..='9' => (Some(Kind::Literal), word_length(rest, &['.', '\''])),
            _ if first.is_alphabetic() || first == '_' => {
                (Some(Kind::Word), word_length(rest, &[]))
            }
            _ => (Some(Kind::Punctuation), first.len_utf8()),
        };
        if !first.is_whitespace() {
            found.push((kind, start..start + length));
        }
        start += length;
    }
    found
}

/// The length up to the end of the first `closer` from an offset on, or else of all the text.
fn length_through(text: &str, from: usize, closer: &str) -> usize {
    let found = text[from..].find(closer);
    found.map_or(text.len(), |at| from + at + closer.len())
}

fn word_length(text: &str, also: &[char]) -> usize {
    let ends_it = |c: char| !c.is_alphanumeric() && c != '_' && !also.contains(&c);
    text.find(ends_it).unwrap_or(text.len())
}

/// A quote that is not closed on its line, as in the text of an `#error`, stands alone.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut chars = text.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        match c {
            '\\' => _ = chars.next(),
            '\n' => break,
            _ if c == quote => return at + 1,
            _ => {}
        }
    }
    1
}

/// The length of `R"word(text)word"`.
fn raw_string_length(text: &str) -> usize {
    let opening = "R\"".len();
    let word = &text[opening..opening + word_length(&text[opening..], &[])];
    length_through(text, opening, &format!("){word}\""))
}

impl<'a> Source<'a> {
    /// Splits C or C++ into tokens. It has no fault, since `#if` may leave brackets unpaired.
    pub(crate) fn parse_c(text: &'a str) -> Self {
        let mut source = Self::without_tokens(text);
        let mut open_brackets = Vec::new();
        for (kind, bytes) in tokens_and_comments(text) {
            match kind {
                Some(kind) => source.push(kind, bytes, &mut open_brackets),
                None => source.comments.push(bytes),
            }
        }
        source.is_c = true;
        source.fault = None;
        source
    }

    /// The last token of the C statement or function that starts at a token.
    pub(super) fn c_statement_end(&self, first: usize) -> usize {
        let mut token = first;
        loop {
            let next = self.after(token);
            let may_end = matches!(self.at(token), ";" | "{");
            let goes_on = match self.at(next) {
                "else" | "catch" => true,
                "while" => self.at(first) == "do" && self.at(token) == "{",
                _ => false,
            };
            if (may_end && !goes_on) || self.ends_group(next) {
                return next - 1;
            }
            token = next;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Exclusions;

    #[track_caller]
    fn check_left_out(text: &str, expected: &[u32]) {
        let exclusions = Exclusions::find(&Source::parse_c(text), &[]).unwrap();
        let lines = 1..=text.lines().count() as u32;
        let left_out: Vec<_> = lines.filter(|&line| exclusions.has_line(line)).collect();
        assert_eq!(left_out, expected);
    }

    #[test]
    fn the_keywords_are_sorted() {
        assert!(KEYWORDS.is_sorted());
    }

    #[test]
    fn comments_do_not_nest() {
        check_left_out(
            "/* all of src/*.c */\nabort(); /* LCOV_EXCL_LINE */\nf();",
            &[2],
        );
    }

    #[test]
    fn a_marker_in_a_literal_is_none() {
        check_left_out(
            "f(\"\\\" // LCOV_EXCL_LINE\");\nR\"x()\" // LCOV_EXCL_LINE )x\";",
            &[],
        );
    }

    #[test]
    fn a_lone_quote_hides_no_marker() {
        check_left_out("#error can't\nf('\"', 1'000); // cov:ignore\n", &[2]);
    }

    #[test]
    fn a_marker_on_its_own_line_leaves_out_the_next_statement() {
        let text = "void f() {\n// cov:ignore\nif (a)\n  b();\nelse {\n  c();\n}\nd();\n}";
        check_left_out(text, &[3, 4, 5, 6, 7]);
    }
}
