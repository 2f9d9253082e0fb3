//! C and C++ under `--include-ffi`, and the measuring of conditions.

use std::process::Command;

use crate::support::Project;

/// This does what the `cc` crate does, and like most scripts it names none of its sources to cargo.
const SCRIPT: &str = r#"use std::{env, process::Command};
fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let units = [("CC", "a/util.c"), ("CC", "b/util.c"), ("CXX", "shape.cc"), ("CC", "idle.c")];
    for (number, (tool, unit)) in units.into_iter().enumerate() {
        let object = format!("{out}/{number}.o");
        let mut compiler = Command::new(env::var(tool).unwrap());
        assert!(compiler.args(["-fPIC", "-c", unit, "-o", &object]).status().unwrap().success());
        Command::new("ar").args(["rs", &format!("{out}/libnative.a"), &object]).status().unwrap();
    }
    println!("cargo:rerun-if-env-changed=CC");
    println!("cargo:rustc-link-search={out}");
    println!("cargo:rustc-link-lib=static=native");
}
"#;

const LIBRARY: &str = r#"extern "C" { fn a(n: i32) -> i32; fn b(n: i32) -> i32; fn area() -> i32; }
pub fn of(n: i32) -> i32 { unsafe { a(n) } } // runs 2
#[test] fn positive() { of(1); of(2); }
#[test] fn others() { unsafe { b(-1); area(); } }
"#;

/// The two files have the same name, and a `static` function of the same name and form.
const FIRST: &str = "static int helper(int n) {
    if (n < 0 || n > 9)
        return -1; // runs 0
    return 1; // runs 2
}
int a(int n) { return helper(n); }
";

const SECOND: &str = "static int helper(int n) {
    if (n < 0 || n > 9)
        return -1; // runs 1
    return 1; /* LCOV_EXCL_LINE */ // not counted
}
int b(int n) { return helper(n); }
";

const SHAPE: &str = r#"struct Shape {
    Shape() {} // runs 1
    int sides() const { return 4; } // runs 0
};
extern "C" int area() { Shape shape; return 1; }
"#;

fn printed_by(program: &str, flag: &str) -> String {
    let output = Command::new(program).arg(flag).output();
    output.map_or(String::new(), |it| {
        String::from_utf8_lossy(&it.stdout).into_owned()
    })
}

/// The project, unless the clang of rustc's LLVM is missing. Even CI may lack that.
#[expect(
    clippy::print_stderr,
    reason = "libtest has no other way to say that a test did not run"
)]
fn with_native_code() -> Option<Project> {
    let rustc = printed_by("rustc", "-vV");
    let (_, version) = rustc.split_once("LLVM version: ").unwrap();
    let (major, _) = version.split_once('.').unwrap();
    let suits = |name: &str| printed_by(name, "--version").contains(&format!("version {major}."));
    if !suits(&format!("clang-{major}")) && !suits("clang") {
        eprintln!("skipped: clang {major} is not installed");
        return None;
    }
    let project = Project::new(LIBRARY).env("CC", "").env("CXX", "");
    project.write("build.rs", SCRIPT);
    project.write("a/util.c", FIRST);
    project.write("b/util.c", SECOND);
    project.write("shape.cc", SHAPE);
    project.write("idle.c", "int idle(void) { return 0; }\n");
    Some(project)
}

#[test]
fn c_and_cpp_are_counted_for_each_test_and_compiled_again_after_an_edit() {
    let Some(project) = with_native_code() else {
        return;
    };
    let measure = || {
        project
            .cov("--lib --include-ffi --affected --lcov")
            .exits(0)
    };
    let first = measure().omits("warning:").says("Shape::sides");
    project.assert_stated_counts(&first.says("no program links, as nothing calls them (idle.c)"));
    let who = project.cov("who b/util.c:3").exits(0);
    who.says("others").omits("positive");

    project.edit("src/lib.rs", "of(1)", "of(3)");
    let running = if cfg!(target_os = "linux") { 1 } else { 2 };
    project.assert_stated_counts(&measure().says(&format!("running {running} of 2 tests")));

    project.commit();
    project.edit("a/util.c", "static", "\n\n\nstatic");
    project.edit("a/util.c", "return -1", "return -2");
    project.assert_stated_counts(&measure());
    project
        .cov("report --diff HEAD --fail-under-diff 100")
        .exits(1)
        .says("a/util.c:6 has changed lines that did not run");
}

#[test]
fn mcdc_names_the_conditions_of_c_that_changed_no_outcome() {
    let Some(project) = with_native_code() else {
        return;
    };
    project.edit("src/lib.rs", "of(2)", "of(10)");
    let ran = project.cov("--lib --include-ffi --mcdc --json").exits(0);
    let export: serde_json::Value = serde_json::from_str(&ran.says("MC/DC").stdout).unwrap();
    let first = &export["data"][0]["files"][0];
    assert_eq!(first["filename"], "a/util.c");
    assert_eq!(first["mcdc_records"][0][6].to_string(), "[false,true]");
    assert_eq!(export["data"][0]["totals"]["mcdc"]["count"], 4);
}

#[test]
fn a_compiler_that_is_not_clang_is_refused_with_what_to_install() {
    Project::new("")
        .env("CC", "rustc")
        .cov("--include-ffi")
        .exits(2)
        .says("CC is `rustc`, which is not clang")
        .says("apt install clang-");
}

#[test]
fn conditions_include_the_last_operand_and_a_rustc_without_mcdc_says_so() {
    let project = Project::new(
        "pub fn both(a: bool, b: bool) -> bool { a && b }\n#[test] fn t() { both(true, true); }\n",
    );
    let mut asking = project.command("rustc -Zcoverage-options=mcdc --print sysroot");
    let answer = asking.env("RUSTC_BOOTSTRAP", "1").output().unwrap();
    let ran = project.cov("--lib --mcdc --show src/lib.rs").exits(0);
    let warns = ran.stderr.contains("this rustc has no MC/DC");
    assert_eq!(warns, !answer.status.success());
    ran.says("`b` was never false");
}
