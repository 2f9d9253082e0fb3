//! What a function's symbol says.

use std::sync::LazyLock;

use regex::Regex;

/// The path without generic arguments, and without commas, which lcov cannot hold.
pub(crate) fn function_name(symbol: &str) -> String {
    let full = format!("{:#}", rustc_demangle::demangle(symbol));
    let (mut name, mut depth, mut previous) = (String::new(), 0usize, ' ');
    for c in full.chars() {
        match c {
            // A `<` anywhere else opens `<Type as Trait>`.
            '<' if depth > 0
                || previous == ':'
                || previous == '_'
                || previous.is_alphanumeric() =>
            {
                name.truncate(name.trim_end_matches("::").len());
                depth += 1;
            }
            '>' if depth > 0 && previous != '-' => depth -= 1,
            _ if depth > 0 => {}
            ',' => name.push(';'),
            _ => name.push(c),
        }
        previous = c;
    }
    name
}

/// Whether a doctest defines the function. Rustdoc places those in the file that holds the example.
pub(crate) fn is_of_doctest(symbol: &str) -> bool {
    // In Rust's v0 mangling, the first crate is the defining one, except for a trait's own method, which starts with `Y`.
    static DEFINED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new("^_R(?:I|N[a-zA-Z]|[MX](?:s[0-9a-zA-Z]*_)?)*C(?:s[0-9a-zA-Z]*_)?(?:8rust_out|[0-9]+doctest_(?:bundle|runner)_)").ok()
    });
    (symbol.contains("8rust_out") || symbol.contains("doctest_"))
        && (DEFINED
            .as_ref()
            .is_some_and(|pattern| pattern.is_match(symbol))
            || [" as rust_out::", " as doctest_bundle_"]
                .iter()
                .any(|of_trait| function_name(symbol).contains(of_trait)))
}

#[cfg(test)]
mod tests {
    use super::function_name;

    #[test]
    fn generic_arguments_go_and_trait_paths_stay() {
        assert_eq!(function_name("_RNvCs6xxl1lAjzDf_1a1f"), "a::f");
        assert_eq!(
            function_name("a::pair::<u8, fn() -> char>::{closure#0}"),
            "a::pair::{closure#0}"
        );
        assert_eq!(
            function_name("<a::Map<u8, u8> as b::From<(u8, u8)>>::from"),
            "<a::Map as b::From>::from"
        );
        assert_eq!(
            function_name("<(u8, u8) as a::T>::f"),
            "<(u8; u8) as a::T>::f"
        );
    }
}
