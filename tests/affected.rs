use proptest::prelude::*;

use crate::support::{Project, seeded};

#[test]
fn only_what_a_change_can_reach_is_run_and_the_report_is_whole() {
    let project = Project::fixture("shop");
    let run = || project.cov("--affected --reporter json");
    assert_eq!(
        run()
            .exits(0)
            .says("none has been recorded")
            .finished()
            .len(),
        4
    );
    run().exits(0).verdicts("").says("(33/38 lines)");
    project.edit(
        "src/discount.rs",
        "#[derive",
        "// A comment moves every line.\n#[derive",
    );
    run().exits(0).verdicts("").says("(33/38 lines)");
    project.edit("src/shipping.rs", "490", "491");
    run()
        .exits(100)
        .verdicts("a_small_order_pays_for_shipping=failed")
        .says("shop::shipping::cost changed");
    run()
        .exits(100)
        .verdicts("a_small_order_pays_for_shipping=failed")
        .says("did not pass last time");
    project.write("target/cov/index", "covsnap index 1\ndamaged");
    assert_eq!(
        run().exits(100).says("running all tests").finished().len(),
        4
    );
}

/// Each file is its pieces, and an edit turns one piece into its other form or back.
const PIECES: [(&str, &str, &str); 19] = [
    ("src/lib.rs", "", "\n// Moves all that follows.\n"),
    (
        "src/lib.rs",
        "pub const BASE: u32 = 2;",
        "pub const BASE: u32 = 3;",
    ),
    (
        "src/lib.rs",
        "macro_rules! twice { ($n:expr) => { $n * 2 } }",
        "macro_rules! twice { ($n:expr) => { $n * 3 } }",
    ),
    (
        "src/lib.rs",
        "pub fn double(n: u32) -> u32 {\n twice!(n)\n}",
        "pub fn double(n: u32) -> u32 {\n if n > 5 {\n return 0;\n }\n twice!(n)\n}",
    ),
    (
        "src/lib.rs",
        "pub fn base() -> u32 { BASE }",
        "pub fn base() -> u32 {\n BASE + 1\n}",
    ),
    (
        "src/lib.rs",
        "pub fn narrow() -> u8 { 1 }",
        "pub fn narrow() -> u16 { 1 }",
    ),
    (
        "src/lib.rs",
        "pub const fn size() -> usize { 2 }",
        "pub const fn size() -> usize { 3 }",
    ),
    (
        "src/lib.rs",
        "pub fn same<T>(value: T) -> T { value }",
        "pub fn same<T>(value: T) -> T { let same = || value;\n same() }",
    ),
    (
        "src/lib.rs",
        "pub fn first() {}\npub fn second() {}",
        "pub fn second() {}\npub fn first() {}",
    ),
    ("src/lib.rs", "pub fn unused() {}", ""),
    (
        "src/lib.rs",
        "pub struct Unit;\npub trait Named { fn name(&self) -> u8 { 1 } }",
        "pub struct Unit;\npub trait Named { fn name(&self) -> u8 { 2 } }",
    ),
    (
        "src/lib.rs",
        "impl Named for Unit {}\npub fn hides() {}",
        "impl Named for Unit {}\npub fn hides() { impl Unit { pub fn name(&self) -> u8 { 3 } } }",
    ),
    ("src/lib.rs", "pub mod placed;", "pub mod placed; "),
    (
        "src/placed.rs",
        "pub fn here() -> u32 { line!() }",
        "\npub fn here() -> u32 { line!() }",
    ),
    (
        "src/main.rs",
        "fn main() { print!(\"{}\", demo::double(1)) }",
        "fn main() { print!(\"{}!\", demo::double(1)) }",
    ),
    ("read.txt", "a", "b"),
    ("included.txt", "a", "b"),
    (
        "build.rs",
        "fn main() { println!(\"cargo:rustc-env=MADE=a\") }",
        "fn main() { println!(\"cargo:rustc-env=MADE=b\") }",
    ),
    (
        "tests/more.rs",
        "#[test] fn old() { demo::first() }",
        "#[test] fn new() { demo::second(); panic!() }",
    ),
];

const TESTS: &str = r#"
use demo::*;
const SIZE: usize = size();
#[test] fn small() { assert_eq!(double(2), 4) }
#[test] fn large() { assert_eq!(double(6), 12) }
#[test] fn constant() { assert_eq!(BASE, 2) }
#[test] fn through_function() { assert_eq!(base(), 2) }
#[test] fn signature() { assert_eq!(size_of_val(&narrow()), 1) }
#[test] fn compile_time() { assert_eq!(SIZE, 2) }
#[test] fn generic() { assert_eq!((same(1), same('a')), (1, 'a')) }
#[test] fn method() { assert_eq!(Unit.name(), 1) }
#[test] fn position() { assert!(placed::here() < 3) }
#[test] fn program() { assert_eq!(std::process::Command::new(env!("CARGO_BIN_EXE_demo")).output().unwrap().stdout, b"2") }
#[test] fn data() { assert_eq!(std::fs::read_to_string("read.txt").unwrap().trim(), "a") }
#[test] fn included() { assert_eq!(include_str!("../included.txt").trim(), "a") }
#[test] fn built() { assert_eq!(env!("MADE"), "a") }
"#;

#[test]
fn after_random_edits_the_failures_and_counts_are_those_of_a_full_run() {
    let projects = [
        Project::beside("-affected", ""),
        Project::beside("-full", ""),
    ];
    let edited = std::cell::RefCell::new([false; PIECES.len()]);
    let save = |project: &Project, file: &str| {
        let own = PIECES
            .iter()
            .zip(*edited.borrow())
            .filter(|(piece, _)| piece.0 == file);
        project.write(
            file,
            own.map(|(piece, edited)| format!("\n{}", if edited { piece.2 } else { piece.1 }))
                .collect::<String>(),
        );
    };
    for project in &projects {
        project.write("tests/all.rs", TESTS);
        PIECES.iter().for_each(|piece| save(project, piece.0));
    }
    let outcome = |project: &Project, flag: &str| {
        let ran = project.cov(&format!("{flag} --reporter json"));
        let failed: Vec<_> = ran
            .finished()
            .into_iter()
            .filter(|(_, event)| event["status"] != "passed")
            .map(|(name, _)| name)
            .collect();
        (
            ran.code,
            failed,
            project.cov("report --lcov").exits(0).stdout,
        )
    };
    assert_eq!(outcome(&projects[0], "--affected").0, Some(0));
    let result = seeded(30).run(&prop::collection::vec(0..PIECES.len(), 1..3), |pieces| {
        for piece in pieces {
            edited.borrow_mut()[piece] ^= true;
            projects
                .iter()
                .for_each(|project| save(project, PIECES[piece].0));
        }
        prop_assert_eq!(
            outcome(&projects[0], "--affected"),
            outcome(&projects[1], "--isolate test")
        );
        Ok(())
    });
    result.unwrap();
}
