//! Bodies that a macro moves into its own `async` block have no regions, and are counted by blocks.

use std::sync::LazyLock;

use crate::support::{Project, Ran, installed};

/// An attribute that treats a function as `#[tracing::instrument]` does.
const MACRO: &str = r#"use proc_macro::{Delimiter, Group, TokenStream, TokenTree};
#[proc_macro_attribute]
pub fn wrap(_: TokenStream, item: TokenStream) -> TokenStream {
    let mut tokens = Vec::from_iter(item);
    let Some(TokenTree::Group(body)) = tokens.pop() else { panic!() };
    let mut inner: TokenStream = "async move".parse().unwrap();
    inner.extend([TokenTree::from(Group::new(Delimiter::Brace, body.stream()))]);
    inner.extend(".await".parse::<TokenStream>().unwrap());
    tokens.push(Group::new(Delimiter::Brace, inner).into());
    tokens.into_iter().collect()
}"#;

const LIBRARY: &str = r#"use std::task::{Context, Poll, Waker};
pub fn finish<T>(future: impl std::future::Future<Output = T>) -> T {
    let mut future = std::pin::pin!(future);
    loop {
        if let Poll::Ready(value) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return value;
        }
    }
}
async fn pause() {
    let mut is_first = true;
    std::future::poll_fn(|_| if std::mem::take(&mut is_first) { Poll::Pending } else { Poll::Ready(()) }).await
}
#[wrap::wrap]
pub async fn postage(grams: u32) -> u32 {
    let name = String::from("a"); // runs 256
    pause().await; // runs 256
    pause() // runs 256
        .await; // runs 256
    if grams > 500 { // runs 256
        pause().await; // runs 0
        return grams / 10; // runs 0
    } // not counted
    name.parse().unwrap_or_else(|_| { // runs 256
        grams + 1 // runs 256
    })
}
#[wrap::wrap]
pub async fn show<T: ToString>(value: T) -> String {
    value.to_string() // runs 2
}
#[wrap::wrap]
pub async fn never_generated<T: ToString>(value: T) -> String {
    value.to_string() // runs 0
}
#[cfg(any())]
#[wrap::wrap]
pub async fn never_compiled() -> u8 {
    1 // not counted
}
#[wrap::wrap]
pub async fn die() {
    let id = std::process::id().to_string(); // runs 1
    std::process::Command::new("sh").args(["-c", "kill -9 $0", &id]).status().unwrap();
}
#[wrap::wrap]
pub async fn skip(limit: u8) {
    for number in 0..limit {
        if number == 9 {
            return; // runs 0
        }
        if number < 2 {
            continue; // runs 2
        }
        pause().await; // runs 3
    }
}
/// ```
/// demo::finish(demo::documented(1));
/// ```
/// ```
/// assert!(true);
/// ```
#[wrap::wrap]
pub async fn documented(number: u8) -> u8 {
    number + 1 // runs 1
}
pub fn plain() -> u8 { 41 }"#;

const TESTS: &str = r#"use demo::*;
#[test] fn light() { for _ in 0..256 { finish(postage(20)); } }
#[test] fn shows() { finish(show(1)); finish(show("a")); finish(skip(5)); plain(); }
#[test] fn killed() {
    assert!(!std::process::Command::new(env!("CARGO_BIN_EXE_demo")).env_clear().env("PATH", "/bin:/usr/bin").status().unwrap().success());
}"#;

/// A line of `postage` that runs.
const POSTAGE_LINE: u32 = 16;

fn project() -> Project {
    let project = Project::new(LIBRARY);
    project.append("Cargo.toml", "[dependencies]\nwrap.path = \"wrap\"\n");
    let manifest = "[package]\nname = \"wrap\"\nedition = \"2024\"\n[lib]\nproc-macro = true\n";
    project.write("wrap/Cargo.toml", manifest);
    project.write("wrap/src/lib.rs", MACRO);
    project.write("src/main.rs", "fn main() { demo::finish(demo::die()) }");
    project.write("tests/t.rs", TESTS);
    project
}

static MEASURED: LazyLock<(Project, Ran)> = LazyLock::new(|| {
    let project = project();
    let lcov = project.cov("--lcov --doctests --per-test").exits(0);
    (project.shared_between_tests(), lcov)
});

#[test]
fn wrapped_bodies_are_counted_exactly_wherever_they_run() {
    MEASURED.0.assert_stated_counts(&MEASURED.1);
    assert!(!MEASURED.1.stderr.contains("warning"));
}

