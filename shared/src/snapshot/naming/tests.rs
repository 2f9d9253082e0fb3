//! Tests of which snapshot files a source could make.

use std::collections::BTreeSet;

use super::super::gates::Built;
use super::{Candidate, Outline, SnapshotProducers};
use crate::snapshot::EFFECTS_SUFFIX;

/// `expected` is the line of `text`, saved as `src/parse.rs`, that could make `snapshot`.
#[track_caller]
fn check_path(text: &str, snapshot: &str, expected: Option<u32>) {
    // The test `ran` has passed, and has used these snapshots.
    let passed = BTreeSet::from(["ran".to_owned()]);
    let used = ["ran", "ran@x", "used"].map(|it| format!("src/snapshots/app__parse__{it}.snap"));
    let outline = Outline::parse(text, "src/parse.rs".into(), Built::Yes);
    let producers = SnapshotProducers::new(vec![outline], &passed, &used.map(Into::into).into());
    let found = producers.could_make(&Candidate {
        path: snapshot.into(),
        source: "src/moved.rs".into(),
        test: Some("parse::reads".to_owned()),
    });
    assert_eq!(found.map(|doubt| doubt.line), expected);
}

#[track_caller]
fn check(text: &str, stem: &str, expected: Option<u32>) {
    check_path(text, &format!("src/snapshots/{stem}.snap"), expected);
}

#[test]
fn an_assertion_with_no_name_is_named_after_its_function() {
    let text = "fn test_a() {\n assert_snapshot!(x); }";
    check(text, "app__parse__a", Some(2));
    check(text, "app__parse__a-2@case", Some(2));
    check(text, "app__parse__b", None);
}

#[test]
fn a_literal_name_replaces_that_of_the_function() {
    let text = r#"fn a() { assert_snapshot!("b/c", x); }"#;
    check(text, "app__parse__b__c", Some(1));
    check(text, "app__parse__a", None);
}

#[test]
fn a_computed_name_could_be_any_in_its_module() {
    let text = "fn a() { assert_snapshot!(name, x); }";
    check(text, "app__parse__b", Some(1));
    check(text, "app__print__b", None);
}

#[test]
fn redactions_do_not_make_the_value_a_name() {
    let text = r#"fn a() { assert_json_snapshot!(x, { ".id" => 0 }); }"#;
    check(text, "app__parse__a", Some(1));
    check(text, "app__parse__b", None);
}

#[test]
fn the_name_of_a_binary_snapshot_loses_its_extension() {
    let named = r#"fn a() { assert_binary_snapshot!("b.png", x); }"#;
    check(named, "app__parse__b", Some(1));
    let unnamed = r#"fn a() { assert_binary_snapshot!(".png", x); }"#;
    check(unnamed, "app__parse__a", Some(1));
}

#[test]
fn an_inline_assertion_makes_no_file() {
    let text = r#"fn a() { assert_snapshot!(x, @""); }"#;
    check(text, "app__parse__a", None);
}

#[test]
fn wrappers_are_followed_to_the_function_that_calls_them() {
    let text = "macro_rules! outer { ($x:expr) => { inner!($x) } }
        macro_rules! inner { ($x:expr) => { assert_snapshot!($x) } }
        fn a() { outer!(1); }";
    check(text, "app__parse__a", Some(3));
    check(text, "app__parse__b", None);
}

#[test]
fn a_snapshot_is_beside_its_source_unless_a_setting_moves_it() {
    let text = "fn a() { assert_snapshot!(x); }";
    check_path(text, "data/snapshots/a.snap", None);
    let moved = format!("{text} fn b() {{ settings.set_snapshot_path(p); }}");
    check_path(&moved, "data/snapshots/a.snap", Some(1));
}

#[test]
fn a_doctest_could_make_a_snapshot_that_it_names() {
    let text = "\n/// assert_snapshot!(\"shown\", x);\nfn a() {}";
    check(text, "doctest_parse_rs__shown", Some(2));
    check(text, "app__parse__shown", None);
}

