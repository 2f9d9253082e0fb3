//! Tells whether a file is a snapshot of expect-test, snapbox or trycmd.
//!
//! Such a file can have any name, and a file of mismatches is not trusted. So this checkout must
//! itself show that the file is a snapshot, and a new value may change no command that a test runs.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use toml_edit::DocumentMut;

use super::super::find::Finder;
use crate::source::Source;
use crate::system::{files, limits, paths};

/// The endings of the files that describe a case of trycmd.
const CASE_EXTENSIONS: [&str; 3] = ["toml", "trycmd", "md"];

/// The keys of a case that say what its command should give.
const RESULT_KEYS: [&str; 3] = ["stdout", "stderr", "status"];

/// The snapshot files that a checkout shows.
pub(super) struct KnownFiles<'a> {
    finder: Finder<'a>,
    /// The files that `expect_file!` and `file!` name. The sources are read only when needed.
    named: OnceCell<HashSet<PathBuf>>,
}

impl<'a> KnownFiles<'a> {
    pub(super) fn new(finder: Finder<'a>) -> Self {
        Self {
            finder,
            named: OnceCell::new(),
        }
    }

    /// Whether a file that holds `old` is a snapshot, to which a test could have given `new`.
    pub(super) fn allows(&self, path: &Path, old: Option<&[u8]>, new: &[u8]) -> bool {
        old.is_some_and(|old| changes_only_results(path, old, new))
            || is_stream_of_case(path)
            || old.is_some() && self.is_in_output_of_case(path)
            || self.is_named_after_test(path)
            || self.named.get_or_init(|| self.read_names()).contains(path)
    }

    /// trycmd compares the files in `NAME.out` with those that the case `NAME` leaves.
    fn is_in_output_of_case(&self, path: &Path) -> bool {
        let root = &self.finder.workspace.root;
        let is_output = |folder: &Path| {
            let has_case = |extension| folder.with_extension(extension).is_file();
            extension_of(folder) == "out" && CASE_EXTENSIONS.into_iter().any(has_case)
        };
        let mut folders = path.ancestors().skip(1).take_while(|it| it != root);
        folders.any(is_output)
    }

    /// snapbox's `file![_]` keeps its value in `tests/snapshots/MODULE__FUNCTION.EXTENSION`.
    fn is_named_after_test(&self, path: &Path) -> bool {
        let Some(package) = self.finder.package_of(path) else {
            return false;
        };
        path.parent() == Some(&package.folder.join("tests/snapshots"))
            && paths::file_name(path).contains("__")
            && matches!(extension_of(path), "txt" | "bin" | "json" | "jsonl" | "svg")
    }

    fn read_names(&self) -> HashSet<PathBuf> {
        let mut named = HashSet::new();
        for path in self.finder.source_files() {
            let text = files::read_text(&path, limits::SOURCE_LIMIT).unwrap_or_default();
            let folder = path.parent().unwrap_or(&path);
            for name in names_in(&text) {
                named.insert(paths::normalize(&folder.join(name)));
            }
        }
        named
    }
}

fn extension_of(path: &Path) -> &str {
    path.extension().and_then(|it| it.to_str()).unwrap_or("")
}

fn is_stream_of_case(path: &Path) -> bool {
    matches!(extension_of(path), "stdout" | "stderr") && path.with_extension("toml").is_file()
}

/// The literal paths that a source gives to `expect_file!` and to snapbox's `file!`.
fn names_in(text: &str) -> Vec<String> {
    if !text.contains("file!") {
        return Vec::new();
    }
    let source = Source::parse(text);
    let calls = source.macro_calls();
    calls
        .filter(|call| matches!(call.name, "expect_file" | "file"))
        .filter_map(|call| source.string(call.open + 1))
        .collect()
}

