//! What a release stored must open in every later one. The files of a released version are never changed.

use crate::support::{Project, fixture};

#[test]
fn a_saved_run_of_version_1_opens_whole() {
    let (project, folder) = (Project::new(""), fixture("released/1"));
    let report = |format: &str| {
        project
            .cov(&format!(
                "report '{}' --{format}",
                folder.join("shop.cov").display()
            ))
            .exits(0)
    };
    assert_eq!(
        report("lcov").stdout,
        std::fs::read_to_string(folder.join("shop.info")).unwrap()
    );
    report("text").says("     6|       0|        return home + 900;");
}

#[test]
fn a_journal_of_version_1_can_be_undone_and_finished() {
    let project = Project::fixture("released/1/accepted");
    let (accepted, entry) = (
        project.files(),
        std::fs::read(fixture("released/1/accept.journal")).unwrap(),
    );
    project.write("target/snap/journal/000000000001.done", &entry);
    project
        .snap("undo")
        .exits(0)
        .says("undid the accept of 4 snapshots");
    assert!(project.read("src/lib.rs").contains("@\"0.05 EUR\""));
    assert_eq!(project.snap("list").stdout.lines().count(), 4);
    project.write("target/snap/journal/000000000001.open", &entry);
    project
        .snap("accept")
        .exits(0)
        .says("finishing the accept of 4 snapshots");
    assert_eq!(project.files(), accepted);
}

#[test]
fn an_effect_snapshot_of_version_1_matches_and_a_later_one_is_refused() {
    const NAME: &str = "checkout.orders__an_order_is_placed.effects";
    let (project, path) = (
        Project::fixture("checkout").sharing_dependencies(),
        format!("tests/snapshots/{NAME}"),
    );
    let stored = std::fs::read_to_string(fixture("released/1").join(NAME)).unwrap();
    for text in [
        stored.clone(),
        format!("\u{feff}{}", stored.replace('\n', "\r\n")),
    ] {
        project.write(&path, text);
        project.snap("--effects --tests").exits(0);
    }
    project.edit(&path, "effects_version: 1", "effects_version: 2");
    project
        .snap("update --effects --tests")
        .exits(2)
        .says("format version 2");
}
