//! Code that was not compiled is named, and a change to it can fail a gate.

use std::sync::LazyLock;

use crate::support::{Project, Ran};

const MANIFEST: &str = r#"
[features]
wire = []
tool = []

[[bin]]
name = "tool"
required-features = ["tool"]
"#;

const LIBRARY: &str = r#"#[cfg(feature = "wire")]
pub mod wire;
macro_rules! twice { ($a:expr) => { $a * 2 }; }
macro_rules! halve { ($a:expr) => { $a / 2 }; }
pub fn price(n: u8) -> u8 {
    let n = twice!(n);
    #[cfg(feature = "wire")]
    let n = halve!(n);
    #[cfg(not(miri))]
    let _ = n;
    match n {
        #[cfg(not(test))]
        0 => 1,
        _ => n,
    }
}
#[cfg(all(miri, feature = "wire"))]
pub fn elsewhere() {}
#[cfg(miri)] // cov:ignore-start
pub fn ignored() {} // cov:ignore-end
#[cfg(miri)]
pub const SEPARATOR: char = '\\';
pub const TEMPLATE: &str = include_str!("template.rs");
#[derive(Clone, Debug)]
pub struct Till;
pub trait Shop { fn open(&self); }
pub const fn unused<T>(value: T) -> T { value }
#[cfg(all(test, miri))]
fn helper() {}
#[test]
fn prices() { price(1); }
"#;

const WIRE: &str = "pub fn send() -> u8 {\n    1\n}\n";

/// A project that was measured with no feature and with `wire`, and then with none again.
///
/// One line of `src/wire.rs` has changed since `main`. Tests may only report from it.
static MEASURED: LazyLock<Project> = LazyLock::new(|| {
    let project = project().shared_between_tests();
    project
        .cov("--features wire --save=wire.cov --lcov=wire.info")
        .exits(0);
    project.cov("--save=plain.cov").exits(0);
    project
});

fn project() -> Project {
    let project = Project::new(LIBRARY);
    project.append("Cargo.toml", MANIFEST);
    project.write("src/wire.rs", WIRE);
    project.write("src/bin/tool.rs", "fn main() {}\n");
    project.write("src/old.rs", "#[cfg(test)]\nmod tests;\nfn old() {}\n");
    project.write("src/old/tests.rs", "fn helper() {}\n");
    project.write("src/template.rs", "fn generated() {}\n");
    project.commit();
    project.edit("src/wire.rs", "1", "2");
    project
}

fn report(args: &str) -> Ran {
    MEASURED.cov(&format!("report {args}"))
}

#[test]
fn the_list_has_each_kind_with_its_reason_and_nothing_else() {
    let expected = [
        "src/bin/tool.rs:1 was not measured: the file was never compiled into a measured binary, \
         because the bin `tool` is in none; measure it with --features tool",
        "src/lib.rs:4 was not measured: the macro `halve!` was never expanded; measure it with --features wire",
        "src/lib.rs:8 was not measured: `cfg(feature = \"wire\")` switched it off; measure it with --features wire",
        "src/lib.rs:13 was not measured: `cfg(not(test))` switched it off",
        "src/lib.rs:18 was not measured: `cfg(all(miri, feature = \"wire\"))` switched it off",
        "src/old.rs:3 was not measured: the file was never compiled, and no `mod` leads to it",
        "src/wire.rs:1-2 was not measured: the file was never compiled, because its `mod` needs \
         `cfg(feature = \"wire\")`; measure it with --features wire",
        "not measured: 8 lines of code in 4 files (3 never compiled)",
    ];
    report("--unmeasured").exits(0).says(&expected.join("\n"));
}

#[test]
fn a_plain_report_has_only_the_totals() {
    report("")
        .says("note: not measured: 8 lines of code in 4 files (3 never compiled); --unmeasured")
        .omits("src/wire.rs");
}

#[test]
fn explain_gives_the_reason_for_a_file_and_for_a_line() {
    report("--explain src/wire.rs --explain src/lib.rs:18")
        .says("src/wire.rs does not count: the file was never compiled, because its `mod` needs")
        .says("src/lib.rs:18 does not count: `cfg(all(miri");
}

#[test]
fn a_change_gets_a_warning_and_a_row_in_the_markdown() {
    report("--diff main --markdown")
        .exits(0)
        .says("warning: src/wire.rs:2 changed and was not measured")
        .says("changed since main: no lines to cover, but 1 changed line not measured")
        .says("| src/wire.rs | 2 | the file was never compiled");
}

#[test]
fn a_change_gets_an_annotation_on_github() {
    MEASURED
        .run("GITHUB_ACTIONS=true cargo cov report --diff main")
        .says("::warning file=src/wire.rs,line=2,endLine=2,title=Not measured::");
}

#[test]
fn the_gate_fails_on_a_change_unless_its_file_is_left_out() {
    report("--diff main --fail-unmeasured")
        .exits(1)
        .says("fail-unmeasured: 1 changed line not measured\n  src/wire.rs:2");
    report("--diff main --fail-unmeasured --ignore-filename-regex wire").exits(0);
}

#[test]
fn the_gate_needs_a_base() {
    report("--fail-unmeasured").exits(2);
}

#[test]
fn merged_runs_name_only_what_none_of_them_measured() {
    report("plain.cov wire.cov --unmeasured --diff main --fail-unmeasured")
        .exits(0)
        .says("not measured: 4 lines of code in 3 files (2 never compiled)");
}

#[test]
fn an_lcov_file_clears_what_it_counts_but_cannot_pass_the_gate_alone() {
    report("plain.cov wire.info --diff main --fail-unmeasured").exits(0);
    report("wire.info --diff main --fail-unmeasured").exits(1);
}

#[test]
fn the_key_fails_a_change_under_exec_too() {
    let project = project();
    project.append(
        "Cargo.toml",
        "[package.metadata.cov]\nfail-unmeasured = true\n",
    );
    project
        .cov("exec --diff main -- cargo test --lib")
        .exits(1)
        .says("--features wire")
        .says("fail-unmeasured of package demo: 1 changed line not measured");
}

#[test]
fn a_macro_that_puts_a_cfg_on_its_items_is_seen_through() {
    let project = Project::new("#[macro_use]\nmod macros;\ncfg_wire! { pub mod wire; }\n");
    project.append("Cargo.toml", "[features]\nwire = []\n");
    project.write(
        "src/macros.rs",
        r#"macro_rules! cfg_wire { ($($item:item)*) => { $(#[cfg(feature = "wire")] $item)* } }"#,
    );
    project.write("src/wire.rs", WIRE);
    project
        .cov("--unmeasured")
        .says("measure it with --features wire\nnot measured: 2 lines of code in 1 file (1 never compiled)");
}
