//! What must be kept of a file's text to tell later which of its code was not measured.

use std::collections::BTreeSet;

use super::cfg_macro::CfgMacro;
use super::conditions::{CHOOSING_MACROS, Conditions, Nesting};
use super::exclusions::Exclusions;
use super::functions::{Function, Functions};
use super::macro_uses::{MacroUse, holds_code, macro_uses};
use super::span::Span;
use super::tokens::{Kind, Source};

/// The words that start a node within a function and run nothing there.
const DECLARATIONS: [&str; 13] = [
    "const",
    "enum",
    "extern",
    "fn",
    "impl",
    "macro_rules",
    "mod",
    "static",
    "struct",
    "trait",
    "type",
    "union",
    "use",
];

/// Rustc's own attributes that are common on functions and `impl`s. None rewrites a body.
const PLAIN_ATTRIBUTES: [&str; 9] = [
    "allow",
    "cfg",
    "cold",
    "deprecated",
    "doc",
    "expect",
    "inline",
    "must_use",
    "track_caller",
];

/// The code of one file, and what decides whether it is compiled.
pub(crate) struct Outline {
    pub(crate) conditions: Conditions,
    /// What is not test code and not excluded. Each piece comes before those within it.
    pub(crate) pieces: Vec<Piece>,
    pub(crate) cfg_macros: Vec<CfgMacro>,
    pub(crate) macro_uses: BTreeSet<MacroUse>,
    /// The strings that end in `.rs` and declare no module, as that of an `include_str!`.
    pub(crate) quoted_files: Vec<String>,
    /// The lines that have more than punctuation and attributes and are not excluded, in order.
    code_lines: Vec<u32>,
}

/// Some code that is measured or not as a whole.
pub(crate) struct Piece {
    pub(crate) kind: PieceKind,
    /// Its attributes are no part of this.
    pub(crate) span: Span,
    pub(crate) nesting: Nesting,
}

/// The kinds of piece differ in what shows that they were measured.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum PieceKind {
    /// A function has a region wherever it is compiled.
    Function,
    /// The body of an `async fn` that an attribute may rewrite, and so leave with no region.
    WrappedBody,
    /// A statement, an arm or a field under a `cfg`. It may lie within its neighbours' region.
    Statement,
    /// Code that may have no region though it is compiled, so that only a `cfg` can tell.
    Opaque,
    /// The `macro_rules!` of this name.
    Macro(String),
}

/// A piece, by the indices of its tokens.
struct Found {
    kind: PieceKind,
    first: usize,
    last: usize,
}

impl Outline {
    pub(crate) fn of(source: &Source<'_>) -> Self {
        let mut outline = Self::without_pieces(source);
        let found = find_pieces(source, &outline.conditions);
        if found.is_empty() {
            return outline;
        }
        // Unbalanced markers are reported when the file's coverage is.
        let exclusions = Exclusions::find(source, &[]).unwrap_or_default();
        for Found { kind, first, last } in found {
            // The braces of a branch share their lines with the other branches.
            let is_block = kind != PieceKind::WrappedBody
                && source.at(first) == "{"
                && source.partner(first) == last;
            let bytes = if is_block {
                source.bytes(first + 1, last - 1)
            } else {
                source.bytes(first, last)
            };
            let span = source.lines.span(bytes);
            if !exclusions.has_span(span) {
                let nesting = outline.conditions.nesting_at(source.range(first).start);
                outline.pieces.push(Piece {
                    kind,
                    span,
                    nesting,
                });
            }
        }
        outline.code_lines = code_lines(source, &exclusions);
        outline
    }

    /// The outline of a file that does not count, and matters only for what it uses.
    pub(crate) fn without_pieces(source: &Source<'_>) -> Self {
        let conditions = Conditions::find(source);
        let mut defined = Vec::new();
        let mut cfg_macros = Vec::new();
        let mut quoted_files = Vec::new();
        for token in 0..source.len() {
            match source.at(token) {
                "macro_rules" if source.at(token + 1) == "!" => {
                    defined.push(source.identifier(token + 2));
                    cfg_macros.extend(CfgMacro::at(source, token));
                }
                text if text.ends_with(".rs\"") && source.before(token, 2) != "path" => {
                    quoted_files.extend(source.string(token));
                }
                _ => {}
            }
        }
        Self {
            macro_uses: macro_uses(source, &conditions, &defined),
            conditions,
            cfg_macros,
            quoted_files,
            pieces: Vec::new(),
            code_lines: Vec::new(),
        }
    }

    /// The lines of a piece that hold code.
    pub(crate) fn lines_of(&self, piece: &Piece) -> &[u32] {
        let lines = &self.code_lines;
        let first = lines.partition_point(|&line| line < piece.span.start.line);
        &lines[first..lines.partition_point(|&line| line <= piece.span.end.line)]
    }
}

