//! Finds, reads and writes the literals of the library expect-test, such as `expect![["..."]]`.
//! Those of snapbox have the same form, and are found and read here too.

use std::ops::Range;

use super::assertions::{Assertion, Library, automatic_name, indentation, inline_assertions};
use super::conflict_markers::indent_markers;
use super::literal::{cannot_be_raw, hashes_needed, literal_value, squeezed};
use super::snapbox_literal::trimmed;
use crate::source::{Functions, MacroCall, Source};

/// Finds the inline assertions of every library, in the order in which they start.
pub(super) fn all_assertions<'a>(source: &'a Source<'a>) -> Vec<Assertion<'a>> {
    let mut assertions = inline_assertions(source);
    assertions.extend(expect_assertions(source));
    assertions.extend(snapbox_assertions(source));
    assertions.sort_by_key(|assertion| *assertion.lines.start());
    assertions
}

/// Finds the calls of `expect!`. The literal of each includes its inner brackets.
pub(super) fn expect_assertions<'a>(source: &'a Source<'a>) -> Vec<Assertion<'a>> {
    if !source.text.contains("expect") {
        return Vec::new();
    }
    let calls = source.macro_calls().filter(|call| call.name == "expect");
    assertions_of(Library::ExpectTest, source, calls)
}

/// Finds the calls of snapbox's `str!`. Other crates have a `str!` too, which they call with `()`.
pub(super) fn snapbox_assertions<'a>(source: &'a Source<'a>) -> Vec<Assertion<'a>> {
    if !source.text.contains("str!") {
        return Vec::new();
    }
    let names_library = source.text.contains("snapbox");
    let is_snapbox =
        |call: &MacroCall<'_>| call.name == "str" && (names_library || source.at(call.open) == "[");
    assertions_of(
        Library::Snapbox,
        source,
        source.macro_calls().filter(is_snapbox),
    )
}

fn assertions_of<'a>(
    library: Library,
    source: &'a Source<'a>,
    calls: impl Iterator<Item = MacroCall<'a>>,
) -> Vec<Assertion<'a>> {
    let functions = Functions::of(source);
    let mut assertions = Vec::new();
    for call in calls {
        let Some((literal, text)) = argument(source, call) else {
            continue;
        };
        let first_line = source.line(call.first);
        let function = functions.around(call.open).and_then(|it| it.name);
        assertions.push(Assertion {
            library,
            lines: first_line..=source.line(call.close),
            literal,
            value: squeezed(&text),
            expressions: Vec::new(),
            function: function.map(automatic_name),
            indent: indentation(source, first_line),
        });
    }
    assertions
}

/// The bytes and the string of an argument that is `"..."`, `["..."]`, `[]` or nothing.
fn argument(source: &Source<'_>, call: MacroCall<'_>) -> Option<(Range<usize>, String)> {
    let first = call.open + 1;
    let text = match (call.close.checked_sub(first)?, source.at(first)) {
        (0, _) => {
            let close = source.range(call.close).start;
            return Some((close..close, String::new()));
        }
        (1, _) => source.string(first)?,
        (2, "[") => String::new(),
        (3, "[") => source.string(first + 1)?,
        _ => return None,
    };
    Some((source.bytes(first, call.close - 1), text))
}

/// The value that an assertion's library reads from its literal.
pub(super) fn value_of(source: &Source<'_>, assertion: &Assertion<'_>) -> String {
    let mut token = source.token_from(assertion.literal.start);
    if source.at(token) == "[" {
        token += 1;
    }
    let text = source.string(token).unwrap_or_default();
    match assertion.library {
        Library::Insta => literal_value(&text),
        Library::ExpectTest => dedented(&indent_markers(&text)),
        Library::Snapbox => trimmed(&text).to_owned(),
    }
}

/// The pieces of a source between the literals of these assertions.
pub(super) fn code_around<'a>(source: &Source<'a>, assertions: &[Assertion<'_>]) -> Vec<&'a str> {
    let mut literals: Vec<_> = assertions.iter().map(|it| &it.literal).collect();
    literals.sort_by_key(|literal| literal.start);
    let mut pieces = Vec::new();
    let mut start = 0;
    for literal in literals {
        pieces.push(&source.text[start..literal.start]);
        start = literal.end;
    }
    pieces.push(&source.text[start..]);
    pieces
}

/// Drops the first line break of a text of several lines, and the indentation that they share.
fn dedented(text: &str) -> String {
    if !text.contains('\n') {
        return text.to_owned();
    }
    let text = text.strip_prefix('\n').unwrap_or(text);
    let filled = text.lines().filter(|line| !line.trim().is_empty());
    let widths = filled.map(|line| line.len() - line.trim_start().len());
    let width = widths.min().unwrap_or(0);
    let mut value = String::new();
    for line in text.split_inclusive('\n') {
        value += match line.get(width..) {
            Some(rest) if !rest.is_empty() => rest,
            _ => line.trim_start_matches(' '),
        };
    }
    value
}

/// Writes a value as the argument of `expect!`, in the form that the library itself uses.
pub(super) fn render_expect(value: &str, indent: &str, line_ending: &str) -> String {
    if cannot_be_raw(value) {
        let start = if value.contains('\n') { "\n" } else { "" };
        return format!("{:?}", start.to_owned() + value);
    }
    if !value.contains(['"', '\\', '\n']) {
        return format!("\"{value}\"");
    }
    let body = if value.contains('\n') {
        indented(value, indent).replace('\n', line_ending)
    } else {
        value.to_owned()
    };
    let hashes = "#".repeat(hashes_needed(value).max(1));
    format!("[r{hashes}\"{body}\"{hashes}]")
}

fn indented(value: &str, indent: &str) -> String {
    if value.trim().is_empty() {
        return format!("\n{value}");
    }
    // The library takes only spaces from the line of the closing quote.
    let indent = indent.replace('\t', "    ");
    let mut body = "\n".to_owned();
    for line in value.split_inclusive('\n') {
        if line != "\n" {
            body += &indent;
            body += "    ";
        }
        body += line;
    }
    if value.ends_with('\n') {
        body += &indent;
    }
    body
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<String> {
        let source = Source::parse(text);
        let assertions = expect_assertions(&source);
        assertions.iter().map(|it| value_of(&source, it)).collect()
    }

    #[test]
    fn each_form_of_the_argument_is_read() {
        let text = r#"expect![]; expect![[]]; expect!["a"]; expect![[r"b"]]; expect!(x, "c");"#;
        assert_eq!(values(text), ["", "", "a", "b"]);
    }

    #[test]
    fn a_value_reads_back_as_it_was_written() {
        for value in [
            " a ",
            "a\n",
            "a\n\n  b\n \n",
            "\n",
            "\"#\\",
            "a\r\nb",
            "\u{202e}",
        ] {
            for (indent, line_ending) in [("    ", "\n"), ("\t", "\r\n")] {
                let literal = render_expect(value, indent, line_ending);
                assert_eq!(values(&format!("expect![{literal}]")), [value]);
            }
        }
    }
}
