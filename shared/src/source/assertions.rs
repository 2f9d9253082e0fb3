//! Finds the places where a test may check something.
//!
//! A doubtful place counts, so that no test is wrongly reported as checking nothing.

use std::ops::Range;

use super::attributes::test_code;
use super::functions::{Function, Functions};
use super::macros::{PLAIN_MACROS, is_listed};
use super::markers::is_compile_only;
use super::span::Span;
use super::tokens::Source;

/// A macro or a function whose name starts with one of these asserts, in any code.
const ASSERT_PREFIXES: [&str; 3] = ["assert", "debug_assert", "prop_assert"];

/// In test code, a call checks something if one of these is the first word of its name. A mock's
/// `expect_send()` is an example.
const CHECK_VERBS: [&str; 3] = ["expect", "verify", "should"];

/// These attributes, named by the start of their paths, add no check to a test.
const HARMLESS_ATTRIBUTES: [&str; 9] = [
    "test", "tokio", "ignore", "cfg", "allow", "expect", "doc", "rustfmt", "serial",
];

/// A place where a test may check something.
pub(crate) struct Site {
    /// The check has run if the code here has. With `None`, entering the function is enough.
    pub(crate) span: Option<Span>,
    /// The function that holds the check.
    pub(crate) function: Span,
    pub(crate) kind: SiteKind,
}

/// How much a check says about the code under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SiteKind {
    /// An `unwrap`, an `expect` or a `?`, which may only guard the set-up.
    Unwrap,
    Deliberate,
}

/// The checks and the tests of one file.
pub(crate) struct Assertions {
    pub(crate) sites: Vec<Site>,
    /// The tests that can check something only by running a site. Each has the line of its name
    /// and the span of its function.
    pub(crate) plain_tests: Vec<(u32, Span)>,
}

/// What a token says about a check.
#[derive(Clone, Copy)]
enum Role {
    /// Running the token is a check.
    Check,
    /// A failed check leads to the token, so a test that passes never runs it.
    Failure,
}

impl Assertions {
    /// `user_names` are the user's own macros and functions that assert.
    pub(crate) fn find(source: &Source<'_>, is_test_file: bool, user_names: &[String]) -> Self {
        let functions = Functions::of(source);
        let test_code = test_code(source);
        let mut sites = Vec::new();
        for token in 0..source.len() {
            let role = if is_test_file || test_code.contains(source.range(token).start) {
                role_in_test_code(source, token, user_names)
            } else {
                role_in_other_code(source, token, user_names)
            };
            let Some(role) = role else {
                continue;
            };
            let Some(function) = functions.around(token) else {
                continue;
            };
            let span = match role {
                Role::Check => Some(source.lines.span(counted_bytes(source, token, function))),
                Role::Failure => None,
            };
            let word = source.at(token);
            let kind = match word {
                "unwrap" | "expect" | "?" if !is_listed(user_names, word) => SiteKind::Unwrap,
                _ => SiteKind::Deliberate,
            };
            sites.push(Site {
                span,
                kind,
                function: source.function_span(function),
            });
        }
        let mut plain_tests = Vec::new();
        for function in &functions.all {
            if is_plain_test(source, function) {
                let name_line = source.line(function.keyword + 1);
                plain_tests.push((name_line, source.function_span(function)));
            }
        }
        Self { sites, plain_tests }
    }
}

/// Outside test code, only the call of an assertion is a check.
fn role_in_other_code(source: &Source<'_>, token: usize, user_names: &[String]) -> Option<Role> {
    if !is_use_of_name(source, token) || !is_called(source, token) {
        return None;
    }
    let word = source.at(token);
    (is_assertion(word) || is_listed(user_names, word)).then_some(Role::Check)
}

fn role_in_test_code(source: &Source<'_>, token: usize, user_names: &[String]) -> Option<Role> {
    let word = source.at(token);
    if word == "?" {
        // Before a word, it is a bound such as `?Sized`.
        return (!source.is_word(token + 1)).then_some(Role::Check);
    }
    if !is_use_of_name(source, token) {
        return None;
    }
    let is_macro = source.macro_call(token).is_some();
    let is_called = is_called(source, token);
    if (is_called && is_assertion(word)) || is_listed(user_names, word) {
        return Some(Role::Check);
    }
    match word {
        "panic" | "unreachable" | "bail" | "todo" | "unimplemented" if is_macro => {
            Some(Role::Failure)
        }
        "Err" if source.before(token, 1) == "return" => Some(Role::Failure),
        "exit" | "abort" | "resume_unwind" | "panic_any" if is_called => Some(Role::Failure),
        // Any macro that is not known to be harmless may assert.
        _ if is_macro => (!PLAIN_MACROS.contains(&word)).then_some(Role::Check),
        "unwrap" | "unwrap_err" | "checkpoint" | "quickcheck" | "compile_fail" | "TestCases" => {
            Some(Role::Check)
        }
        _ if is_called && starts_with_check_verb(word) => Some(Role::Check),
        _ => None,
    }
}

/// Whether a token is a word, other than the name in a function's definition.
fn is_use_of_name(source: &Source<'_>, token: usize) -> bool {
    source.is_word(token) && source.before(token, 1) != "fn"
}

/// Whether a word is called, as in `name(`, `name::<` or `name!(`.
fn is_called(source: &Source<'_>, token: usize) -> bool {
    source.at(token + 1) == "("
        || (source.has_operator(token + 1, "::") && source.at(token + 3) == "<")
        || source.macro_call(token).is_some()
}

