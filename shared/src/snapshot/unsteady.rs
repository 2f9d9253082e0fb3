//! Says why a snapshot's value may not be the same next time, and what would make it so.

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;

use crate::system::paths::with_slashes;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

const UUID: &str = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}";
const TIME: &str = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?";
const POINTER: &str = r"0x[0-9a-f]{9,16}";
const SOCKET: &str = r"(127\.0\.0\.1|localhost|\[::1\]):\d+";

/// The kinds of text that vary, each as a name and a pattern. The narrower come first.
const VARYING: [(&str, &str); 8] = [
    ("uuid", UUID),
    ("time", TIME),
    ("pointer", POINTER),
    ("address", SOCKET),
    ("temporary", r"\.tmp[0-9A-Za-z]{6}"),
    ("duration", r"\d+(\.\d+)?(ns|µs|ms|s)\b"),
    ("hash", r"\b[0-9a-f]{16,}\b"),
    ("number", r"\d+"),
];

static VARYING_PATTERNS: LazyLock<[Regex; 8]> =
    LazyLock::new(|| VARYING.map(|(_, pattern)| constant(pattern)));

fn constant(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a valid constant")
}

/// One reason to distrust a snapshot.
#[derive(Debug)]
#[non_exhaustive]
pub struct Unsteady {
    /// The snapshot's file, with the line for an inline one.
    pub label: String,
    /// What was seen. It may quote the snapshot.
    pub problem: String,
    /// The filter, redaction or other change that would mend it.
    pub advice: String,
}

/// Describes how two values of one snapshot differ.
pub(crate) fn describe_variation(label: &str, one: &str, other: &str) -> Unsteady {
    let mut lines = one.lines().zip(other.lines());
    let (left, right) = lines.find(|(a, b)| a != b).unwrap_or((one, other));
    Unsteady {
        label: label.to_owned(),
        problem: format!(
            "varies between runs: `{}`, then `{}`",
            cut(left),
            cut(right)
        ),
        advice: advice_for(one, other, left),
    }
}

