//! Generates projects of any size.

use std::fs;
use std::path::Path;

/// How many tests each crate of [`workspace`] has.
pub(crate) const TESTS_IN_A_CRATE: usize = 100;
const MODULES_IN_A_CRATE: usize = 10;

/// Each test of [`workspace`] has this many functions to itself, and calls all but one of them.
const FUNCTIONS_FOR_A_TEST: usize = 5;

const SMALL_TESTS_IN_A_MODULE: usize = 200;

/// Writes a workspace whose crates have 5,000 lines each, and returns how many lines there are in all.
pub(crate) fn workspace(folder: &Path, crates: usize) -> usize {
    let tests = TESTS_IN_A_CRATE / MODULES_IN_A_CRATE;
    let mut module = String::new();
    for number in 0..tests * FUNCTIONS_FOR_A_TEST {
        module += &function_with_a_loop(number);
    }
    for number in 0..tests {
        module += &test_of_functions(number);
    }
    write_workspace(folder, crates, &module, MODULES_IN_A_CRATE);
    crates * MODULES_IN_A_CRATE * module.lines().count()
}

/// Writes a workspace with `count` small tests, spread evenly over its crates.
pub(crate) fn tests(folder: &Path, count: usize, crates: usize) {
    let mut module = String::new();
    for number in 0..SMALL_TESTS_IN_A_MODULE {
        module +=
            &format!("#[test] fn t{number}() {{ assert_eq!(twice({number}) / 2, {number}); }}\n");
    }
    module += "pub fn twice(n: u32) -> u32 { n * 2 }\n";
    write_workspace(
        folder,
        crates,
        &module,
        count / crates / SMALL_TESTS_IN_A_MODULE,
    );
}

/// Writes a package with `count` snapshot tests, all of which differ from what is stored.
pub(crate) fn snapshots(folder: &Path, count: usize, in_a_file: usize) {
    let modules = count / in_a_file;
    let mut module = String::new();
    for number in 0..in_a_file {
        let literal = if is_inline(number) { ", @\"old\"" } else { "" };
        module += &format!(
            "#[test]\nfn t{number}() {{\n    insta::assert_snapshot!(text({number}){literal});\n}}\n"
        );
    }
    module += "pub fn text(n: u32) -> String { format!(\"item {n}\\nnew\") }\n";
    write_package(folder, "snaps", "insta = '1'", &module, modules);

    for module in 0..modules {
        for test in (0..in_a_file).filter(|&test| !is_inline(test)) {
            let path = folder.join(format!("src/snapshots/snaps__m{module}__t{test}.snap"));
            write(
                &path,
                &format!("---\nsource: src/lib.rs\n---\nitem {test}\nold\n"),
            );
        }
    }
}

/// Every fifth snapshot is inline.
fn is_inline(test: usize) -> bool {
    test.is_multiple_of(5)
}

fn function_with_a_loop(number: usize) -> String {
    format!(
        "pub fn f{number}(n: usize) -> usize {{
                 let mut sum = {number};
                 for step in 0..n {{
                     if step % 7 == 6 {{
                         sum += 2;
                     }}
                 }}
                 sum
             }}\n"
    )
}

fn test_of_functions(number: usize) -> String {
    let first = number * FUNCTIONS_FOR_A_TEST;
    let uncovered = first + FUNCTIONS_FOR_A_TEST - 1;
    let calls: Vec<_> = (first..uncovered)
        .map(|function| format!("f{function}({number})"))
        .collect();
    let sum = calls.join(" + ");
    format!("#[test]\nfn t{number}() {{\n    let sum = {sum};\n    assert!(sum > 0);\n}}\n")
}

/// Writes a workspace of crates that are all alike.
fn write_workspace(folder: &Path, crates: usize, module: &str, copies: usize) {
    write(
        &folder.join("Cargo.toml"),
        "[workspace]\nmembers = ['c*']\nresolver = '2'\n",
    );
    for number in 0..crates {
        let name = format!("c{number}");
        write_package(&folder.join(&name), &name, "", module, copies);
    }
}

/// Writes a library that consists of so many copies of one module.
fn write_package(folder: &Path, name: &str, dev_dependencies: &str, module: &str, copies: usize) {
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2021'\n[dev-dependencies]\n{dev_dependencies}\n"
    );
    write(&folder.join("Cargo.toml"), &manifest);
    let mut library = String::new();
    for number in 0..copies {
        library += &format!("pub mod m{number};\n");
        write(&folder.join(format!("src/m{number}.rs")), module);
    }
    write(&folder.join("src/lib.rs"), &library);
}

pub(crate) fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
