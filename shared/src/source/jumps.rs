//! Finds the bare `return`, `break` and `continue` whose counts follow from the lines around them.
//!
//! Such a jump has no instruction of its own, and so no row in the line table.

use super::tokens::{Kind, Source};

/// A jump that is all of an `if` or of a `let`'s `else`, by the numbers of three lines.
///
/// It ran as often as the condition did, less the statement after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Jump {
    pub(crate) condition: u32,
    pub(crate) line: u32,
    pub(crate) after: u32,
}

/// Reads the jump that starts at a token, if its count can be worked out.
pub(super) fn jump_at(source: &Source<'_>, keyword: usize) -> Option<Jump> {
    if !matches!(source.at(keyword), "return" | "break" | "continue") {
        return None;
    }
    let open = source.parent(keyword).filter(|&open| open + 1 == keyword)?;
    let is_bare = source
        .siblings(keyword + 1)
        .all(|token| source.at(token) == ";" || source.kind(token) == Some(Kind::Lifetime));
    let mut next = source.after(open);
    if source.at(next) == ";" {
        next += 1;
    }
    let jump = Jump {
        condition: source.line(open),
        line: source.line(keyword),
        after: source.line(next),
    };
    let is_in_order = jump.condition < jump.line && jump.line < jump.after;
    (is_bare && is_in_order && is_plain_condition(source, open) && runs_once(source, next))
        .then_some(jump)
}

/// Whether the line that ends with this brace is a whole condition, and has no other way out.
fn is_plain_condition(source: &Source<'_>, open: usize) -> bool {
    let line = source.lines.bytes(source.line(open));
    let first = source.token_from(line.start);
    let is_statement = matches!(source.before(first, 1), "{" | "}" | ";")
        && source.parent(first) == source.parent(open);
    let is_condition = match source.at(first) {
        "if" => true,
        "let" => source.before(open, 1) == "else",
        _ => false,
    };
    is_statement && is_condition && !(first..open).any(|it| matches!(source.at(it), "?" | "await"))
}

/// Whether the line that starts here runs exactly once each time that it is reached.
fn runs_once(source: &Source<'_>, first: usize) -> bool {
    let starts_line = source.line(first - 1) < source.line(first);
    let line = source.lines.bytes(source.line(first));
    let end = source.token_from(line.end);
    let is_whole = source.before(end, 1) == ";" || source.ends_group(end);
    let repeats = (first..end).any(|it| matches!(source.at(it), "for" | "while" | "loop"));
    starts_line
        && !source.ends_group(first)
        && !repeats
        && source.at(first) != "else"
        && (is_whole || matches!(source.at(first), "if" | "match"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A `|` stands for a line break.
    #[track_caller]
    fn check(body: &str, expected: Option<[u32; 3]>) {
        let text = format!("{{\n{}\n}}", body.replace('|', "\n"));
        let source = Source::parse(&text);
        let jump = (0..source.len()).find_map(|token| jump_at(&source, token));
        assert_eq!(jump.map(|it| [it.condition, it.line, it.after]), expected);
    }

    #[test]
    fn a_bare_jump_lies_between_its_condition_and_the_next_statement() {
        check("if a {|return;|}|b();", Some([2, 3, 5]));
        check("if a {|break 'outer|}||b", Some([2, 3, 6]));
        check(
            "let Some(a) = b else {|continue;|};|match a {|}",
            Some([2, 3, 5]),
        );
    }

    #[test]
    fn a_condition_with_another_way_out_says_nothing() {
        check("if a? {|return;|}|b();", None);
        check("if a {|return;|} else {|}|b();", None);
        check("if a {|} else if c {|return;|}|b();", None);
    }

    #[test]
    fn a_loop_or_the_end_of_a_block_says_nothing() {
        check("if a {|return;|}|while b {|}", None);
        check("if a {|continue;|}", None);
    }
}
