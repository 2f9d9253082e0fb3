//! Accepting an inline snapshot changes the right literal, or none.

use proptest::prelude::*;

use crate::support::{Project, seeded};

/// Pieces of text that are hard to put in a literal. The newline is listed twice so that it is drawn more often.
const AWKWARD_PIECES: &[&str] = &[
    "\n", "\n", " ", "    ", "\t", "\"", "#", "\\", "\r", "\r\n", "\0", "\x1b", "\u{202e}",
    "\u{feff}", "---", "a", "é",
];

const ONE_MISMATCH: &str = "#[test] fn t() { insta::assert_snapshot!(1, @\"0\"); }\n";

fn awkward_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        4 => prop::sample::select(AWKWARD_PIECES).prop_map(String::from),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

/// Returns a test with two assertions that differ only in these literals.
fn twins(first: &str, second: &str) -> String {
    format!(
        "#[test] fn t() {{\n\
         let n = 1;\ninsta::assert_snapshot!(n, @\"{first}\");\n\
         let n = 2;\ninsta::assert_snapshot!(n, @\"{second}\");\n\
         }}\n"
    )
}

/// Checks that `update` fails for this reason, and leaves the source as it is.
#[track_caller]
fn check_cannot_be_repaired(source: &str, reason: &str) {
    let project = Project::with_insta(source);
    project.snap("update").exits(1).says(reason);
    assert_eq!(project.read("src/lib.rs"), source);
}

/// Checks that `accept` fails for this reason, and leaves the source as it is, once [`ONE_MISMATCH`] has been edited.
#[track_caller]
fn check_left_alone(edited: &str, reason: &str) {
    let project = Project::with_insta(ONE_MISMATCH);
    project.snap("").exits(1);
    project.write("src/lib.rs", edited);
    project.snap("accept").exits(1).says(reason);
    assert_eq!(project.read("src/lib.rs"), edited);
}

#[test]
fn any_string_becomes_a_literal_that_compiles_and_matches() {
    let result = seeded(1).run(&prop::collection::vec(awkward_text(), 400), |texts| {
        let mut source = String::new();
        for (number, text) in texts.iter().enumerate() {
            source += &format!(
                "#[test]\nfn t{number}() {{\n    insta::assert_snapshot!({text:?}, @\"old\");\n}}\n"
            );
        }
        let project = Project::with_insta(&source);
        project
            .snap("update --lib")
            .exits(0)
            .says("Accepted 400 snapshots");
        project.run("cargo test --lib -q").exits(0);
        Ok(())
    });
    result.unwrap();
}

#[cfg(unix)]
#[test]
fn line_endings_a_byte_order_mark_permissions_and_links_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use crate::support::as_windows_saves;

    let source = |literal: &str| {
        as_windows_saves(&format!(
            "#[test]\nfn t() {{\n    insta::assert_snapshot!(\"a\\nb\", @{literal});\n}}\n"
        ))
    };
    let project = Project::with_insta("mod linked;");
    project.write("real.rs", source("\"\""));
    symlink("../real.rs", project.root.join("src/linked.rs")).unwrap();
    project.run("chmod 640 real.rs").exits(0);

    project.snap("update").exits(0);
    assert_eq!(project.read("real.rs"), source("\"\n    a\n    b\n    \""));
    let metadata = project.root.join("real.rs").metadata().unwrap();
    assert_eq!(metadata.permissions().mode() & 0o777, 0o640);
    assert!(project.root.join("src/linked.rs").is_symlink());
}

#[test]
fn twins_are_told_apart_after_an_edit_has_moved_them() {
    let project = Project::with_insta(&twins("1", "1"));
    project.snap("").exits(1);
    project.edit("src/lib.rs", "#[test]", "\n\n#[test]");
    project.snap("accept").exits(0);
    assert_eq!(
        project.read("src/lib.rs"),
        format!("\n\n{}", twins("1", "2"))
    );
}

#[test]
fn a_literal_that_a_macro_supplies_cannot_be_repaired() {
    check_cannot_be_repaired(
        r#"macro_rules! check { ($a:expr, $b:literal) => { insta::assert_snapshot!($a, @$b) } }
        #[test] fn t() { check!(1, "0"); }"#,
        "a macro supplies it",
    );
}

#[test]
fn a_literal_in_which_two_tests_want_different_values_cannot_be_repaired() {
    check_cannot_be_repaired(
        r#"#[cfg(test)] fn check(n: u8) { insta::allow_duplicates! { insta::assert_snapshot!(n, @"0"); } }
        #[test] fn a() { check(1) } #[test] fn b() { check(2) }"#,
        "different values",
    );
}

#[test]
fn a_literal_in_a_doctest_cannot_be_repaired() {
    check_cannot_be_repaired(
        "/// ```\n/// insta::assert_snapshot!(1, @\"0\");\n/// ```\npub fn f() {}",
        "in a doctest",
    );
}

#[test]
fn a_named_snapshot_in_which_two_tests_want_different_values_cannot_be_repaired() {
    check_cannot_be_repaired(
        r#"#[test] fn a() { insta::assert_snapshot!("same", 1); }
        #[test] fn b() { insta::assert_snapshot!("same", 2); }"#,
        "share this snapshot",
    );
}

#[test]
fn an_assertion_that_was_edited_since_the_run_is_left_alone() {
    check_left_alone(&ONE_MISMATCH.replace("\"0\"", "\"mine\""), "has changed");
}

#[test]
fn a_file_with_a_merge_conflict_is_left_alone() {
    check_left_alone(&format!("{ONE_MISMATCH}<<<<<<< HEAD\n"), "merge conflict");
}

#[test]
fn the_indentation_of_a_block_is_no_part_of_its_old_value() {
    let project = Project::with_insta(
        r#"#[test] fn one_line() {
            insta::assert_snapshot!("new", @"
            old
            ");
        }
        #[test] fn merged() {
            insta::assert_snapshot!("a\nc", @"
            a
<<<<<<< HEAD
            b
=======
            c
>>>>>>> topic
            ");
        }"#,
    );
    project.snap("").exits(1);
    project
        .snap("list --json")
        .says(r#""old_snapshot":"old""#)
        .says(r#""old_snapshot":"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> topic""#);
}
