//! Building once, and measuring the tests from nextest's archive in another checkout.

use std::sync::LazyLock;

use crate::support::{Project, installed};

const LIBRARY: &str = "pub fn shared() {} // runs 2
pub fn second() {} // runs 1
pub fn missed() {} // runs 0
#[test] fn one() { shared() }
#[test] fn two() { shared(); second() }
";

/// Returns another checkout, which has the archive and no build, or `None` without nextest.
fn checkout() -> Option<Project> {
    static ARCHIVE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let project = Project::new(LIBRARY);
        project
            .cov("nextest-archive --archive-file tests.tar.zst")
            .exits(0);
        std::fs::read(project.root.join("tests.tar.zst")).unwrap()
    });
    installed(&["cargo-nextest"])?;
    let project = Project::new(LIBRARY);
    project.write("tests.tar.zst", &*ARCHIVE);
    Some(project)
}

const RUN: &str = "nextest --archive-file tests.tar.zst";

#[test]
fn the_shards_of_an_archive_add_up_in_another_checkout() {
    let Some(project) = checkout() else { return };
    for shard in [1, 2] {
        project
            .cov(&format!(
                "{RUN} --partition count:{shard}/2 --save={shard}.cov"
            ))
            .exits(0)
            .omits("Compiling")
            .omits("warning");
    }
    project.assert_stated_counts(&project.cov("report 1.cov 2.cov --lcov").exits(0));
}

#[test]
fn a_run_from_an_archive_can_be_reported_later() {
    let Some(project) = checkout() else { return };
    project
        .cov(&format!(
            "{RUN} --no-report --extract-to . --extract-overwrite"
        ))
        .exits(0);
    let ran = project.cov("report --nextest-archive-file tests.tar.zst --lcov");
    project.assert_stated_counts(&ran.exits(0));
}

#[test]
fn an_archive_of_other_source_is_refused() {
    let Some(project) = checkout() else { return };
    project.append("src/lib.rs", "pub fn later() {}");
    project.cov(RUN).exits(2).says("another text of src/lib.rs");
}

#[test]
fn an_archive_cannot_give_the_branches_that_it_was_built_without() {
    let Some(project) = checkout() else { return };
    project
        .cov(&format!("{RUN} --branch"))
        .exits(2)
        .says("built without --branch");
}

#[test]
fn an_archive_of_another_tool_is_refused() {
    let project = Project::new("");
    project.write("tests.tar.zst", "no note");
    project.cov(RUN).exits(2).says("cargo cov nextest-archive");
}
