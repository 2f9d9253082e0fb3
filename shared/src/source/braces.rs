//! Finds the lines that hold only closing brackets.

use super::tokens::{Kind, Source};

/// Lists the lines that have a closing bracket, and nothing else but `;`, `,` and comments.
pub(super) fn closing_lines(source: &Source<'_>) -> Vec<u32> {
    let mut lines = Vec::new();
    // A string may end on a later line than it starts, so this is the line of a token's end.
    let mut last_line_with_code = 0;
    for token in 0..source.len() {
        let line = source.line(token);
        match source.kind(token) {
            Some(Kind::Close) => {
                if line > last_line_with_code && lines.last() != Some(&line) {
                    lines.push(line);
                }
            }
            Some(Kind::Doc | Kind::InnerDoc) => {}
            _ if matches!(source.at(token), ";" | ",") => {}
            _ => {
                lines.pop_if(|last| *last == line);
                let last_byte = source.range(token).end.saturating_sub(1);
                last_line_with_code = source.lines.line(last_byte);
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[u32]) {
        assert_eq!(closing_lines(&Source::parse(text)), expected);
    }

    #[test]
    fn separators_and_comments_may_stand_beside_the_brackets() {
        check("{ f([{\n}, /* a */\n]); // b\r\n}", &[2, 3, 4]);
    }

    #[test]
    fn a_line_with_any_other_token_is_code() {
        check("if a {\n} else {\nb }\nf(\n)?;\ng(\n).h()\n;", &[]);
    }

    #[test]
    fn a_bracket_in_a_string_or_a_comment_is_none() {
        check("f(\"\n}\n\");\n/*\n}\n*/", &[]);
    }
}
