//! The patcher changes the right literal, or none.

use proptest::prelude::*;

use crate::support::{Project, seeded};

#[test]
fn any_string_becomes_a_literal_that_compiles_and_matches() {
    let piece = prop_oneof![
        4 => prop::sample::select(&["\n", "\n", " ", "    ", "\t", "\"", "#", "\\", "\r", "\r\n", "\0", "\x1b", "\u{202e}", "\u{feff}", "---", "a", "é"][..]).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    let text = prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat());
    let result = seeded(1).run(&prop::collection::vec(text, 400), |texts| {
        let test = |(number, text): (usize, &String)| {
            format!(
                "#[test]\nfn t{number}() {{\n    insta::assert_snapshot!({text:?}, @\"old\");\n}}\n"
            )
        };
        let project = Project::with_insta(&texts.iter().enumerate().map(test).collect::<String>());
        project
            .snap("update --lib")
            .exits(0)
            .says("Accepted 400 snapshots");
        project.run("cargo test --lib -q").exits(0);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn twins_are_told_apart_after_an_edit_has_moved_them() {
    let assertions = |[a, b]: [&str; 2]| {
        format!(
            "#[test] fn t() {{\nlet n = 1;\ninsta::assert_snapshot!(n, @\"{a}\");\nlet n = 2;\ninsta::assert_snapshot!(n, @\"{b}\");\n}}\n"
        )
    };
    let project = Project::with_insta(&assertions(["1", "1"]));
    project.snap("").exits(1);
    project.edit("src/lib.rs", "#[test]", "\n\n#[test]");
    project.snap("accept").exits(0);
    assert_eq!(
        project.read("src/lib.rs"),
        format!("\n\n{}", assertions(["1", "2"]))
    );
}

#[test]
fn a_mismatch_that_cannot_be_repaired_is_never_a_success() {
    let cases = [
        (
            "macro_rules! check { ($a:expr, $b:literal) => { insta::assert_snapshot!($a, @$b) } }\n#[test] fn t() { check!(1, \"0\"); }",
            "a macro supplies it",
        ),
        (
            "#[cfg(test)] fn check(n: u8) { insta::allow_duplicates! { insta::assert_snapshot!(n, @\"0\"); } }\n#[test] fn a() { check(1) } #[test] fn b() { check(2) }",
            "different values",
        ),
        (
            "/// ```\n/// insta::assert_snapshot!(1, @\"0\");\n/// ```\npub fn f() {}",
            "in a doctest",
        ),
        (
            "#[test] fn a() { insta::assert_snapshot!(\"same\", 1); } #[test] fn b() { insta::assert_snapshot!(\"same\", 2); }",
            "share this snapshot",
        ),
    ];
    for (source, reason) in cases {
        let project = Project::with_insta(source);
        project.snap("update").exits(1).says(reason);
        assert_eq!(project.read("src/lib.rs"), source);
    }
}

#[test]
fn an_assertion_that_was_edited_or_is_in_conflict_is_left_alone() {
    let project = Project::with_insta("#[test] fn t() { insta::assert_snapshot!(1, @\"0\"); }\n");
    project.snap("").exits(1);
    let source = project.read("src/lib.rs");
    for (edited, reason) in [
        (source.replace("\"0\"", "\"mine\""), "has changed"),
        (source.clone() + "<<<<<<< HEAD\n", "merge conflict"),
    ] {
        project.write("src/lib.rs", &edited);
        project.snap("accept").exits(1).says(reason);
        assert_eq!(project.read("src/lib.rs"), edited);
    }
}