fn cut(line: &str) -> String {
    const WIDTH: usize = 80;
    let line = line.trim();
    match line.char_indices().nth(WIDTH) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

fn advice_for(one: &str, other: &str, differing_line: &str) -> String {
    if sorted_items(one) == sorted_items(other) {
        return "only the order varies; sort the items, or use `sort_maps => true` or \
            `insta::sorted_redaction()`"
            .to_owned();
    }
    let mut advice = Vec::new();
    if let Some(key) = key_of(differing_line) {
        advice.push(format!(
            r#"if it is serialized, redact it with {{ ".**.{key}" => "[{key}]" }}"#
        ));
    }
    advice.extend(filters_between(one, other));
    if advice.is_empty() {
        return "no filter fits; seed or fix what the value comes from".to_owned();
    }
    advice.join(", or ")
}

/// The lines and list items of a text, in an order of their own.
fn sorted_items(text: &str) -> Vec<&str> {
    let pieces = text.split(['\n', ',', '{', '}', '[', ']']);
    let mut items: Vec<_> = pieces.map(str::trim).collect();
    items.sort_unstable();
    items
}

/// The `id` of a line such as `id: 1` or `"id": 1`.
fn key_of(line: &str) -> Option<&str> {
    let key = line.split_once(": ")?.0.trim_matches([' ', '-', '"']);
    let is_name = key.chars().all(|c| c.is_alphanumeric() || c == '_');
    (is_name && key.starts_with(char::is_alphabetic)).then_some(key)
}

/// The filters that make two values equal, if some do.
fn filters_between(one: &str, other: &str) -> Option<String> {
    let (mut one, mut other) = (one.to_owned(), other.to_owned());
    let mut needed = Vec::new();
    for ((name, pattern), regex) in VARYING.into_iter().zip(VARYING_PATTERNS.iter()) {
        let in_one = regex.find_iter(&one).map(|it| it.as_str());
        let is_steady = in_one.eq(regex.find_iter(&other).map(|it| it.as_str()));
        if !is_steady {
            one = regex.replace_all(&one, name).into_owned();
            other = regex.replace_all(&other, name).into_owned();
            needed.push((name, pattern));
        }
    }
    (one == other).then(|| filter_advice(&needed))
}

fn filter_advice(filters: &[(&str, &str)]) -> String {
    let pairs: Vec<_> = filters
        .iter()
        .map(|(name, pattern)| format!(r#"(r"{pattern}", "[{name}]")"#))
        .collect();
    let pairs = pairs.join(", ");
    format!(
        "wrap the assertion in insta::with_settings!({{ filters => vec![{pairs}] }}, {{ ... }})"
    )
}

/// A kind of text that belongs to this machine or to this day.
struct Trace {
    what: &'static str,
    regex: Regex,
    advice: String,
}

/// Recognises the paths, times and addresses of this machine.
pub(crate) struct Machine {
    traces: Vec<Trace>,
}

impl Machine {
    /// Each folder comes with what to call it. One inside another must come first.
    pub(crate) fn new(folders: &[(&'static str, &Path)], now: SystemTime) -> Self {
        let mut traces = Vec::new();
        for &(what, folder) in folders {
            let name = with_slashes(folder);
            let name = name.trim_end_matches('/');
            // A debug format doubles the backslashes of a Windows path.
            let pattern = regex::escape(name).replace('/', r"(/|\\+)");
            if !name.is_empty()
                && let Ok(regex) = Regex::new(&format!(r"(?:^|[^\w.\]])(?<it>{pattern})\b"))
            {
                let advice = "make the path relative, or filter it: \
                    settings.add_filter(&regex::escape(folder), \"[folder]\")";
                let advice = advice.to_owned();
                traces.push(Trace {
                    what,
                    regex,
                    advice,
                });
            }
        }

        // The local date is within a day of that in UTC.
        let date = |time| humantime::format_rfc3339_seconds(time).to_string()[..10].to_owned();
        let dates = [now - DAY, now, now + DAY].map(date).join("|");
        let seconds = now
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default();
        let unix_time = format!(
            r"\b{}\d{{5}}(\d{{3}}){{0,3}}\b",
            seconds.as_secs() / 100_000
        );
        let heap_or_stack = r"\b0x(0000)?(5[5-9a-f]|6[0-5]|7[0-9a-f])[0-9a-f]{10}\b";
        let free_port = r"(127\.0\.0\.1|localhost|\[::1\]):(3[2-9]|[45]\d|6[0-5])\d{3}\b";
        for (what, found_by, filter) in [
            ("a date within a day of now", dates.as_str(), ("time", TIME)),
            (
                "the time of this run",
                unix_time.as_str(),
                ("time", r"\b\d{10,19}\b"),
            ),
            ("a memory address", heap_or_stack, ("pointer", POINTER)),
            (
                "a port that the system chose",
                free_port,
                ("address", SOCKET),
            ),
        ] {
            traces.push(Trace {
                what,
                regex: constant(&format!("(?<it>{found_by})")),
                advice: filter_advice(&[filter]),
            });
        }
        Self { traces }
    }

    /// Describes the first thing of this machine that a value holds.
    pub(crate) fn find_in(&self, label: &str, value: &str) -> Option<Unsteady> {
        self.traces.iter().find_map(|trace| {
            let found = trace.regex.captures(value)?.name("it")?;
            Some(Unsteady {
                label: label.to_owned(),
                problem: format!("holds {}: `{}`", trace.what, found.as_str()),
                advice: trace.advice.clone(),
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check_advice(one: &str, other: &str, expected: &str) {
        let advice = describe_variation("a", one, other).advice;
        assert!(advice.contains(expected), "{advice}");
    }

    #[test]
    fn the_advice_fits_what_varies() {
        check_advice("{1, 2}", "{2, 1}", "only the order");
        check_advice("3 in 1.5ms", "3 in 20µs", r#""[duration]")]"#);
        check_advice("\"id\": \"x\"", "\"id\": \"y\"", r#"".**.id" => "[id]""#);
        check_advice("heads", "tails", "no filter fits");
    }

    #[test]
    fn only_what_belongs_to_this_machine_is_found() {
        let now = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_012_345);
        let machine = Machine::new(&[("a folder", Path::new("/tmp"))], now);
        for value in [
            "at /tmp/a",
            "2023-11-15T01:00",
            "1700012399",
            "localhost:40123",
        ] {
            assert!(machine.find_in("a", value).is_some(), "{value}");
        }
        for value in [
            "a/tmp/b",
            "/tmpl",
            "2020-01-01",
            "1600012399",
            "localhost:8080",
        ] {
            assert!(machine.find_in("a", value).is_none(), "{value}");
        }
    }
}
