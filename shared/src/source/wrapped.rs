//! Finds the functions whose bodies a macro may move into an `async` block or a closure of its own.
//!
//! Rustc gives such a body no regions. `#[async_trait]` and `#[tracing::instrument]` do this.

use memchr::memmem;

use super::attributes::test_code;
use super::functions::{Function, Functions};
use super::jumps::{Jump, jump_at};
use super::span::{Position, Span};
use super::tokens::{Kind, Source};

/// The first words of attributes that leave a body as it is.
#[rustfmt::skip]
const HARMLESS_ATTRIBUTES: [&str; 21] = [
    "allow", "automatically_derived", "cfg", "clippy", "cold", "coverage", "deny", "deprecated",
    "diagnostic", "doc", "expect", "export_name", "forbid", "inline", "must_use", "no_mangle",
    "rustfmt", "target_feature", "track_caller", "unsafe", "warn",
];

/// No real `cfg_attr` is nested this deeply.
const DEPTH_LIMIT: usize = 16;

/// Which functions of a file are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhichFunctions {
    /// Those of a kind that macros are known to wrap.
    Wrapped,
    /// Those, and plain functions under any macro's attribute, which few macros wrap.
    UnderMacro,
    /// All of them, to check block counters against regions.
    All,
}

/// A function outside test code, with the lines of its body.
#[derive(Debug)]
pub(crate) struct WrappedFunction {
    pub(crate) name: String,
    /// The whole function, with its attributes.
    pub(crate) span: Span,
    /// The body, from its first token to its last, without the braces.
    pub(crate) inside: Span,
    /// The code that starts on each line of the body. Lines that only open or close something are
    /// not here, nor are those of nested functions.
    pub(crate) lines: Vec<Span>,
    /// Each `.await`, in order.
    pub(crate) awaits: Vec<Span>,
    pub(crate) jumps: Vec<Jump>,
    /// Whether a `cfg` or a macro may keep it from being compiled.
    pub(crate) is_conditional: bool,
}

impl WrappedFunction {
    /// Whether a place is in an `.await`.
    pub(crate) fn awaits_at(&self, place: Position) -> bool {
        let next = self.awaits.partition_point(|span| span.end <= place);
        self.awaits.get(next).is_some_and(|at| at.start <= place)
    }
}

/// A test that needs no parsing, and that rules out most files.
pub(crate) fn may_have_wrapped_functions(text: &str, which: WhichFunctions) -> bool {
    let has = |word: &str| memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    match which {
        WhichFunctions::Wrapped => has("async") || has("instrument"),
        WhichFunctions::UnderMacro => has("async") || may_have_macro_attribute(text),
        WhichFunctions::All => true,
    }
}

fn may_have_macro_attribute(text: &str) -> bool {
    memmem::find_iter(text.as_bytes(), "#[").any(|start| {
        let mut words = text[start + 2..].split(|c: char| !c.is_alphanumeric() && c != '_');
        let name = words.next().unwrap_or_default();
        !HARMLESS_ATTRIBUTES.contains(&name) && !matches!(name, "derive" | "test")
    })
}

/// Lists the wanted functions that have code in their bodies, in order.
pub(crate) fn wrapped_functions(
    source: &Source<'_>,
    which: WhichFunctions,
) -> Vec<WrappedFunction> {
    let functions = Functions::of(source);
    let mut wanted = functions.all.clone();
    wanted.retain(|function| match which {
        WhichFunctions::Wrapped => may_be_wrapped(source, function),
        WhichFunctions::UnderMacro => {
            may_be_wrapped(source, function) || has_macro_attribute(source, function)
        }
        WhichFunctions::All => true,
    });
    if wanted.is_empty() {
        return Vec::new();
    }
    let test_code = test_code(source);
    let mut found = Vec::new();
    for function in &wanted {
        if !test_code.contains(source.range(function.keyword).start) {
            found.push(describe(source, function, &functions));
        }
    }
    found.retain(|function| !function.lines.is_empty());
    found
}

fn may_be_wrapped(source: &Source<'_>, function: &Function<'_>) -> bool {
    let header = source.header_start(function.keyword);
    let mut qualifiers = source
        .siblings(header)
        .take_while(|&token| token < function.keyword);
    if !qualifiers.any(|token| source.at(token) == "async") {
        return has_attribute(source, header, records_result);
    }
    let mut groups = source.groups_around(function.keyword);
    has_macro_attribute(source, function)
        || groups.any(|open| source.macro_call_opened_by(open).is_some())
}