#[test]
fn effects_belong_to_a_function_or_to_a_word_given_to_a_macro() {
    let snapshot = format!("anywhere/x{EFFECTS_SUFFIX}");
    check_path("fn reads() {}", &snapshot, Some(1));
    check_path("cases! { reads: 1 }", &snapshot, Some(1));
    check_path("fn writes() {}", &snapshot, None);
}

#[test]
fn renames_are_followed_to_the_assertion() {
    let text = r#"use gold::{assert_binary_snapshot as one}; use self::one as two;
        fn a() { two!("b.png", x); }"#;
    check(text, "app__parse__b", Some(2));
    check(text, "app__parse__a", None);
}

#[test]
fn a_hidden_macro_that_may_not_have_run_could_make_any_snapshot_of_its_module() {
    for text in [
        "#[cfg(unix)] #[test] fn a() { other::check!(x); }",
        "#[cfg(unix)] #[other::golden] fn a() {}",
        "#![cfg(unix)] #[test] fn a() { check!(x); }",
        "#[test] fn a() { if slow() { check!(x); } }",
        "fn helper() { check!(x); }",
        "macro_rules! with { ($m:ident) => { $m!(1) } } fn a() { with!(check); }",
        r#"include!(concat!(env!("OUT_DIR"), "/tests.rs"));"#,
    ] {
        check(text, "app__parse__b", Some(1));
        check(text, "app__print__b", None);
    }
}

#[test]
fn a_hidden_macro_that_has_run_protects_only_its_own_names() {
    let text = r#"#[cfg(test)] mod t { #[test] fn a() { check!("b", x); } }"#;
    check(text, "app__parse__t__a", Some(1));
    check(text, "app__parse__t__b", Some(1));
    check(text, "app__parse__t__c", None);
}

#[test]
fn a_hidden_macro_protects_no_other_module_of_its_file() {
    let text = "fn a() { log!(); } mod one { fn b() { check!(); } } mod two {}";
    check(text, "app__parse__one__c", Some(1));
    check(text, "app__parse__two__c", None);
}

#[test]
fn gated_code_could_give_its_names_to_a_function_of_another_crate() {
    let text = r#"#[cfg(unix)] #[test] fn a() { other::check("b"); assert!(x); }"#;
    check(text, "app__parse__a", Some(1));
    check(text, "app__parse__b", Some(1));
    check(text, "app__parse__c", None);
}

#[test]
fn an_assertion_that_ran_a_known_number_of_times_protects_no_counter_and_no_suffix() {
    for body in [
        "assert_snapshot!(1); assert_snapshot!(2);",
        "for x in [a(), b()] { assert_snapshot!(x); }",
        "for (i, x) in ALL.iter().enumerate() { assert_snapshot!(x); }",
        "let all = vec![1, 2]; for x in &all { assert_snapshot!(x); }",
        "for x in 0..=LAST { assert_snapshot!(x); }",
        "for x in cases() { assert_snapshot!(x); }",
        "let all = other::all().map(|x| x + 1); assert_snapshot!(all);",
        r#"glob!("*.txt", |path| { assert_snapshot!(path); });"#,
        "settings.bind(|| { once!(); });",
    ] {
        let text = format!(
            "#[test] fn ran() {{ {body} }} const ALL: &[u8] = &[1, 2]; const LAST: u8 = 1;
            fn cases() -> Vec<u8> {{ vec![1, 2] }}
            macro_rules! once {{ () => {{ assert_snapshot!(1) }} }}"
        );
        check(&text, "app__parse__ran-3", None);
        check(&text, "app__parse__ran@dropped", None);
    }
}

