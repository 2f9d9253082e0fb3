//! The example projects that several topics use.

use std::sync::LazyLock;

use super::files::Files;
use super::project::Project;

/// A library whose five tests each end differently. The failure prints text that could break a report.
pub(crate) const MIXED_RESULTS: &str = r##"
#[test] fn a_crashes() { std::process::abort() }
#[test] fn b_exits() { std::process::exit(0) }
#[test] fn c_fails() { assert_eq!(1 + 1, 3, "<&\u{1b}[2J\0 # SKIP\nok 9") }
#[test] #[ignore = "slow"] fn d_ignored() {}
#[test] fn e_passes() {}
"##;

/// The `shop` fixture after one run, in which its tests covered 33 of 38 lines. Tests may only report from it.
pub(crate) static MEASURED_SHOP: LazyLock<Project> = LazyLock::new(|| {
    let project = Project::fixture("shop").shared_between_tests();
    project.cov("--save=out/run.cov").exits(0);
    project
});

/// Returns the `receipts` fixture, whose snapshots all match.
pub(crate) fn receipts() -> Project {
    Project::fixture("receipts").sharing_dependencies()
}

/// Returns `receipts` with one edit that causes three mismatches, of which one is inline.
pub(crate) fn changed_receipts() -> Project {
    let project = receipts();
    project.edit("src/lib.rs", "{:02} EUR", "{:02} GBP");
    project
}

/// Returns [`changed_receipts`] with its three mismatches pending. The files come from one shared run.
pub(crate) fn pending_receipts() -> Project {
    static AFTER_THE_RUN: LazyLock<Files> = LazyLock::new(|| {
        let project = changed_receipts();
        project.snap("").exits(1);
        project.files()
    });
    let project = receipts();
    for (path, bytes) in AFTER_THE_RUN.iter() {
        // Each copy keeps its own manifest, whose version tells it from the others in the shared build folder.
        if path != "Cargo.toml" {
            project.write(path, bytes);
        }
    }
    project
}
