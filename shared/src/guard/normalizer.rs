//! Removing from an effect's text what differs from run to run, and what must not be stored.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Match, Regex};

use crate::system::os::{Address, FileChange, real_path};
use crate::system::paths::file_name;
use crate::system::text::one_line;

const REDACTED: &str = "[redacted]";

/// A pattern, and the text that replaces each of its matches.
struct Substitution {
    pattern: Regex,
    replacement: &'static str,
}

/// The substitutions that apply to every text, in this order.
static BUILT_IN: LazyLock<Vec<Substitution>> = LazyLock::new(|| {
    vec![
        // A credential in a header that is passed to a program as an argument.
        Substitution {
            pattern: regex(
                r#"((?i-u:authorization|cookie|token|secret|api[_-]?key): *)[^'"\r\n]+"#,
            ),
            replacement: "${1}[redacted]",
        },
        // A credential in a query, a form or JSON.
        Substitution {
            pattern: regex(
                r#"((?i-u:authorization|password|passwd|secret|token|api[_-]?key)(?:=|" *: *"))[^&"\r\n]+"#,
            ),
            replacement: "${1}[redacted]",
        },
        // A password in a URL.
        Substitution {
            pattern: regex(r"(://[[:word:].%-]+:)[^@/ ]+@"),
            replacement: "${1}[redacted]@",
        },
        // A port on this machine.
        Substitution {
            pattern: regex(r"(?-u)(localhost|127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1?\])(:|%3[Aa])\d+"),
            replacement: "${1}${2}PORT",
        },
        // A file name that the `tempfile` crate or `mktemp` has made up.
        Substitution {
            pattern: regex(r"(?-u)(\.tmp)[[:alnum:]]{6}\b|\b(tmp\.)[[:alnum:]]{10}\b"),
            replacement: "${1}${2}*",
        },
    ]
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| regex("[0-9]+"));
static TEMPORARY_PATH: LazyLock<Regex> = LazyLock::new(|| regex(r#"\$TMPDIR/[^"'&\r\n ]*"#));
/// Matches a UUID, a hash, a time or a counter.
static GENERATED: LazyLock<Regex> =
    LazyLock::new(|| regex("[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{16,}|[0-9]{4,}"));

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns here are constants")
}

/// Makes the text of effects the same on every run and machine. All tests of a run share one.
pub(super) struct Normalizer {
    /// The longest path comes first, so that a folder is replaced before one that contains it.
    folders: Vec<KnownFolder>,
    /// The user's patterns for text to hide.
    redactions: Vec<Regex>,
}

/// A folder whose path differs between machines.
struct KnownFolder {
    path: String,
    placeholder: &'static str,
}

impl Normalizer {
    /// `root` is the workspace's root, and `build_folders` are those that cargo builds in.
    pub(super) fn new(root: &Path, build_folders: &[PathBuf], redactions: Vec<Regex>) -> Self {
        let mut folders = Vec::new();
        let mut add = |path: String, placeholder| {
            // The root of the file system is a part of every path.
            if !path.trim_matches('/').is_empty() {
                folders.push(KnownFolder { path, placeholder });
            }
        };
        for folder in build_folders {
            add(folder.display().to_string(), "$TARGET");
        }
        add(format!("{}/", root.display()), "");
        add(root.display().to_string(), ".");
        if let Some(home) = std::env::home_dir() {
            add(format!("{}/", home.display()), "$HOME/");
        }
        folders.sort_by_key(|folder| Reverse(folder.path.len()));
        Self {
            folders,
            redactions,
        }
    }

    /// Returns the text on one line, with placeholders for all that varies or is secret.
    pub(super) fn normalize(&self, text: &str, varying: &VaryingValues<'_>) -> String {
        let mut text = text.to_owned();
        for redaction in &self.redactions {
            text = redaction.replace_all(&text, redact).into_owned();
        }
        text = varying.replace_own_paths(&text);
        for folder in &self.folders {
            text = replace_path(&text, &folder.path, folder.placeholder);
        }
        text = varying.replace_temporary_names(&text);
        for built_in in BUILT_IN.iter() {
            let replaced = built_in.pattern.replace_all(&text, built_in.replacement);
            text = replaced.into_owned();
        }
        text = varying.replace_ports_and_pids(&text);
        one_line(&text).into_owned()
    }
}

/// The values that differ each time that one test runs.
pub(super) struct VaryingValues<'a> {
    /// The temporary folder as the test is told it.
    given_tmpdir: PathBuf,
    /// The temporary folder with its links resolved.
    real_tmpdir: PathBuf,
    /// The file name of the test binary, or an empty string if there is none.
    binary_name: &'a str,
    process_ids: &'a BTreeSet<u32>,
    /// The loopback ports that the test has connected or sent to.
    ports: BTreeSet<u32>,
    /// The names in the temporary folder that may have been chosen at random.
    random_names: BTreeSet<&'a str>,
}

impl<'a> VaryingValues<'a> {
    pub(super) fn new(tmpdir: &Path, binary_name: &'a str, process_ids: &'a BTreeSet<u32>) -> Self {
        Self {
            given_tmpdir: tmpdir.to_owned(),
            real_tmpdir: real_path(tmpdir, None),
            binary_name,
            process_ids,
            ports: BTreeSet::new(),
            random_names: BTreeSet::new(),
        }
    }

    /// Notes the name of a file if it may be random. The name itself does not show that, so we go
    /// by how and where the file is created.
    pub(super) fn note_file(&mut self, change: FileChange, path: &'a Path) {
        let may_be_random = match change {
            FileChange::CreateNew => path.starts_with(&self.real_tmpdir),
            FileChange::CreateFolder => path.parent() == Some(&self.real_tmpdir),
            _ => false,
        };
        if may_be_random {
            self.random_names.insert(file_name(path));
        }
    }

    /// Notes the port of a loopback address.
    pub(super) fn note_address(&mut self, to: &Address) {
        if let Address::Ip(address) = to
            && address.ip().is_loopback()
        {
            self.ports.insert(address.port().into());
        }
    }

    /// Replaces the temporary folder with `$TMPDIR`, and the test binary's name with `$TEST`.
    fn replace_own_paths(&self, text: &str) -> String {
        let mut text = replace_path(text, &self.real_tmpdir.to_string_lossy(), "$TMPDIR");
        text = replace_path(&text, &self.given_tmpdir.to_string_lossy(), "$TMPDIR");
        if !self.binary_name.is_empty() {
            text = replace_path(&text, self.binary_name, "$TEST");
        }
        text
    }

    /// Replaces the random and generated parts of each path below `$TMPDIR`.
    fn replace_temporary_names(&self, text: &str) -> String {
        let replaced = TEMPORARY_PATH.replace_all(text, |path: &Captures<'_>| {
            let mut parts = Vec::new();
            for part in path[0].split('/') {
                let is_random = self.random_names.contains(part);
                parts.push(if is_random { "*" } else { part });
            }
            let path = self.replace_ports_and_pids(&parts.join("/"));
            GENERATED.replace_all(&path, "*").into_owned()
        });
        replaced.into_owned()
    }

    fn replace_ports_and_pids(&self, text: &str) -> String {
        let replaced = NUMBER.replace_all(text, |found: &Captures<'_>| {
            let digits = found.get_match();
            let placeholder = self.placeholder_for(digits, text);
            placeholder.unwrap_or(digits.as_str()).to_owned()
        });
        replaced.into_owned()
    }

    /// Returns the placeholder for some digits in `text`, if they are a port or a process id.
    fn placeholder_for(&self, digits: Match<'_>, text: &str) -> Option<&'static str> {
        // Digits between two letters are a part of a hash.
        if text[..digits.start()].ends_with(char::is_alphabetic)
            && text[digits.end()..].starts_with(char::is_alphabetic)
        {
            return None;
        }
        let number: u32 = digits.as_str().parse().ok()?;
        if self.ports.contains(&number) {
            Some("PORT")
        } else if self.process_ids.contains(&number) {
            Some("PID")
        } else {
            None
        }
    }
}

