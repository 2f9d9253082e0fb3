//! A `.snap` or `.snap.new` file, which has `---`, a YAML header, `---` and the body.

use yaml_rust2::YamlLoader;

use super::conflict_markers::{Side, hunks, join_sides, take_side};
use crate::system::text::without_bom;

/// The text of a snapshot file, split into its header and its body.
pub(crate) struct SnapFile<'a> {
    /// The lines between the two `---`.
    pub(crate) header: &'a str,
    body: &'a str,
}

impl<'a> SnapFile<'a> {
    /// Parses any text. One with no readable header is all body, so that a user can still see it.
    pub(crate) fn parse(saved: &'a str) -> Self {
        Self::with_header(saved).unwrap_or(Self {
            header: "",
            body: without_bom(saved),
        })
    }

    /// Parses a text, or returns `None` if it has no readable header.
    pub(crate) fn with_header(saved: &'a str) -> Option<Self> {
        let saved = without_bom(saved);
        let first_line = saved.split_inclusive('\n').next()?;
        match first_line.trim_end() {
            "---" => Self::split_at_line(&saved[first_line.len()..], "---"),
            // The header of an old version of insta has no dashes, and a blank line after it.
            line if line.starts_with("Created: ") || line.starts_with("Source: ") => {
                Self::split_at_line(saved, "")
            }
            _ => None,
        }
    }

    /// Splits a text at the first line that holds only `separator`.
    fn split_at_line(text: &'a str, separator: &str) -> Option<Self> {
        let mut line_start = 0;
        for line in text.split_inclusive('\n') {
            if line.trim_end() == separator {
                return Some(Self {
                    header: &text[..line_start],
                    body: &text[line_start + line.len()..],
                });
            }
            line_start += line.len();
        }
        None
    }

    /// Returns the body as insta compares it: trimmed at the end, and with Unix line endings.
    pub(crate) fn body(&self) -> String {
        self.body.trim_end().replace("\r\n", "\n")
    }

    /// Returns a top-level value of the header that is written on one line.
    pub(crate) fn field(&self, key: &str) -> Option<String> {
        let value = self
            .header
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))?
            .trim();
        if !value.starts_with('"') {
            return Some(value.to_owned());
        }
        YamlLoader::load_from_str(value).ok()?.pop()?.into_string()
    }

    /// Lists the top-level keys of the header.
    pub(super) fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let top_level = self.header.lines().filter(|line| !is_nested(line));
        top_level.filter_map(|line| Some(line.split_once(':')?.0))
    }

    /// Returns a top-level value of the header. One that is nested stays YAML, on several lines.
    pub(super) fn value(&self, key: &str) -> Option<String> {
        let mut lines = self.header.lines();
        let first = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?;
        let mut nested: Vec<_> = lines
            .take_while(|line| is_nested(line))
            .map(|line| line.strip_prefix("  ").unwrap_or(line))
            .collect();
        if nested.is_empty() {
            return self.field(key);
        }
        if !first.trim().is_empty() {
            nested.insert(0, first.trim());
        }
        Some(nested.join("\n"))
    }

    /// Returns the extension of the data file, if this is the header of a binary snapshot.
    pub(crate) fn binary_extension(&self) -> Option<String> {
        if self.field("snapshot_kind")? != "binary" {
            return None;
        }
        let extension = self.field("extension").unwrap_or_default();
        // A separator would let the header name a file in another folder.
        if extension.contains(['/', '\\']) {
            return None;
        }
        Some(extension)
    }

    /// Returns the header without the lines that only a pending file has.
    pub(crate) fn lasting_header(&self) -> String {
        let mut header = String::new();
        for line in self.header.lines() {
            if !line.starts_with("assertion_line: ") && line != "snapshot_kind: text" {
                header += line;
                header.push('\n');
            }
        }
        header
    }

    /// Returns the text that cargo-insta writes when it accepts this file.
    pub(crate) fn accepted(&self) -> String {
        let header = self.lasting_header();
        if self.binary_extension().is_some() {
            format!("---\n{header}---\n")
        } else {
            format!("---\n{header}---\n{}\n", self.body())
        }
    }
}

/// Returns the values of both sides as one text, if a merge conflict starts in a file's header.
/// Such a conflict often ends in the body, which then has only some of its markers.
pub(super) fn sides_of_header_conflict(saved: &str) -> Option<String> {
    let header = SnapFile::with_header(saved)?.header;
    if !header.lines().any(|line| line.starts_with("<<<<<<<")) {
        return None;
    }
    let hunks = hunks(saved);
    let [ours, theirs] = [Side::Ours, Side::Theirs].map(|side| {
        let text = take_side(saved, &hunks, side);
        let file = SnapFile::parse(&text);
        match file.binary_extension() {
            Some(_) => file.lasting_header(),
            None => file.body(),
        }
    });
    (!hunks.is_empty()).then(|| join_sides(&ours, &theirs))
}

fn is_nested(header_line: &str) -> bool {
    header_line.starts_with([' ', '-'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check_parts(saved: &str, header: &str, body: &str) {
        let file = SnapFile::parse(saved);
        assert_eq!(file.header, header);
        assert_eq!(file.body(), body);
    }

    #[track_caller]
    fn check_field(header: &str, expected: Option<&str>) {
        let file = SnapFile { header, body: "" };
        assert_eq!(file.field("key").as_deref(), expected);
    }

    #[test]
    fn the_header_ends_at_the_second_line_of_dashes() {
        check_parts("---\na: 1\n---\nb\n---\nc\n", "a: 1\n", "b\n---\nc");
    }

    #[test]
    fn a_file_saved_on_windows_has_the_same_body() {
        let saved = "\u{feff}---\r\na: 1\r\n---\r\nb\r\nc\r\n";
        check_parts(saved, "a: 1\r\n", "b\nc");
    }

    #[test]
    fn an_old_header_ends_at_a_blank_line() {
        check_parts("Source: a.rs\n\nb\n", "Source: a.rs\n", "b");
    }

    #[test]
    fn a_file_with_no_whole_header_is_all_body() {
        check_parts("b\n", "", "b");
        check_parts("---\na: 1\n", "", "---\na: 1");
    }

    #[test]
    fn a_quoted_field_is_unescaped() {
        check_field(r#"key: f("a")"#, Some(r#"f("a")"#));
        check_field(r#"key: "a\n\"b\"""#, Some("a\n\"b\""));
    }

    #[test]
    fn a_nested_or_longer_key_is_not_the_field() {
        check_field("info:\n  key: a\nkeys: b\n", None);
    }

    #[test]
    fn accepting_drops_the_lines_of_a_pending_file() {
        let saved = "---\nsource: a.rs\nassertion_line: 3\nsnapshot_kind: text\n---\nb\n\n";
        let accepted = SnapFile::parse(saved).accepted();
        assert_eq!(accepted, "---\nsource: a.rs\n---\nb\n");
    }

    #[test]
    fn an_accepted_binary_snapshot_has_no_body() {
        let saved = "---\nextension: png\nsnapshot_kind: binary\n---\n";
        assert_eq!(SnapFile::parse(saved).accepted(), saved);
    }

    #[test]
    fn an_extension_cannot_lead_to_another_folder() {
        let saved = "---\nextension: a/../b\nsnapshot_kind: binary\n---\n";
        assert_eq!(SnapFile::parse(saved).binary_extension(), None);
    }
}
