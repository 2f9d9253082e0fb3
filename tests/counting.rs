//! Whatever way code runs, it is counted exactly.

use crate::support::Project;

#[test]
fn programs_libraries_macros_and_generics_are_counted_on_every_run() {
    let project = Project::fixture("awkward");
    project.assert_stated_counts(&project.cov("--lcov").exits(0));
    let again = project
        .cov("--lcov")
        .exits(0)
        .omits("Compiling")
        .omits("unnamed");
    project.assert_stated_counts(
        &again
            .says("FNDA:3,tools::larger\n")
            .says("FNDA:0,tools::never_instantiated\n"),
    );
    project.assert_stated_counts(&project.cov("--lcov --isolate test").exits(0));
    assert!(
        project
            .files()
            .keys()
            .all(|path| !path.ends_with(".profraw"))
    );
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
    let project = Project::beside(
        "-100%m",
        "pub fn one() -> u8 {\n    1 // runs 1\n}\n#[test] fn t() { one(); }",
    );
    // LLD cannot write to such a path, with us or without.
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
    let clean = project.cov("--text").exits(0).omits("shipping.rs").stdout;
    for (path, bytes) in project
        .files()
        .into_iter()
        .filter(|(path, _)| path != ".gitignore")
    {
        project.write(
            &path,
            format!(
                "\u{feff}{}",
                String::from_utf8(bytes).unwrap().replace('\n', "\r\n")
            ),
        );
    }
    assert_eq!(project.cov("--text").exits(0).stdout, clean);
}

#[test]
fn a_damaged_profile_is_named_and_an_unknown_version_is_an_error() {
    let project = Project::new(
        r#"#[test] fn t() {
            let pattern = std::path::PathBuf::from(std::env::var("LLVM_PROFILE_FILE").unwrap());
            std::fs::copy("planted", pattern.with_file_name("planted.profraw")).unwrap();
        }"#,
    );
    project.write("planted", "junk");
    project
        .cov("")
        .exits(0)
        .says("skipped the damaged profile planted.profraw");
    project.write("planted", b"\x81rforpl\xff\x63\0\0\0\0\0\0\0");
    project.cov("").exits(2).says("raw profile version 99");
}

#[test]
fn a_test_that_leaves_no_profile_is_named() {
    let project = Project::new("pub fn f() {}\n#[test] fn t() { f() }");
    project.cov("").exits(0).omits("left no profile");
    // As one that runs the tests in a container would.
    project.write(
        ".cargo/config.toml",
        "[target.'cfg(all())']\nrunner = 'env LLVM_PROFILE_FILE=out/elsewhere'",
    );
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

/// A stand-in for trybuild, which is known by its name. The test builds a case as trybuild would.
#[test]
fn a_macro_that_only_trybuild_expands_is_counted_on_every_run() {
    let project = Project::new(
        "use proc_macro::TokenStream;
        #[proc_macro] pub fn nothing(_: TokenStream) -> TokenStream {
            TokenStream::new() // runs 1
        }
        #[test] fn cases() {
            let mut cargo = std::process::Command::new(env!(\"CARGO\"));
            assert!(cargo.args([\"build\", \"--manifest-path=case/Cargo.toml\"]).status().unwrap().success());
        }",
    );
    project.append(
        "Cargo.toml",
        "exclude = ['case']\n[lib]\nproc-macro = true\n[dev-dependencies]\ntrybuild.path = 'trybuild'",
    );
    project.write(
        "trybuild/Cargo.toml",
        "[package]\nname = 'trybuild'\nedition = '2021'",
    );
    project.write("trybuild/src/lib.rs", "");
    project.write(
        "case/Cargo.toml",
        "[package]\nname = 'trybuild000'\nedition = '2021'\n[dependencies]\ndemo.path = '..'\n[workspace]",
    );
    project.write("case/src/main.rs", "demo::nothing!(); fn main() {}");
    for _ in 0..2 {
        project.assert_stated_counts(&project.cov("--lcov").exits(0));
    }
}

#[test]
fn doctests_count_when_asked_for() {
    let project = Project::new(
        "/// ```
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
        }",
    );
    project
        .cov("")
        .exits(0)
        .says("--doctests")
        .says("(0/3 lines)");
    project.assert_stated_counts(
        &project
            .cov("--doctests --lcov")
            .exits(0)
            .says("(3/3 lines)"),
    );
    project.edit("Cargo.toml", "2021", "2024");
    project.assert_stated_counts(&project.cov("--doc --lcov").exits(0).says("(3/3 lines)"));
}

#[test]
fn branches_are_counted_without_unlocking_nightly_features() {
    let project = Project::new(
        "pub fn sign(n: i8) -> i8 {\n    if n < 0 { -1 } else { 1 }\n}\n#[test] fn t() { sign(1); sign(2); }",
    );
    project
        .cov("--branch --lcov")
        .exits(0)
        .says("BRDA:2,0,0,0\nBRDA:2,0,1,2\nBRF:2\nBRH:1");
    project.cov("report --fail-under-branches 51").exits(1);
    project.cov("--lcov").exits(0).omits("BRDA");
    if !project.run("rustc -V").stdout.contains("nightly") {
        project.edit("src/lib.rs", "pub fn", "#![feature(never_type)] pub fn");
        project.cov("--branch").exits(101);
    }
}