#[test]
fn a_raw_report_has_only_what_llvm_cov_sees() {
    let raw = MEASURED.0.cov("report --raw --lcov").exits(0);
    assert_eq!(raw.count("src/lib.rs", POSTAGE_LINE), None);
}

#[test]
fn who_names_the_test_that_ran_a_wrapped_line() {
    let who = MEASURED.0.cov(&format!("who src/lib.rs:{POSTAGE_LINE}"));
    who.exits(0).says("light").omits("shows");
}

#[test]
fn wrapped_lines_are_carried_over_for_tests_that_need_not_run() {
    let project = project();
    project.write(
        "tests/t.rs",
        TESTS.split("#[test] fn killed").next().unwrap(),
    );
    project.cov("--affected").exits(0);
    project.edit("src/lib.rs", "{ 41 }", "{ 42 }");
    let second = project.cov("--affected --lcov").exits(0);
    assert_eq!(second.count("src/lib.rs", POSTAGE_LINE), Some(256));
    second.says("running 1 of 2 tests");
}

#[test]
fn an_optimised_build_names_the_bodies_that_it_cannot_measure() {
    let project = project();
    project.append("Cargo.toml", "[profile.dev.package.demo]\nopt-level = 1\n");
    project
        .cov("--text light")
        .says("a macro wraps the body: postage (src/lib.rs:16), show")
        .says("src/lib.rs:16-24 not measured: the body of postage")
        .says("16|       ?|")
        .omits("never_compiled (");
}

#[test]
fn a_change_to_a_body_without_block_counters_fails_the_gate_on_unmeasured_code() {
    let project = project().env("COVSNAP_BLOCKS", "0");
    project.commit();
    project.edit("src/lib.rs", "grams / 10", "grams / 20");
    project
        .cov("--diff main --fail-unmeasured")
        .exits(1)
        .says("src/lib.rs:22")
        .says("a macro wraps the body, and this build has no block counters");
}

#[test]
#[cfg(target_os = "linux")]
fn wrapped_bodies_are_counted_from_an_archive_in_another_checkout() {
    if installed(&["cargo-nextest"]).is_none() {
        return;
    }
    let archive = "--archive-file tests.tar.zst";
    let (built_in, _) = &*MEASURED;
    built_in
        .cov(&format!("nextest-archive {archive} --test t"))
        .exits(0);
    let elsewhere = project();
    let bytes = std::fs::read(built_in.root.join("tests.tar.zst")).unwrap();
    elsewhere.write("tests.tar.zst", bytes);
    let ran = elsewhere
        .cov(&format!("nextest {archive} --lcov light"))
        .exits(0);
    assert_eq!(ran.count("src/lib.rs", POSTAGE_LINE), Some(256));
}

/// A project whose attribute moves the body of a plain function into a closure.
fn project_with_closure() -> Project {
    let project = project();
    let into_closure = MACRO
        .replace(r#""async move""#, r#""move ||""#)
        .replace(
            r#"inner.extend(".await""#,
            r#"let mut inner = TokenStream::from(TokenTree::from(Group::new(Delimiter::Parenthesis, inner)));
            inner.extend("()""#,
        )
        .replace(
            "tokens.push(Group::new(Delimiter::Brace, inner).into());",
            "let mut outer = Group::new(Delimiter::Brace, inner);
            outer.set_span(body.span());
            tokens.push(outer.into());",
        );
    project.write("wrap/src/lib.rs", into_closure);
    project.write(
        "src/lib.rs",
        "#[wrap::wrap]
pub fn half(number: u32) -> u32 {
    if number > 500 { // runs 1
        return number / 10; // runs 0
    }
    number / 2 // runs 1
}
#[test] fn halves() { half(4); }",
    );
    project
}

#[test]
fn a_plain_function_that_an_unknown_macro_wraps_is_named() {
    project_with_closure()
        .cov("--lib")
        .says("a macro wraps the body: half (src/lib.rs:3)")
        .says("COVSNAP_BLOCKS=macros");
}

#[test]
#[cfg(target_os = "linux")]
fn a_plain_function_that_an_unknown_macro_wraps_is_measured_on_request() {
    let project = project_with_closure().env("COVSNAP_BLOCKS", "macros");
    project.assert_stated_counts(&project.cov("--lib --lcov").exits(0));
}
