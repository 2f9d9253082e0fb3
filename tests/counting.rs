//! However code runs, it is counted exactly.

use std::sync::LazyLock;

use crate::support::{Project, Ran, as_windows_saves};

/// The `awkward` fixture, and three runs of it in a row that each printed lcov.
struct AwkwardRuns {
    project: Project,
    first: Ran,
    second: Ran,
    isolated: Ran,
}

static AWKWARD: LazyLock<AwkwardRuns> = LazyLock::new(|| {
    let project = Project::fixture("awkward");
    AwkwardRuns {
        first: project.cov("--lcov").exits(0),
        second: project.cov("--lcov").exits(0),
        isolated: project.cov("--lcov --isolate test").exits(0),
        project: project.shared_between_tests(),
    }
});

/// A library that only its doctest uses. The doctest has functions of its own, which must not be counted.
const DOCUMENTED: &str = "/// ```
/// struct Own;
/// trait Local { fn local(&self) {} }
/// impl Local for u8 {}
/// impl demo::Shape for Own { fn sides(&self) -> u8 { 1.local(); (|| 4)() } }
/// assert_eq!(demo::Shape::corners(&Own), 4);
/// ```
pub trait Shape {
    fn sides(&self) -> u8;
    fn corners(&self) -> u8 {
        self.sides() // runs 1
    }
}";

/// A library with one branch, of which the test takes the second arm twice.
const BRANCHING: &str = "pub fn sign(n: i8) -> i8 {
    if n < 0 { -1 } else { 1 }
}
#[test] fn t() { sign(1); sign(2); }";

/// Returns a project whose test puts a file with these bytes among its profiles.
fn project_that_plants(profile: &[u8]) -> Project {
    let project = Project::new(
        r#"#[test] fn t() {
            let pattern = std::path::PathBuf::from(std::env::var("LLVM_PROFILE_FILE").unwrap());
            std::fs::copy("planted", pattern.with_file_name("planted.profraw")).unwrap();
        }"#,
    );
    project.write("planted", profile);
    project
}

#[test]
fn programs_libraries_macros_and_generics_are_counted() {
    AWKWARD.project.assert_stated_counts(&AWKWARD.first);
}

#[test]
fn a_second_run_builds_nothing_and_counts_the_same() {
    let second = AWKWARD.second.clone().omits("Compiling");
    AWKWARD.project.assert_stated_counts(&second);
}

#[test]
fn a_generic_function_is_named_once_however_often_it_is_instantiated() {
    AWKWARD
        .second
        .clone()
        .omits("unnamed")
        .says("FNDA:3,tools::larger\n")
        .says("FNDA:0,tools::never_instantiated\n");
}

#[test]
fn isolation_changes_no_count() {
    AWKWARD.project.assert_stated_counts(&AWKWARD.isolated);
}

#[test]
fn no_profile_is_left_among_the_sources() {
    for path in AWKWARD.project.files().keys() {
        assert!(!path.ends_with(".profraw"), "{path}");
    }
}

#[test]
fn profiles_with_their_own_records_give_the_same_counts() {
    let project = Project::fixture("awkward").env("COVSNAP_PROFILE_RECORDS", "1");
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
}

#[test]
fn link_time_optimisation_changes_no_count() {
    let project = Project::fixture("awkward");
    project.assert_stated_counts(&project.cov("--lcov --profile lto").exits(0));
}

#[test]
fn a_percent_sign_in_the_path_is_no_pattern() {
    let project = Project::with_folder_suffix(
        "-100%m",
        "pub fn one() -> u8 {\n    1 // runs 1\n}\n#[test] fn t() { one(); }",
    );
    // LLD cannot write to such a path, even in an ordinary build.
    #[cfg(target_os = "linux")]
    let project = project.env("RUSTFLAGS", "-Clink-arg=-fuse-ld=bfd");
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
    project.cov("clean").exits(0);
}

