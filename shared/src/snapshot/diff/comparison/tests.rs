//! Tests of which replacements explain a difference.

use std::collections::{BTreeSet, HashSet};

use proptest::prelude::*;

use super::{Comparison, Place, Replacement, Row, indentation};

fn stated(old: &str, new: &str) -> BTreeSet<Replacement> {
    let comparison = Comparison::between(old, new).unwrap();
    comparison.replacements().cloned().collect()
}

#[track_caller]
fn check(old: &str, new: &str, expected: &[&str]) {
    let shown: Vec<_> = stated(old, new).iter().map(|it| it.to_string()).collect();
    assert_eq!(shown, expected);
}

#[test]
fn an_operator_is_replaced_whole() {
    check("1-2", "1..2", &[r#""-" → "..""#]);
    check("1-2", "1.2", &[r#""-" → ".""#]);
    check("1-2", "1...2", &[r#""-" → "...""#]);
    check("a == b", "a = b", &[r#""==" → "=""#]);
    check("a += b", "a + b", &[r#""+=" → "+""#]);
    check("a <= b", "a < b", &[r#""<=" → "<""#]);
    check("a && b", "a || b", &[r#""&&" → "||""#]);
}

#[test]
fn a_rule_that_is_redrawn_is_one_replacement_at_any_length() {
    check("──── a ─", "━━━━ a ━", &[r#""─" → "━""#]);
    check("---\na\n-----", "===\na\n=====", &[r#""-" → "=""#]);
    check("---", "====", &[r#""---" → "====""#]);
}

#[test]
fn a_line_that_moves_into_a_block_is_not_indented_anew() {
    check("a:\n  b", "a:\n    b", &[r#"indent "··" → "····""#]);
    check(
        "a:\n  b:\n  c",
        "a:\n  b:\n    c",
        &[r#""  c⏎" → "    c⏎" after "  b:""#],
    );
}

#[test]
fn a_line_that_moves_elsewhere_is_another_change() {
    let old = "x\na\nb\nc\nd";
    assert_ne!(stated(old, "a\nb\nx\nc\nd"), stated(old, "a\nb\nc\nx\nd"));
}

#[test]
fn a_field_added_beside_its_siblings_is_one_replacement_at_any_depth() {
    check("A {\n  x,\n}", "A {\n  x,\n  y,\n}", &[r#"add "y,⏎""#]);
    check("B\n    z,", "B\n    z,\n    y,", &[r#"add "y,⏎""#]);
    check(
        "B\n  z,",
        "B\n  z,\n    y,",
        &[r#"add "    y,⏎" after "  z,""#],
    );
}

#[test]
fn an_edit_beside_an_added_line_is_the_same_edit_as_elsewhere() {
    check(
        "total: 5 EUR",
        "tax: 1\ntotal: 5 GBP",
        &[r#"add "tax: 1⏎""#, r#""EUR" → "GBP""#],
    );
}

#[test]
fn a_reworded_phrase_is_one_replacement() {
    check(
        "error: unknown filter (x)",
        "error: no such thing (x)",
        &[r#""unknown filter" → "no such thing""#],
    );
}

#[test]
fn blanks_and_control_characters_are_spelled_out() {
    check("a ", "a", &[r#"remove "·""#]);
    check("a", "a\x1b", &[r#"add "␛""#]);
}

#[test]
fn some_replacements_can_be_made_without_the_others() {
    let comparison = Comparison::between("1 EUR\n2-3", "1 GBP\n2..3").unwrap();
    assert_eq!(comparison.apply(|it| it.old == "EUR"), "1 GBP\n2-3");
}

#[test]
fn an_example_is_one_line() {
    let comparison = Comparison::between("a 1\na 2", "b 1\nb 2").unwrap();
    let replacement = comparison.replacements().next().unwrap();
    let rows = comparison.example(replacement);
    assert!(matches!(&rows[..], [Row::Changed { new, .. }, Row::Same(2, _)] if new.len() == 1));
}

/// Spells out what a replacement may consume and produce at a byte of the old text.
fn forms_at(replacement: &Replacement, text: &str, at: usize) -> Vec<(String, String)> {
    let Replacement { old, new, place } = replacement.clone();
    let starts_line = at == 0 || text[..at].ends_with('\n');
    let line_before = text[..at].split('\n').nth_back(1).unwrap_or_default();
    match place {
        Place::Words => vec![(old, new)],
        _ if !starts_line => Vec::new(),
        Place::Indentation if indentation(&text[at..]) == old => vec![(old, new)],
        Place::LinesAfter(line) if line == line_before => vec![(old, new)],
        Place::Indentation | Place::LinesAfter(_) => Vec::new(),
        Place::Lines => {
            let mut forms = Vec::new();
            for line in [line_before].into_iter().chain(text[at..].split('\n')) {
                let indented = |lines: &str| {
                    let lines = lines.split_inclusive('\n');
                    String::from_iter(lines.flat_map(|it| [indentation(line), it]))
                };
                forms.push((indented(&old), indented(&new)));
            }
            forms
        }
    }
}

/// Searches for a way from one text to the other that uses only what the replacements state. It
/// knows nothing of where the comparison found them.
fn can_be_applied(replacements: &BTreeSet<Replacement>, old: &str, new: &str) -> bool {
    let (old, new) = (format!("{old}\n"), format!("{new}\n"));
    let mut seen = HashSet::new();
    let mut queue = vec![(0, 0)];
    while let Some((read, written)) = queue.pop() {
        if !seen.insert((read, written)) {
            continue;
        }
        let copied = old[read..].chars().take(1);
        let mut steps = Vec::from_iter(copied.map(|c| (c.to_string(), c.to_string())));
        for replacement in replacements {
            steps.extend(forms_at(replacement, &old, read));
        }
        for (from, to) in steps {
            if old[read..].starts_with(&from) && new[written..].starts_with(&to) {
                queue.push((read + from.len(), written + to.len()));
            }
        }
    }
    seen.contains(&(old.len(), new.len()))
}

/// An old text, and a new one in which about a quarter of the pieces are others.
fn related_texts() -> impl Strategy<Value = (String, String)> {
    let pieces = [
        "", "a", "bc", "-", ".", "=", "<", "---", "===", "─", "━", " ", "(", "\n", "\n", "\n  ",
        "\n    ", "\t",
    ];
    let piece = || prop::sample::select(pieces.to_vec());
    prop::collection::vec((piece(), piece(), 0..4), 0..24).prop_map(|pieces| {
        let mut texts = (String::new(), String::new());
        for (old, other, dice) in pieces {
            texts.0 += old;
            texts.1 += if dice == 0 { other } else { old };
        }
        texts
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn the_stated_replacements_turn_the_old_text_into_the_new((old, new) in related_texts()) {
        prop_assert!(can_be_applied(&stated(&old, &new), &old, &new));
        let comparison = Comparison::between(&old, &new).unwrap();
        prop_assert_eq!(comparison.apply(|_| true), new);
        prop_assert_eq!(comparison.apply(|_| false), old);
    }
}
