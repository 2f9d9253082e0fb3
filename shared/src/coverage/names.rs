//! What the symbol of a function says about its name and its origin.

use std::sync::LazyLock;

use regex::Regex;

/// The function's path without generic arguments, and without commas, which lcov cannot hold.
pub(crate) fn function_name(symbol: &str) -> String {
    let full = format!("{:#}", rustc_demangle::demangle(symbol));
    let mut name = String::new();
    let mut generic_depth = 0usize;
    let mut previous = ' ';
    for c in full.chars() {
        match c {
            // A `<` that follows no name opens `<Type as Trait>`, which is kept.
            '<' if generic_depth > 0 || ends_a_name(previous) => {
                name.truncate(name.trim_end_matches("::").len());
                generic_depth += 1;
            }
            // The `>` of `->` closes nothing.
            '>' if generic_depth > 0 && previous != '-' => generic_depth -= 1,
            _ if generic_depth > 0 => {}
            ',' => name.push(';'),
            _ => name.push(c),
        }
        previous = c;
    }
    name
}

fn ends_a_name(c: char) -> bool {
    c == ':' || c == '_' || c.is_alphanumeric()
}

/// Matches a symbol in Rust's v0 mangling whose first crate is one that rustdoc made.
///
/// The first crate is the defining one, except for a trait's own method, which starts with `Y`.
static STARTS_IN_DOCTEST_CRATE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        "^_R(?:I|N[a-zA-Z]|[MX](?:s[0-9a-zA-Z]*_)?)*",
        "C(?:s[0-9a-zA-Z]*_)?(?:8rust_out|[0-9]+doctest_(?:bundle|runner)_)",
    );
    Regex::new(pattern).expect("the pattern is valid")
});

/// Whether a doctest defines the function. Rustdoc places those in the file of the example.
pub(crate) fn is_of_doctest(symbol: &str) -> bool {
    // This cheap test rules out nearly every symbol.
    if !symbol.contains("8rust_out") && !symbol.contains("doctest_") {
        return false;
    }
    if STARTS_IN_DOCTEST_CRATE.is_match(symbol) {
        return true;
    }
    let name = function_name(symbol);
    name.contains(" as rust_out::") || name.contains(" as doctest_bundle_")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(symbol: &str, expected: &str) {
        assert_eq!(function_name(symbol), expected);
    }

    #[test]
    fn a_symbol_is_demangled() {
        check("_RNvCs6xxl1lAjzDf_1a1f", "a::f");
    }

    #[test]
    fn generic_arguments_are_dropped() {
        check(
            "a::pair::<u8, fn() -> char>::{closure#0}",
            "a::pair::{closure#0}",
        );
    }

    #[test]
    fn the_path_of_a_trait_is_kept() {
        check(
            "<a::Map<u8, u8> as b::From<(u8, u8)>>::from",
            "<a::Map as b::From>::from",
        );
    }

    #[test]
    fn commas_become_semicolons() {
        check("<(u8, u8) as a::T>::f", "<(u8; u8) as a::T>::f");
    }

    #[test]
    fn only_the_defining_crate_makes_a_function_a_doctest() {
        assert!(is_of_doctest("_RNvCs6xxl1lAjzDf_8rust_out4main"));
        assert!(!is_of_doctest("_RNvCs6xxl1lAjzDf_1a8rust_out"));
    }
}
