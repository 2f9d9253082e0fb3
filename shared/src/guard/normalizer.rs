//! Taking out of an effect's text what differs from run to run, and what must not be stored.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::real;
use crate::system::os::{Address, FileChange};
use crate::system::paths::file_name;
use crate::system::text::one_line;

const REDACTED: &str = "[redacted]";

/// Each pattern, with what takes its place.
static ALWAYS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let patterns = [
        // A header in a program's arguments.
        (
            r#"((?i-u:authorization|cookie|token|secret|api[_-]?key): *)[^'"\r\n]+"#,
            "${1}[redacted]",
        ),
        (
            r#"((?i-u:authorization|password|passwd|secret|token|api[_-]?key)(?:=|" *: *"))[^&"\r\n]+"#,
            "${1}[redacted]",
        ),
        (r"(://[[:word:].%-]+:)[^@/ ]+@", "${1}[redacted]@"),
        (
            r"(?-u)(localhost|127\.\d+\.\d+\.\d+|0\.0\.0\.0|\[::1?\])(:|%3[Aa])\d+",
            "${1}${2}PORT",
        ),
        // As the `tempfile` crate and `mktemp` name files.
        (
            r"(?-u)(\.tmp)[[:alnum:]]{6}\b|\b(tmp\.)[[:alnum:]]{10}\b",
            "${1}${2}*",
        ),
    ];
    patterns
        .into_iter()
        .map(|(pattern, replacement)| (compiled(pattern), replacement))
        .collect()
});
static NUMBER: LazyLock<Regex> = LazyLock::new(|| compiled("[0-9]+"));
static TEMPORARY_PATH: LazyLock<Regex> = LazyLock::new(|| compiled(r#"\$TMPDIR/[^"'&\r\n ]*"#));
/// A UUID, a hash, a time or a counter.
static GENERATED: LazyLock<Regex> =
    LazyLock::new(|| compiled("[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{16,}|[0-9]{4,}"));

fn compiled(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns here are constants")
}

/// What holds for every test of a run.
pub(super) struct Normalizer {
    /// Each path with its stand-in. One that is within another comes first.
    places: Vec<(String, &'static str)>,
    redactions: Vec<Regex>,
}

/// What varies for one test.
pub(super) struct VaryingValues<'a> {
    /// As the test is told it, and as it really is.
    tmpdir: [PathBuf; 2],
    own_name: &'a str,
    processes: &'a BTreeSet<u32>,
    ports: BTreeSet<u32>,
    random_names: BTreeSet<&'a str>,
}

impl<'a> VaryingValues<'a> {
    pub(super) fn new(tmpdir: &Path, own_name: &'a str, processes: &'a BTreeSet<u32>) -> Self {
        Self {
            tmpdir: [real(tmpdir), tmpdir.to_owned()],
            own_name,
            processes,
            ports: BTreeSet::new(),
            random_names: BTreeSet::new(),
        }
    }

    /// A random name cannot be told by its looks, so it is told by how it is made.
    pub(super) fn saw_file(&mut self, change: FileChange, path: &'a Path) {
        let may_be_random = match change {
            FileChange::CreateNew => path.starts_with(&self.tmpdir[0]),
            FileChange::CreateFolder => path.parent() == Some(&self.tmpdir[0]),
            _ => false,
        };
        self.random_names
            .extend(may_be_random.then(|| file_name(path)));
    }

    pub(super) fn saw_address(&mut self, to: &Address) {
        if let Address::Ip(address) = to
            && address.ip().is_loopback()
        {
            self.ports.insert(address.port().into());
        }
    }
}

impl Normalizer {
    /// `builds` are the folders that cargo builds in.
    pub(super) fn new(root: &Path, builds: &[PathBuf], redactions: Vec<Regex>) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut places: Vec<_> = builds
            .iter()
            .map(|folder| (text(folder), "$TARGET"))
            .collect();
        places.extend([(text(root) + "/", ""), (text(root), ".")]);
        places.extend(std::env::home_dir().map(|home| (text(&home) + "/", "$HOME/")));
        places.retain(|(path, _)| !path.trim_matches('/').is_empty());
        places.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
        Self { places, redactions }
    }

    /// It is on one line.
    pub(super) fn text(&self, text: &str, test: &VaryingValues<'_>) -> String {
        let mut text = text.to_owned();
        for redaction in &self.redactions {
            text = redaction.replace_all(&text, redacted).into_owned();
        }
        let tmpdir = test
            .tmpdir
            .iter()
            .map(|path| (path.to_string_lossy().into_owned(), "$TMPDIR"));
        let own = (!test.own_name.is_empty()).then(|| (test.own_name.to_owned(), "$TEST"));
        for (path, stand_in) in tmpdir.chain(own).chain(self.places.iter().cloned()) {
            text = replace_whole(&text, &path, stand_in);
        }
        text = TEMPORARY_PATH
            .replace_all(&text, |found: &Captures<'_>| {
                let parts = found[0].split('/').map(|part| {
                    if test.random_names.contains(part) {
                        "*"
                    } else {
                        part
                    }
                });
                GENERATED
                    .replace_all(&numbers(&parts.collect::<Vec<_>>().join("/"), test), "*")
                    .into_owned()
            })
            .into_owned();
        for (pattern, replacement) in ALWAYS.iter() {
            text = pattern.replace_all(&text, *replacement).into_owned();
        }
        one_line(&numbers(&text, test)).into_owned()
    }
}

/// Not where it is only the end of a longer path, as `/app/` is of the URL `/v1/app/`.
fn replace_whole(text: &str, path: &str, stand_in: &str) -> String {
    let mut pieces = text.split(path);
    let mut whole = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_within = path.starts_with('/')
            && whole.ends_with(char::is_alphanumeric)
            && !whole
                .rsplit(' ')
                .next()
                .is_some_and(|word| word.starts_with('-'));
        let goes_on = !path.ends_with('/') && piece.starts_with(char::is_alphanumeric);
        whole.extend([if is_within || goes_on { path } else { stand_in }, piece]);
    }
    whole
}

/// Of a pattern with a group, only that.
fn redacted(found: &Captures<'_>) -> String {
    let (Some(whole), Some(group)) = (found.get(0), found.get(1)) else {
        return REDACTED.to_owned();
    };
    [
        &found[0][..group.start() - whole.start()],
        REDACTED,
        &found[0][group.end() - whole.start()..],
    ]
    .concat()
}

fn numbers(text: &str, test: &VaryingValues<'_>) -> String {
    let replaced = NUMBER.replace_all(text, |found: &Captures<'_>| {
        let (number, whole) = (found.get_match(), found[0].parse::<u32>());
        // Digits between letters are a part of a hash.
        let is_apart = !(text[..number.start()].ends_with(char::is_alphabetic)
            && text[number.end()..].starts_with(char::is_alphabetic));
        match whole {
            Ok(number) if is_apart && test.ports.contains(&number) => "PORT".to_owned(),
            Ok(number) if is_apart && test.processes.contains(&number) => "PID".to_owned(),
            _ => found[0].to_owned(),
        }
    });
    replaced.into_owned()
}
