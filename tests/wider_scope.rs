//! Measuring what does not count by default: dependencies, build scripts and examples.

use crate::support::Project;

const SCRIPT: &str = r#"mod helper;
fn main() {
    println!("cargo:rerun-if-changed=input.txt"); // runs 1
    if helper::wanted() {
        println!("cargo:rustc-cfg=wanted"); // runs 0
    }
}
"#;

fn with_build_script() -> Project {
    let project = Project::new("pub fn f() {} // runs 1\n#[test] fn t() { f() }\n");
    project.write("build.rs", SCRIPT);
    project.write("helper.rs", "pub fn wanted() -> bool { false } // runs 1\n");
    project.write("input.txt", "one");
    project
}

#[test]
fn a_build_script_counts_its_last_run_whether_or_not_cargo_starts_it() {
    let project = with_build_script();
    let measure = || project.cov("--lib --include-build-script --lcov").exits(0);
    project.assert_stated_counts(&measure().omits("warning:"));
    project.assert_stated_counts(&measure().omits("Compiling"));
    project.write("input.txt", "two");
    project.assert_stated_counts(&measure().says("Compiling"));
}

#[test]
fn a_build_script_counts_under_exec_on_a_second_run_too() {
    let project = with_build_script();
    for _ in 0..2 {
        let ran = project.cov("exec --include-build-script --lcov -- cargo test --lib");
        project.assert_stated_counts(&ran.exits(0));
    }
}

#[test]
fn a_report_refuses_to_include_what_the_run_did_not_measure() {
    let saved = crate::support::fixture("released/2/shop.cov");
    let project = with_build_script();
    let report = |flag: &str| project.cov(&format!("report '{}' {flag}", saved.display()));
    report("--include-build-script")
        .exits(2)
        .says("the run did not measure build scripts");
    report("--dep-coverage fnv")
        .exits(2)
        .says("the run did not measure `fnv`");
}

#[test]
fn examples_count_only_in_a_report_that_asks_for_them() {
    let project = Project::new("pub fn f() {}\n");
    project.write("examples/e.rs", "fn main() { demo::f() }\n");
    let count = |args| project.cov(args).exits(0).count("examples/e.rs", 1);
    assert_eq!(count("run --example e --lcov"), None);
    assert_eq!(count("report --raw --lcov"), None);
    assert_eq!(count("report --include-examples --lcov"), Some(1));
}

/// `demo` uses `outer`, which uses a generic function of `inner-most`. Neither is a member.
fn with_dependencies() -> Project {
    let project =
        Project::new("pub fn f() { outer::f() } // not counted\n#[test] fn t() { f() }\n");
    project.append(
        "Cargo.toml",
        "exclude = ['deps']\n[dependencies]\nouter = { path = 'deps/outer' }\n\
         [workspace.metadata.cov]\nfail-under.lines = 100\n",
    );
    let manifest = |name| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let uses_inner = "[dependencies]\ninner-most = { path = '../inner' }\n";
    project.write("deps/outer/Cargo.toml", manifest("outer") + uses_inner);
    project.write(
        "deps/outer/src/lib.rs",
        "pub fn f() { inner_most::generic(1); inner_most::generic('a') } // not counted\n",
    );
    project.write("deps/inner/Cargo.toml", manifest("inner-most"));
    project.write(
        "deps/inner/src/lib.rs",
        "pub fn generic<T>(_: T) { plain() } // runs 2\nfn plain() {}\npub fn unused() {} // runs 0\n",
    );
    project
}

#[test]
fn a_dependency_is_reported_alone_with_what_other_dependencies_ran_of_it() {
    let project = with_dependencies();
    let plain = || project.cov("--lib --lcov").exits(0).omits("SF:deps/");
    plain();
    // The workspace's floor of 100% does not apply.
    let ran = project.cov("--lib --dep-coverage inner_most --lcov");
    project.assert_stated_counts(&ran.exits(0).omits("warning:"));
    assert_eq!(plain().count("src/lib.rs", 1), Some(1));
}

#[test]
fn an_optional_dependency_can_be_named_where_another_command_builds() {
    let project = with_dependencies();
    project.edit("Cargo.toml", "outer' }", "outer', optional = true }");
    let ran = project.cov("exec --dep-coverage inner-most --lcov -- cargo test --lib -F outer");
    project.assert_stated_counts(&ran.exits(0));
}

#[test]
fn an_unknown_dependency_is_refused_before_the_build() {
    with_dependencies()
        .cov("--dep-coverage outer,nothing")
        .exits(2)
        .says("uses no package named `nothing`")
        .omits("Compiling");
}

/// The host stands for an interpreter: cargo does not build it, and it loads a copy of the library.
#[test]
#[cfg(target_os = "linux")] // The script needs `sh`, and names an ELF library.
fn a_copy_of_a_cdylib_counts_in_a_program_that_is_not_measured() {
    let project = Project::new("#[no_mangle] pub extern \"C\" fn answer() {} // runs 2\n");
    project.append("Cargo.toml", "[lib]\ncrate-type = ['cdylib']\n");
    project.write(
        "host.rs",
        "extern \"C\" { fn answer(); }\nfn main() { unsafe { answer(); answer() } }\n",
    );
    project.write(
        "load.sh",
        "cargo build && mkdir out && cp \"$CARGO_TARGET_DIR/debug/libdemo.so\" out &&\n\
         rustc host.rs -L out -l demo -o out/host && LD_LIBRARY_PATH=out out/host\n",
    );
    project.assert_stated_counts(&project.cov("exec --lcov -- sh load.sh").exits(0));
}
