//! The lines that give a manifest its first floors, and where in its text they go.

use toml_edit::{Document, Item, Value};

use super::totals::Totals;
use crate::system::text::without_bom;

/// The keys that say which features to measure.
const FEATURE_KEYS: [&str; 2] = ["all-features", "features"];

/// The table of a root manifest that holds the floors of the whole project, or is to hold them.
pub(crate) struct CovTable<'a> {
    /// The whole manifest, with its byte order mark.
    manifest: &'a str,
    document: Document<&'a str>,
    /// `workspace` or `package`.
    section: &'static str,
}

impl<'a> CovTable<'a> {
    /// Returns `None` if the text is not TOML. A package keeps its own table only if it is `alone`
    /// in its workspace.
    pub(crate) fn find(manifest: &'a str, alone: bool) -> Option<Self> {
        let document = Document::parse(without_bom(manifest)).ok()?;
        let of_package = table_in(&document, "package");
        let is_in_use = of_package.is_some() && table_in(&document, "workspace").is_none();
        let says_how_to_measure = of_package.is_some_and(|table| {
            let mut keys = FEATURE_KEYS
                .iter()
                .chain(&["branch", "doctests", "workspace"]);
            keys.any(|key| table.get(key).is_some())
        });
        // A `[workspace.metadata]` table would turn a plain package into a workspace.
        let is_plain_package = !document.contains_key("workspace");
        let section = if is_plain_package || (alone && (is_in_use || says_how_to_measure)) {
            "package"
        } else {
            "workspace"
        };
        Some(Self {
            manifest,
            document,
            section,
        })
    }

    pub(crate) fn header(&self) -> String {
        format!("[{}.metadata.cov]", self.section)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        table_in(&self.document, self.section).is_some_and(|table| table.get(key).is_some())
    }

    pub(crate) fn chooses_features(&self) -> bool {
        FEATURE_KEYS.iter().any(|key| self.has(key))
    }

    /// The manifest with these lines in the table, and no other byte changed. They must set
    /// `fail-under`. Returns `None` if the table is written inline, and so takes no lines.
    pub(crate) fn with_lines(&self, lines: &[String]) -> Option<String> {
        let newline = if self.manifest.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let end_of_header = self.end_of_header();
        let (before, after) = self
            .manifest
            .split_at(end_of_header.unwrap_or(self.manifest.len()));

        let mut text = before.to_owned();
        if !text.ends_with('\n') {
            text += newline;
        }
        if end_of_header.is_none() {
            text += &format!("{newline}{}{newline}", self.header());
        }
        for line in lines {
            text += &format!("{line}{newline}");
        }
        text += after;

        let document = Document::parse(without_bom(&text)).ok()?;
        table_in(&document, self.section)?.get("fail-under")?;
        Some(text)
    }

    /// Where the line after the table's own header starts, if it has a header.
    fn end_of_header(&self) -> Option<usize> {
        let table = table_in(&self.document, self.section)?.as_table()?;
        if table.is_implicit() || table.is_dotted() {
            return None;
        }
        let bom_size = self.manifest.len() - without_bom(self.manifest).len();
        let start = bom_size + table.span()?.start;
        match self.manifest[start..].find('\n') {
            Some(offset) => Some(start + offset + 1),
            None => Some(self.manifest.len()),
        }
    }
}

fn table_in<'d>(document: &'d Document<&str>, section: &str) -> Option<&'d Item> {
    document.get(section)?.get("metadata")?.get("cov")
}

/// The key that chooses these features, or all of them.
pub(crate) fn features_line(only: Option<&[String]>) -> String {
    match only {
        None => "all-features = true".to_owned(),
        Some(names) => format!("features = {}", Value::from_iter(names)),
    }
}

/// The key that sets a floor under each figure that was measured, rounded down to a whole percent.
pub(crate) fn floors_line(totals: Totals) -> String {
    let figures = [
        ("lines", totals.lines),
        ("functions", totals.functions),
        ("regions", totals.regions),
        ("branches", totals.branches),
    ];
    let mut floors = Vec::new();
    for (key, ratio) in figures {
        if ratio.total > 0 {
            floors.push(format!("{key} = {}", ratio.whole_percent()));
        }
    }
    format!("fail-under = {{ {} }}", floors.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_floor(manifest: &str) -> Option<String> {
        let table = CovTable::find(manifest, true).unwrap();
        table.with_lines(&["fail-under.lines = 5".to_owned()])
    }

    #[test]
    fn a_plain_package_does_not_become_a_workspace() {
        assert_eq!(
            with_floor("[package]\nname = 'a'").unwrap(),
            "[package]\nname = 'a'\n\n[package.metadata.cov]\nfail-under.lines = 5\n"
        );
    }

    #[test]
    fn a_table_that_is_there_gains_the_lines_and_keeps_every_byte() {
        let manifest =
            "\u{feff}# é\r\n[workspace.metadata.cov] # why\r\nexclude=[ 'a' ]\r\n[b]\r\n";
        assert_eq!(
            with_floor(manifest).unwrap(),
            manifest.replace("why\r\n", "why\r\nfail-under.lines = 5\r\n")
        );
    }

    #[test]
    fn a_table_with_only_a_subtable_gets_a_header() {
        let manifest = "[workspace.metadata.cov.fail-uncovered]\nlines = 1\n";
        assert_eq!(
            with_floor(manifest).unwrap(),
            format!("{manifest}\n[workspace.metadata.cov]\nfail-under.lines = 5\n")
        );
    }

    #[test]
    fn an_inline_table_takes_no_lines() {
        assert_eq!(with_floor("[workspace]\nmetadata = { cov = {} }\n"), None);
    }

    #[test]
    fn the_table_of_a_package_serves_only_while_it_is_alone() {
        let manifest = "[workspace]\n[package.metadata.cov]\nexclude = []\n";
        let header = |alone| CovTable::find(manifest, alone).unwrap().header();
        assert_eq!(header(true), "[package.metadata.cov]");
        assert_eq!(header(false), "[workspace.metadata.cov]");
    }
}
