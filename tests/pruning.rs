use crate::support::Project;

#[test]
fn only_what_is_proven_unused_is_deleted() {
    let project = Project::with_insta(
        "#[test] fn used() { insta::assert_snapshot!(1); }
         #[test] fn elsewhere() { insta::assert_snapshot!(2); }
         #[test] fn removed() { insta::assert_snapshot!(3); }",
    );
    project.snap("update").exits(0);
    project.edit(
        "src/lib.rs",
        "#[test] fn elsewhere",
        "#[cfg(windows)] #[test] fn elsewhere",
    );
    project.edit(
        "src/lib.rs",
        "#[test] fn removed() { insta::assert_snapshot!(3); }",
        "",
    );
    let before = project.files();
    project
        .snap("prune used")
        .exits(0)
        .says("not all tests were run");
    project
        .snap("prune --dry-run")
        .exits(0)
        .says("unused src/snapshots/demo__removed.snap");
    project.snap("--unreferenced reject").exits(1);
    assert_eq!(project.files(), before);

    project
        .snap("prune")
        .exits(0)
        .says("kept src/snapshots/demo__elsewhere.snap: src/lib.rs:2 could make it");
    assert_eq!(
        ["used", "elsewhere", "removed"]
            .map(|name| project.has(&format!("src/snapshots/demo__{name}.snap"))),
        [true, true, false]
    );
    project.snap("undo").exits(0);
    assert_eq!(project.files(), before);

    project.append("src/lib.rs", "#[test] fn fails() { panic!() }");
    project
        .snap("prune")
        .exits(100)
        .says("not every test of `--lib` ran and passed");
    assert!(project.has("src/snapshots/demo__removed.snap"));
}
