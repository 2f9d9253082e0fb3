//! Ranks the functions that have untested lines, for `--next` and the HTML report.

use std::cmp::Reverse;
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;
use unicode_width::UnicodeWidthStr;

use crate::coverage::{FileReport, Ratio, Report};
use crate::system::text::one_line;

/// Matches the modules in front of a name.
static MODULES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(^|[<&*(\[ ])(?:[a-z_][a-z0-9_]*::)+").expect("the pattern is a constant")
});

/// Matches the brackets around the type of a method that belongs to no trait.
static OWN_TYPE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^<(\w+)>").expect("the pattern is a constant"));

/// A function that has untested lines.
pub(super) struct FunctionGap<'a> {
    pub(super) name: String,
    pub(super) file: &'a FileReport<'a>,
    pub(super) line: u32,
    pub(super) lines: Ratio,
    pub(super) is_never_called: bool,
}

impl FunctionGap<'_> {
    pub(super) fn place(&self) -> String {
        format!("{}:{}", one_line(&self.file.path), self.line)
    }
}

/// Gaps of one size stay in the order of their files and lines.
pub(super) fn largest_first<'a>(report: &'a Report<'a>) -> Vec<FunctionGap<'a>> {
    let mut gaps: Vec<_> = report.files.par_iter().flat_map_iter(gaps_of).collect();
    gaps.sort_by_key(|gap| Reverse(gap.lines.missed()));
    gaps
}

pub(super) fn gaps_of<'a>(file: &'a FileReport<'a>) -> Vec<FunctionGap<'a>> {
    let mut gaps = Vec::new();
    for function in file.lines_by_function() {
        let lines = function.ratio();
        if lines.missed() == 0 {
            continue;
        }
        let name = function.name.as_deref();
        gaps.push(FunctionGap {
            name: one_line(name.unwrap_or("(no function is recorded)")).into_owned(),
            file,
            line: function.line,
            lines,
            is_never_called: name.is_some() && !function.was_called,
        });
    }
    gaps
}

/// A name without its modules, which its place tells. If that is too long, its type goes too.
pub(super) fn short_name(name: &str, room: usize) -> String {
    let short = MODULES.replace_all(name, "$1");
    let short = OWN_TYPE.replace(&short, "$1").into_owned();
    match short.rsplit_once("::") {
        Some((_, last)) if short.width() > room => last.to_owned(),
        _ => short,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_name_has_no_modules() {
        assert_eq!(short_name("a::b::parse", 80), "parse");
        assert_eq!(short_name("<a::Map>::get", 80), "Map::get");
        assert_eq!(short_name("<a::Map as b::Show>::f", 80), "<Map as Show>::f");
    }

    #[test]
    fn a_name_that_is_still_too_long_loses_its_type() {
        assert_eq!(short_name("<a::Map as b::Show>::show", 10), "show");
    }
}
