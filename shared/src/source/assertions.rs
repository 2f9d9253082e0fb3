//! Where a test may check something. In doubt, a place counts, so that no test is called empty wrongly.

use std::ops::Range;

use super::attributes::Meaning;
use super::edits::PLAIN_MACROS;
use super::exclusions::{Ranges, attributed, names_macro};
use super::functions::Function;
use super::{Functions, Kind, Source};
use crate::source::Span;

pub(crate) struct Site {
    /// It has run if the code here has. `None` where entering its function is enough.
    pub(crate) span: Option<Span>,
    pub(crate) function: Span,
}

pub(crate) struct Assertions {
    pub(crate) sites: Vec<Site>,
    /// The lines of the tests that can check something only by running a site, with each one's function.
    pub(crate) plain_tests: Vec<(u32, Span)>,
}

impl Assertions {
    /// `more` are the user's own names of macros and functions that assert.
    pub(crate) fn find(source: &Source<'_>, is_test_file: bool, more: &[String]) -> Self {
        let functions = Functions::of(source);
        let test_code = Ranges::new(attributed(source, |meaning| meaning == Meaning::TestCode));
        let span = |bytes: Range<usize>| source.lines.span(bytes);
        let whole = |function: &Function<'_>| source.function_span(function);
        let sites = (0..source.len()).filter_map(|token| {
            let in_test = is_test_file || test_code.contains(source.range(token).start);
            let sign = sign(source, token, in_test, more)?;
            let function = functions.around(token)?;
            // Code in a macro's arguments may have no region of its own, so the call stands for it.
            let calls = source
                .groups_around(token)
                .take_while(|&open| open > function.open)
                .filter_map(|open| source.macro_call(open.wrapping_sub(2)));
            let bytes = match calls.last().or_else(|| source.macro_call(token)) {
                Some(call) => source.bytes(call.first, call.open - 1),
                // A `?` has a region of its own, which counts only the errors.
                None => source.range(token - usize::from(source.at(token) == "?")),
            };
            Some(Site {
                span: (sign == Sign::WhenRun).then(|| span(bytes)),
                function: whole(function),
            })
        });
        let plain = functions
            .all
            .iter()
            .filter(|function| is_plain_test(source, function));
        Self {
            sites: sites.collect(),
            plain_tests: plain
                .map(|function| (source.line(function.keyword + 1), whole(function)))
                .collect(),
        }
    }
}

#[derive(PartialEq)]
enum Sign {
    WhenRun,
    /// It is what a failed check leads to, so a test that passes never runs it.
    WhenNear,
}

fn sign(source: &Source<'_>, token: usize, in_test: bool, more: &[String]) -> Option<Sign> {
    let word = source.at(token);
    if word == "?" {
        return (in_test && source.kind(token + 1) != Some(Kind::Word)).then_some(Sign::WhenRun);
    }
    let is_macro = source.macro_call(token).is_some();
    let is_called = is_macro
        || source.at(token + 1) == "("
        || source.has_operator(token + 1, "::") && source.at(token + 3) == "<";
    if source.kind(token) != Some(Kind::Word) || source.before(token, 1) == "fn" {
        return None;
    }
    let asserts = word.starts_with("assert")
        || word.starts_with("debug_assert")
        || word.starts_with("prop_assert");
    let starts = |starts: &[&str]| {
        starts.iter().any(|start| {
            word == *start
                || word
                    .strip_prefix(start)
                    .is_some_and(|rest| rest.starts_with('_'))
        })
    };
    match word {
        _ if is_called && asserts
            || (is_called || in_test) && more.iter().any(|name| names_macro(name, word)) =>
        {
            Some(Sign::WhenRun)
        }
        _ if !in_test => None,
        "panic" | "unreachable" | "bail" | "todo" | "unimplemented" if is_macro => {
            Some(Sign::WhenNear)
        }
        "Err" if source.before(token, 1) == "return" => Some(Sign::WhenNear),
        "exit" | "abort" | "resume_unwind" | "panic_any" if is_called => Some(Sign::WhenNear),
        // Any macro that is not known to be harmless may assert.
        _ if is_macro => (!PLAIN_MACROS.contains(&word)).then_some(Sign::WhenRun),
        "unwrap" | "unwrap_err" | "checkpoint" | "quickcheck" | "compile_fail" | "TestCases" => {
            Some(Sign::WhenRun)
        }
        // A mock's `expect_send()` is among these.
        _ => (is_called && starts(&["expect", "verify", "should"])).then_some(Sign::WhenRun),
    }
}

/// A `#[test]` that no macro wrote or wraps, that is not meant to panic, and that returns nothing telling.
fn is_plain_test(source: &Source<'_>, function: &Function<'_>) -> bool {
    const HARMLESS: [&str; 9] = [
        "test", "tokio", "ignore", "cfg", "allow", "expect", "doc", "rustfmt", "serial",
    ];
    let header = source.header_start(function.keyword)..function.keyword;
    let attributes: Vec<_> = header
        .filter(|&token| source.at(token) == "#")
        .map(|pound| source.at(pound + 2))
        .collect();
    let returns = source
        .siblings(function.keyword)
        .take_while(|&token| token < function.open)
        .any(|token| source.has_operator(token, "->"));
    let ends_well = (function.close.saturating_sub(5)..function.close)
        .map(|token| source.at(token))
        .eq(["Ok", "(", "(", ")", ")"]);
    !attributes.is_empty()
        && attributes.iter().all(|name| HARMLESS.contains(name))
        && (!returns || ends_well)
        && !source.is_in_macro(function.keyword)
}
