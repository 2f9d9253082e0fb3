//! After any edit, `--affected` must give the result of a full run.

use std::cell::RefCell;

use proptest::prelude::*;

use crate::support::{Project, seeded};

/// A part of a file. An edit turns it from one of its two forms into the other.
struct Piece {
    file: &'static str,
    original: &'static str,
    edited: &'static str,
}

/// Every file of the project but [`TESTS`] is made of its pieces, in this order.
const PIECES: &[Piece] = &[
    Piece {
        file: "Cargo.toml",
        original: "[workspace]\n[package]\nname = \"demo\"\nedition = \"2021\"\nversion = \"0.1.0\"",
        edited: "[workspace]\n[package]\nname = \"demo\"\nedition = \"2021\"\nversion = \"0.2.0\"",
    },
    Piece {
        file: "Cargo.toml",
        original: "[features]\nextra = []",
        edited: "[features]\nextra = []\ndefault = [\"extra\"]",
    },
    Piece {
        file: "Cargo.toml",
        original: "",
        edited: "[profile.dev]\noverflow-checks = false",
    },
    Piece {
        file: "src/lib.rs",
        original: "",
        edited: "\n// Moves all that follows.\n",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub const BASE: u32 = 2;",
        edited: "pub const BASE: u32 = 3;",
    },
    Piece {
        file: "src/lib.rs",
        original: "macro_rules! twice { ($n:expr) => { $n * 2 } }",
        edited: "macro_rules! twice { ($n:expr) => { $n * 3 } }",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub fn double(n: u32) -> u32 {\n twice!(n)\n}",
        edited: "pub fn double(n: u32) -> u32 {\n if n > 5 {\n return 0;\n }\n twice!(n)\n}",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub fn base() -> u32 { BASE }",
        edited: "pub fn base() -> u32 {\n BASE + 1\n}",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub fn narrow() -> u8 { 1 }",
        edited: "pub fn narrow() -> u16 { 1 }",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub const fn size() -> usize { 2 }",
        edited: "pub const fn size() -> usize { 3 }",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub fn same<T>(value: T) -> T { value }",
        edited: "pub fn same<T>(value: T) -> T { let same = || value;\n same() }",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub fn first() {}\npub fn second() {}",
        edited: "pub fn second() {}\npub fn first() {}",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub fn unused() {}",
        edited: "",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub struct Unit;\npub trait Named { fn name(&self) -> u8 { 1 } }",
        edited: "pub struct Unit;\npub trait Named { fn name(&self) -> u8 { 2 } }",
    },
    Piece {
        file: "src/lib.rs",
        original: "impl Named for Unit {}\npub fn hides() {}",
        edited: "impl Named for Unit {}\npub fn hides() { impl Unit { pub fn name(&self) -> u8 { 3 } } }",
    },
    Piece {
        file: "src/lib.rs",
        original: "macro_rules! define { ($n:expr) => { impl Unit { pub fn made() -> u8 { $n } } } }\npub fn defines() { define!(1); }",
        edited: "macro_rules! define { ($n:expr) => { impl Unit { pub fn made() -> u8 { $n } } } }\npub fn defines() { define!(2); }",
    },
    Piece {
        file: "src/lib.rs",
        original: "#[derive(PartialEq, PartialOrd)] pub enum Size { Small, Large }",
        edited: "#[derive(PartialEq, PartialOrd)] pub enum Size { Large, Small }",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub static WORDS: [&str; 2] = [\"a\", \"b\"];",
        edited: "pub static WORDS: [&str; 2] = [\"a\", \"c\"];",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub struct Guard;",
        edited: "pub struct Guard;\nimpl Drop for Guard { fn drop(&mut self) { panic!() } }",
    },
    Piece {
        file: "src/lib.rs",
        original: "extern \"C\" fn early() {}",
        edited: "extern \"C\" fn early() { std::env::set_var(\"EARLY\", \"1\") }\n#[used] #[cfg_attr(target_os = \"linux\", link_section = \".init_array\")] static EARLY: extern \"C\" fn() = early;",
    },
    Piece {
        file: "src/lib.rs",
        original: "pub mod placed;",
        edited: "pub mod placed; ",
    },
    Piece {
        file: "src/placed.rs",
        original: "pub fn here() -> u32 { line!() }\npub fn caller() -> u32 { std::panic::Location::caller().line() }",
        edited: "\npub fn here() -> u32 { line!() }\npub fn caller() -> u32 { std::panic::Location::caller().line() }",
    },
    Piece {
        file: "src/main.rs",
        original: "fn main() { print!(\"{}\", demo::double(1)) }",
        edited: "fn main() { print!(\"{}!\", demo::double(1)) }",
    },
    Piece {
        file: "read.txt",
        original: "a",
        edited: "b",
    },
    Piece {
        file: "included.txt",
        original: "a",
        edited: "b",
    },
    Piece {
        file: "build.rs",
        original: "fn main() { println!(\"cargo:rustc-env=MADE=a\") }",
        edited: "fn main() { println!(\"cargo:rustc-env=MADE=b\") }",
    },
    Piece {
        file: "tests/more.rs",
        original: "#[test] #[should_panic(expected = \"a\")] fn panics() { panic!(\"a\") }",
        edited: "#[test] #[should_panic(expected = \"b\")] fn panics() { panic!(\"a\") }",
    },
    Piece {
        file: "tests/more.rs",
        original: "#[test] fn old() { demo::first() }",
        edited: "#[test] fn new() { demo::second(); panic!() }",
    },
];

/// Tests that all pass while every piece is in its original form.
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
#[test] fn location() { assert_eq!(placed::caller(), 3) }
#[test] fn by_macro() { assert_eq!(Unit::made(), 1) }
#[test] fn by_vtable() { assert_eq!((&Unit as &dyn Named).name(), 1) }
#[test] fn derived() { assert!(Size::Small < Size::Large) }
#[test] fn in_static() { assert_eq!(WORDS.concat(), "ab") }
#[test] fn dropped() { drop(vec![Guard]) }
#[test] fn constructor() { assert!(std::env::var("EARLY").is_err()) }
#[test] fn program() { assert_eq!(std::process::Command::new(env!("CARGO_BIN_EXE_demo")).output().unwrap().stdout, b"2") }
#[test] fn data() { assert_eq!(std::fs::read_to_string("read.txt").unwrap().trim(), "a") }
#[test] fn included() { assert_eq!(include_str!("../included.txt").trim(), "a") }
#[test] fn version() { assert_eq!(std::env::var("CARGO_PKG_VERSION").unwrap(), "0.1.0") }
#[test] fn feature() { assert!(!cfg!(feature = "extra")) }
#[test] #[should_panic] fn overflows() { _ = u8::MAX + std::hint::black_box(1) }
#[test] fn built() { assert_eq!(env!("MADE"), "a") }
"#;

/// What a user learns from a run.
#[derive(Debug, PartialEq)]
struct Outcome {
    exit_code: Option<i32>,
    failed_tests: Vec<String>,
    lcov: String,
}

fn outcome(project: &Project, flags: &str) -> Outcome {
    let ran = project.cov(&format!("{flags} --reporter json"));
    let failed_tests = ran
        .finished()
        .into_iter()
        .filter(|(_, event)| event["status"] != "passed")
        .map(|(name, _)| name)
        .collect();
    Outcome {
        exit_code: ran.code,
        failed_tests,
        lcov: project.cov("report --lcov").exits(0).stdout,
    }
}

/// A project whose pieces are edited.
struct Edited {
    project: Project,
    /// For each of [`PIECES`], whether it is in its edited form.
    is_edited: Vec<bool>,
}

impl Edited {
    fn new() -> Self {
        let edited = Self {
            project: Project::new(""),
            is_edited: vec![false; PIECES.len()],
        };
        edited.project.write("tests/all.rs", TESTS);
        for piece in PIECES {
            edited.save(piece.file);
        }
        edited
    }

    /// Turns a piece into its other form.
    fn edit(&mut self, index: usize) {
        self.is_edited[index] = !self.is_edited[index];
        self.save(PIECES[index].file);
    }

    /// Writes a file from the present forms of its pieces.
    fn save(&self, file: &str) {
        let mut text = String::new();
        for (piece, &is_edited) in PIECES.iter().zip(&self.is_edited) {
            if piece.file == file {
                text.push('\n');
                text.push_str(if is_edited {
                    piece.edited
                } else {
                    piece.original
                });
            }
        }
        self.project.write(file, text);
    }
}

#[test]
fn the_failures_and_counts_are_those_of_a_full_run() {
    let edited = Edited::new();
    assert_eq!(outcome(&edited.project, "--affected").exit_code, Some(0));

    // Each case goes on from the files that the one before it left. A full run leaves the index alone.
    let edited = RefCell::new(edited);
    let one_or_two_pieces = prop::collection::vec(0..PIECES.len(), 1..3);
    let result = seeded(16).run(&one_or_two_pieces, |indexes| {
        let mut edited = edited.borrow_mut();
        for index in indexes {
            edited.edit(index);
        }
        prop_assert_eq!(
            outcome(&edited.project, "--affected"),
            outcome(&edited.project, "--isolate test")
        );
        Ok(())
    });
    result.unwrap();
}
