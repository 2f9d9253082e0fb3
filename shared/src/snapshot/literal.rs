//! Between a value and the string literal that insta reads back as that value.

use crate::system::text::is_direction_mark;

/// Insta does not dedent a literal that holds one of these.
fn needs_escapes(text: &str) -> bool {
    text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t' | '\x1b'))
}

fn is_one_line(text: &str) -> bool {
    text.trim_end().lines().nth(1).is_none()
}

/// A value as insta compares it inline: dedented, and trimmed at the end.
pub(super) fn normalize(value: &str) -> String {
    if is_one_line(value) {
        return value.trim_end().replace("\r\n", "\n");
    }
    let indents = value
        .trim_end()
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len());
    let common = indents.min().unwrap_or(0);
    let lines: Vec<_> = value
        .lines()
        .map(|line| line.get(common..).unwrap_or_default())
        .collect();
    lines.join("\n").trim_end().replace("\r\n", "\n")
}

/// What every version of insta agrees on about a value, and what formatting cannot change about an expression.
pub(super) fn squeezed(text: &str) -> String {
    text.trim_start()
        .trim_start_matches("---")
        .chars()
        .filter(|&c| !c.is_whitespace() && c != '⋮')
        .collect()
}

/// `value` is normalized. `indent` is that of the macro's line.
pub(super) fn render(value: &str, indent: &str, line_ending: &str) -> String {
    if needs_escapes(value) {
        return format!("{value:?}");
    }
    // Rustc refuses these in a literal unless they are escaped, so it cannot be raw.
    let (open, text, close) = if value.contains(is_direction_mark) {
        let escape = |c: char| {
            if is_direction_mark(c) || c == '"' || c == '\\' {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        };
        (
            String::new(),
            value.chars().map(escape).collect(),
            String::new(),
        )
    } else {
        let runs = value
            .split('"')
            .skip(1)
            .map(|after| after.len() - after.trim_start_matches('#').len() + 1);
        let hashes = "#".repeat(runs.max().unwrap_or(0));
        if hashes.len() > usize::from(u8::MAX) {
            return format!(
                "{:?}",
                if value.contains('\n') {
                    format!("\n{value}")
                } else {
                    value.to_owned()
                }
            );
        }
        (
            if value.contains(['"', '\\']) {
                format!("r{hashes}")
            } else {
                String::new()
            },
            value.to_owned(),
            hashes,
        )
    };
    if !text.contains('\n') {
        return format!("{open}\"{text}\"{close}");
    }
    let lines: String = text
        .lines()
        .flat_map(|line| [line_ending, if line.is_empty() { "" } else { indent }, line])
        .collect();
    format!("{open}\"{lines}{line_ending}{indent}\"{close}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_have_the_form_that_cargo_insta_gives_them() {
        let cases = [
            ("plain", r#""plain""#),
            (r"a\b", r#"r"a\b""#),
            (r##"say "#hi""##, r###"r##"say "#hi""##"###),
            ("a\n\n b", "\"\n    a\n\n     b\n    \""),
            ("10% \"a\"\r100%", r#""10% \"a\"\r100%""#),
            ("a\u{202e}\"b", r#""a\u{202e}\"b""#),
        ];
        for (value, literal) in cases {
            assert_eq!(render(value, "    ", "\n"), literal);
        }
    }
}
