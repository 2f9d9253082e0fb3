//! Finds the code of a file that runs a number of times which cannot be read from that file.
//!
//! Insta numbers the snapshots of an assertion that runs several times. If another build could run
//! it more often, a snapshot with a higher number may be in use there.

use std::collections::HashMap;
use std::ops::Range;

use super::gates::Gates;
use crate::source::{Functions, Kind, Source};

/// These functions and macros run the code that they are given once, or once for each input file.
const RUN_ONCE: &str = "allow_duplicates bind glob with_settings";
/// These methods give as many items as they get.
const SAME_LENGTH: &str = "cloned copied enumerate into_iter iter rev to_vec";
/// The `in` of a loop comes within this many tokens and groups of its `for`.
const PATTERN_LIMIT: usize = 16;
/// A list is followed through this many names.
const NAME_LIMIT: usize = 4;

/// Tells for each token whether the file shows how often it runs in one call of its function.
pub(super) fn counted_tokens(
    source: &Source<'_>,
    functions: &Functions<'_>,
    gates: &Gates<'_>,
) -> Vec<bool> {
    let repeats = Repeats {
        source,
        functions,
        gates,
        definitions: definitions(source),
    };
    let mut counted = Vec::new();
    let mut uncounted_until = 0;
    for token in 0..source.len() {
        let is_counted = token >= uncounted_until;
        if is_counted && let Some(end) = repeats.uncounted_after(token) {
            uncounted_until = end;
        }
        counted.push(is_counted);
    }
    counted
}

/// The token after the `;` that follows, or else the end of the brackets around.
pub(super) fn statement_end(source: &Source<'_>, token: usize) -> usize {
    let mut end = token;
    for sibling in source.siblings(token) {
        end = source.after(sibling);
        if source.at(sibling) == ";" {
            break;
        }
    }
    end
}

pub(super) fn is_one_of(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// For each name, the keywords that define it.
fn definitions<'a>(source: &Source<'a>) -> HashMap<&'a str, Vec<usize>> {
    let mut definitions: HashMap<_, Vec<_>> = HashMap::new();
    for token in 0..source.len() {
        if is_one_of(source.at(token), "const fn let static") {
            let name = token + 1 + usize::from(source.at(token + 1) == "mut");
            definitions.entry(source.at(name)).or_default().push(token);
        }
    }
    definitions
}

struct Repeats<'a> {
    source: &'a Source<'a>,
    functions: &'a Functions<'a>,
    gates: &'a Gates<'a>,
    definitions: HashMap<&'a str, Vec<usize>>,
}

impl Repeats<'_> {
    /// If the code after a token may run any number of times, gives the end of that code.
    fn uncounted_after(&self, token: usize) -> Option<usize> {
        let source = self.source;
        match source.at(token) {
            "for" => self.uncounted_loop(token),
            "loop" => Some(source.after(token + 1)),
            // This starts a closure, or an operand that may be left out.
            "|" if !source.parent(token).is_some_and(|it| self.runs_once(it)) => {
                Some(statement_end(source, token))
            }
            "&" if source.has_operator(token, "&&") => Some(statement_end(source, token)),
            "?" => self.end_of_optional_function(token),
            "(" | "[" | "{" if source.before(token, 1) == "!" && !self.runs_once(token) => {
                Some(source.after(token))
            }
            _ => None,
        }
    }

    /// Whether these brackets hold the arguments of something that is known not to repeat them.
    fn runs_once(&self, open: usize) -> bool {
        let is_macro = self.source.before(open, 1) == "!";
        let name = self.source.before(open, 1 + usize::from(is_macro));
        is_one_of(name, RUN_ONCE)
    }

    /// A `?` on a `Result` fails the test, but one on an `Option` quietly skips the rest.
    fn end_of_optional_function(&self, token: usize) -> Option<usize> {
        let function = self.functions.around(token)?;
        let mut signature = function.keyword..function.open;
        let has_result = signature.any(|it| self.source.at(it).ends_with("Result"));
        (!has_result).then_some(function.close)
    }

    /// Gives the end of a `for` loop, unless its items are written out.
    fn uncounted_loop(&self, keyword: usize) -> Option<usize> {
        let source = self.source;
        let mut pattern = source.siblings(keyword).take(PATTERN_LIMIT);
        let items = pattern.find(|&it| source.at(it) == "in")? + 1;
        // The items may have braces of their own, as in `match x { .. } { BODY }`.
        let is_body = |&open: &usize| {
            source.at(open) == "{" && !is_one_of(source.at(source.after(open)), "{ . else")
        };
        let body = source.siblings(items).find(is_body)?;
        (!self.is_written_out(items..body, NAME_LIMIT)).then(|| source.after(body))
    }

    /// Whether an expression is a list or a range whose length is the same in every build.
    fn is_written_out(&self, tokens: Range<usize>, names_left: usize) -> bool {
        let source = self.source;
        let mut parts = source
            .siblings(tokens.start)
            .take_while(|&it| it < tokens.end);
        parts.all(|token| match source.at(token) {
            "&" | "." | "=" | "vec" | "!" => true,
            "(" => self.is_written_out(token + 1..source.partner(token), names_left),
            "[" => self.is_plain_list(token),
            _ if source.kind(token) == Some(Kind::Literal) => true,
            method if source.before(token, 1) == "." && source.before(token, 2) != "." => {
                is_one_of(method, SAME_LENGTH)
            }
            _ => names_left > 0 && self.names_a_written_list(token, names_left - 1),
        })
    }

    /// Whether square brackets hold a list with no attribute in it, and not an index or `[x; N]`.
    fn is_plain_list(&self, open: usize) -> bool {
        let source = self.source;
        let previous = open.wrapping_sub(1);
        let is_index = source.kind(previous) == Some(Kind::Word) && source.at(previous) != "in"
            || is_one_of(source.at(previous), ") ]");
        let mut items = source.siblings(open + 1);
        !is_index && !items.any(|it| is_one_of(source.at(it), "# ; $"))
    }

    /// Whether a name has one definition in view, under no `cfg`, whose value is written out.
    fn names_a_written_list(&self, name: usize, names_left: usize) -> bool {
        let source = self.source;
        let body_around = |token| self.functions.around(token).map(|it| it.open);
        let is_in_view = |&&keyword: &&usize| {
            source.at(keyword) != "let"
                || (keyword < name && body_around(keyword) == body_around(name))
        };
        let all = self.definitions.get(source.at(name)).into_iter().flatten();
        let [&keyword] = all.filter(is_in_view).collect::<Vec<_>>()[..] else {
            return false;
        };
        if self.gates.is_gated(keyword) || source.at(keyword + 1) == "mut" {
            return false;
        }
        // A function is only meant by a call. A bare name may be a parameter that hides it.
        if (source.at(keyword) == "fn") != (source.at(name + 1) == "(") {
            return false;
        }
        let value = self.value_of(keyword);
        value.is_some_and(|tokens| self.is_written_out(tokens, names_left))
    }

    /// The tokens of a function's body, or those between the `=` and the `;` of a definition.
    fn value_of(&self, keyword: usize) -> Option<Range<usize>> {
        let source = self.source;
        if source.at(keyword) == "fn" {
            let function = self.functions.all.iter().find(|it| it.keyword == keyword)?;
            return Some(function.open + 1..function.close);
        }
        let end = statement_end(source, keyword);
        let mut statement = source.siblings(keyword).take_while(|&it| it < end);
        let equals = statement.find(|&it| source.at(it) == "=")?;
        Some(equals + 1..end - 1)
    }
}