/// Whether a function, or the `impl` or trait that holds it, has a macro's attribute.
fn has_macro_attribute(source: &Source<'_>, function: &Function<'_>) -> bool {
    let has_macro = |token| has_attribute(source, source.header_start(token), is_macro);
    has_macro(function.keyword) || source.parent(function.keyword).is_some_and(has_macro)
}

fn is_conditional(source: &Source<'_>, function: &Function<'_>) -> bool {
    let is_cfg: AttributeTest = |source, start| source.at(start) == "cfg";
    let has_cfg = |token| has_attribute(source, source.header_start(token), is_cfg);
    let mut groups = source.groups_around(function.keyword);
    let macro_may_drop_it =
        has_macro_attribute(source, function) && !may_be_wrapped(source, function);
    has_cfg(function.keyword)
        || macro_may_drop_it
        || source.is_in_macro(function.keyword)
        || groups.any(|open| has_cfg(open) || source.has_operator(open + 1, "#!"))
}

/// Says something of the attribute whose path starts at a token.
type AttributeTest = fn(&Source<'_>, usize) -> bool;

/// Whether an attribute of the item that starts at `header` passes a test.
fn has_attribute(source: &Source<'_>, header: usize, test: AttributeTest) -> bool {
    source
        .siblings(header)
        .take_while(|&token| {
            matches!(source.at(token), "#" | "[") || source.kind(token) == Some(Kind::Doc)
        })
        .any(|token| source.at(token) == "[" && passes(source, token + 1, test, 0))
}

/// The condition of a `cfg_attr` is taken to hold.
fn passes(source: &Source<'_>, start: usize, test: AttributeTest, depth: usize) -> bool {
    if source.at(start) != "cfg_attr" {
        return test(source, start);
    }
    let mut attributes = source.arguments(start + 1).skip(1);
    depth < DEPTH_LIMIT && attributes.any(|inner| passes(source, inner, test, depth + 1))
}

/// `#[tokio::main]` and its like keep the braces of the body, and so it keeps its regions.
fn is_macro(source: &Source<'_>, start: usize) -> bool {
    let name = source.path(start).last();
    name.is_some_and(|name| source.at(name) != "main")
        && !HARMLESS_ATTRIBUTES.contains(&source.at(start))
}

/// With `err` or `ret`, `#[instrument]` moves even a plain function's body into a closure.
fn records_result(source: &Source<'_>, start: usize) -> bool {
    let Some(name) = source.path(start).last() else {
        return false;
    };
    let mut arguments = source.arguments(name + 1);
    source.at(name) == "instrument"
        && source.at(name + 1) == "("
        && arguments.any(|first| matches!(source.at(first), "err" | "ret"))
}

fn describe(source: &Source<'_>, function: &Function<'_>, all: &Functions<'_>) -> WrappedFunction {
    let span_of = |first, last| source.lines.span(source.bytes(first, last));
    let mut lines: Vec<Span> = Vec::new();
    let mut awaits = Vec::new();
    let mut token = function.open + 1;
    while token < function.close {
        if let Some(last) = end_of_skipped(source, token, all) {
            token = last + 1;
            continue;
        }
        let span = span_of(token, token);
        match lines.last_mut() {
            Some(line) if line.start.line == span.start.line => line.end = span.end,
            _ if is_code(source, token) => lines.push(span),
            _ => {}
        }
        if source.at(token) == "await" {
            awaits.push(span_of(token - 1, token));
        }
        token += 1;
    }
    let body = function.open..function.close;
    WrappedFunction {
        name: function.name.unwrap_or("a function").to_owned(),
        span: source.function_span(function),
        inside: span_of(function.open + 1, function.close - 1),
        lines,
        awaits,
        jumps: body.filter_map(|token| jump_at(source, token)).collect(),
        is_conditional: is_conditional(source, function),
    }
}

/// The last token of what starts here and is not the body's own code, such as an import.
fn end_of_skipped(source: &Source<'_>, token: usize, all: &Functions<'_>) -> Option<usize> {
    match source.at(token) {
        "#" if source.at(token + 1) == "[" => Some(source.partner(token + 1)),
        "use" if matches!(source.before(token, 1), "{" | "}" | ";" | "]") => {
            Some(source.node_end(token))
        }
        // When the condition is on a later line, this one has only the code for a failure.
        "assert" | "debug_assert" | "ensure" => {
            let open = source.macro_call(token)?.open;
            (source.line(open) < source.line(open + 1)).then_some(open)
        }
        "fn" | "async" => {
            let keyword = token + usize::from(source.at(token) == "async");
            let found = all.all.binary_search_by_key(&keyword, |it| it.keyword);
            Some(all.all[found.ok()?].close)
        }
        _ => None,
    }
}

/// A closing brace has the code that drops variables, also while unwinding, so it tells nothing.
fn is_code(source: &Source<'_>, token: usize) -> bool {
    !matches!(source.kind(token), Some(Kind::Close | Kind::Doc))
        && !matches!(source.at(token), "{" | ";" | "," | "else")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(text: &str) -> Vec<WrappedFunction> {
        wrapped_functions(&Source::parse(text), WhichFunctions::Wrapped)
    }

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        let names: Vec<_> = find(text).into_iter().map(|found| found.name).collect();
        assert_eq!(names, expected);
        assert!(expected.is_empty() || may_have_wrapped_functions(text, WhichFunctions::Wrapped));
    }

    #[test]
    fn an_async_function_under_a_macro_is_wrapped() {
        check(
            "/// Doc.\n#[inline] #[a::b(c)] pub async fn f() { 1 }",
            &["f"],
        );
        check("#[cfg_attr(a, inline, b)] async fn f() { 1 }", &["f"]);
        check(
            "#[a] impl T for U { async fn f() { 1 } fn g() { 1 } }",
            &["f"],
        );
        check("#[a] trait T { async fn f(); async fn g() { 1 } }", &["g"]);
        check("a! { impl T { async fn f() { 1 } } }", &["f"]);
    }

    #[test]
    fn an_async_function_that_keeps_its_regions_is_not() {
        check("async fn f() { 1 }", &[]);
        check(
            "#[cfg(a)] impl T { #[cfg_attr(a, inline,)] async fn f() { 1 } }",
            &[],
        );
        check("#[tokio::main] async fn main() { 1 }", &[]);
    }

    #[test]
    fn a_plain_function_is_wrapped_only_to_record_its_result() {
        check("#[tracing::instrument(skip(a), err)] fn f() { 1 }", &["f"]);
        check("#[instrument(skip(err))] fn f() { 1 }", &[]);
    }

    #[test]
    fn a_plain_function_under_any_macro_can_be_asked_for() {
        let text = "#[a] fn f() { 1 } #[inline] fn g() { 1 } #[b] impl T { fn h() { 1 } }";
        let found = wrapped_functions(&Source::parse(text), WhichFunctions::UnderMacro);
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.name)), ["f", "h"]);
        assert!(may_have_wrapped_functions(text, WhichFunctions::UnderMacro));
    }

    #[test]
    fn test_code_and_empty_bodies_are_left_out() {
        check("#[tokio::test] async fn f() { 1 }", &[]);
        check("#[cfg(test)] mod m { #[a] async fn f() { 1 } }", &[]);
        check("#[a] async fn f() {}", &[]);
    }

    #[test]
    fn only_lines_with_code_of_its_own_belong_to_a_body() {
        let text = "#[a] async fn f() {\nuse b::C;\n#[d]\nif e {\n// no\n} else {\ng(\n);\n}\nfn h() {\ni\n}\nj\n}";
        let lines = find(text).remove(0).lines;
        let numbers: Vec<_> = lines.iter().map(|span| span.start.line).collect();
        assert_eq!(numbers, [4, 7, 13]);
    }

    #[test]
    fn an_assertion_counts_where_its_condition_is() {
        let lines = find("#[a] async fn f() {\nassert!(\nb\n);\nassert!(c);\n}")
            .remove(0)
            .lines;
        assert_eq!(Vec::from_iter(lines.iter().map(|it| it.start.line)), [3, 5]);
    }

    #[test]
    fn a_function_under_a_cfg_or_in_a_macro_is_conditional() {
        let is_conditional = |text| find(text).remove(0).is_conditional;
        assert!(is_conditional(
            "#[cfg(a)] mod m { #[b] async fn f() { 1 } }"
        ));
        assert!(is_conditional("a! { async fn f() { 1 } }"));
        assert!(!is_conditional("#[cfg(a)] use b; #[c] async fn f() { 1 }"));
    }

    #[test]
    fn an_await_reaches_from_its_dot_to_its_end() {
        let function = find("#[a] async fn f() {\nb.await;\n}").remove(0);
        let awaits = |&column: &u32| function.awaits_at(Position { line: 2, column });
        assert_eq!(Vec::from_iter((1..10).filter(awaits)), [2, 3, 4, 5, 6, 7]);
    }
}
