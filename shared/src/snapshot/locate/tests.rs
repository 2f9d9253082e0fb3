//! Tests of matching records with assertions.

use serde_json::json;

use super::super::assertions::inline_assertions;
use super::super::records::{Anchor, Record};
use super::{Locator, Obstacle};
use crate::source::Source;

const ONE: &str = r#"fn test_a() {
    m!(x, @"old");
}"#;

const TWINS: &str = r#"fn test_a() {
    m!(x, @"old");
    m!(x, @"old");
}"#;

/// What has happened to the source since the records were made.
#[derive(Clone, Copy, PartialEq)]
enum Since {
    Unchanged,
    Edited,
}

/// Makes a record of function `a`, whose expression `x` no longer gives `old`.
fn mismatch(run: &str, line: u32, new: &str) -> Record {
    let record = json!({
        "run_id": run,
        "line": line,
        "old": { "snapshot": "old" },
        "new": { "snapshot": new, "snapshot_name": "a", "metadata": { "expression": "x" } },
    });
    serde_json::from_value(record).unwrap()
}

fn pass(run: &str, line: u32) -> Record {
    serde_json::from_value(json!({ "run_id": run, "line": line })).unwrap()
}

/// `expected` has the index of the assertion, or the obstacle, for each pending snapshot.
#[track_caller]
fn check(text: &str, since: Since, records: &[Record], expected: &[Result<usize, Obstacle>]) {
    let source = Source::parse(text);
    let assertions = inline_assertions(&source);
    let found: Vec<_> = Locator::new(&assertions)
        .locate(records, |_| since == Since::Unchanged)
        .iter()
        .map(|located| match located.obstacle {
            Some(obstacle) => Err(obstacle),
            None => Ok(located.assertion.unwrap()),
        })
        .collect();
    assert_eq!(found, expected);
}

#[test]
fn the_line_decides_in_an_unchanged_source() {
    let records = [mismatch("1", 3, "new")];
    check(TWINS, Since::Unchanged, &records, &[Ok(1)]);
}

#[test]
fn the_expression_decides_among_assertions_on_one_line() {
    let text = r#"fn a() { m!(x, @"old"); m!(y, @"old"); }"#;
    check(text, Since::Unchanged, &[mismatch("1", 1, "new")], &[Ok(0)]);
}

#[test]
fn a_line_with_no_literal_is_taken_for_a_wrapper() {
    let records = [mismatch("1", 1, "new")];
    check(ONE, Since::Unchanged, &records, &[Err(Obstacle::Wrapped)]);
}

#[test]
fn an_assertion_that_moved_is_found_in_its_function() {
    let text = format!("fn b() {{\n m!(x, @\"old\"); }}\n{ONE}");
    check(&text, Since::Edited, &[mismatch("1", 2, "new")], &[Ok(1)]);
}

#[test]
fn an_assertion_with_another_value_is_gone() {
    let text = ONE.replace("old", "other");
    let records = [mismatch("1", 2, "new")];
    check(&text, Since::Edited, &records, &[Err(Obstacle::Gone)]);
}

#[test]
fn a_value_that_is_already_written_is_not_pending() {
    let text = ONE.replace("old", "new");
    check(&text, Since::Edited, &[mismatch("1", 2, "new")], &[]);
}

#[test]
fn twins_that_all_failed_are_told_apart_by_their_order() {
    let records = [mismatch("1", 30, "c"), mismatch("1", 20, "b")];
    check(TWINS, Since::Edited, &records, &[Ok(0), Ok(1)]);
}

#[test]
fn one_failure_among_twins_is_not_guessed() {
    let records = [mismatch("1", 2, "new")];
    check(TWINS, Since::Edited, &records, &[Err(Obstacle::Twins)]);
}

#[test]
fn an_anchor_holds_while_the_number_of_twins_is_the_same() {
    let mut records = [mismatch("1", 9, "new")];
    records[0].covsnap = Some(Anchor {
        id: 7,
        twin: 1,
        twins: 2,
    });
    check(TWINS, Since::Edited, &records, &[Ok(1)]);
    check(ONE, Since::Edited, &records, &[Err(Obstacle::Twins)]);
}

#[test]
fn a_later_run_replaces_an_earlier_one() {
    let failed_again = [mismatch("1", 2, "b"), mismatch("2", 2, "c")];
    check(ONE, Since::Unchanged, &failed_again, &[Ok(0)]);
    let passed = [mismatch("1", 2, "b"), pass("2", 2)];
    check(ONE, Since::Unchanged, &passed, &[]);
}

#[test]
fn tests_of_one_run_that_disagree_contest_the_literal() {
    let contested = [Err(Obstacle::Contested)];
    let two_values = [mismatch("1", 2, "b"), mismatch("1", 2, "c")];
    check(ONE, Since::Unchanged, &two_values, &contested);
    let one_passed = [pass("1", 2), mismatch("1", 2, "b")];
    check(ONE, Since::Unchanged, &one_passed, &contested);
}
