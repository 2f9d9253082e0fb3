//! The keys that say how a bare `cargo cov` measures.

use crate::support::Project;

const LIBRARY: &str = r#"/// ```
/// demo::documented(true);
/// ```
pub fn documented(a: bool) { if a { println!() } }
#[cfg(feature = "extra")] pub fn extra() {}
"#;

fn manifest(name: &str) -> String {
    format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n")
}

/// Returns the package `demo` with the feature `extra`, at the root of a workspace with `other`.
fn workspace(keys: &str) -> Project {
    let project = Project::new(LIBRARY);
    let tables = "members = ['other']\n[features]\nextra = []\n[workspace.metadata.cov]";
    project.append("Cargo.toml", &format!("{tables}\n{keys}\n"));
    project.write("other/Cargo.toml", manifest("other"));
    project.write("other/src/lib.rs", "pub fn other() {}\n");
    project
}

#[test]
fn the_members_that_are_left_out_at_the_root_are_named() {
    let project = workspace("");
    let note = "leaves out 1 other member of the workspace (other); add --workspace";
    project.cov("").exits(0).says(note);
    project.cov("-p demo").exits(0).omits("leaves out");
    let in_member = project.cov("--manifest-path other/Cargo.toml");
    in_member.exits(0).omits("leaves out");
}

#[test]
fn a_bare_run_follows_the_keys() {
    let ran = workspace("branch = true\ndoctests = true\nworkspace = true\nall-features = true")
        .cov("--lcov")
        .exits(0)
        .says("BRDA:4,");
    assert_eq!(ran.count("src/lib.rs", 4), Some(1));
    assert_eq!(ran.count("src/lib.rs", 5), Some(0));
    assert_eq!(ran.count("other/src/lib.rs", 1), Some(0));
}

#[test]
fn flags_override_the_keys() {
    let ran = workspace("branch = true\ndoctests = true\nworkspace = true\nfeatures = ['extra']")
        .cov("--lcov --no-branch --no-doctests -p demo --no-default-features")
        .exits(0)
        .omits("BRDA:")
        .omits("add --doctests");
    assert_eq!(ran.count("src/lib.rs", 4), Some(0));
    assert_eq!(ran.count("src/lib.rs", 5), None);
    assert_eq!(ran.count("other/src/lib.rs", 1), None);
}

#[test]
fn a_choice_of_targets_leaves_the_configured_doctests_out() {
    let ran = workspace("doctests = true").cov("--lib --lcov").exits(0);
    assert_eq!(ran.count("src/lib.rs", 4), Some(0));
}

#[test]
fn a_feature_applies_only_to_the_packages_that_have_it() {
    let project = workspace("features = ['extra']");
    assert_eq!(project.cov("--lcov").count("src/lib.rs", 5), Some(0));
    project.cov("-p other").exits(0);
}

#[test]
fn such_a_key_in_the_table_of_a_member_is_refused() {
    let project = workspace("");
    project.append(
        "other/Cargo.toml",
        "[package.metadata.cov]\nbranch = true\n",
    );
    project.cov("").exits(2).says("[workspace.metadata.cov]");
}

#[test]
fn switching_branches_on_builds_no_dependency_again() {
    let project = Project::new("pub fn f() { helper::g() }");
    let tables = "exclude = ['helper']\n[dependencies]\nhelper.path = 'helper'\n";
    project.append("Cargo.toml", tables);
    project.write("helper/Cargo.toml", manifest("helper"));
    project.write("helper/build.rs", "fn main() {}");
    project.write("helper/src/lib.rs", "pub fn g() {}");
    project.cov("").exits(0).says("Compiling helper");
    project.cov("--branch").exits(0).omits("Compiling helper");
}
