//! Converts between a value and the string literal that insta reads back as that value.

use super::conflict_markers::indent_markers;
use crate::system::text::is_direction_mark;

/// Rustc allows no more `#` than this around a raw string.
const HASH_LIMIT: usize = 255;

/// Returns a value as insta compares it inline: dedented, and trimmed at the end.
pub(crate) fn normalize(value: &str) -> String {
    let trimmed = value.trim_end();
    let is_one_line = trimmed.lines().nth(1).is_none();
    if is_one_line {
        return trimmed.replace("\r\n", "\n");
    }
    let common_indent = trimmed
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len())
        .min()
        .unwrap_or(0);
    let lines: Vec<_> = value
        .lines()
        .map(|line| line.get(common_indent..).unwrap_or_default())
        .collect();
    lines.join("\n").trim_end().replace("\r\n", "\n")
}

/// Returns the value that a literal stands for: dedented, and without an empty first line.
pub(super) fn literal_value(literal: &str) -> String {
    let value = normalize(&indent_markers(literal));
    value.strip_prefix('\n').unwrap_or(&value).to_owned()
}

/// Removes whitespace, a leading `---` and the `⋮` of old margins. Every version of insta agrees
/// on what is left of a value, and formatting cannot change it.
pub(crate) fn squeezed(text: &str) -> String {
    text.trim_start()
        .trim_start_matches("---")
        .chars()
        .filter(|&c| !c.is_whitespace() && c != '⋮')
        .collect()
}

/// Writes a [normalized](normalize) value as a string literal. `indent` is the indentation of the
/// line on which the macro call starts.
pub(crate) fn render(value: &str, indent: &str, line_ending: &str) -> String {
    if needs_escapes(value) {
        return format!("{value:?}");
    }
    // Rustc refuses a direction mark that is not escaped, so the literal cannot be raw.
    if value.contains(is_direction_mark) {
        return quoted(&escaped(value), indent, line_ending);
    }
    if !value.contains(['"', '\\']) {
        return quoted(value, indent, line_ending);
    }
    let hash_count = hashes_needed(value);
    if hash_count <= HASH_LIMIT {
        let hashes = "#".repeat(hash_count);
        return format!("r{hashes}{}{hashes}", quoted(value, indent, line_ending));
    }
    if value.contains('\n') {
        // Insta drops the first line break of a value with several lines.
        let value = format!("\n{value}");
        return format!("{value:?}");
    }
    format!("{value:?}")
}

/// Whether a value holds a control character that keeps insta from dedenting its literal.
fn needs_escapes(value: &str) -> bool {
    value.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t' | '\x1b'))
}

/// Whether a raw string with this value would not compile, or would hide a part of it. Colours may stay.
pub(super) fn cannot_be_raw(value: &str) -> bool {
    needs_escapes(value) || value.contains(is_direction_mark) || hashes_needed(value) > HASH_LIMIT
}

/// Escapes direction marks, quotes and backslashes, and leaves line breaks as they are.
fn escaped(value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    for c in value.chars() {
        if is_direction_mark(c) || c == '"' || c == '\\' {
            text.extend(c.escape_default());
        } else {
            text.push(c);
        }
    }
    text
}

/// Counts the `#` that a raw string needs, so that no quote in the value ends it.
pub(super) fn hashes_needed(value: &str) -> usize {
    value
        .split('"')
        .skip(1)
        .map(|after_quote| after_quote.len() - after_quote.trim_start_matches('#').len() + 1)
        .max()
        .unwrap_or(0)
}

/// Puts quotes around a text. A text of several lines is indented, and starts on a new line.
fn quoted(text: &str, indent: &str, line_ending: &str) -> String {
    if !text.contains('\n') {
        return format!("\"{text}\"");
    }
    let mut body = String::new();
    for line in text.lines() {
        body += line_ending;
        if !line.is_empty() {
            body += indent;
            body += line;
        }
    }
    format!("\"{body}{line_ending}{indent}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(value: &str, expected: &str) {
        assert_eq!(render(value, "    ", "\n"), expected);
    }

    #[test]
    fn a_literal_is_raw_only_if_it_has_a_quote_or_a_backslash() {
        check("plain #", r#""plain #""#);
        check(r"a\b", r#"r"a\b""#);
        check(r##"say "#hi""##, r###"r##"say "#hi""##"###);
    }

    #[test]
    fn lines_are_indented_unless_they_are_empty() {
        check("a\n\n b", "\"\n    a\n\n     b\n    \"");
    }

    #[test]
    fn lines_end_as_those_of_the_source_do() {
        assert_eq!(render("a\nb", "\t", "\r\n"), "\"\r\n\ta\r\n\tb\r\n\t\"");
    }

    #[test]
    fn a_control_character_makes_an_escaped_literal_on_one_line() {
        check("10% \"a\"\r100%", r#""10% \"a\"\r100%""#);
        check("a\0\nb", r#""a\0\nb""#);
    }

    #[test]
    fn direction_marks_are_escaped() {
        check("a\u{202e}\"b", r#""a\u{202e}\"b""#);
    }

    #[test]
    fn a_value_with_too_many_hashes_for_a_raw_string_is_escaped() {
        let hashes = "#".repeat(HASH_LIMIT);
        check(&format!("\"{hashes}"), &format!(r#""\"{hashes}""#));
        check(&format!("a\n\"{hashes}"), &format!(r#""\na\n\"{hashes}""#));
    }

    #[test]
    fn normalizing_removes_the_indentation_that_all_lines_share() {
        assert_eq!(normalize("    a\r\n\r\n      b\n  "), "a\n\n  b");
    }

    #[test]
    fn normalizing_keeps_the_indentation_of_a_single_line() {
        assert_eq!(normalize("  a \n"), "  a");
    }

    #[test]
    fn one_line_loses_its_indentation_only_in_a_block() {
        assert_eq!(literal_value("\n    a\n    "), "a");
        assert_eq!(literal_value("    a"), "    a");
    }

    #[test]
    fn conflict_markers_do_not_keep_a_block_indented() {
        let literal = "\n  [\n<<<<<<< x\n    a\n=======\n    b\n>>>>>>> y\n  ]\n  ";
        let value = "[\n<<<<<<< x\n  a\n=======\n  b\n>>>>>>> y\n]";
        assert_eq!(literal_value(literal), value);
    }

    #[test]
    fn squeezing_makes_the_old_forms_of_a_value_equal_to_the_new() {
        assert_eq!(squeezed("\n  ---\n  a: 1\n"), "a:1");
        assert_eq!(squeezed("\n  ⋮a: 1\n"), "a:1");
    }
}
