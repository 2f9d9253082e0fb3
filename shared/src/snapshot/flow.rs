//! Reads from one file which function mentions which name, and where another system, other
//! features or another environment could make the code take another way.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::gates::Gates;
use super::repeats::{counted_tokens, is_one_of, statement_end};
use crate::source::{Functions, Kind, Source};

/// With one of these words, code asks about its build, its system or its environment.
const QUESTIONS: &str = "BITS cfg cfg_attr cfg_if consts option_env size_of var var_os vars";

const BRANCHES: &str = "else if match while";
const EXITS: &str = "break continue return";
const LOOPS: &str = "for for_each loop map try_for_each while";

/// A function of the file.
pub(super) struct Routine {
    pub(super) name: String,
    pub(super) is_test: bool,
    pub(super) is_method: bool,
    /// Whether it asks about its surroundings, or has code under a `cfg`.
    pub(super) varies: bool,
    pub(super) has_loop: bool,
    pub(super) words: HashSet<String>,
}

/// Where a token is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    /// The index of the function around it.
    pub(super) routine: Option<usize>,
    /// Whether it runs whenever that function does: under no `cfg`, in no branch, after no exit.
    pub(super) is_direct: bool,
    /// Whether the file shows how often it runs in one call of that function.
    pub(super) is_counted: bool,
}

/// How a name is written where it is mentioned.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Form {
    Bare,
    AfterPath,
    AfterDot,
}

/// What one file says about which code runs.
#[derive(Default)]
pub(super) struct Flow {
    pub(super) routines: Vec<Routine>,
    /// The places that mention each word, apart from its definition and plain imports.
    pub(super) mentions: HashMap<String, Vec<(Place, Form)>>,
    /// The functions and constants whose values may differ elsewhere.
    pub(super) varying_items: HashSet<String>,
    /// The macros whose definitions have a branch or may differ elsewhere.
    pub(super) varying_macros: HashSet<String>,
    /// The strings in those functions and constants.
    pub(super) varying_strings: HashSet<String>,
    /// For each token, its place.
    places: Vec<Place>,
}

impl Flow {
    pub(super) fn of(source: &Source<'_>, functions: &Functions<'_>, gates: &Gates<'_>) -> Self {
        let mut flow = Self {
            places: places_of(source, functions, gates),
            ..Self::default()
        };
        let tests = gates.attributes.iter().filter(|it| it.name == "test");
        let test_bodies: HashSet<_> = tests.map(|attribute| attribute.body).collect();
        for function in &functions.all {
            let name = function.name.unwrap_or_default();
            let tokens = function.keyword..function.close;
            let words = tokens
                .clone()
                .filter(|&it| source.kind(it) == Some(Kind::Word));
            let words = words.map(|token| source.at(token).to_owned()).collect();
            let varies = flow.read_item(source, gates, name, tokens.clone());
            flow.routines.push(Routine {
                name: name.to_owned(),
                is_test: test_bodies.contains(&function.open),
                is_method: has_any(source, function.keyword..function.open, "self"),
                varies,
                has_loop: has_any(source, tokens, LOOPS),
                words,
            });
        }
        flow.read_tokens(source, gates);
        flow
    }

    pub(super) fn place_of(&self, token: usize) -> Place {
        self.places.get(token).copied().unwrap_or(Place {
            routine: None,
            is_direct: false,
            is_counted: false,
        })
    }

    /// Notes an item if it varies, and tells whether it does.
    fn read_item(
        &mut self,
        source: &Source<'_>,
        gates: &Gates<'_>,
        name: &str,
        tokens: Range<usize>,
    ) -> bool {
        if !gates.is_gated(tokens.start) && !has_any(source, tokens.clone(), QUESTIONS) {
            return false;
        }
        self.varying_items.insert(name.to_owned());
        self.varying_strings
            .extend(tokens.filter_map(|token| source.string(token)));
        true
    }

    fn read_tokens(&mut self, source: &Source<'_>, gates: &Gates<'_>) {
        let mut import = 0..0;
        for token in (0..source.len()).filter(|&it| source.kind(it) == Some(Kind::Word)) {
            let next = source.at(token + 1);
            let statement = || token..statement_end(source, token);
            match source.at(token) {
                "use" if next != "<" => import = statement(),
                "const" | "static" if source.at(token + 2) == ":" => {
                    self.read_item(source, gates, next, statement());
                }
                "macro_rules" => {
                    let body = token..source.after(token + 3).min(source.len());
                    let mut signs = [QUESTIONS, BRANCHES, EXITS].into_iter();
                    if gates.is_gated(token) || signs.any(|it| has_any(source, body.clone(), it)) {
                        self.varying_macros.insert(source.at(token + 2).to_owned());
                    }
                }
                _ if source.before(token, 1) == "fn" => {}
                _ if import.contains(&token) && next != "as" => {}
                word => self.mention(source, token, word.trim_start_matches("r#")),
            }
        }
    }

    fn mention(&mut self, source: &Source<'_>, token: usize, word: &str) {
        let form = match (source.before(token, 2), source.before(token, 1)) {
            (":", ":") => Form::AfterPath,
            (earlier, ".") if earlier != "." => Form::AfterDot,
            _ => Form::Bare,
        };
        let mut place = self.place_of(token);
        // A function that is passed on may be called any number of times.
        place.is_counted &= source.at(token + 1) == "(";
        let mention = (place, form);
        let known = self.mentions.entry(word.to_owned()).or_default();
        if known.last() != Some(&mention) {
            known.push(mention);
        }
    }
}

fn places_of(source: &Source<'_>, functions: &Functions<'_>, gates: &Gates<'_>) -> Vec<Place> {
    let mut routines = vec![None; source.len()];
    // A nested function comes after the one around it, and so overwrites it.
    for (index, function) in functions.all.iter().enumerate() {
        routines[function.open..function.close].fill(Some(index));
    }

    let counted = counted_tokens(source, functions, gates);
    let mut places = Vec::new();
    let mut branches: Vec<Range<usize>> = Vec::new();
    let mut exited = HashSet::new();
    for (token, routine) in routines.into_iter().enumerate() {
        branches.retain(|branch| token < branch.end);
        if is_one_of(source.at(token), BRANCHES)
            && let Some(open) = source.siblings(token).find(|&it| source.at(it) == "{")
        {
            // The condition counts too, as it may be cut short or hold a pattern's braces.
            let is_pattern = source.at(source.after(open)) == "=";
            let end = if is_pattern {
                statement_end(source, token)
            } else {
                source.after(open)
            };
            branches.push(token..end);
        } else if is_one_of(source.at(token), EXITS) {
            exited.insert(routine);
        }
        places.push(Place {
            routine,
            is_direct: branches.is_empty() && !exited.contains(&routine) && !gates.is_gated(token),
            is_counted: counted[token],
        });
    }
    places
}

fn has_any(source: &Source<'_>, mut tokens: Range<usize>, words: &str) -> bool {
    tokens.any(|token| source.kind(token) == Some(Kind::Word) && is_one_of(source.at(token), words))
}