#[test]
fn an_assertion_whose_count_is_decided_elsewhere_protects_its_series() {
    for body in [
        "for x in other::all() { assert_snapshot!(x); }",
        "for x in outer() { assert_snapshot!(x); }",
        "for x in 0..COUNT { assert_snapshot!(x); }",
        "for x in [0; COUNT] { assert_snapshot!(x); }",
        "for x in [1, 2].iter().filter(is_on) { assert_snapshot!(x); }",
        "let mut all = vec![1]; fill(&mut all); for x in all { assert_snapshot!(x); }",
        "other::each(|x| assert_snapshot!(x));",
        "other::each! { assert_snapshot!(x) }",
        "loop { assert_snapshot!(x); step(); }",
        "each!(1);",
    ] {
        let text = format!(
            "#[test] fn ran() {{ {body} }} fn outer() -> Vec<u8> {{ other::all() }}
            macro_rules! each {{ ($x:expr) => {{ for _ in all() {{ assert_snapshot!($x) }} }} }}"
        );
        check(&text, "app__parse__ran-3", Some(1));
        check(&text, "app__parse__ran@disk", Some(1));
        check(&text, "app__parse__gone-3", None);
    }
}

#[test]
fn a_helper_that_is_called_any_number_of_times_protects_its_series() {
    let text = |body: &str| {
        format!("fn used(x: u8) {{ assert_snapshot!(x); }} #[test] fn ran() {{ {body} }}")
    };
    check(&text("used(1); used(2);"), "app__parse__used-3", None);
    for body in [
        "other::each(used);",
        "for x in other::all() { used(x); }",
        "used(1); _ = other::is_on() && used(2) == ();",
    ] {
        check(&text(body), "app__parse__used-3", Some(1));
    }
}

#[test]
fn an_assertion_that_may_run_more_often_elsewhere_protects_its_counters() {
    for text in [
        "#[test] fn ran() { assert_snapshot!(1); if slow() { assert_snapshot!(2); } }",
        "#[test] fn ran() { assert_snapshot!(1); #[cfg(unix)] assert_snapshot!(2); }",
        "#[test] fn ran() { if quick() { return; } assert_snapshot!(2); }",
        "#[test] fn ran() { if let A { a } = b { assert_snapshot!(2); } }",
        "#[test] fn ran() { for x in ALL { assert_snapshot!(x); } } const ALL: A = [#[cfg(a)] 1];",
        "#[test] fn ran() { m!(); } macro_rules! m { () => { if a() { assert_snapshot!(2) } } }",
        "#[test] fn ran() { assert_snapshot!(1); } #[cfg(a)] #[test] fn again() { ran() }",
    ] {
        check(text, "app__parse__ran-2", Some(1));
    }
}

#[test]
fn a_suffix_of_another_system_or_feature_is_kept() {
    let text = r#"#[test] fn ran() { with_settings!({snapshot_suffix => other::name()}, {
        assert_snapshot!(x) }) }
        fn store() -> &str { if cfg!(feature = "a") { "disk" } else { "x" } }"#;
    check(text, "app__parse__ran@windows", Some(2));
    check(text, "app__parse__ran@disk", Some(2));
    check(text, "app__parse__ran@dropped", None);
}

#[test]
fn a_helper_protects_names_only_if_code_that_did_not_run_calls_it() {
    let text = r#"fn helper(name: &str) { assert_snapshot!(name, 1); }
        fn outer() { helper("used") } #[test] fn ran() { outer() }"#;
    check(text, "app__parse__gone", None);
    for caller in [
        "#[cfg(a)] #[test] fn gated() { outer() }",
        "#[test] fn ignored() { helper(name()) }",
        "macro_rules! m { () => { helper(name()) } }",
        "use self::helper as other;",
    ] {
        check(&format!("{text} {caller}"), "app__parse__gone", Some(1));
    }
}

#[test]
fn a_computed_name_protects_no_other_module_of_its_file() {
    let text = "mod one { fn a() { assert_snapshot!(name, 1); } } mod two {}";
    check(text, "app__parse__one__b", Some(1));
    check(text, "app__parse__two__b", None);
}

#[test]
fn an_assertion_that_made_nothing_is_not_known_to_have_run() {
    let text = r#"#[test] fn ran() { for x in files() { assert_snapshot!("each", x); } }"#;
    check(text, "app__parse__each-2", Some(1));
}