/// Replaces `path` except where it is part of a longer one, as `/app/` is of the URL `/v1/app/`.
fn replace_path(text: &str, path: &str, placeholder: &str) -> String {
    let mut pieces = text.split(path);
    let mut replaced = pieces.next().unwrap_or_default().to_owned();
    for after in pieces {
        let starts_earlier = path.starts_with('/') && ends_inside_path(&replaced);
        let ends_later = !path.ends_with('/') && after.starts_with(char::is_alphanumeric);
        if starts_earlier || ends_later {
            replaced.push_str(path);
        } else {
            replaced.push_str(placeholder);
        }
        replaced.push_str(after);
    }
    replaced
}

/// Whether a `/` after this text would continue a path. After a flag such as `-I`, it starts one.
fn ends_inside_path(text: &str) -> bool {
    let last_word = text.rsplit(' ').next().unwrap_or_default();
    text.ends_with(char::is_alphanumeric) && !last_word.starts_with('-')
}

/// Hides a match of a user's pattern. If the pattern has a group, only the first group is hidden.
fn redact(found: &Captures<'_>) -> String {
    let Some(group) = found.get(1) else {
        return REDACTED.to_owned();
    };
    let whole = found.get_match();
    let before = &whole.as_str()[..group.start() - whole.start()];
    let after = &whole.as_str()[group.end() - whole.start()..];
    format!("{before}{REDACTED}{after}")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Normalizes the text for process 4321, which has connected to port 5555.
    #[track_caller]
    fn check(text: &str, expected: &str) {
        let redactions = vec![regex(r#""card": "(\d+)""#), regex("order-[0-9]+")];
        let normalizer = Normalizer::new(Path::new("/app"), &["/app/target".into()], redactions);
        let process_ids = BTreeSet::from([4321]);
        let mut varying = VaryingValues::new(Path::new("/scratch/7"), "t-0123abcd", &process_ids);
        varying.note_address(&Address::Ip("127.0.0.1:5555".parse().unwrap()));
        assert_eq!(normalizer.normalize(text, &varying), expected);
    }

    #[test]
    fn known_folders_become_placeholders() {
        check("/app", ".");
        check("/app/src/a.rs", "src/a.rs");
        check("/app/target/debug/t-0123abcd", "$TARGET/debug/$TEST");
        check("/scratch/7/a", "$TMPDIR/a");
        check("-I/app/include", "-Iinclude");
    }

    #[test]
    fn a_known_folder_inside_a_longer_path_stays() {
        check("/v1/app/x", "/v1/app/x");
        check("/apple", "/apple");
    }

    #[test]
    fn ports_and_process_ids_are_replaced_except_inside_a_hash() {
        check("--port=5555 4321.log 1234", "--port=PORT PID.log 1234");
        check("localhost:80", "localhost:PORT");
        check("a4321f", "a4321f");
    }

    #[test]
    fn generated_names_are_replaced_only_in_the_temporary_folder() {
        check("/scratch/7/r-1766000000.txt", "$TMPDIR/r-*.txt");
        check("/app/r-1766000000.txt", "r-1766000000.txt");
    }

    #[test]
    fn credentials_are_redacted() {
        check("Authorization: Bearer s", "Authorization: [redacted]");
        check("/me?token=s&v=1", "/me?token=[redacted]&v=1");
        check(r#"{"password": "s"}"#, r#"{"password": "[redacted]"}"#);
        check("http://me:s@shop/", "http://me:[redacted]@shop/");
    }

    #[test]
    fn a_users_pattern_hides_its_group_or_else_its_whole_match() {
        check(r#"{"card": "4242"}"#, r#"{"card": "[redacted]"}"#);
        check("/order-17/pay", "/[redacted]/pay");
    }

    #[test]
    fn line_breaks_are_escaped() {
        check("a\nb", r"a\nb");
    }
}
