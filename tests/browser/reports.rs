//! The report that the browser's tests share.

use std::path::PathBuf;
use std::sync::LazyLock;

use crate::support::Project;

/// Comments fill this many lines between the functions of `rates.rs`, so that its page scrolls.
const PADDING: usize = 100;

/// The shop on a branch, with its report in `out`.
///
/// `src/tax/rates.rs` misses lines 101, 202 and 303. The branch has changed line 4 of `src/shipping.rs`.
/// It has also replaced a test, which loses line 6 there and gains lines in `src/discount.rs`.
static REPORTED: LazyLock<Project> = LazyLock::new(|| {
    let project = Project::fixture("shop").shared_between_tests();
    project.append(
        "src/lib.rs",
        "pub mod tax {\n    pub mod rates;\n    #[cfg(target_os = \"none\")]\n    pub mod export;\n}\n",
    );
    let padding =
        "// This comment is long enough to wrap on the screen of a phone.\n".repeat(PADDING);
    let rates = ["low", "middle", "high"].map(|name| format!("{padding}pub fn {name}() {{}}\n"));
    project.write("src/tax/rates.rs", rates.concat() + &padding);
    project.write(
        "src/tax/export.rs",
        "pub fn duty() {}\n// </code><script>document.title = 'forged'</script>\n",
    );
    let tests = project.read("tests/till.rs");
    project.edit(
        "tests/till.rs",
        "an_amount_is_taken_off",
        "abroad_costs_more",
    );
    project.edit(
        "tests/till.rs",
        "total_with(\"250\"), 2_750",
        "shop::shipping::cost(1, true), 1_390",
    );
    project.commit();
    project
        .cov("--per-test --branch --save=out/main.cov")
        .exits(0);
    project.write("tests/till.rs", tests);

    project.edit(
        "src/shipping.rs",
        "total >= FREE_FROM",
        "FREE_FROM <= total",
    );
    project
        .cov("--per-test --branch --diff main --baseline out/main.cov --html=out")
        .exits(0);
    project
});

pub(super) fn index() -> PathBuf {
    REPORTED.root.join("out/index.html")
}

/// The page of the source file with this stem, followed by a query or an anchor.
pub(super) fn page(stem: &str, suffix: &str) -> PathBuf {
    let start = format!("out/files/{stem}_rs-");
    let mut paths = REPORTED.files().into_keys();
    let path = paths.find(|path| path.starts_with(&start)).unwrap();
    REPORTED.root.join(path + suffix)
}
