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