fn is_assertion(name: &str) -> bool {
    ASSERT_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

fn starts_with_check_verb(name: &str) -> bool {
    let first_word = name.split_once('_').map_or(name, |(first, _)| first);
    CHECK_VERBS.contains(&first_word)
}

/// Returns the bytes whose count tells whether the check at a token has run.
fn counted_bytes(source: &Source<'_>, token: usize, function: &Function<'_>) -> Range<usize> {
    // Code in a macro's arguments may have no region of its own, so the call stands for it.
    let outermost_call = source
        .groups_around(token)
        .take_while(|&open| open > function.open)
        .filter_map(|open| source.macro_call_opened_by(open))
        .last();
    if let Some(call) = outermost_call.or_else(|| source.macro_call(token)) {
        return source.bytes(call.first, call.open - 1);
    }
    if source.at(token) == "?" {
        // A `?` has a region of its own, which counts only the errors.
        return source.range(token - 1);
    }
    source.range(token)
}

/// Whether a function is a test that no macro wrote or wraps, that is not meant to panic or
/// only to compile, and whose return value checks nothing.
fn is_plain_test(source: &Source<'_>, function: &Function<'_>) -> bool {
    let first = source.header_start(function.keyword);
    let attributes: Vec<_> = (first..function.keyword)
        .filter(|&token| source.at(token) == "#")
        .map(|pound| source.at(pound + 2))
        .collect();
    !attributes.is_empty()
        && attributes
            .iter()
            .all(|name| HARMLESS_ATTRIBUTES.contains(name))
        && (source.return_arrow(function).is_none() || ends_with_ok(source, function))
        && !source.is_in_macro(function.keyword)
        && !is_compile_only(source, first, function.close)
}

/// Whether a function's body ends with `Ok(())`.
fn ends_with_ok(source: &Source<'_>, function: &Function<'_>) -> bool {
    const OK: [&str; 5] = ["Ok", "(", "(", ")", ")"];
    let last_tokens = function.close.saturating_sub(OK.len())..function.close;
    last_tokens.map(|token| source.at(token)).eq(OK)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This stands for a site that counts as soon as its function is entered.
    const ON_ENTRY: &str = "(entry)";

    /// `expected` has the text of each site. The user has listed `probe` as an assertion.
    #[track_caller]
    fn check_file(text: &str, expected: &[&str]) {
        let source = Source::parse(text);
        let text_of =
            |span: Span| &text[source.lines.offset(span.start)..source.lines.offset(span.end)];
        let sites = Assertions::find(&source, false, &["probe".to_owned()]).sites;
        let found = sites.iter().map(|site| site.span.map_or(ON_ENTRY, text_of));
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[track_caller]
    fn check_test(body: &str, expected: &[&str]) {
        check_file(&format!("#[test] fn t() {{ {body} }}"), expected);
    }

    fn is_plain(text: &str) -> bool {
        let assertions = Assertions::find(&Source::parse(text), true, &[]);
        !assertions.plain_tests.is_empty()
    }

    #[test]
    fn only_calls_of_assertions_count_outside_test_code() {
        let text =
            "fn assert_a() { debug_assert!(a); probe::<A>(); probe; a.unwrap()?; other!(); }";
        check_file(text, &["debug_assert!", "probe"]);
    }

    #[test]
    fn unwrapping_and_verifying_count_in_a_test() {
        check_test("a.unwrap(); m.expect_send();", &["unwrap", "expect_send"]);
        check_test("a.unwrap_or(b); expected();", &[]);
    }

    #[test]
    fn any_macro_but_a_plain_one_counts_in_a_test() {
        check_test("println!(); a::other!();", &["a::other!"]);
    }

    #[test]
    fn a_question_mark_is_counted_by_the_token_before_it() {
        check_test("a?; let b: &dyn ?Sized;", &["a"]);
    }

    #[test]
    fn the_outermost_macro_stands_for_a_check_in_its_arguments() {
        check_test("println!(\"{:?}\", vec![a.unwrap()]);", &["println!"]);
    }

    #[test]
    fn a_way_to_fail_counts_without_being_run() {
        check_test("panic!(); return Err(a); exit(1);", &[ON_ENTRY; 3]);
    }

    #[test]
    fn a_test_with_harmless_attributes_is_plain() {
        assert!(is_plain("#[tokio::test] #[ignore] async fn t() {}"));
        assert!(!is_plain("#[test] #[should_panic] fn t() {}"));
        assert!(!is_plain("fn t() {}"));
    }

    #[test]
    fn a_test_that_may_return_an_error_is_not_plain() {
        assert!(is_plain("#[test] fn t() -> R { Ok(()) }"));
        assert!(!is_plain("#[test] fn t() -> R { run() }"));
    }

    #[test]
    fn a_comment_on_or_above_a_test_exempts_it() {
        assert!(!is_plain(
            "// cov:compile-only: types\n/// A.\n#[test]\nfn t() {}"
        ));
        assert!(!is_plain("#[test] // cov:compile-only\nfn t() {}"));
        assert!(!is_plain("#[test]\nfn t() {\n// cov:compile-only\n}"));
        assert!(!is_plain("#[test] fn t() {} // cov:compile-only\r\n"));
    }

    #[test]
    fn the_comment_of_a_neighbour_exempts_no_test() {
        assert!(is_plain("fn a() {} // cov:compile-only\n#[test] fn t() {}"));
        assert!(is_plain(
            "#[test] fn t() {}\n// cov:compile-only\nfn a() {}"
        ));
    }

    #[test]
    fn a_test_within_a_macro_is_not_plain() {
        assert!(!is_plain("proptest! { #[test] fn t() {} }"));
    }
}