/// Whether a file is a case of trycmd, of which only the expected results change.
pub(super) fn changes_only_results(path: &Path, old: &[u8], new: &[u8]) -> bool {
    let without_results = match extension_of(path) {
        "toml" => settings_of,
        "trycmd" | "md" => prose_and_commands_of,
        _ => return false,
    };
    let read = |bytes| without_results(&str::from_utf8(bytes).ok()?.replace("\r\n", "\n"));
    read(old).is_some_and(|old| read(new) == Some(old))
}

/// A case in TOML without its results, or `None` if the text is no case.
fn settings_of(text: &str) -> Option<String> {
    let mut case: DocumentMut = text.parse().ok()?;
    let has_program = case.get("bin").is_some_and(|bin| bin.is_table_like());
    if !has_program && !case.contains_key("args") && !case.contains_key("stdout") {
        return None;
    }
    for key in RESULT_KEYS {
        case.remove(key);
    }
    Some(case.to_string())
}

/// A Markdown case without its results, or `None` if the text has no command.
fn prose_and_commands_of(text: &str) -> Option<String> {
    let mut kept = String::new();
    let mut has_command = false;
    let mut lines = text.split_inclusive('\n');
    while let Some(line) = lines.next() {
        kept += line;
        let info = line.trim_start_matches('`');
        let fence = &line[..line.len() - info.len()];
        if fence.len() < "```".len() {
            continue;
        }
        let is_run = is_run_by_trycmd(info.trim());
        let mut in_command = false;
        let mut in_case = false;
        for line in lines.by_ref() {
            let is_end = line.starts_with(fence);
            in_command = is_run && (line.starts_with("$ ") || in_command && line.starts_with("> "));
            in_case |= in_command;
            if is_end || in_command || !in_case {
                kept += line;
            }
            if is_end {
                break;
            }
        }
        has_command |= in_case;
    }
    has_command.then_some(kept)
}

/// Whether the commands of a block are run, given what follows its opening fence.
fn is_run_by_trycmd(info: &str) -> bool {
    let mut words = info.split(',');
    matches!(words.next(), Some("" | "console" | "trycmd")) && words.all(|word| word != "ignore")
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAGE: &str = "Run:\n```console\n$ tool a \n> b\nout\n\n```\n```sh\n$ x\ny\n```\n";
    const CASE: &str = "bin.name = \"tool\"\nargs = \"a\"\nstdout = \"out\"\n";

    fn allows(name: &str, old: &str, from: &str, to: &str) -> bool {
        let new = old.replacen(from, to, 1);
        assert_ne!(old, new);
        changes_only_results(Path::new(name), old.as_bytes(), new.as_bytes())
    }

    #[test]
    fn the_output_and_the_status_of_a_case_may_change() {
        assert!(allows("a.md", PAGE, "out\n", "? 2\nother\n> quoted\n"));
        assert!(allows(
            "a.toml",
            CASE,
            "\"out\"\n",
            "\"other\"\nstatus.code = 2\n"
        ));
    }

    #[test]
    fn no_command_may_change() {
        assert!(!allows("a.md", PAGE, "tool a", "tool c"));
        assert!(!allows("a.md", PAGE, "out\n", "> more\nout\n"));
        assert!(!allows("a.md", PAGE, "out\n", "out\n$ other\n"));
        assert!(!allows("a.toml", CASE, "\"a\"", "\"b\""));
    }

    #[test]
    fn nothing_around_the_commands_may_change() {
        assert!(!allows("a.md", PAGE, "Run:", "Do not run:"));
        assert!(!allows("a.md", PAGE, "y\n", "z\n"));
    }

    #[test]
    fn a_file_that_is_no_case_may_not_change() {
        assert!(!allows(
            "Cargo.toml",
            "[[bin]]\nname = \"a\"\n",
            "[[",
            "stdout = \"\"\n[["
        ));
        assert!(!allows("a.rs", PAGE, "out", "other"));
    }

    #[test]
    fn only_a_literal_names_a_file() {
        let text = r#"file!(); file![_]; file!["a": Json]; expect_file!["b"]; other!["c"];"#;
        assert_eq!(names_in(text), ["a", "b"]);
    }
}
