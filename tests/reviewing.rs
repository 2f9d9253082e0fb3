//! Judging a change to many snapshots: groups, the summary of a run, and the context of a diff.

use serde_json::Value;

use crate::support::Project;

/// Returns a project in which each name has a pending snapshot with this old and new value.
fn with_pending(changes: &[(&str, &str, &str)]) -> Project {
    let project = Project::new("");
    for (name, old, new) in changes {
        let path = format!("src/snapshots/{name}.snap");
        project.write(&path, format!("---\nsource: src/lib.rs\n---\n{old}\n"));
        project.write(
            &format!("{path}.new"),
            format!("---\nsource: src/lib.rs\n---\n{new}\n"),
        );
    }
    project
}

#[test]
fn accepting_a_group_leaves_the_odd_one_out() {
    let project = with_pending(&[
        ("a", "1-2", "1..2"),
        ("b", "5-6", "5..6"),
        ("c", "5-6", "5...6"),
    ]);
    let listed = project.snap("list --json a").stdout;
    let listed: Value = serde_json::from_str(&listed).unwrap();
    let group = listed["group"].as_str().unwrap();
    project.snap(&format!("accept --group {group}")).exits(0);
    assert_eq!(project.snap("list").stdout, "src/snapshots/c.snap\n");
}

#[test]
fn an_unknown_group_is_refused() {
    with_pending(&[("a", "1", "2")])
        .snap("accept --group 12")
        .exits(2)
        .says("no pending snapshot is in the group `12`");
}

#[test]
fn a_diff_shows_the_header_and_the_keys_around_a_change() {
    let body = "a:\n  b:\n    - 1\n    - 2\n    - 3\n    - 4\n    - 5";
    let project = with_pending(&[("a", body, "")]);
    project.write(
        "src/snapshots/a.snap.new",
        format!("---\nsource: src/b.rs\ninfo:\n  x: 1\ninput_file: in.txt\n---\n{body}0\n"),
    );
    project
        .snap("diff")
        .says("header: source: src/lib.rs → src/b.rs")
        .says("\ninput_file: in.txt\ninfo: x: 1\n")
        .says("… a › b\n");
}

#[test]
fn a_run_with_many_mismatches_ends_with_their_counts_and_its_failure() {
    let project = Project::with_insta(
        r#"#[test] fn many() {
               for n in 0..7 { insta::assert_snapshot!(format!("n{n}"), format!("{n} GBP")); }
           }
           #[test] fn broken() { insta::assert_snapshot!("named", "half"); panic!() }"#,
    );
    for n in 0..7 {
        let old = format!("---\nsource: src/lib.rs\n---\n{n} EUR\n");
        project.write(&format!("src/snapshots/demo__n{n}.snap"), old);
    }
    let ran = project.snap("--lib").exits(100);
    let ran = ran
        .says("+ 0 GBP")
        .omits("+ 1 GBP")
        .says("7  \"EUR\" → \"GBP\"");
    assert_eq!(
        ran.stderr.lines().last(),
        Some("error: 1 test failed: `broken`; 1 snapshot marked `failed` may be wrong")
    );
    project
        .snap("diff named")
        .says("failed: its test, `broken`, did not pass");
    project
        .snap("--lib --check")
        .says("also src/snapshots/demo__n6.snap");
}

#[test]
fn why_puts_first_the_format_string_whose_edit_shows() {
    let project = Project::with_insta(
        r#"pub fn span(a: u32) -> String {
               let b = a + 1;
               format!(
                   "span {}-{}",
                   a, b
               )
           }
           #[test] fn t() { insta::assert_snapshot!(span(1), @"span 1-2"); }"#,
    );
    project.commit();
    project.edit("src/lib.rs", "a + 1", "1 + a");
    project.edit("src/lib.rs", "{}-{}", "{}..{}");
    project
        .snap("--lib --why")
        .exits(1)
        .says("src/lib.rs:4: \"span {}..{}\",\nwhy: ran changed src/lib.rs:2");
}
