//! Writes the crate of a seed: a library, its programs, and tests that call some of their functions.

use std::path::Path;

use fastrand::Rng;

use crate::{generated, random_code};

const MANIFEST: &str = "[package]\nname = 'demo'\nedition = 'EDITION'\n[workspace]
[features]\ndefault = ['fast']\nfast = []\nextra = []\n";

const FEATURE_FLAGS: [&str; 4] = [
    "--features=fast",
    "--no-default-features",
    "--all-features",
    "--no-default-features --features=extra",
];

const IMPORTS: &str = "use demo::{block_on, bump, pause, twice};\n";
const FUNCTIONS_IN_A_FILE: usize = 5;

/// The library's modules. The programs compile `common.rs` too, under another spelling of its path.
const LIBRARY: &str = "#![allow(warnings)]
extern crate self as demo;
pub mod plain;
#[path = \"../elsewhere/moved.rs\"]\npub mod moved;
#[path = \"common.rs\"]\npub mod first;
#[path = \"common.rs\"]\npub mod second;
#[cfg(feature = \"extra\")]\npub mod optional;
";
const MODULE_FILES: [&str; 4] = [
    "src/plain.rs",
    "elsewhere/moved.rs",
    "src/common.rs",
    "src/optional.rs",
];
const MODULES: [&str; 4] = ["demo::plain", "demo::moved", "demo::first", "demo::second"];

/// Writes the crate, and returns the flags that choose its features.
pub(crate) fn write(folder: &Path, seed: u64) -> &'static str {
    let random = &mut Rng::with_seed(seed);
    let write = |path: &str, text: &str| generated::write(&folder.join(path), text);

    let edition = if random.bool() { "2021" } else { "2024" };
    write("Cargo.toml", &MANIFEST.replace("EDITION", edition));
    for path in MODULE_FILES {
        write(path, &functions(random));
    }
    let prelude = random_code::PRELUDE;
    let unit_test = format!(
        "#[test]\nfn unit() {{\n{}#[cfg(feature = \"extra\")]\n{{\n{}}}\n}}\n",
        calls(random, &MODULES),
        calls(random, &["optional"])
    );
    write("src/lib.rs", &format!("{LIBRARY}{prelude}{unit_test}"));

    let mut outer_test = calls(random, &MODULES);
    for number in 0..random.u8(2..=3) {
        write(&format!("src/bin/tool{number}.rs"), &program(random));
        for _ in 0..random.u8(0..=2) {
            outer_test += &format!("start(env!(\"CARGO_BIN_EXE_tool{number}\"));\n");
        }
    }
    let start = "fn start(path: &str) { assert!(std::process::Command::new(path).status().unwrap().success()) }";
    write(
        "tests/outer.rs",
        &format!("{start}\n#[test]\nfn outer() {{\n{outer_test}}}\n"),
    );

    random.choice(FEATURE_FLAGS).unwrap()
}

fn program(random: &mut Rng) -> String {
    format!(
        "#![allow(warnings)]\n#[path = \"../common.rs\"]\nmod common;\n{}fn main() {{\n{}}}\n",
        functions(random),
        calls(random, &["self", "common", "demo::plain"])
    )
}

fn functions(random: &mut Rng) -> String {
    let mut text = IMPORTS.to_owned();
    for number in 0..FUNCTIONS_IN_A_FILE {
        text += &random_code::function(random, &format!("f{number}"));
    }
    text
}

/// Returns statements that call about half of the functions in these modules, each a few times.
fn calls(random: &mut Rng, modules: &[&str]) -> String {
    let mut text = String::new();
    for module in modules {
        for number in 0..FUNCTIONS_IN_A_FILE {
            if random.bool() {
                let first = random.u8(0..20);
                let last = first + random.u8(0..4);
                text += &format!("for x in {first}..={last} {{ {module}::f{number}(x); }}\n");
            }
        }
    }
    text
}
