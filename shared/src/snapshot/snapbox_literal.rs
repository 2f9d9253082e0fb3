//! Reads and writes the argument of snapbox's `str!`, in the very form that the library does.

use super::literal::cannot_be_raw;

/// The value in a literal's text. One of several lines has a line break added at each end.
pub(super) fn trimmed(text: &str) -> &str {
    let text = text.strip_prefix('\n').unwrap_or(text);
    text.strip_suffix('\n').unwrap_or(text)
}

/// Writes a value as the argument of `str!`, with escapes where the library's form would not compile.
pub(super) fn render_snapbox(value: &str, line_ending: &str) -> String {
    if cannot_be_raw(value) {
        let margin = margin_of(value);
        return format!("{:?}", format!("{margin}{value}{margin}"));
    }
    in_librarys_form(value).replace('\n', line_ending)
}

fn margin_of(value: &str) -> &'static str {
    if value.contains('\n') { "\n" } else { "" }
}

/// The library neither indents nor escapes anything.
fn in_librarys_form(value: &str) -> String {
    if !value.contains(['"', '\\', '\n']) {
        return format!("\"{value}\"");
    }
    let mut longest_run = 0;
    if value.contains('"') {
        for piece in value.split('"') {
            longest_run = longest_run.max(piece.len() - piece.trim_start_matches('#').len());
        }
    }
    let hashes = "#".repeat(longest_run + 1);
    let margin = margin_of(value);
    format!("[r{hashes}\"{margin}{value}{margin}\"{hashes}]")
}

/// The value for which the library writes exactly this argument, if there is one.
pub(super) fn written_value(argument: &str) -> Option<String> {
    let (_, rest) = argument.split_once('"')?;
    let (text, _) = rest.rsplit_once('"')?;
    let value = trimmed(text);
    (in_librarys_form(value) == argument).then(|| value.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_written_and_read_in_the_librarys_form() {
        for (value, argument) in [
            ("", "\"\""),
            ("a [..]", "\"a [..]\""),
            ("a\\b", "[r#\"a\\b\"#]"),
            ("#a\n", "[r#\"\n#a\n\n\"#]"),
            ("\n", "[r#\"\n\n\n\"#]"),
            ("a\"##", "[r###\"a\"##\"###]"),
        ] {
            assert_eq!(render_snapbox(value, "\n"), argument);
            assert_eq!(written_value(argument).as_deref(), Some(value));
        }
    }

    #[test]
    fn lines_end_as_those_of_the_source_do() {
        assert_eq!(render_snapbox("a\nb", "\r\n"), "[r#\"\r\na\r\nb\r\n\"#]");
    }

    #[test]
    fn a_carriage_return_is_escaped() {
        assert_eq!(render_snapbox("a\r\n", "\n"), r#""\na\r\n\n""#);
    }

    #[test]
    fn an_argument_in_another_form_is_not_the_librarys() {
        assert_eq!(written_value(r#""a\nb""#), None);
    }
}
