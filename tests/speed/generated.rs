//! Projects of any size.

use std::path::Path;

pub(crate) const TESTS_IN_A_CRATE: usize = 100;
const MODULES: usize = 10;

fn write(path: &Path, text: &str) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, text).unwrap();
}

/// A library of modules. Gives how many lines they have.
fn package(folder: &Path, name: &str, dependencies: &str, modules: &[String]) -> usize {
    let manifest = format!(
        "[package]\nname = '{name}'\nedition = '2021'\n[dev-dependencies]\n{dependencies}\n"
    );
    write(&folder.join("Cargo.toml"), &manifest);
    write(
        &folder.join("src/lib.rs"),
        &(0..modules.len())
            .map(|number| format!("pub mod m{number};\n"))
            .collect::<String>(),
    );
    modules
        .iter()
        .enumerate()
        .for_each(|(number, text)| write(&folder.join(format!("src/m{number}.rs")), text));
    modules.iter().map(|text| text.lines().count()).sum()
}

/// A workspace of crates that are all alike. Gives how many lines they have.
fn members(folder: &Path, crates: usize, modules: &[String]) -> usize {
    write(
        &folder.join("Cargo.toml"),
        "[workspace]\nmembers = ['c*']\nresolver = '2'\n",
    );
    (0..crates)
        .map(|number| format!("c{number}"))
        .map(|name| package(&folder.join(&name), &name, "", modules))
        .sum()
}

/// Of 5,000 lines a crate. Gives how many lines there are.
pub(crate) fn workspace(folder: &Path, crates: usize) -> usize {
    let function = |number: usize| {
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
    };
    let test = |number: usize| {
        let calls: Vec<_> = (0..4)
            .map(|offset| format!("f{}({number})", 5 * number + offset))
            .collect();
        format!(
            "#[test]\nfn t{number}() {{\n    let sum = {};\n    assert!(sum > 0);\n}}\n",
            calls.join(" + ")
        )
    };
    let module: String = (0..50)
        .map(function)
        .chain((0..TESTS_IN_A_CRATE / MODULES).map(test))
        .collect();
    members(folder, crates, &vec![module; MODULES])
}

/// Spread evenly over so many crates.
pub(crate) fn tests(folder: &Path, count: usize, crates: usize) {
    let module: String = (0..200)
        .map(|number| {
            format!("#[test] fn t{number}() {{ assert_eq!(twice({number}) / 2, {number}); }}\n")
        })
        .collect();
    let modules = vec![module + "pub fn twice(n: u32) -> u32 { n * 2 }\n"; count / crates / 200];
    members(folder, crates, &modules);
}

/// All of them differ from what is stored.
pub(crate) fn snapshots(folder: &Path, count: usize) {
    let test = |number: usize| {
        let literal = if number.is_multiple_of(5) {
            ", @\"old\""
        } else {
            ""
        };
        format!(
            "#[test]\nfn t{number}() {{\n    insta::assert_snapshot!(text({number}){literal});\n}}\n"
        )
    };
    let module: String = (0..100).map(test).collect();
    package(
        folder,
        "snaps",
        "insta = '1'",
        &vec![
            module + "pub fn text(n: u32) -> String { format!(\"item {n}\\nnew\") }\n";
            count / 100
        ],
    );
    for number in (0..count).filter(|number| !number.is_multiple_of(5)) {
        let name = format!(
            "src/snapshots/snaps__m{}__t{}.snap",
            number / 100,
            number % 100
        );
        write(
            &folder.join(name),
            &format!("---\nsource: src/lib.rs\n---\nitem {}\nold\n", number % 100),
        );
    }
}
