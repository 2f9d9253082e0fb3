//! Finds the functions of a file.

use std::collections::{BTreeSet, HashMap};

use super::span::Span;
use super::tokens::Source;

/// A function with a body, by the indices of its tokens.
#[derive(Clone, Copy)]
pub(crate) struct Function<'a> {
    /// This is `None` where a macro supplies the name.
    pub(crate) name: Option<&'a str>,
    /// The `fn`.
    pub(crate) keyword: usize,
    /// The opening brace of the body.
    pub(crate) open: usize,
    /// The closing brace of the body.
    pub(crate) close: usize,
}

/// The functions of one file, including nested ones and those within macros.
pub(crate) struct Functions<'a> {
    source: &'a Source<'a>,
    /// The functions in the order in which they start.
    pub(crate) all: Vec<Function<'a>>,
    /// Maps the opening brace of a body to its function's index in `all`.
    by_body: HashMap<usize, usize>,
}

impl<'a> Functions<'a> {
    pub(crate) fn of(source: &'a Source<'a>) -> Self {
        let all: Vec<_> = (0..source.len())
            .filter(|&token| source.at(token) == "fn")
            .filter_map(|keyword| function_at(source, keyword))
            .collect();
        let by_body = all
            .iter()
            .enumerate()
            .map(|(index, function)| (function.open, index))
            .collect();
        Self {
            source,
            all,
            by_body,
        }
    }

    /// Returns the innermost function whose body holds a token.
    pub(crate) fn around(&self, token: usize) -> Option<&Function<'a>> {
        self.source
            .groups_around(token)
            .find_map(|open| self.by_body.get(&open))
            .map(|&index| &self.all[index])
    }
}

/// Reads the function that an `fn` starts. A pointer type or a bare declaration gives `None`.
fn function_at<'a>(source: &Source<'a>, keyword: usize) -> Option<Function<'a>> {
    let name = match source.at(keyword + 1) {
        _ if source.is_word(keyword + 1) => Some(source.identifier(keyword + 1)),
        // A macro supplies the name, as in `$name`, `[<a b>]` or `#name`.
        "$" | "[" | "#" => None,
        _ => return None,
    };
    let close = source.item_end(keyword);
    if source.at(close) != "}" {
        return None;
    }
    Some(Function {
        name,
        keyword,
        open: source.partner(close),
        close,
    })
}

impl Source<'_> {
    /// Returns the span of a whole function, with its attributes.
    pub(super) fn function_span(&self, function: &Function<'_>) -> Span {
        let first = self.header_start(function.keyword);
        self.lines.span(self.bytes(first, function.close))
    }

    /// Returns the first token of the `->` in a function's signature.
    pub(super) fn return_arrow(&self, function: &Function<'_>) -> Option<usize> {
        self.siblings(function.keyword)
            .take_while(|&token| token < function.open)
            .find(|&token| self.has_operator(token, "->"))
    }

    /// Returns the spans of the functions that hold a wanted token, sorted and each once. A wanted
    /// token outside any function gives the span of the whole file.
    pub(crate) fn functions_where(&self, is_wanted: impl Fn(usize) -> bool) -> Vec<Span> {
        let tokens: Vec<_> = (0..self.len()).filter(|&token| is_wanted(token)).collect();
        if tokens.is_empty() {
            return Vec::new();
        }
        let functions = Functions::of(self);
        let mut spans = BTreeSet::new();
        for token in tokens {
            spans.insert(match functions.around(token) {
                Some(function) => self.function_span(function),
                None => self.lines.span(0..self.text.len()),
            });
        }
        spans.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use std::ops::RangeInclusive;

    use super::*;

    #[track_caller]
    fn check_names(text: &str, expected: &[Option<&str>]) {
        let source = Source::parse(text);
        let functions = Functions::of(&source);
        let names: Vec<_> = functions.all.iter().map(|found| found.name).collect();
        assert_eq!(names, expected);
    }

    /// `expected` has the lines of each function that holds an `x`.
    #[track_caller]
    fn check_around(text: &str, expected: &[RangeInclusive<u32>]) {
        let source = Source::parse(text);
        let spans = source.functions_where(|token| source.at(token) == "x");
        assert_eq!(Vec::from_iter(spans.into_iter().map(Span::lines)), expected);
    }

    #[test]
    fn functions_are_listed_in_the_order_in_which_they_start() {
        let text = "fn a() { fn r#b() {} } impl T { fn c() {} }";
        check_names(text, &[Some("a"), Some("b"), Some("c")]);
    }

    #[test]
    fn a_pointer_type_or_a_declaration_is_not_a_function() {
        check_names("trait T { fn a(); } impl T for fn() {}", &[]);
    }

    #[test]
    fn a_macro_may_supply_the_name() {
        check_names("fn $a() {} fn [<a b>]() {} fn #a() {}", &[None; 3]);
    }

    #[test]
    fn a_token_belongs_to_the_innermost_function_with_its_attributes() {
        let text = "fn a() {\n#[inline]\nfn b() { x + x }\n}\nfn c() { x }";
        check_around(text, &[2..=3, 5..=5]);
    }

    #[test]
    fn a_token_outside_functions_stands_for_the_whole_file() {
        check_around("fn a() { x }\nconst B: u8 = x;", &[1..=1, 1..=2]);
    }
}
