//! A `.snap` or `.snap.new` file: `---`, a YAML header, `---` and the body.

use yaml_rust2::YamlLoader;

use crate::system::text;

pub(crate) struct SnapFile<'a> {
    /// Its lines, between the two `---`.
    pub(super) header: &'a str,
    body: &'a str,
}

impl<'a> SnapFile<'a> {
    /// What has no header that can be read is all body, so that a user can still see it.
    pub(crate) fn parse(saved: &'a str) -> Self {
        Self::with_header(saved).unwrap_or(Self {
            header: "",
            body: text::without_bom(saved),
        })
    }

    pub(super) fn with_header(saved: &'a str) -> Option<Self> {
        let saved = text::without_bom(saved);
        let first = saved.split_inclusive('\n').next()?;
        // An old header has no dashes, and a blank line after it.
        let (rest, end) = match first.trim_end() {
            "---" => (&saved[first.len()..], "---"),
            line if line.starts_with("Created: ") || line.starts_with("Source: ") => (saved, ""),
            _ => return None,
        };
        let mut at = 0;
        for line in rest.split_inclusive('\n') {
            if line.trim_end() == end {
                return Some(Self {
                    header: &rest[..at],
                    body: &rest[at + line.len()..],
                });
            }
            at += line.len();
        }
        None
    }

    /// As insta compares it.
    pub(crate) fn body(&self) -> String {
        self.body.trim_end().replace("\r\n", "\n")
    }

    /// A plain value of the header.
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

    /// Of the data file, if this is the header of a binary snapshot.
    pub(super) fn binary_extension(&self) -> Option<String> {
        let is_binary = self.field("snapshot_kind").as_deref() == Some("binary");
        is_binary
            .then(|| self.field("extension").unwrap_or_default())
            .filter(|extension| !extension.contains(['/', '\\']))
    }

    /// The header less what only a pending file has.
    pub(super) fn lasting_header(&self) -> String {
        let lasts =
            |line: &&str| !line.starts_with("assertion_line: ") && *line != "snapshot_kind: text";
        self.header
            .lines()
            .filter(lasts)
            .flat_map(|line| [line, "\n"])
            .collect()
    }

    /// The bytes that cargo-insta writes on accepting it.
    pub(crate) fn accepted(&self) -> String {
        let body = if self.binary_extension().is_some() {
            String::new()
        } else {
            self.body() + "\n"
        };
        format!("---\n{}---\n{body}", self.lasting_header())
    }
}