/// Lists the pieces in the order in which they start, those of test code included.
fn find_pieces(source: &Source<'_>, conditions: &Conditions) -> Vec<Found> {
    let functions = Functions::of(source);
    let mut found = Vec::new();
    for token in 0..source.len() {
        match source.at(token) {
            "macro_rules" => found.extend(macro_piece(source, &functions, token)),
            "static" | "const" => found.extend(closure_piece(source, token)),
            _ => {}
        }
    }
    for function in &functions.all {
        add_function(source, &functions, function, &mut found);
    }
    for condition in &conditions.0 {
        if let Some(first) = condition.code {
            let last = source.token_from(condition.bytes.end.saturating_sub(1));
            found.extend(statement_piece(source, &functions, first, last));
        }
    }
    found.retain(|piece| !is_quoted(source, piece.first));
    found.sort_by_key(|piece| piece.first);
    found
}

fn macro_piece(source: &Source<'_>, functions: &Functions<'_>, keyword: usize) -> Option<Found> {
    let open = keyword + 3;
    let is_named = source.is_word(keyword + 2) && source.kind(open) == Some(Kind::Open);
    (is_named && holds_code(source, functions, open)).then(|| Found {
        kind: PieceKind::Macro(source.identifier(keyword + 2).to_owned()),
        first: keyword,
        last: source.partner(open),
    })
}

/// Reads the `static` or `const` that starts at a token, if its value has a closure.
fn closure_piece(source: &Source<'_>, keyword: usize) -> Option<Found> {
    let is_declaration = source.is_word(keyword + 1)
        && source.at(keyword + 2) == ":"
        && !matches!(source.before(keyword, 1), "<" | "," | "*");
    if !is_declaration {
        return None;
    }
    let last = source.node_end(keyword);
    let starts_closure = |token| {
        source.at(token) == "|" && matches!(source.before(token, 1), "(" | "=" | "," | ":" | "move")
    };
    (keyword..last).any(starts_closure).then_some(Found {
        kind: PieceKind::Opaque,
        first: keyword,
        last,
    })
}

fn add_function(
    source: &Source<'_>,
    functions: &Functions<'_>,
    function: &Function<'_>,
    found: &mut Vec<Found>,
) {
    let Function {
        keyword,
        open,
        close,
        ..
    } = *function;
    let header = source.header_start(keyword);
    let first = source.past_attributes(header).min(keyword);
    // A `match` with no arms is on a value that cannot exist, so rustc counts nothing there.
    let cannot_run = source.at(open + 1) == "match" && source.before(close, 2) == "{";
    if cannot_run {
        return;
    }
    let is_macro_input =
        functions.around(keyword).is_some() && is_in_unknown_macro(source, keyword);
    let is_opaque = is_macro_input || source.defining_macro(keyword).is_some();
    found.push(Found {
        kind: if is_opaque {
            PieceKind::Opaque
        } else {
            PieceKind::Function
        },
        first,
        last: close,
    });

    let is_async = (first..keyword).any(|token| source.at(token) == "async");
    if is_opaque || !is_async {
        return;
    }
    let outer_header = source.parent(keyword).map(|open| source.header_start(open));
    let is_wrapped = has_macro_attribute(source, header)
        || outer_header.is_some_and(|header| has_macro_attribute(source, header));
    if is_wrapped && close > open + 1 {
        found.push(Found {
            kind: PieceKind::WrappedBody,
            first: open + 1,
            last: close - 1,
        });
    }
}

/// Whether the item that starts at a token has an attribute that may be a macro.
fn has_macro_attribute(source: &Source<'_>, header: usize) -> bool {
    (header..source.past_attributes(header))
        .any(|token| source.at(token) == "#" && !PLAIN_ATTRIBUTES.contains(&source.at(token + 2)))
}

/// Makes a piece of the code under a `cfg`, if it is within a function and declares nothing.
fn statement_piece(
    source: &Source<'_>,
    functions: &Functions<'_>,
    first: usize,
    last: usize,
) -> Option<Found> {
    let in_definition = source.defining_macro(first).is_some();
    if functions.around(first).is_none() && !in_definition {
        return None;
    }
    let declares = |start| DECLARATIONS.contains(&source.at(source.keyword(start)));
    let outer_header = source.header_start(source.parent(first)?);
    let is_field = matches!(
        source.at(source.keyword(outer_header)),
        "struct" | "enum" | "union"
    );
    let only_declares = if source.at(first) == "{" {
        nodes_in(source, first).all(declares)
    } else {
        declares(first)
    };
    // In a macro's definition, `$item` may stand for anything.
    if is_field || only_declares || source.at(first) == "$" {
        return None;
    }
    let kind = if in_definition || is_in_unknown_macro(source, first) {
        PieceKind::Opaque
    } else {
        PieceKind::Statement
    };
    Some(Found { kind, first, last })
}

