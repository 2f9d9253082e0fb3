//! On Linux, an edit of a manifest or of the lock file reruns only the tests that it can reach.

use crate::affected::run_affected;
use crate::support::Project;

const VENDORED: &str = r#"
[source.crates-io]
replace-with = "vendored"
[source.vendored]
directory = "vendor"
"#;

/// It holds a `TypeId` and a static, whose symbols cargo derives from every version.
const USES_BASE: &str = r#"
pub static NAME: &str = "demo";
#[test] fn of_demo() {
    let value: &dyn std::any::Any = &base::Unit;
    assert!(value.is::<base::Unit>() && !NAME.is_empty());
}
"#;

const BASE: &str = r#"
pub struct Unit;
pub fn size() -> u8 { if cfg!(feature = "large") { 2 } else { 1 } }
#[test] fn sized() { assert_eq!(size(), 1) }
#[test] fn idles() {}
"#;

fn manifest(name: &str, version: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"{version}\"\nedition = \"2021\"\n")
}

/// `demo` uses the member `base`, and the tests of `base` use the published `outer`.
fn recorded_workspace() -> Project {
    let project = Project::new(USES_BASE);
    let members = "default-members = [\".\", \"base\"]\n";
    project.append("Cargo.toml", members);
    project.append("Cargo.toml", "[dependencies]\nbase.path = \"base\"\n");
    project.write("base/Cargo.toml", manifest("base", "0.1.0"));
    let tables = "[features]\ndefault = []\nlarge = []\n[dev-dependencies]\nouter = \"=1.0.0\"\n";
    project.append("base/Cargo.toml", tables);
    project.write("base/src/lib.rs", BASE);
    let uses_outer = "#[test] fn published() { assert_eq!(outer::version(), \"1.0.0\") }\n";
    project.write("base/tests/outer.rs", uses_outer);

    project.write(".cargo/config.toml", VENDORED);
    for version in ["1.0.0", "1.0.1"] {
        let write = |name, text: &str| project.write(&format!("vendor/{version}/{name}"), text);
        write("Cargo.toml", &manifest("outer", version));
        write(".cargo-checksum.json", r#"{"files": {}}"#);
        let library = r#"pub fn version() -> &'static str { env!("CARGO_PKG_VERSION") }"#;
        write("src/lib.rs", library);
    }
    run_affected(&project).exits(0);
    project
}

#[test]
fn a_new_version_of_a_member_reruns_none_of_its_users_tests() {
    let project = recorded_workspace();
    project.edit("base/Cargo.toml", "0.1.0", "0.1.1");
    run_affected(&project)
        .verdicts("idles=passed published=passed sized=passed")
        .says("the variable CARGO_PKG_VERSION changed");
}

#[test]
fn a_feature_reruns_the_tests_that_ran_code_which_it_changes() {
    let project = recorded_workspace();
    project.edit("base/Cargo.toml", "default = []", "default = [\"large\"]");
    run_affected(&project).verdicts("of_demo=passed sized=failed");
}

#[test]
fn another_version_of_a_published_library_reruns_the_programs_that_link_it() {
    let project = recorded_workspace();
    project.edit("base/Cargo.toml", "=1.0.0", "=1.0.1");
    run_affected(&project)
        .verdicts("published=failed")
        .says("the libraries that base::outer links changed");
}
