//! Makes one random edit of a real crate. It need not compile.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;

/// Each kind replaces one place of some text with another.
const REPLACEMENTS: &[(&str, &[(&str, &str)])] = &[
    (
        "a comparison",
        &[(" == ", " != "), (" < ", " <= "), (" > ", " >= ")],
    ),
    (
        "an operator",
        &[(" + ", " - "), (" && ", " || "), ("true", "false")],
    ),
    (
        "a number",
        &[(" 0", " 1"), (" 1", " 2"), ("(0", "(1"), ("b'0'", "b'1'")],
    ),
    ("a string", &[("(\"", "(\"x"), ("= \"", "= \"x")]),
    (
        "a type",
        &[(": u8", ": u16"), (": u32", ": u64"), (": usize", ": u64")],
    ),
    (
        "a layout",
        &[("\npub struct ", "\n#[repr(align(32))]\npub struct ")],
    ),
    ("a feature", &[("cfg(feature = \"", "cfg(feature = \"no-")]),
    (
        "a test's attribute",
        &[("#[test]", "#[test]\n#[should_panic]")],
    ),
    ("a comment", &[("\n\n", "\n\n// More.\n")]),
    (
        "a new test",
        &[("#[test]", "#[test]\nfn added() {}\n#[test]")],
    ),
    (
        "a new impl",
        &[(
            "\nimpl",
            "\nstruct Added;\nimpl Added {\n    fn f() {}\n}\nimpl",
        )],
    ),
];

/// The same for a manifest.
const MANIFEST_REPLACEMENTS: &[(&str, &[(&str, &str)])] = &[
    ("the default features", &[("\ndefault = [", "\nother = [")]),
    ("the version", &[("\nversion = \"", "\nversion = \"9")]),
    (
        "the profile",
        &[(
            "[package]",
            "[profile.dev]\ndebug-assertions = false\n[package]",
        )],
    ),
];

/// The edits of a Rust file that are made only within an item, and the words that start one.
const ITEMS: &[(&str, &[&str])] = &[
    ("a macro", &["macro_rules! "]),
    ("a static or a constant", &["static ", "const "]),
    ("an impl", &["\nimpl"]),
];

/// An edit within an item is made in so many lines from its start.
const LINES_OF_ITEM: usize = 12;

/// What an edit within an item replaces.
const IN_ITEMS: &[(&str, &str)] = &[
    (" == ", " != "),
    ("true", "false"),
    ("0", "1"),
    ("1", "2"),
    (" \"", " \"x"),
    ("(\"", "(\"x"),
];

/// The number of equal parts that edits are drawn from.
const SHARES: usize = 16;

/// Two texts of one file.
pub(crate) struct Edit {
    pub(crate) path: PathBuf,
    pub(crate) kind: &'static str,
    pub(crate) before: String,
    pub(crate) after: String,
}

impl Edit {
    /// It is `None` if the file that was drawn has no place for the kind that was drawn.
    pub(crate) fn random(rng: &mut Rng, files: &[PathBuf]) -> Option<Self> {
        let draw = rng.usize(..SHARES);
        let is_wanted = |path: &&PathBuf| {
            let is_rust = path.extension().is_some_and(|end| end == "rs");
            let is_manifest = path.ends_with("Cargo.toml");
            match draw {
                0 => is_manifest,
                1 => !is_rust && !is_manifest && !path.ends_with("Cargo.lock"),
                _ => is_rust,
            }
        };
        let candidates: Vec<_> = files.iter().filter(is_wanted).collect();
        let path = rng.choice(candidates)?.clone();
        let before = fs::read_to_string(&path).ok()?;
        let (kind, after) = match draw {
            0 => {
                let &(kind, pairs) = rng.choice(MANIFEST_REPLACEMENTS)?;
                (kind, replace_one(rng, &before, pairs)?)
            }
            1 => ("data", format!("{before}x\n")),
            2 | 3 => ("the order of two lines", swap_lines(rng, &before)?),
            4..=8 => {
                let &(kind, starts) = rng.choice(ITEMS)?;
                (kind, edit_item(rng, &before, starts)?)
            }
            _ => {
                let &(kind, pairs) = rng.choice(REPLACEMENTS)?;
                (kind, replace_one(rng, &before, pairs)?)
            }
        };
        Some(Self {
            path,
            kind,
            before,
            after,
        })
    }
}

fn is_in_comment(text: &str, at: usize) -> bool {
    let line = text[..at].rsplit('\n').next().unwrap_or_default();
    line.contains("//")
}

fn replace_one(rng: &mut Rng, text: &str, pairs: &[(&str, &str)]) -> Option<String> {
    let mut places = Vec::new();
    for &(old, new) in pairs {
        let found = text.match_indices(old).map(|(at, _)| (at, old, new));
        places.extend(found.filter(|&(at, _, _)| !is_in_comment(text, at)));
    }
    let (at, old, new) = rng.choice(places)?;
    Some(format!("{}{new}{}", &text[..at], &text[at + old.len()..]))
}

/// Makes one replacement near the start of an item.
fn edit_item(rng: &mut Rng, text: &str, starts: &[&str]) -> Option<String> {
    let places = starts.iter().flat_map(|start| text.match_indices(start));
    // A lifetime is no item.
    let places = places.filter(|&(at, _)| !is_in_comment(text, at) && !text[..at].ends_with('\''));
    let (start, _) = rng.choice(Vec::from_iter(places))?;
    let lines = text[start..].split_inclusive('\n').take(LINES_OF_ITEM);
    let end = start + lines.map(str::len).sum::<usize>();
    let edited = replace_one(rng, &text[start..end], IN_ITEMS)?;
    Some(format!("{}{edited}{}", &text[..start], &text[end..]))
}

/// Swaps two statements, fields, variants or arms.
fn swap_lines(rng: &mut Rng, text: &str) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let is_whole = |line: &str| line.ends_with([',', ';']) && !line.contains("//");
    let pairs = (1..lines.len()).filter(|&at| is_whole(lines[at - 1]) && is_whole(lines[at]));
    let at = rng.choice(Vec::from_iter(pairs))?;
    lines.swap(at - 1, at);
    Some(lines.join("\n") + "\n")
}