/// Lists the first token of each node in a group.
fn nodes_in(source: &Source<'_>, open: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(open + 1), |&first| {
        Some(source.node_end(first).max(first) + 1)
    })
    .take_while(|&first| !source.ends_group(first))
}

/// Whether a token is an argument of a macro that may do anything with it.
fn is_in_unknown_macro(source: &Source<'_>, token: usize) -> bool {
    macros_around(source, token).any(|name| !CHOOSING_MACROS.contains(&name))
}

/// Whether a token is data for a macro such as `quote!`, and no code of this crate.
fn is_quoted(source: &Source<'_>, token: usize) -> bool {
    macros_around(source, token).any(|name| name.contains("quote") || name == "stringify")
}

fn macros_around<'a>(source: &Source<'a>, token: usize) -> impl Iterator<Item = &'a str> {
    let groups = source.groups_around(token);
    groups.filter_map(|open| Some(source.macro_call_opened_by(open)?.name))
}

fn code_lines(source: &Source<'_>, exclusions: &Exclusions) -> Vec<u32> {
    let mut lines = Vec::new();
    // The first byte after the last line that is known to hold code.
    let mut known_end = 0;
    let mut token = 0;
    while token < source.len() {
        let bytes = source.range(token);
        match source.kind(token) {
            Some(Kind::Punctuation) if source.at(token) == "#" && source.at(token + 1) == "[" => {
                token = source.partner(token + 1);
            }
            Some(Kind::Word | Kind::Text | Kind::Literal) if bytes.end > known_end => {
                let first = source.lines.line(bytes.start.max(known_end));
                let last = source.lines.line(bytes.end - 1);
                lines.extend((first..=last).filter(|&line| !exclusions.has_line(line)));
                known_end = source.lines.bytes(last).end;
            }
            _ => {}
        }
        token += 1;
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::PieceKind::{Function, Macro, Opaque, Statement, WrappedBody};
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[PieceKind]) {
        let pieces = Outline::of(&Source::parse(text)).pieces.into_iter();
        assert_eq!(Vec::from_iter(pieces.map(|piece| piece.kind)), expected);
    }

    #[test]
    fn declarations_are_no_pieces() {
        check(
            "#[cfg(a)] const A: u8 = 1 | 2; #[cfg(a)] trait T { fn f(); }",
            &[],
        );
        let text = "fn f() { #[cfg(a)] use b; struct S { #[cfg(a)] c: u8 } #[cfg(a)] { use d; } }";
        check(text, &[Function]);
    }

    #[test]
    fn statements_arms_and_branches_under_a_cfg_are_pieces() {
        let text = "fn f() { #[cfg(a)] g(); match b { #[cfg(a)] C => 1, } cfg_if! { if #[cfg(a)] { h() } } }";
        check(text, &[Function, Statement, Statement, Statement]);
    }

    #[test]
    fn test_code_and_excluded_code_are_no_pieces() {
        check(
            "#[test] fn a() {} #[cfg(all(test, b))] fn b() {}\n// cov:ignore\nfn c() {}",
            &[],
        );
    }

    #[test]
    fn quoted_code_is_no_piece() {
        check(
            "fn f() { quote! { fn g() { #[cfg(a)] h(); } } }",
            &[Function],
        );
    }

    #[test]
    fn a_function_that_cannot_run_is_no_piece() {
        check("fn f(a: Never) -> u8 { match a {} }", &[]);
    }

    #[test]
    fn regions_say_nothing_of_a_template_or_a_static() {
        check(
            "macro_rules! m { () => { fn f() {} } }",
            &[Macro("m".to_owned()), Opaque],
        );
        check("static A: Lazy<u8> = Lazy::new(|| 1);", &[Opaque]);
    }

    #[test]
    fn only_an_async_body_under_a_macro_is_a_piece_of_its_own() {
        check(
            "#[a] impl T { async fn f() { g() } }",
            &[Function, WrappedBody],
        );
        check("#[inline] async fn f() { g() }", &[Function]);
    }

    #[test]
    fn a_branch_does_not_have_the_line_of_its_else() {
        let text = "fn f() { cfg_if! { if #[cfg(a)] {\ng()\n} else {\nh()\n} } }";
        let outline = Outline::of(&Source::parse(text));
        assert_eq!(outline.lines_of(&outline.pieces[1]), [2]);
        assert_eq!(outline.lines_of(&outline.pieces[2]), [4]);
    }

    #[test]
    fn comments_brackets_and_attributes_are_no_lines_of_code() {
        let text = "#[inline]\nfn f() {\n// a\n#[allow(b)]\ng(\"\nc\"\n);\nh(); // cov:ignore\n}";
        let outline = Outline::of(&Source::parse(text));
        assert_eq!(outline.lines_of(&outline.pieces[0]), [2, 5, 6]);
    }
}