#[test]
fn files_as_windows_saves_them_give_the_same_report() {
    let project = Project::fixture("shop");
    project.append(
        "Cargo.toml",
        "[workspace.metadata.cov]\nexclude = [\"src/shipping.rs\"]\n",
    );
    let before = project.cov("--text").exits(0).omits("shipping.rs").stdout;
    for path in project.files().keys() {
        if path != ".gitignore" {
            project.write(path, as_windows_saves(&project.read(path)));
        }
    }
    assert_eq!(project.cov("--text").exits(0).stdout, before);
}

#[test]
fn a_damaged_profile_is_named_and_skipped() {
    project_that_plants(b"junk")
        .cov("")
        .exits(0)
        .says("skipped the damaged profile planted.profraw");
}

#[test]
fn a_profile_of_an_unknown_version_is_an_error() {
    let magic_and_version_99 = b"\x81rforpl\xff\x63\0\0\0\0\0\0\0";
    project_that_plants(magic_and_version_99)
        .cov("")
        .exits(2)
        .says("raw profile version 99");
}

#[test]
fn a_test_that_leaves_no_profile_is_named() {
    let project = Project::new("pub fn f() {}\n#[test] fn t() { f() }");
    project.cov("").exits(0).omits("left no profile");
    // This runner loses the profile, as one that runs the tests in a container would.
    project.set_runner("LLVM_PROFILE_FILE=out/elsewhere ARGS");
    project.cov("").exits(0).says("demo left no profile");
}

#[test]
fn counts_are_right_below_a_measured_program() {
    let project = Project::new(
        r#"pub fn f() {} // runs 2
        #[test] fn child() { f() }
        #[test] fn parent() {
            let mut child = std::process::Command::new(std::env::current_exe().unwrap());
            assert!(child.arg("child").env_remove("LLVM_PROFILE_FILE").status().unwrap().success());
        }"#,
    );
    let project = project.env("__LLVM_PROFILE_RT_INIT_ONCE", "1");
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
}

#[test]
fn a_macro_that_only_trybuild_expands_is_counted_on_every_run() {
    let project = Project::fixture("trybuild");
    for _ in 0..2 {
        project.assert_stated_counts(&project.cov("--lcov").exits(0));
    }
}

#[test]
fn doctests_are_left_out_with_a_hint() {
    Project::new(DOCUMENTED)
        .cov("")
        .exits(0)
        .says("--doctests")
        .says("(0/3 lines)");
}

#[test]
fn doctests_count_when_asked_for() {
    let project = Project::new(DOCUMENTED);
    let ran = project
        .cov("--doctests --lcov")
        .exits(0)
        .says("(3/3 lines)");
    project.assert_stated_counts(&ran);
}

#[test]
fn the_merged_doctests_of_edition_2024_count() {
    let project = Project::new(DOCUMENTED);
    project.edit("Cargo.toml", "2021", "2024");
    let ran = project.cov("--doc --lcov").exits(0).says("(3/3 lines)");
    project.assert_stated_counts(&ran);
}

#[test]
fn branches_are_counted_only_in_a_run_that_asks_for_them() {
    let project = Project::new(BRANCHING);
    project
        .cov("--branch --lcov")
        .exits(0)
        .says("BRDA:2,0,0,0\nBRDA:2,0,1,2\nBRF:2\nBRH:1");
    project.cov("--lcov").exits(0).omits("BRDA");
}

#[test]
fn branches_can_be_gated() {
    let project = Project::new(BRANCHING);
    project.cov("--branch --fail-under-branches 50").exits(0);
    project.cov("report --fail-under-branches 51").exits(1);
}

#[test]
fn counting_branches_unlocks_no_nightly_feature() {
    let project = Project::new(&format!("#![feature(never_type)] {BRANCHING}"));
    let is_nightly = project.run("rustc -V").stdout.contains("nightly");
    project
        .cov("--branch")
        .exits(if is_nightly { 0 } else { 101 });
}

#[test]
fn a_function_keeps_its_name_in_a_binary_that_runs_no_measured_code() {
    let project = Project::new("pub async fn f() -> u32 {\n    1\n}\n");
    let lcov = project.cov("--lib --lcov").stdout;
    assert!(lcov.contains("FN:1,demo::f::{closure#0}\n"), "{lcov}");
}
